//! What one agent or one system would drop or misread.

use std::collections::BTreeMap;

use savoir_clients::reading::{self, Outcome};
use savoir_clients::{Agent, Problem};
use savoir_skill::text::yaml_quoted;
use savoir_skill::version::Version;
use savoir_skill::yaml::Style;
use savoir_skill::{files, windows_names};

use super::Example::{File, Header};
use super::Rule;
use crate::Severity;
use crate::finding::Finding;
use crate::subject::Subject;

/// One kind of problem, and the agents that have it.
struct Affected {
    /// As the first of those agents has it.
    problem: Problem,
    dropped_by: Vec<&'static str>,
    misread_by: Vec<&'static str>,
}

impl Affected {
    /// As in "dropped by A, B; misread by C".
    fn outcome(&self) -> String {
        let mut parts = Vec::new();
        for (verb, agents) in [("dropped", &self.dropped_by), ("misread", &self.misread_by)] {
            if !agents.is_empty() {
                parts.push(format!("{verb} by {}", agents.join(", ")));
            }
        }
        parts.join("; ")
    }
}

fn problems_by_kind(skill: &Subject) -> BTreeMap<&'static str, Affected> {
    let folder_name = skill.folder_name();
    let mut by_kind = BTreeMap::new();
    for agent in Agent::all() {
        let prediction = reading::predict(agent, &folder_name, &skill.file, &skill.document);
        let Some((outcome, problem)) = prediction else { continue };
        let affected = by_kind.entry(problem.kind).or_insert(Affected {
            problem,
            dropped_by: Vec::new(),
            misread_by: Vec::new(),
        });
        match outcome {
            Outcome::Dropped => affected.dropped_by.push(agent.title()),
            Outcome::Misread => affected.misread_by.push(agent.title()),
        }
    }
    by_kind
}

/// What the agents do about the faults of one of the standard's rules.
pub(crate) fn consequence(skill: &Subject, rule: &str) -> Option<String> {
    problems_by_kind(skill).get(rule).map(Affected::outcome)
}

pub(super) const AGENT: Rule = Rule {
    name: "agent-reading",
    severity: Severity::Error,
    about: "The skill is valid, but Codex, Claude Code, Gemini CLI or OpenCode would drop or \
            misread it.",
    bad: &[Header("description: Drafts invoices --- and quotes. Use when a client is billed.")],
    good: &[Header("description: Drafts invoices and quotes. Use when a client is billed.")],
    check: check_agent_reading,
};

fn check_agent_reading(skill: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (kind, affected) in problems_by_kind(skill) {
        if is_reported_by_standard(skill, kind) {
            continue;
        }
        // The other kinds that concern one key are named after it.
        let key = if kind == Problem::DASHES { "description" } else { kind };
        let message = format!("{} ({})", affected.problem.cause, affected.outcome());
        findings.push(Finding::at(skill.span_of(key), message).hint(affected.problem.fix));
    }
    findings
}

/// Whether one of the standard's rules already has a finding for this kind of problem.
fn is_reported_by_standard(skill: &Subject, kind: &str) -> bool {
    kind == Problem::BOM
        || super::STANDARD.iter().any(|rule| rule.name == kind && !(rule.check)(skill).is_empty())
}

pub(super) const UNPORTABLE_NAME: Rule = Rule {
    name: "unportable-name",
    severity: Severity::Warning,
    about: "Windows cannot hold a file of this name, or macOS and Windows take two names for one. \
            The skill can be neither cloned nor installed there.",
    bad: &[File("aux.md", "Notes.")],
    good: &[File("auxiliary.md", "Notes.")],
    check: unportable_names,
};

fn unportable_names(skill: &Subject) -> Vec<Finding> {
    let paths = || skill.listing().files.iter().map(|file| file.path.as_str());
    let mut findings = Vec::new();
    if let Some(fault) = windows_names::fault(&skill.folder_name()) {
        findings.push(Finding::at(skill.span_of("name"), fault).hint("rename the skill"));
    }
    for (path, fault) in paths().filter_map(|path| Some((path, windows_names::fault(path)?))) {
        findings.push(Finding::about(path, fault).hint("rename the file"));
    }
    if let Some([first, second]) = files::same_but_for_case(paths()) {
        let message = format!("macOS or Windows takes `{first}` and `{second}` for one name");
        findings.push(Finding::about(second, message).hint("rename one of them"));
    }
    findings
}

pub(super) const UNQUOTED_VERSION: Rule = Rule {
    name: "unquoted-version",
    severity: Severity::Warning,
    about: "The version is not in quotes, so YAML reads it as a number, and `1.10` becomes `1.1`.",
    bad: &[Header("metadata:\n  version: 1.10")],
    good: &[Header("metadata:\n  version: \"1.10\"")],
    check: |skill| Vec::from_iter(unquoted_version(skill)),
};

fn unquoted_version(skill: &Subject) -> Option<Finding> {
    let node = skill.document.version()?;
    let text = node.text()?;
    // Rust would also parse `inf` and `nan`, which YAML reads as text.
    let is_number = text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    (node.style == Style::Plain && is_number).then(|| {
        Finding::at(node.span.clone(), "the version reads as a number")
            .hint("put it in quotes")
            .replace_with(yaml_quoted(text))
    })
}

pub(super) const UNREADABLE_VERSION: Rule = Rule {
    name: "unreadable-version",
    severity: Severity::Note,
    about: "The version is neither `evolution.correction` nor semver. `bump` cannot raise it, and \
            `outdated` cannot tell a correction from an evolution.",
    bad: &[Header("metadata:\n  version: \"1,0\"")],
    good: &[Header("metadata:\n  version: \"1.0\"")],
    check: |skill| Vec::from_iter(unreadable_version(skill)),
};

fn unreadable_version(skill: &Subject) -> Option<Finding> {
    let node = skill.document.version()?;
    let text = node.text()?;
    (!text.is_empty() && Version::parse(text).is_none()).then(|| {
        Finding::at(node.span.clone(), "the version cannot be compared")
            .hint("write it as \"2.1\" or \"1.4.0\", in straight quotes")
    })
}
