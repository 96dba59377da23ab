//! What one agent would drop or misread.

use std::collections::BTreeMap;

use savoir_clients::{Agent, Gap, reading};
use savoir_skill::text::yaml_quoted;
use savoir_skill::version::Version;
use savoir_skill::yaml::Style;

use super::Example::Header;
use super::Rule;
use crate::Severity;
use crate::finding::Finding;
use crate::subject::Subject;

/// Each gap, with the agents that drop the skill for it and those that misread it.
fn gaps(skill: &Subject) -> BTreeMap<&'static str, (Gap, [Vec<&'static str>; 2])> {
    let (mut gaps, folder) = (BTreeMap::<_, (Gap, [Vec<_>; 2])>::new(), skill.folder_name());
    for agent in Agent::ALL {
        let linked = Gap {
            kind: "linked-file",
            cause: "SKILL.md is a link".into(),
            fix: "link the folder instead".into(),
        };
        let (gap, side) = match reading::read_parsed(agent, &folder, &skill.document)
            .map(|it| it.misread)
        {
            // Claude Code drops nothing.
            Err(gap) => (gap, usize::from(agent == Agent::Claude)),
            Ok(_) if !agent.traits().reads_linked_file && skill.file.is_symlink() => (linked, 0),
            Ok(Some(gap)) => (gap, 1),
            Ok(None) => continue,
        };
        gaps.entry(gap.kind).or_insert((gap, Default::default())).1[side]
            .push(agent.traits().title);
    }
    gaps
}

fn outcome([dropping, misreading]: &[Vec<&str>; 2]) -> String {
    let parts = [("dropped", dropping), ("misread", misreading)]
        .into_iter()
        .filter(|(_, agents)| !agents.is_empty());
    parts
        .map(|(verb, agents)| format!("{verb} by {}", agents.join(", ")))
        .collect::<Vec<_>>()
        .join("; ")
}

/// What the agents do about the faults of one of the standard's rules.
pub(crate) fn consequence(skill: &Subject, rule: &str) -> Option<String> {
    gaps(skill).get(rule).map(|(_, agents)| outcome(agents))
}

pub(super) const AGENT: Rule = Rule {
    name: "agent-reading",
    severity: Severity::Error,
    about: "The skill is valid, but Codex, Claude Code, Gemini CLI or OpenCode would drop or misread it.",
    bad: &[Header("description: Drafts invoices --- and quotes. Use when a client is billed.")],
    good: &[Header("description: Drafts invoices and quotes. Use when a client is billed.")],
    check: |skill| {
        let is_reported = |kind| {
            kind == "bom"
                || super::STANDARD
                    .iter()
                    .any(|rule| rule.name == kind && !(rule.check)(skill).is_empty())
        };
        let finding = |(gap, agents): (Gap, _)| {
            let key = if gap.kind == "dashes" { "description" } else { gap.kind };
            Finding::at(skill.span_of(key), format!("{} ({})", gap.cause, outcome(&agents)))
                .hint(gap.fix)
        };
        gaps(skill).into_values().filter(|(gap, _)| !is_reported(gap.kind)).map(finding).collect()
    },
};

pub(super) const UNQUOTED_VERSION: Rule = Rule {
    name: "unquoted-version",
    severity: Severity::Warning,
    about: "The version is not in quotes, so YAML reads it as a number, and `1.10` becomes `1.1`.",
    bad: &[Header("metadata:\n  version: 1.10")],
    good: &[Header("metadata:\n  version: \"1.10\"")],
    check: |skill| {
        let is_number = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
        };
        let node = skill
            .document
            .version()
            .filter(|it| it.style == Style::Plain && it.text().is_some_and(is_number));
        Vec::from_iter(node.map(|node| {
            Finding::at(node.span.clone(), "the version reads as a number")
                .hint("put it in quotes")
                .replace_with(yaml_quoted(node.text().unwrap_or_default()))
        }))
    },
};

pub(super) const UNREADABLE_VERSION: Rule = Rule {
    name: "unreadable-version",
    severity: Severity::Note,
    about: "The version is neither `evolution.correction` nor semver. `bump` cannot raise it, and `outdated` cannot tell a correction from an evolution.",
    bad: &[Header("metadata:\n  version: \"1,0\"")],
    good: &[Header("metadata:\n  version: \"1.0\"")],
    check: |skill| {
        let is_unreadable = |text: &str| !text.is_empty() && Version::parse(text).is_none();
        let node = skill.document.version().filter(|it| it.text().is_some_and(is_unreadable));
        Vec::from_iter(node.map(|node| {
            Finding::at(node.span.clone(), "the version cannot be compared")
                .hint("write it as \"2.1\" or \"1.4.0\", in straight quotes")
        }))
    },
};
