//! The strict check against the standard.

use std::path::Path;

use crate::subject::Subject;
use crate::{Report, rules};

/// Checks the skill in `folder`. It is valid when no diagnostic is an error.
pub fn validate(folder: &Path) -> Report {
    let mut diagnostics = match Subject::read(folder, &Default::default()) {
        Ok(subject) => rules::STANDARD
            .iter()
            .flat_map(|rule| rule.diagnose(&subject, (rule.check)(&subject)))
            .collect(),
        Err(fault) => vec![*fault],
    };
    diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
    Report { path: folder.into(), diagnostics }
}
