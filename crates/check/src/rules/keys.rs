//! The standard's keys other than the name, and keys beyond them.

use savoir_skill::text::shorten;
use savoir_skill::yaml::Value;
use savoir_skill::{STANDARD_KEYS, limits};

use super::Example::Header;
use super::Rule;
use super::vendors::CLAUDE_KEYS;
use crate::Severity;
use crate::finding::Finding;
use crate::subject::Subject;

pub(super) const DESCRIPTION: Rule = Rule {
    name: "description",
    severity: Severity::Error,
    about: "The description is missing, is not a text, or has more than 1,024 characters. It is \
            all \
            that an agent knows of a skill before loading it.",
    bad: &[Header("description:")],
    good: &[Header("description: Drafts invoices. Use when a client is to be billed.")],
    check: |skill| match skill.document.description() {
        Ok(_) => bounded_text(skill, "description", limits::DESCRIPTION_CHARS),
        Err(fault) => {
            vec![Finding::at(skill.span_of("description"), fault.message).hint(fault.hint)]
        }
    },
};

pub(super) const ANGLE_BRACKETS: Rule = Rule {
    name: "angle-brackets",
    severity: Severity::Warning,
    about: "The description holds `<` or `>`. The standard allows them, but uploads refuse them, \
            and \
            some agents put them unescaped among their own tags.",
    bad: &[Header("description: Drafts an invoice for <client>.")],
    good: &[Header("description: Drafts an invoice for a client.")],
    check: angle_brackets,
};

fn angle_brackets(skill: &Subject) -> Vec<Finding> {
    if !skill.document.description().is_ok_and(|text| text.contains(['<', '>'])) {
        return Vec::new();
    }
    let value = skill.span_of("description");
    // The last one, since the first may be the `>` of a block value. An escape shows none.
    let span = match skill.document.text[value.clone()].rfind(['<', '>']) {
        Some(at) => value.start + at..value.start + at + 1,
        None => value,
    };
    let message = "the description holds `<` or `>`, which uploads refuse";
    vec![Finding::at(span, message).hint("use words instead")]
}

pub(super) const COMPATIBILITY: Rule = Rule {
    name: "compatibility",
    severity: Severity::Error,
    about: "`compatibility` is not a text of at most 500 characters.",
    bad: &[Header("compatibility:\n  - git\n  - jq")],
    good: &[Header("compatibility: Needs git and jq.")],
    check: |skill| bounded_text(skill, "compatibility", limits::COMPATIBILITY_CHARS),
};

pub(super) const METADATA: Rule = Rule {
    name: "metadata",
    severity: Severity::Warning,
    about: "`metadata` is not a map. Codex drops a skill whose `metadata` is a text.",
    bad: &[Header("metadata: by the billing team")],
    good: &[Header("metadata:\n  author: billing")],
    check: |skill| {
        let is_wrong = skill
            .key("metadata")
            .is_some_and(|it| !matches!(it.value, Value::Map(_)) && it.text() != Some(""));
        let finding = Finding::at(skill.span_of("metadata"), "`metadata` is not a map")
            .hint("write indented `key: value` lines under it");
        Vec::from_iter(is_wrong.then_some(finding))
    },
};

pub(super) const UNKNOWN_KEY: Rule = Rule {
    name: "unknown-key",
    severity: Severity::Error,
    about: "A key is not one of the standard's six. Agents ignore it, and uploads refuse it.",
    bad: &[Header("author: billing")],
    good: &[Header("metadata:\n  author: billing")],
    check: unknown_keys,
};

fn unknown_keys(skill: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, _) in skill.document.frontmatter.entries() {
        let name = key.text().unwrap_or_default();
        if STANDARD_KEYS.contains(&name) {
            continue;
        }
        let hint = if CLAUDE_KEYS.contains(&name) {
            "Claude Code reads it, and `savoir lint` accepts it; \
             `savoir pack --strip-vendor-keys` leaves it out of an upload"
                .into()
        } else {
            format!("move it under `metadata`; the keys are {}", STANDARD_KEYS.join(", "))
        };
        let message = format!("`{}` is not a standard key", shorten(name, 60));
        findings.push(Finding::at(key.span.clone(), message).hint(hint));
    }
    findings
}

fn bounded_text(skill: &Subject, key: &str, limit: usize) -> Vec<Finding> {
    let span = skill.span_of(key);
    match skill.key(key).map(|node| node.text().map(|text| text.chars().count())) {
        Some(None) => vec![
            Finding::at(span, format!("`{key}` is a list or a map, not a text"))
                .hint("write one text, in double quotes"),
        ],
        Some(Some(length)) if length > limit => {
            let message = format!("`{key}` has {length} characters, and the limit is {limit}");
            vec![Finding::at(span, message).hint("move the details to the body")]
        }
        _ => Vec::new(),
    }
}
