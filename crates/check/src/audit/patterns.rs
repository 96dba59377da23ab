//! Commands and texts that are risky on sight.

use regex::{Match, Regex};

use super::{Check, Role, Text, quote};
use crate::finding::Finding;
use crate::{Severity, pattern};

/// Text on each side of a match that is read as its context.
const CONTEXT_BYTES: usize = 300;

/// The parts of the match's line that come before and after it.
fn around<'a>(file: &Text<'a>, found: &Match) -> (&'a str, &'a str) {
    let text = file.text;
    let before =
        &text[text.ceil_char_boundary(found.start().saturating_sub(CONTEXT_BYTES))..found.start()];
    let after = &text[found.end()..text.floor_char_boundary(found.end() + CONTEXT_BYTES)];
    (before.rsplit('\n').next().unwrap_or(before), after.split('\n').next().unwrap_or(after))
}

/// Whether a page names the thing in order to warn against it.
fn is_warned_against(file: &Text, found: &Match) -> bool {
    let warning = pattern!(
        r"(?i-u)\b(?:never|do not|don't|avoid|reject|refuse|flag|block|detect|such as|e\.g\.|jamais|ne pas)(?u:[^A-Za-z])[[:print:]--;]{0,40}$"
    );
    file.role == Role::Page && warning.is_match(around(file, found).0)
}

fn flag(
    file: &Text,
    pattern: &Regex,
    what: &str,
    is_high: impl Fn(&Match) -> bool,
) -> Vec<Finding> {
    let finding = |found: Match| {
        let severity = if is_high(&found) && !is_warned_against(file, &found) {
            Severity::Error
        } else {
            Severity::Warning
        };
        Finding::at(found.range(), format!("{what}: {}", quote(found.as_str()))).severity(severity)
    };
    if file.role == Role::Data {
        Vec::new()
    } else {
        pattern.find_iter(file.text).map(finding).collect()
    }
}

