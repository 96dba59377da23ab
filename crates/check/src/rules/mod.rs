//! Every rule, with its check and its explanation side by side.

mod arguments;
mod dependencies;
mod format;
mod instructions;
mod keys;
mod length;
mod links;
mod missing;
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
        findings.sort_by_key(|finding| std::cmp::Reverse(self.severity_of(finding)));
        let mut diagnostics = Vec::new();
        for Shown { mut finding, others } in fold_repeats(findings) {
            if others > 0 {
                finding.message += &format!(" (and {})", count(others, "more case"));
            }
            let severity = self.severity_of(&finding);
            let file = subject.path_of(&finding.file);
            // A finding about a whole file needs no text, which may not have been read.
            let text = finding.span.as_ref().and_then(|_| subject.text_of(&finding.file));
            diagnostics.push(finding.place(file, text, self.name, severity));
        }
        diagnostics
    }

    fn severity_of(&self, finding: &Finding) -> Severity {
        finding.severity.unwrap_or(self.severity)
    }
}

struct Shown {
    finding: Finding,
    /// How many more findings it stands for.
    others: usize,
}

/// A repeated message counts under its first finding, and those past the limit under the last.
fn fold_repeats(findings: Vec<Finding>) -> Vec<Shown> {
    let mut shown: Vec<Shown> = Vec::new();
    for finding in findings {
        match shown.iter().position(|first| first.finding.message == finding.message) {
            Some(first) => shown[first].others += 1,
            None if shown.len() == SHOWN => shown[SHOWN - 1].others += 1,
            None => shown.push(Shown { finding, others: 0 }),
        }
    }
    shown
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
    &dependencies::MISSING_DEPENDENCY,
    &missing::MISSING_FILE,
    &resources::UNUSED_RESOURCE,
    &scripts::UNRUNNABLE,
    &instructions::EMPTY_BODY,
    &instructions::TEMPLATE_TEXT,
    &instructions::ABSTRACT_ADVICE,
    &arguments::DOLLAR_DIGIT,
    &portability::AGENT,
    &portability::UNPORTABLE_NAME,
    &portability::UNQUOTED_VERSION,
    &portability::UNREADABLE_VERSION,
    &vendors::VENDOR_KEY,
    &vendors::HALF_MANUAL,
    &openai::OPENAI_YAML,
];

/// Settings and flags may still name these.
const RETIRED: &[Rule] = &[retired("deep-reference"), retired("repeated-context")];

const fn retired(name: &'static str) -> Rule {
    let about = "This rule is retired, and finds nothing.";
    Rule { name, severity: Severity::Note, about, bad: &[], good: &[], check: |_| Vec::new() }
}

/// What `lint` applies.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    let kept = STANDARD.iter().filter(|rule| ADVICE.iter().all(|it| it.name != rule.name));
    kept.chain(ADVICE).copied()
}

pub fn named(name: &str) -> Result<&'static Rule> {
    all().chain(RETIRED).find(|rule| rule.name == name).ok_or_else(|| {
        let nearest = all()
            .min_by_key(|rule| strsim::osa_distance(rule.name, name))
            .map_or("", |rule| rule.name);
        Error::invalid(format!("no rule is named `{name}`")).with_hint(format!(
            "the nearest is `{nearest}`; `savoir lint --explain` lists them all"
        ))
    })
}
