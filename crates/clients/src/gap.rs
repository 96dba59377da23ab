//! Why an agent does without a skill, and what to do about it.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    /// A stable name for scripts.
    pub kind: &'static str,
    pub cause: String,
    pub fix: String,
}

impl Gap {
    pub(crate) fn new(
        kind: &'static str,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { kind, cause: cause.into(), fix: fix.into() }
    }
}
