//! What a rule reports, before it is placed at a line.

use std::ops::Range;
use std::path::PathBuf;

use savoir_skill::SKILL_FILE;
use savoir_skill::text::{Position, printable};

use crate::diagnostic::Excerpt;

use crate::{Diagnostic, Severity};

/// Bytes of a line that are shown from the start of a fault.
const EXCERPT_BYTES: usize = 90;
/// A fault further into its line than this is shown without the line.
const LONGEST_LINE: usize = 4096;

#[derive(Debug)]
pub(crate) struct Finding {
    /// Relative to the skill's folder.
    pub(crate) file: String,
    pub(crate) span: Option<Range<usize>>,
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
    /// Overrides the rule's.
    pub(crate) severity: Option<Severity>,
    pub(crate) fix: Option<Fix>,
}

/// A change to the finding's file that keeps what its author meant.
#[derive(Clone, Debug)]
pub(crate) enum Fix {
    Replace(Range<usize>, String),
    SaveAsPlainUtf8,
}

impl Finding {
    /// At some bytes of `SKILL.md`.
    pub(crate) fn at(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::about(SKILL_FILE, message) }
    }

    /// About a whole file.
    pub(crate) fn about(file: &str, message: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            span: None,
            message: message.into(),
            hint: None,
            severity: None,
            fix: None,
        }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: file.into(), ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    pub(crate) fn fix(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    /// Fixed by putting `text` in place of the bytes at fault.
    pub(crate) fn replace_with(self, text: impl Into<String>) -> Self {
        let fix = self.span.clone().map(|span| Fix::Replace(span, text.into()));
        self.fix(fix)
    }

    pub(crate) fn place(
        self,
        file: PathBuf,
        text: Option<&str>,
        rule: &'static str,
        severity: Severity,
    ) -> Diagnostic {
        let source = text.zip(self.span);
        let position = source.as_ref().map(|(text, span)| Position::of(text, span.start));
        Diagnostic {
            rule,
            severity,
            message: self.message,
            file,
            id: None,
            line: position.map_or(1, |position| position.line),
            column: position.map_or(1, |position| position.column),
            hint: self.hint,
            fixable: self.fix.is_some(),
            excerpt: source.and_then(|(text, span)| excerpt(text, span)),
        }
    }
}

pub(crate) fn excerpt(text: &str, span: Range<usize>) -> Option<Excerpt> {
    let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
    // The renderer counts the column from the start of the line, and trims what is too wide.
    let before = before.rsplit(['\n', '\r']).next().filter(|it| it.len() <= LONGEST_LINE)?;
    let rest = rest.split(['\n', '\r']).next()?;
    let (marked, after) = rest.split_at(rest.floor_char_boundary(span.len().min(EXCERPT_BYTES)));
    let kept = &after[..after.floor_char_boundary(EXCERPT_BYTES - marked.len())];
    let (before, marked) = (printable(before), printable(marked));
    let cut = if kept.len() < after.len() { "…" } else { "" };
    Some(Excerpt {
        text: format!("{before}{marked}{}{cut}", printable(kept)),
        marked: before.len()..before.len() + marked.len(),
    })
}
