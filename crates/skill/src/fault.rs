//! What can be wrong with a file: a fault stops it from loading, a quirk does not.

use std::ops::Range;
use std::path::Path;
use std::{fmt, io};

use savoir_system::Error;

use crate::text::Position;

/// Why a file cannot load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The name under which `validate` reports it.
    pub rule: &'static str,
    pub message: String,
    pub hint: &'static str,
    /// `None` when the fault is the file's as a whole.
    pub position: Option<Position>,
    /// The cause is outside the file's content, so that another try may succeed.
    pub transient: bool,
}

impl Fault {
    pub(crate) fn new(rule: &'static str, message: impl Into<String>, hint: &'static str) -> Self {
        Self { rule, message: message.into(), hint, position: None, transient: false }
    }

    /// As the error of a command that needed `file`.
    pub fn in_file(&self, file: impl AsRef<Path>) -> Error {
        let line = self.position.map(|it| format!(", line {}", it.line)).unwrap_or_default();
        Error::refused(format!("`{}`{line}: {}", file.as_ref().display(), self.message))
            .with_hint(self.hint)
            .with_cause(self.clone())
    }

    pub(crate) fn at(self, text: &str, offset: usize) -> Self {
        Self { position: Some(Position::of(text, offset)), ..self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let hint = match error.kind() {
            io::ErrorKind::FileTooLarge => "move most of its text to `references/`",
            io::ErrorKind::PermissionDenied => "check its permissions",
            _ => "replace it with a text file",
        };
        Self { transient: true, ..Self::new("unreadable", format!("cannot read: {error}"), hint) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.position {
            write!(f, "line {}: ", position.line)?;
        }
        write!(f, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for Fault {}

/// A departure from the format that loading forgave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quirk {
    pub kind: QuirkKind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QuirkKind {
    /// A byte order mark, with the encoding that it announces.
    Bom(&'static str),
    /// Blank lines or HTML comments before the opening `---`.
    Preamble,
    /// Tabs used as indentation.
    TabIndent,
    /// A value that is not valid YAML, read as plain text. The span is the value's.
    Unquoted { key: String, cause: String, meant: String },
    /// A key given again; the last value counts.
    RepeatedKey(String),
}
