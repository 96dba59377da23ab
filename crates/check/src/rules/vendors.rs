//! The keys and switches that only one agent reads.

use savoir_skill::STANDARD_KEYS;
use savoir_skill::openai;
use savoir_skill::text::shorten;
use savoir_skill::yaml::Node;

use super::Example::{File, Header};
use super::Rule;
use super::openai::{MANUAL, policy};
use super::triggering::TRIGGER_KEYS;
use crate::Severity;
use crate::finding::Finding;
use crate::subject::Subject;

pub(super) const CLAUDE_KEYS: [&str; 14] = [
    "agent",
    "argument-hint",
    "arguments",
    "background",
    "context",
    "disable-model-invocation",
    "disallowed-tools",
    "effort",
    "hooks",
    "model",
    "paths",
    "shell",
    "user-invocable",
    "when_to_use",
];

/// The keys beyond the standard, without those that `trigger-key` reports.
fn extra_keys<'a>(skill: &'a Subject) -> impl Iterator<Item = (&'a str, &'a Node)> {
    let keys = skill
        .document
        .frontmatter
        .entries()
        .iter()
        .map(|(key, _)| (key.text().unwrap_or_default(), key));
    keys.filter(|(name, _)| !STANDARD_KEYS.contains(name) && !TRIGGER_KEYS.contains(name))
}

pub(super) const VENDOR_KEY: Rule = Rule {
    name: "vendor-key",
    severity: Severity::Note,
    about: "A key is read by Claude Code alone. Other agents ignore it, and uploads refuse it \
            unless `savoir pack --strip-vendor-keys` leaves it out.",
    bad: &[Header("argument-hint: client")],
    good: &[Header("license: MIT")],
    check: |skill| {
        let keys = extra_keys(skill).filter(|(name, _)| CLAUDE_KEYS.contains(name));
        keys.map(|(name, key)| {
            Finding::at(key.span.clone(), format!("only Claude Code reads `{name}`"))
        })
        .collect()
    },
};

/// Takes the place of the standard's rule, which counts vendors' keys too.
pub(super) const UNREAD_KEY: Rule =
    Rule { severity: Severity::Warning, check: unread_keys, ..super::keys::UNKNOWN_KEY };

fn unread_keys(skill: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, key) in extra_keys(skill).filter(|(name, _)| !CLAUDE_KEYS.contains(name)) {
        let message = format!(
            "Codex, Claude Code, Gemini CLI and OpenCode do not use `{}`",
            shorten(name, 60)
        );
        let hint = match STANDARD_KEYS.iter().chain(&CLAUDE_KEYS).find(|it| is_misspelt(name, it)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "move it under `metadata`".into(),
        };
        findings.push(Finding::at(key.span.clone(), message).hint(hint));
    }
    findings
}

fn is_misspelt(written: &str, key: &str) -> bool {
    let slips = 1 + key.len() / 10;
    // Lengths come first, since the distance to a very long text is slow to work out.
    key.len().abs_diff(written.chars().count()) <= slips
        && strsim::osa_distance(key, &written.to_lowercase()) <= slips
}

fn is_manual_in_codex(skill: &Subject) -> bool {
    policy(skill).is_some_and(|it| it.is_ok_and(|it| it.is_manual()))
}

pub(super) fn is_manual_somewhere(skill: &Subject) -> bool {
    skill.document.is_manual() || is_manual_in_codex(skill)
}

pub(super) const HALF_MANUAL: Rule = Rule {
    name: "half-manual",
    severity: Severity::Note,
    about: "The skill is manual-only in one agent, and fires by itself in another. Claude Code \
            and Codex each have a switch of their own.",
    bad: &[Header("disable-model-invocation: true")],
    good: &[Header("disable-model-invocation: true"), File(openai::FILE, MANUAL)],
    check: |skill| {
        let (automatic, hint) = match (skill.document.is_manual(), is_manual_in_codex(skill)) {
            (true, false) => {
                ("Codex", "set `policy.allow_implicit_invocation: false` in agents/openai.yaml")
            }
            (false, true) => ("Claude Code", "add `disable-model-invocation: true`"),
            _ => return Vec::new(),
        };
        vec![
            Finding::at(
                skill.span_of("disable-model-invocation"),
                format!("this manual skill still fires by itself in {automatic}"),
            )
            .hint(hint),
        ]
    },
};