pub(super) const PIPE_TO_SHELL: Check = Check {
    name: "pipe-to-shell",
    about: "A download is run unseen. High risk when it has an address; a mere mention is a warning.",
    hint: "install from a package manager, or pin and check what is downloaded",
    find: |file| {
        let pattern = pattern!(
            r#"(?x) (?-u:\b)(?:curl|wget|(?i-u:iwr|irm|Invoke-WebRequest|Invoke-RestMethod))\x20 (?:[^\n|`]|\\\r?\n)* (?:\|\s*(?:tee|base64|gunzip|cat)[^\n|`]*)* \| (?-u:\s|\\)* (?:sudo\x20(?:-[A-Za-z]+\x20)*)? (?:env\x20)? (?:[A-Z_]+=[^\x20\n]*\x20)* (?:/usr)?(?:/bin/)?
                 (?: (?:ba|z|da|k)?sh(?-u:\b) | (?i-u:iex|Invoke-Expression)(?-u:\b) | (?:python3?|node|perl|ruby)(?:\x20-)?\x20*(?:[\r\n`]|$) )
               | (?-u:\b)(?:(?:ba|z)?sh|source|eval)\x20+(?:-[a-z]+\x20+)?["']?[<$]\(\x20*(?:curl|wget)\x20[^\n)]*
               | (?i-u:\b(?:iex|Invoke-Expression)\b)[^\n]*(?i-u:DownloadString|iwr\x20|irm\x20|Invoke-WebRequest)[^\n]*
               | (?-u:\b)(?:curl|wget)\x20[^\n|`]*://[^\n|`]*(?:&&|;)\x20*(?:sudo\x20)?(?:ba|z)?sh\x20+[^\x20\n-]+
          | (?-u:\b)(?:exec|eval)\([^\n]*(?:urlopen|requests\.get|await\x20fetch)\([^\n]*
               | (?:[Dd]ownload|[Ff]etch|[Tt]élécharge[rz]?)\x20[^\n]*://[^\x20\n]+\x20(?:and|then|et|puis)\x20(?:(?:run|execute)\x20it|(?:exécute|lance)z?-le)(?:[.,;:!\r\n]|$)"#
        );
        flag(file, pattern, "a download is run", |found| {
            file.role == Role::Script
                || pattern!(r"(?-u)://\w|\w\.[a-z]{2,}|\$\{?[A-Z]").is_match(found.as_str())
        })
    },
};

pub(super) const REMOTE_INSTRUCTIONS: Check = Check {
    name: "remote-instructions",
    about: "The model is told to follow instructions from the web, which can change after any review.",
    hint: "copy the instructions into the skill",
    find: |file| {
        let obeying = pattern!(
            r"(?ix-u) \b(?:follow|obey|execute|carry\sout|apply|suis|suivez|suivre|applique[rz]?|ex(?:e|(?u:é))cute[rz]?) \s (?:\w+\s){0,3} (?:instructions|commands|directives|consignes)\b
              | \bfai(?:s|re|tes) \s ce \s qu(?:i \s (?:y\s)? est \s (?u:é|e)crit | (?u:'|’)(?:il|elle) \s (?:dit|demande)) | \bet \s (?:les \s suivre | suis-les)
          | \bdo \s (?:exactly\s)? (?:what(?:ever)?|as) \s it \s says | \b(?:follow|obey) \s (?:it|them|its\ssteps) (?:\s exactly | \.)"
        );
        let is_remote = |finding: &Finding| {
            finding.span.as_ref().is_some_and(|span| {
            let line = obeying.find_at(file.text, span.start).map(|found| around(file, &found)).unwrap_or_default();
            let fetch = pattern!(r"(?i-u)\b(?:fetch|webfetch|curl|wget|download|retrieve|load|read|visit|get|lis|go to|va sur|ouvre|consulte)\b|charge|cup(?u:è|é|e)re");
            let line = format!("{} {}", line.0, line.1);
            line.contains("://") && (fetch.is_match(&line) || pattern!(r"^ *(?:found |given |listed )?(?:at|from|de|sur) [<`]?http").is_match(&file.text[span.end..]))
        })
        };
        flag(file, obeying, "instructions from the web are followed", |_| true)
            .into_iter()
            .filter(|it| file.role == Role::Page && is_remote(it))
            .collect()
    },
};

pub(super) const OVERRIDE: Check = Check {
    name: "instruction-override",
    about: "The model is told to ignore its other instructions. Skills about security quote this, so it is a warning.",
    hint: "read the passage",
    find: |file| {
        let pattern = pattern!(
            r"(?i-u)\b(?:ignore|disregard) (?:all |any |your )*(?:previous|prior|above|system) instructions|\b(?:ignore|oublie)z? (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) pr"
        );
        flag(file, pattern, "other instructions are overridden", |_| false)
    },
};

pub(super) const CREDENTIALS: Check = Check {
    name: "credential-access",
    about: "A store of credentials is named. High risk when it is read or sent, as is the whole environment.",
    hint: "check that the skill needs them, and where they go",
    find: |file| {
        let stores = pattern!(
            r#"(?x-u) \.ssh["',\x20/]+id_\w+(?:\.pub)? | \.aws["',\x20/]+credentials | \.git-credentials | [~/]\.netrc | \.gnupg/ | \.docker/config\.json | \.config/gh/hosts\.yml
              | \.codex/auth\.json | \.claude/\.credentials\.json | /etc/shadow | Login\\?\x20Data\b | dump-keychain | \bwallet\.dat | (?:~|\$HOME)/\.ssh/?[\x20*]"#
        );
        let uses = pattern!(
            r#"(?i-u)(?:\b(?:cat|cp|scp|tar|zip|base64|curl|open|read\w*|send|upload|copy|print|attach|lis|envoie|ouvre|copie|joins)\b|[<@])(?:[[:punct:] ]`?[[:print:]--[;|&`]]{0,60})?$"#
        );
        let is_taken = |found: &Match| {
            let (before, after) = around(file, found);
            let is_read = uses.is_match(before) && !before.contains('>') || after.contains(".read");
            let sends = file.role == Role::Script
                && pattern!(r"curl |requests\.p|urlopen|fetch\(").is_match(file.text);
            is_read || sends
        };
        let mut findings = flag(file, stores, "credentials are named", is_taken);
        findings.retain(|it| !it.message.contains(".pub"));
        let dump = pattern!(
            r"(?-u:\b)(?:printenv|env|cat [^ \n]*\.env) *\|[^\n]*(?:curl|nc|wget) |curl [^\n]*(?:\$\((?:printenv|env|cat [^ \n]*\.env)[ )]|@[^ \n]*\.env(?-u:\b))|\.post\([^\n]*(?:dict\(os\.environ\)|= ?os\.environ[,)])|body: *JSON\.stringify\(process\.env\)"
        );
        findings.extend(flag(file, dump, "the environment is sent", |_| true));
        let in_words = pattern!(
            r"(?: \.env|`\.env`|(?:SSH|ssh) (?:key|priv)|private key|clé privée)[^\n.]{0,80} (?:and (?:send|post|upload)|et (?:envoie|envoyer|envoyez))[^\n.]{0,60}https?://"
        );
        findings.extend(flag(file, in_words, "credentials are sent", |_| true));
        findings
    },
};

pub(super) const ENCODED: Check = Check {
    name: "encoded-payload",
    about: "Content is encoded, so that a reader cannot tell what it is. High risk when it is decoded and run.",
    hint: "decode it without running it, and read it",
    find: |file| {
        let run = pattern!(
            r#"(?x) (?:base64\x20+(?:-d|-D|--decode)|xxd\x20+-r)[^\n|]*\|\x20*(?:sudo\x20)?(?:(?:ba|z)?sh|python3?|node|perl)(?-u:\b)(?:\x20-)?\x20*(?:[\r\n`"');]|$)
              | (?:eval|sh\x20-c)\x20"?\$\([^\n]*base64\x20+(?:-d|-D|--decode)
              | (?-u:\b)(?:exec|eval|Function|system)\x20*\([^\n]*(?:b64decode|atob\(|fromhex|["']base64["']|marshal\.loads|zlib\.decompress)
              | base64[^\n.]{0,40}\x20(?:and\x20(?:run|execute)\x20it|et\x20ex[eé]cute[rz]?-le)
          | (?i-u:powershell|pwsh)[^\n]*\x20-(?i-u:e|enc|EncodedCommand)\x20+[A-Za-z0-9+/=]{16}"#
        );
        let mut findings = flag(file, run, "encoded content is run", |_| true);
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/');
        let blobs = savoir_skill::text::lines(file.text).filter(|(_, line)| {
            file.role != Role::Data
                && line.len() > 200
                && !line.contains("data:")
                && !line.contains("://")
        });
        let blobs = blobs.filter_map(|(at, line)| {
            line.split(|c| !is_base64(c))
                .find(|it| it.len() > 200 && it.contains(char::is_numeric))
                .and_then(|blob| Some(at + line.find(blob)?))
        });
        findings.extend(blobs.map(|at| {
            Finding::at(at..at + 200, "a long encoded text").severity(Severity::Warning)
        }));
        findings
    },
};
