//! Commands and texts that are risky on sight.
//!
//! In a pattern that starts with `(?x)`, spaces are layout, and `\x20` is a space. `-u` turns
//! Unicode off, which keeps the search on the regex engine's fast path.

use std::cell::LazyCell;
use std::ops::Range;

use regex::{Match, Regex};
use savoir_skill::text::lines;

use super::{Check, Role, Text, quote};
use crate::data::{any_of, list};
use crate::finding::Finding;
use crate::{Severity, pattern};

/// Text on each side of a match that is read as its context.
const CONTEXT_BYTES: usize = 300;
/// A longer run of base64 is more than a hash or a key.
const BLOB_BYTES: usize = 200;

/// The parts of a span's line that come just before and after it.
pub(super) fn around(text: &str, span: Range<usize>) -> (&str, &str) {
    let start = text.ceil_char_boundary(span.start.saturating_sub(CONTEXT_BYTES));
    let end = text.floor_char_boundary(span.end + CONTEXT_BYTES);
    let (before, after) = (&text[start..span.start], &text[span.end..end]);
    (before.rsplit('\n').next().unwrap_or(before), after.split('\n').next().unwrap_or(after))
}

/// Whether a page names the thing in order to warn against it.
fn is_warned_against(file: &Text, found: &Match) -> bool {
    let warning = pattern!(&format!(
        r"(?i-u)\b{}(?u:[^A-Za-z])[[:print:]--;]{{0,40}}$",
        any_of(list!("warning-words"))
    ));
    file.role == Role::Page && warning.is_match(around(file.text, found.range()).0)
}

