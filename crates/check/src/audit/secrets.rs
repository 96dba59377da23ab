//! Keys and tokens that are written in a skill.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regex::{Match, Regex};

use super::Check;
use crate::finding::Finding;
use crate::{Severity, pattern};

fn secrets() -> &'static Regex {
    pattern!(
        r"(?x-u) \b(?:AKIA|ASIA)[A-Z0-9]{16}\b | \bgh[pousr]_[A-Za-z0-9]{36,} | \bgithub_pat_\w{40,} | \bglpat-[\w-]{20,} | \bsk-(?:ant-|proj-)[\w-]{32,} | \bsk-[A-Za-z0-9]{32,}
          | \b[sr]k_live_[A-Za-z0-9]{20,} | \bxox[abp]-[0-9][\w-]{20,} | \bAIza[\w-]{35} | \bhf_[A-Za-z0-9]{34} | \bnpm_[A-Za-z0-9]{36}
          | -----BEGIN[A-Z\x20]*PRIVATE\x20KEY-----(?:\s|\\n)*[A-Za-z0-9+/]{40,}"
    )
}

/// These have no telltale prefix, so they are only warnings.
fn possible_secrets() -> &'static Regex {
    pattern!(
        r#"(?-u)://[\w.-]+:([A-Za-z0-9]{10,})@|(?:KEY|TOKEN|SECRET|PASSWORD|_key|_token|_secret|password)"? ?[=:] ?["']([A-Za-z0-9+/]{24,})["']"#
    )
}

/// `text` with only the start of each secret.
pub(super) fn redact(text: &str) -> Cow<'_, str> {
    secrets().replace_all(text, |it: &regex::Captures| format!("{}…", &it[0][..8]))
}

pub(super) const SECRET: Check = Check {
    name: "embedded-secret",
    about: "A key or a token is in the skill, for anyone who gets it to use. A file that usually holds some is a warning.",
    hint: "revoke it, and read it from the environment instead",
    find: |file| {
        let is_real = |it: &Match| {
            let is_sample = pattern!(
                r"(?i-u)example|xxxx|your|1234567|abcdefg|0000|dummy|fake|password|secret"
            )
            .is_match(it.as_str());
            !is_sample && it.as_str().bytes().collect::<BTreeSet<_>>().len() >= 10
        };
        let found = secrets().find_iter(file.text).filter(is_real);
        let keys = found.map(|it| {
            Finding::at(it.range(), format!("a secret is embedded: {}", redact(it.as_str())))
                .severity(Severity::Error)
        });
        let store = savoir_skill::files::is_secret(file.path).then(|| {
            Finding::about(file.path, "this kind of file holds secrets").severity(Severity::Warning)
        });
        let possible = possible_secrets()
            .captures_iter(file.text)
            .filter_map(|it| it.get(1).or(it.get(2)))
            .filter(|it| is_real(it) && it.as_str().contains(char::is_numeric));
        let possible = possible.map(|it| {
            Finding::at(it.range(), "this looks like a password or a key")
                .severity(Severity::Warning)
        });
        keys.chain(possible).chain(store).collect()
    },
};
