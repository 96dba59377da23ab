//! What a check found, and where.

use std::ops::Range;
use std::path::{Path, PathBuf};

use savoir_skill::Fault;
use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// From 1. A finding about a whole file is at its first line.
    pub line: usize,
    pub column: usize,
    pub hint: Option<String>,
    pub fixable: bool,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
    /// In an audit: the same for as long as the content at fault is, wherever it moves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

/// Part of the line at fault, safe for a terminal.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub marked: Range<usize>,
}

impl Diagnostic {
    /// About a whole file.
    pub fn about(
        file: PathBuf,
        rule: &'static str,
        severity: Severity,
        message: String,
        hint: &str,
    ) -> Self {
        crate::finding::Finding::about("", message).hint(hint).place(file, None, rule, severity)
    }

    pub(crate) fn from_fault(file: PathBuf, fault: &Fault) -> Self {
        Self {
            rule: fault.rule,
            severity: Severity::Error,
            message: fault.message.clone(),
            file,
            line: fault.position.map_or(1, |position| position.line),
            column: fault.position.map_or(1, |position| position.column),
            hint: Some(fault.hint.into()),
            fixable: false,
            excerpt: None,
            id: None,
        }
    }
}

/// The diagnostics of one skill.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The skill's folder.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}
