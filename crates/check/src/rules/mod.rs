//! Every rule, with its check and its explanation side by side.

mod format;
mod instructions;
mod keys;
mod length;
mod links;
mod name;
mod openai;
mod portability;
mod resources;
mod scripts;
mod triggering;
mod vendors;

use savoir_skill::text::count;
use savoir_system::{Error, Result};

pub(crate) use self::portability::consequence;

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
    /// A body of so many lines.
    Lines(usize),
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
            let (file, text) = (
                subject.path_of(&finding.file),
                finding.span.as_ref().and_then(|_| subject.text_of(&finding.file)),
            );
            finding.place(file, text, self.name, severity)
        };
        kept.into_iter().map(place).collect()
    }
}

/// What `lint` adds to the standard's rules.
const ADVICE: &[&Rule] = &[
    &vendors::UNREAD_KEY,
    &triggering::VAGUE,
    &triggering::BROAD,
    &triggering::NO_WHEN,
    &triggering::LATE_KEYWORDS,
    &triggering::COMMENT_CUT,
    &triggering::TRIGGER_KEY,
    &length::LONG_BODY,
    &links::BROKEN_LINK,
    &links::OUTSIDE_LINK,
    &resources::DEEP_REFERENCE,
    &resources::UNUSED_RESOURCE,
    &scripts::UNRUNNABLE,
    &instructions::TEMPLATE_TEXT,
    &instructions::ABSTRACT_ADVICE,
    &instructions::REPEATED_CONTEXT,
    &portability::AGENT,
    &portability::UNQUOTED_VERSION,
    &portability::UNREADABLE_VERSION,
    &vendors::VENDOR_KEY,
    &vendors::HALF_MANUAL,
    &openai::OPENAI_YAML,
];

/// What `lint` applies.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    let kept = STANDARD.iter().filter(|rule| ADVICE.iter().all(|it| it.name != rule.name));
    kept.chain(ADVICE).copied()
}

pub fn named(name: &str) -> Result<&'static Rule> {
    all().find(|rule| rule.name == name).ok_or_else(|| {
        let nearest = all()
            .min_by_key(|rule| strsim::osa_distance(rule.name, name))
            .map_or("", |rule| rule.name);
        Error::invalid(format!("no rule is named `{name}`")).with_hint(format!(
            "the nearest is `{nearest}`; `savoir lint --explain` lists them all"
        ))
    })
}
