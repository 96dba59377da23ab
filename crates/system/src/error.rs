//! The one error type: what went wrong, and what to do next.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

/// The result of a savoir operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No skill or file has that name.
    NotFound,
    /// Several skills have that name.
    Ambiguous,
    /// The skill is switched off.
    Disabled,
    /// The request is understood, but carrying it out would be unsafe or pass a limit.
    Refused,
    /// A file or an argument is malformed.
    Invalid,
    /// The operating system or the network failed.
    Io,
}

/// An error that names the thing and the cause and, where there is one, the next step.
///
/// `Display` gives the message alone; [`Error::one_line`] adds the hint. The message already tells
/// the cause in words, and [`source`](std::error::Error::source) gives it as a value.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    cause: Option<Arc<Cause>>,
}

/// A cause is only ever read, so a panic cannot leave it half changed.
type Cause = AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>;

impl Error {
    /// An error with no hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, cause: None }
    }

    /// Adds the next step for the user.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Keeps the error that led to this one.
    #[must_use]
    pub fn with_cause(
        mut self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.cause = Some(Arc::new(AssertUnwindSafe(cause.into())));
        self
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The next step for the user.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// An error of the kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An error of the kind [`ErrorKind::Refused`].
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// "cannot `action` `path`", with the cause and the usual next step for it.
    pub fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            _ => ErrorKind::Io,
        };
        let error = Self::new(kind, format!("cannot {action} `{}`: {cause}", path.display()));
        let error = match cause.kind() {
            _ if crate::platform::is_in_use(&cause) => {
                error.with_hint("close the program that has it open, or check its permissions")
            }
            io::ErrorKind::NotFound => error.with_hint("check the path"),
            io::ErrorKind::PermissionDenied => error.with_hint("check its permissions"),
            io::ErrorKind::ReadOnlyFilesystem => error
                .with_hint("use a folder that can be written: the XDG variables move savoir's own"),
            io::ErrorKind::StorageFull => error.with_hint("free some disk space and try again"),
            _ => error,
        };
        error.with_cause(cause)
    }

    /// The message and the hint on one line, as for a log or a model.
    pub fn one_line(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Two errors are equal when they tell the user the same thing.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message, &self.hint) == (other.kind, &other.message, &other.hint)
    }
}

impl Eq for Error {}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let cause = self.cause.as_deref()?;
        Some(cause.0.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn a_clone_still_has_the_systems_own_error() {
        let error = Error::io("read", Path::new("a"), io::ErrorKind::PermissionDenied.into());
        let clone = error.clone();
        let cause = clone.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::PermissionDenied));
        assert_eq!(clone, error);
    }
}
