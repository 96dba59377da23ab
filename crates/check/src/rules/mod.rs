//! Every rule, with its check and its explanation side by side.

mod format;
mod keys;
mod name;

use savoir_skill::text::count;

use crate::finding::Finding;
use crate::subject::Subject;
use crate::{Diagnostic, Severity};

/// Findings of one rule that are shown for one skill. The rest are counted.
const SHOWN: usize = 3;

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// What it finds, in one sentence, then why that matters.
    pub about: &'static str,
    /// Tests check that the rule finds the first example, and passes the second.
    pub bad: &'static [Example],
    pub good: &'static [Example],
    pub(crate) check: fn(&Subject) -> Vec<Finding>,
}

/// Part of a skill whose folder is `invoices`.
#[derive(Debug)]
pub enum Example {
    /// Lines of frontmatter.
    Header(&'static str),
    Body(&'static str),
    /// A path, and the whole file.
    File(&'static str, &'static str),
}

/// What `validate` applies.
pub const STANDARD: &[&Rule] = &[
    &format::FILE_NAME,
    &format::ENCODING,
    &format::FRONTMATTER,
    &format::YAML,
    &name::NAME,
    &name::NAME_FOLDER,
    &keys::DESCRIPTION,
    &keys::ANGLE_BRACKETS,
    &keys::COMPATIBILITY,
    &keys::METADATA,
    &keys::UNKNOWN_KEY,
];

impl Rule {
    /// Places the rule's findings, and folds its repeats.
    pub(crate) fn diagnose(
        &self,
        subject: &Subject,
        mut findings: Vec<Finding>,
    ) -> Vec<Diagnostic> {
        let severity = |finding: &Finding| finding.severity.unwrap_or(self.severity);
        findings.sort_by_key(|finding| std::cmp::Reverse(severity(finding)));
        let mut kept: Vec<(Finding, usize)> = Vec::new();
        for finding in findings {
            match kept.iter().position(|(first, _)| first.message == finding.message) {
                Some(first) => kept[first].1 += 1,
                None if kept.len() == SHOWN => kept[SHOWN - 1].1 += 1,
                None => kept.push((finding, 0)),
            }
        }
        let place = |(mut finding, repeats): (Finding, usize)| {
            if repeats > 0 {
                finding.message += &format!(" (and {})", count(repeats, "more case"));
            }
            let severity = severity(&finding);
            finding.place(subject, self.name, severity)
        };
        kept.into_iter().map(place).collect()
    }
}
