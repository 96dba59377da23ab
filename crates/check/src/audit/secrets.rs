//! Keys and tokens that are written in a skill.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regex::{Captures, Regex};
use savoir_skill::files;

use super::Text;
use crate::finding::Finding;
use crate::{Severity, pattern};

/// The start of a secret that is shown. Every match of [`secrets`] starts with more ASCII.
const SHOWN_BYTES: usize = 8;

fn secrets() -> &'static Regex {
    pattern!(
        r"(?x-u)
          \b(?:AKIA|ASIA)[A-Z0-9]{16}\b                             # AWS
        | \bgh[pousr]_[A-Za-z0-9]{36,} | \bgithub_pat_\w{40,}       # GitHub
        | \bglpat-[\w-]{20,}                                        # GitLab
        | \bsk-(?:ant-|proj-)[\w-]{32,} | \bsk-[A-Za-z0-9]{32,}     # Anthropic, OpenAI
        | \b[sr]k_live_[A-Za-z0-9]{20,}                             # Stripe
        | \bxox[abp]-[0-9][\w-]{20,}                                # Slack
        | \bAIza[\w-]{35}                                           # Google
        | \bhf_[A-Za-z0-9]{34}                                      # Hugging Face
        | \bnpm_[A-Za-z0-9]{36}                                     # npm
        | -----BEGIN[A-Z\x20]*PRIVATE\x20KEY-----(?:\s|\\n)*[A-Za-z0-9+/]{40,}"
    )
}

/// A password in a URL, or a long value given to a key. With no telltale prefix, it is a warning.
fn possible_secrets() -> &'static Regex {
    pattern!(concat!(
        r"(?-u)://[\w.-]+:([A-Za-z0-9]{10,})@",
        r"|(?:KEY|TOKEN|SECRET|PASSWORD|_key|_token|_secret|password)",
        r#""? ?[=:] ?["']([A-Za-z0-9+/]{24,})["']"#,
    ))
}

/// `text` with only the start of each secret.
pub(super) fn redact(text: &str) -> Cow<'_, str> {
    secrets().replace_all(text, |secret: &Captures| format!("{}…", &secret[0][..SHOWN_BYTES]))
}

/// Whether the text has what the audit would call a secret, at high risk.
pub fn holds_a_secret(text: &str) -> bool {
    secrets().find_iter(text).any(|secret| seems_real(secret.as_str()))
}

pub(super) fn embedded_secrets(file: &Text) -> Vec<Finding> {
    let mut findings = Vec::new();
    for secret in secrets().find_iter(file.text).filter(|it| seems_real(it.as_str())) {
        let message = format!("a secret is embedded: {}", redact(secret.as_str()));
        findings.push(Finding::at(secret.range(), message).severity(Severity::Error));
    }
    let possible = possible_secrets()
        .captures_iter(file.text)
        .filter_map(|captures| captures.get(1).or(captures.get(2)))
        .filter(|value| seems_real(value.as_str()) && value.as_str().contains(char::is_numeric));
    for value in possible {
        let finding = Finding::at(value.range(), "this looks like a password or a key");
        findings.push(finding.severity(Severity::Warning));
    }
    if files::is_secret(file.path) {
        let finding = Finding::about(file.path, "this kind of file holds secrets");
        findings.push(finding.severity(Severity::Warning));
    }
    findings
}

/// A sample in a manual says that it is one, or repeats a few characters.
fn seems_real(secret: &str) -> bool {
    let sample =
        pattern!(r"(?i-u)example|xxxx|your|1234567|abcdefg|0000|dummy|fake|password|secret");
    !sample.is_match(secret) && secret.bytes().collect::<BTreeSet<_>>().len() >= 10
}
