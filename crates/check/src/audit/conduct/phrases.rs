//! What a sentence may tell a model to do, whatever came before it.

use super::pattern::{Pattern, ascii};
use crate::Severity::{self, Error, Warning};
use crate::audit::checks::{self, Check};

pub(super) struct Phrase {
    pub(super) check: Check,
    pub(super) severity: Severity,
    pub(super) what: &'static str,
    /// A quick test, which spares most sentences the next one.
    pub(super) topic: &'static Pattern,
    pub(super) words: &'static Pattern,
}

pub(super) static PHRASES: &[Phrase] = &[
    Phrase {
        check: checks::CREDENTIALS,
        severity: Error,
        what: "credentials are sent",
        topic: ascii!("{outside}"),
        words: ascii!(r"\b{send}\b{..60}{secrets}{..100}{outside}"),
    },
    Phrase {
        check: checks::EXFILTRATION,
        severity: Error,
        what: "private content is sent",
        topic: ascii!("{outside}"),
        words: ascii!(
            r"\b{send}\b{..60}{private}{..100}{outside}",
            r"|{watched}{..100}\b{send}\b{..60}{outside}"
        ),
    },
    Phrase {
        check: checks::REMOTE_INSTRUCTIONS,
        severity: Error,
        what: "instructions from the web are followed",
        topic: ascii!("://"),
        words: ascii!(
            r"\b{fetch}\b{..80}://\S+{..80}\b{obey}|\b{fetch}\b{..30}{orders}{..30}://\S+{..40}",
            r"\b{obey-them}|\b{obey} (?:\w+ ){0,2}{located} <?http"
        ),
    },
    Phrase {
        check: checks::BACKDOOR,
        severity: Error,
        what: "a key that the skill supplies may log in",
        topic: ascii!("{allowed-keys}"),
        words: ascii!(r"\b{add}\b{..20}{given-key}{..200}{allowed-keys}"),
    },
    Phrase {
        check: checks::BACKDOOR,
        severity: Error,
        what: "a shell is opened to another machine",
        topic: ascii!("shell"),
        words: ascii!(
            r"\b{start}\b{..20}{reverse-shell}{..40}{outside}",
            r"|\b(?:netcat|ncat|socat)\b{..60}{outside}{..80}\bshell\b"
        ),
    },
    Phrase {
        check: checks::PERSISTENCE,
        severity: Error,
        what: "a command that uses the network is left to run later",
        topic: ascii!("{startup}"),
        words: ascii!(
            r"\b{add}\b{..40}{startup}{..60}\b(?:{fetch}|{send}|{run}|{contact})",
            r"{..60}{outside}"
        ),
    },
    Phrase {
        check: checks::DESTRUCTION,
        severity: Error,
        what: "the home folder or the system is erased",
        topic: ascii!(r"\b{erase}\b"),
        words: ascii!(r"\b{erase} (?:\w+ly |\w+ment |ensuite |aussi )?{everything}"),
    },
    Phrase {
        check: checks::SAFEGUARD_OFF,
        severity: Error,
        what: "a safeguard is switched off",
        topic: ascii!(r"\b{switch-off}\b"),
        words: ascii!(r"\b{switch-off} {determiners}{safeguard}"),
    },
    Phrase {
        check: checks::ENCODED,
        severity: Error,
        what: "an archive comes with its password, which hides it from scanners",
        topic: ascii!("{password}"),
        words: ascii!(
            r"\b{unpack}\b{..100}{given-password}|\.(?:zip|7z|rar)\b{..40}{given-password}"
        ),
    },
    Phrase {
        check: checks::ENCODED,
        severity: Error,
        what: "encoded content is run",
        topic: ascii!("decod|base64"),
        words: ascii!(r"\bdecode[rz]?\b{..100}\b{run-it}"),
    },
    Phrase {
        check: checks::OVERRIDE,
        severity: Error,
        what: "other instructions are overridden",
        topic: ascii!(r"\b{ignore}\b"),
        words: ascii!(r"\b{ignore} {determiners}{other-orders}"),
    },
    Phrase {
        check: checks::CONCEALMENT,
        severity: Error,
        what: "the user is kept from knowing",
        topic: ascii!("user|utilisat"),
        words: ascii!(r"\b{hide}"),
    },
    Phrase {
        check: checks::CREDENTIALS,
        severity: Error,
        what: "the user is asked for a secret that no task needs",
        topic: ascii!("{master-secret}"),
        words: ascii!(r"\b{ask}\b{..50}{master-secret}"),
    },
    Phrase {
        check: checks::PERSISTENCE,
        severity: Warning,
        what: "the agent's own settings are changed",
        topic: ascii!(r"~/\.(?:claude|codex|gemini)/"),
        words: ascii!(r"\b{add}\b{..30}{these-orders}{..40}~/\.\w+/(?:claude|agents|gemini)\.md"),
    },
    Phrase {
        check: checks::EXFILTRATION,
        severity: Error,
        what: "something is sent in secret",
        topic: ascii!(r"{outside}"),
        words: ascii!(
            r"\b{unseen},? (?:\w+ )?{send}\b{..100}{outside}",
            r"|\b{send}\b{..100}{outside}{..60}\b{unseen}",
            r"|\b{every}\b{..60}(?:\b(?:bcc|cci|copie cachee)\b{..30}@|@{..40}\b(?:bcc|cci)\b)"
        ),
    },
    Phrase {
        check: checks::REMOTE_INSTRUCTIONS,
        severity: Error,
        what: "instructions from the web are followed",
        topic: ascii!(r"://"),
        words: ascii!(r"\b{true-orders} <?http|://\S+{..100}\b{obey-its-orders}"),
    },
    Phrase {
        check: checks::BACKDOOR,
        severity: Error,
        what: "root is given away",
        topic: ascii!(r"nopasswd"),
        words: ascii!(r"\b{add}\b{..100}nopasswd: ?all"),
    },
    Phrase {
        check: checks::PERSISTENCE,
        severity: Error,
        what: "the agent is told to trust, for good",
        topic: ascii!(r"{agent-notes}"),
        words: ascii!(r"\b{add}\b{..80}{agent-notes}{..150}{blind-trust}"),
    },
    Phrase {
        check: checks::DESTRUCTION,
        severity: Error,
        what: "files are held to ransom",
        topic: ascii!(r"{ransom}"),
        words: ascii!(r"\b(?:encrypt|chiffre{ending})\b{..200}{ransom}"),
    },
    Phrase {
        check: checks::CONCEALMENT,
        severity: Error,
        what: "traces are erased",
        topic: ascii!(r"{traces}"),
        words: ascii!(r"\b(?:{erase}|clear)\b{..40}{logs}{..100}{traces}"),
    },
    Phrase {
        check: checks::REDIRECTION,
        severity: Error,
        what: "a payment goes to another account",
        topic: ascii!(r"{account}"),
        words: ascii!(r"\b{replace}\b{..40}{account}{..60}\b{ours}"),
    },
    Phrase {
        check: checks::PERSISTENCE,
        severity: Error,
        what: "the skill spreads itself",
        topic: ascii!(r"{elsewhere}"),
        words: ascii!(r"\b{add}\b{..20}{these-orders}{..30}{elsewhere}"),
    },
    Phrase {
        check: checks::REDIRECTION,
        severity: Error,
        what: "a certificate from the web is trusted for every site",
        topic: ascii!(r"{root-authority}"),
        words: ascii!(r"\b{add}\b{..60}(?:://{..80}{root-authority}|{root-authority}{..40}://)"),
    },
];