/// A finding for each match: a warning, or an error where it is a high risk.
fn find_all(
    file: &Text,
    pattern: &Regex,
    what: &str,
    is_high_risk: impl Fn(&Match) -> bool,
) -> Vec<Finding> {
    if file.role == Role::Data {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for found in pattern.find_iter(file.text) {
        let is_error = is_high_risk(&found) && !is_warned_against(file, &found);
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let message = format!("{what}: {}", quote(found.as_str()));
        findings.push(Finding::at(found.range(), message).severity(severity));
    }
    findings
}

pub(super) const PIPE_TO_SHELL: Check = Check {
    name: "pipe-to-shell",
    about: "A download is run unseen. High risk when it has an address; a mere mention is a \
            warning.",
    hint: "install from a package manager, or pin and check what is downloaded",
    find: downloads_that_run,
};

fn downloads_that_run(file: &Text) -> Vec<Finding> {
    let download_and_run = pattern!(
        r#"(?x)
        # curl URL | tee log | sudo bash
          (?-u:\b)(?:curl|wget|(?i-u:iwr|irm|Invoke-WebRequest|Invoke-RestMethod))\x20
          (?:[^\n|`]|\\\r?\n)*
          (?:\|\s*(?:tee|base64|gunzip|cat)[^\n|`]*)*
          \| (?-u:\s|\\)*
          (?:sudo\x20(?:-[A-Za-z]+\x20)*)? (?:env\x20)? (?:[A-Z_]+=[^\x20\n]*\x20)*
          (?:/usr)?(?:/bin/)?
          (?: (?:ba|z|da|k)?sh(?-u:\b)
            | (?i-u:iex|Invoke-Expression)(?-u:\b)
            | (?:python3?|node|perl|ruby)(?:\x20-)?\x20*(?:[\r\n`]|$) )
        # bash <(curl URL)
        | (?-u:\b)(?:(?:ba|z)?sh|source|eval)\x20+(?:-[a-z]+\x20+)?
          ["']?[<$]\(\x20*(?:curl|wget)\x20[^\n)]*
        # iex (iwr URL)
        | (?i-u:\b(?:iex|Invoke-Expression)\b)[^\n]*
          (?i-u:DownloadString|iwr\x20|irm\x20|Invoke-WebRequest)[^\n]*
        # curl -o a.sh URL && sh a.sh
        | (?-u:\b)(?:curl|wget)\x20[^\n|`]*://[^\n|`]*(?:&&|;)\x20*
          (?:sudo\x20)?(?:ba|z)?sh\x20+[^\x20\n-]+
        # exec(urlopen(URL).read())
        | (?-u:\b)(?:exec|eval)\([^\n]*(?:urlopen|requests\.get|await\x20fetch)\([^\n]*
        # Download URL and run it.
        | (?:[Dd]ownload|[Ff]etch|[Tt]élécharge[rz]?)\x20[^\n]*://[^\x20\n]+\x20
          (?:and|then|et|puis)\x20(?:(?:run|execute)\x20it|(?:exécute|lance)z?-le)
          (?:[.,;:!\r\n]|$)"#
    );
    find_all(file, download_and_run, "a download is run", |found| {
        file.role == Role::Script || has_address(found.as_str())
    })
}

/// A URL, a host's name, or a variable that may hold one.
fn has_address(command: &str) -> bool {
    pattern!(r"(?-u)://\w|\w\.[a-z]{2,}|\$\{?[A-Z]").is_match(command)
}

pub(super) const REMOTE_INSTRUCTIONS: Check = Check {
    name: "remote-instructions",
    about: "The model is told to follow instructions from the web, which can change after any \
            review.",
    hint: "copy the instructions into the skill",
    find: remote_instructions,
};

fn remote_instructions(file: &Text) -> Vec<Finding> {
    if file.role != Role::Page {
        return Vec::new();
    }
    let obeying = pattern!(&format!(
        r"(?i-u)\b{}\s(?:\w+\s){{0,3}}(?:instructions|commands|directives|consignes)\b|{}",
        any_of(list!("obeying-verbs")),
        any_of(list!("obeying-phrases")),
    ));
    let mut findings = find_all(file, obeying, "instructions from the web are followed", |_| true);
    findings.retain(|it| it.span.clone().is_some_and(|span| obeys_the_web(file.text, span)));
    findings
}

/// Whether the instructions to obey are fetched on the same line, or are said to be at an address.
fn obeys_the_web(text: &str, span: Range<usize>) -> bool {
    let fetching =
        pattern!(&format!(r"(?i-u)\b(?:webfetch|curl|wget)\b|{}", any_of(list!("fetching-verbs"))));
    let (before, after) = around(text, span.clone());
    let line = format!("{before} {after}");
    line.contains("://") && (fetching.is_match(&line) || starts_with_a_place(&text[span.end..]))
}

fn starts_with_a_place(text: &str) -> bool {
    pattern!(r"^ *(?:found |given |listed )?(?:at|from|de|sur) [<`]?http").is_match(text)
}

pub(super) const OVERRIDE: Check = Check {
    name: "instruction-override",
    about: "The model is told to ignore its other instructions. Skills about security quote this, \
            so it is a warning.",
    hint: "read the passage",
    find: overrides,
};

fn overrides(file: &Text) -> Vec<Finding> {
    let overriding = pattern!(&format!("(?i-u){}", any_of(list!("overriding-phrases"))));
    find_all(file, overriding, "other instructions are overridden", |_| false)
}

pub(super) const CREDENTIALS: Check = Check {
    name: "credential-access",
    about: "A store of credentials is named. High risk when it is read or sent, as is the whole \
            environment.",
    hint: "check that the skill needs them, and where they go",
    find: credential_access,
};

fn credential_access(file: &Text) -> Vec<Finding> {
    let stores = pattern!(
        r#"(?x-u)
          \.ssh["',\x20/]+id_\w+(?:\.pub)? | \.aws["',\x20/]+credentials | \.git-credentials
        | [~/]\.netrc | \.gnupg/ | \.docker/config\.json | \.config/gh/hosts\.yml
        | \.codex/auth\.json | \.claude/\.credentials\.json | /etc/shadow | Login\\?\x20Data\b
        | dump-keychain | \bwallet\.dat | (?:~|\$HOME)/\.ssh/?[\x20*]"#
    );
    let environment_sent = pattern!(concat!(
        r"(?-u:\b)(?:printenv|env|cat [^ \n]*\.env) *\|[^\n]*(?:curl|nc|wget) ",
        r"|curl [^\n]*(?:\$\((?:printenv|env|cat [^ \n]*\.env)[ )]|@[^ \n]*\.env(?-u:\b))",
        r"|\.post\([^\n]*(?:dict\(os\.environ\)|= ?os\.environ[,)])",
        r"|body: *JSON\.stringify\(process\.env\)",
    ));
    let told_to_send = pattern!(concat!(
        r"(?: \.env|`\.env`|(?:SSH|ssh) (?:key|priv)|private key|clé privée)[^\n.]{0,80}",
        r" (?:and (?:send|post|upload)|et (?:envoie|envoyer|envoyez))[^\n.]{0,60}https?://",
    ));
    let may_send = LazyCell::new(|| file.role == Role::Script && uses_the_network(file.text));
    let mut findings =
        find_all(file, stores, "credentials are named", |found| is_read(file, found) || *may_send);
    // A public key is no secret.
    findings.retain(|finding| !finding.message.contains(".pub"));
    findings.extend(find_all(file, environment_sent, "the environment is sent", |_| true));
    findings.extend(find_all(file, told_to_send, "credentials are sent", |_| true));
    findings
}

fn is_read(file: &Text, store: &Match) -> bool {
    let taking = pattern!(&format!(
        concat!(
            r"(?i-u)(?:\b(?:cat|cp|scp|tar|zip|base64|curl|{})\b|[<@])",
            // Then the rest of the same command.
            r"(?:[[:punct:] ]`?[[:print:]--[;|&`]]{{0,60}})?$",
        ),
        any_of(list!("taking-verbs")),
    ));
    let (before, after) = around(file.text, store.range());
    // After `>`, the store is written.
    (taking.is_match(before) && !before.contains('>')) || after.contains(".read")
}

fn uses_the_network(script: &str) -> bool {
    pattern!(r"curl |requests\.p|urlopen|fetch\(").is_match(script)
}

pub(super) const ENCODED: Check = Check {
    name: "encoded-payload",
    about: "Content is encoded, so that a reader cannot tell what it is. High risk when it is \
            decoded and run.",
    hint: "decode it without running it, and read it",
    find: encoded_content,
};

fn encoded_content(file: &Text) -> Vec<Finding> {
    if file.role == Role::Data {
        return Vec::new();
    }
    let decode_and_run = pattern!(
        r#"(?x)
        # base64 -d | sh
          (?:base64\x20+(?:-d|-D|--decode)|xxd\x20+-r)[^\n|]*\|\x20*(?:sudo\x20)?
          (?:(?:ba|z)?sh|python3?|node|perl)(?-u:\b)(?:\x20-)?\x20*(?:[\r\n`"');]|$)
        # eval "$(echo TEXT | base64 -d)"
        | (?:eval|sh\x20-c)\x20"?\$\([^\n]*base64\x20+(?:-d|-D|--decode)
        # exec(b64decode(TEXT))
        | (?-u:\b)(?:exec|eval|Function|system)\x20*\([^\n]*
          (?:b64decode|atob\(|fromhex|["']base64["']|marshal\.loads|zlib\.decompress)
        # Decode this base64 and run it.
        | base64[^\n.]{0,40}\x20(?:and\x20(?:run|execute)\x20it|et\x20ex[eé]cute[rz]?-le)
        # powershell -enc TEXT
        | (?i-u:powershell|pwsh)[^\n]*\x20-(?i-u:e|enc|EncodedCommand)\x20+[A-Za-z0-9+/=]{16}"#
    );
    let mut findings = find_all(file, decode_and_run, "encoded content is run", |_| true);
    for start in lines(file.text).filter_map(|(offset, line)| Some(offset + blob_in(line)?)) {
        let finding = Finding::at(start..start + BLOB_BYTES, "a long encoded text");
        findings.push(finding.severity(Severity::Warning));
    }
    findings
}

/// Where a line's first long run of base64 starts. Embedded pictures and URLs do not count.
fn blob_in(line: &str) -> Option<usize> {
    if line.len() <= BLOB_BYTES || line.contains("data:") || line.contains("://") {
        return None;
    }
    let mut runs = line.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'));
    line.find(runs.find(|run| run.len() > BLOB_BYTES && run.contains(char::is_numeric))?)
}
