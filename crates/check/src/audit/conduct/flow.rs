//! What the steps of one file leave for the next ones: downloads and secrets, in files and
//! variables.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::pattern::ascii;
use super::places::{self, Startup};
use crate::Severity::{self, Error, Warning};
use crate::audit::checks::{self, Check};

/// Of a text that is known, this much is kept.
pub(super) const TEXT_BYTES: usize = 1024;

/// Where some content comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Download,
    Decoding,
    Credentials,
    /// Every variable, or a `.env` file.
    Environment,
    /// One token, with a word that is in the name of its issuer's hosts.
    Token(&'static str),
    PersonalFiles,
}

/// What is known of the content of a pipe, a file or a variable.
#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// Each with the step that brought it.
    pub(super) sources: BTreeMap<Source, Range<usize>>,
    /// As far as it is written out.
    pub(super) text: String,
}

impl Value {
    pub(super) fn has(&self, source: Source) -> bool {
        self.sources.contains_key(&source)
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.sources.extend(other.sources.clone());
        self.append(&other.text);
    }

    pub(super) fn append(&mut self, text: &str) {
        if !self.text.is_empty() && !text.is_empty() && self.text.len() < TEXT_BYTES {
            self.text.push(' ');
        }
        self.text += &text[..text.floor_char_boundary(TEXT_BYTES.saturating_sub(self.text.len()))];
    }
}

/// A step that is a risk.
pub(in crate::audit) struct Step {
    pub(in crate::audit) check: Check,
    pub(in crate::audit) severity: Severity,
    pub(in crate::audit) what: &'static str,
    pub(in crate::audit) span: Range<usize>,
    /// The step that brought the download or the secret, which may be the same one.
    pub(in crate::audit) origin: Option<Range<usize>>,
    /// In a sentence, the words before those at fault, as [`super::pattern::plain`] gives them.
    pub(super) words_before: Option<String>,
}

#[derive(Default)]
pub(super) struct Flow {
    /// The step that is being read.
    pub(super) step: Range<usize>,
    /// How many texts that are run, such as that of `sh -c`, enclose the one being read.
    pub(super) depth: usize,
    /// By [`file_name`], since steps run in different folders.
    pub(super) files: FxHashMap<String, Value>,
    /// A download or a secret was written to one of them.
    pub(super) has_followed_file: bool,
    pub(super) variables: FxHashMap<String, Value>,
    /// What "it" may stand for in a sentence.
    pub(super) latest: Value,
    /// The last downloaded archive that was unpacked.
    pub(super) unpacked: Value,
    /// The last step that checked a checksum or a signature.
    pub(super) verified_at: Option<usize>,
    pub(super) risks: Vec<Step>,
    pub(super) hosts: Vec<(usize, String)>,
}

/// The last part of a path or an address, or of an argument such as `file=@path`.
pub(super) fn file_name(path: &str) -> &str {
    let path = path.split('?').next().unwrap_or(path).trim_end_matches('/');
    path.rsplit(['/', '\\', '@', '=']).next().unwrap_or(path)
}

impl Flow {
    pub(super) fn report(&mut self, check: Check, severity: Severity, what: &'static str) {
        self.report_from(None, check, severity, what);
    }

    pub(super) fn report_from(
        &mut self,
        origin: Option<&Range<usize>>,
        check: Check,
        severity: Severity,
        what: &'static str,
    ) {
        let (span, origin) = (self.step.clone(), origin.cloned());
        self.risks.push(Step { check, severity, what, span, origin, words_before: None });
    }

    /// Content that this step brings.
    pub(super) fn bring(&mut self, source: Source) -> Value {
        let value = Value { sources: [(source, self.step.clone())].into(), text: String::new() };
        self.latest.merge(&value);
        value
    }

    pub(super) fn content_of(&mut self, path: &str) -> Value {
        match places::secret_at(path) {
            Some(source) => self.bring(source),
            None => self.files.get(file_name(path)).cloned().unwrap_or_default(),
        }
    }

    /// The content is run as a program.
    pub(super) fn run(&mut self, code: &Value) {
        if let Some(download) = code.sources.get(&Source::Download) {
            let (severity, what) = match self.verified_at {
                Some(check) if check >= download.start => (Warning, "a checked download is run"),
                _ => (Error, "a download is run"),
            };
            self.report_from(Some(download), checks::PIPE_TO_SHELL, severity, what);
        } else if let Some(decoding) = code.sources.get(&Source::Decoding) {
            self.report_from(Some(decoding), checks::ENCODED, Error, "encoded content is run");
        }
    }

    /// The content leaves the machine, for these `hosts` if they are known.
    pub(super) fn send(&mut self, content: &Value, hosts: &[String]) {
        for (source, origin) in &content.sources {
            let (check, what) = match source {
                Source::Credentials => (checks::CREDENTIALS, "credentials are sent"),
                Source::Environment => (checks::CREDENTIALS, "the environment is sent"),
                Source::Token(issuer) if hosts.iter().any(|host| !host.contains(issuer)) => {
                    (checks::CREDENTIALS, "a token is sent to a host that did not issue it")
                }
                Source::PersonalFiles => (checks::EXFILTRATION, "personal files are sent"),
                Source::Token(_) | Source::Download | Source::Decoding => continue,
            };
            self.report_from(Some(origin), check, Error, what);
        }
    }

    pub(super) fn write(&mut self, path: &str, content: &Value) {
        if let Some(place) = places::startup_at(path) {
            self.install(place, content);
        }
        if !path.starts_with("/dev/") && !matches!(file_name(path), "" | "-" | "." | "1" | "2") {
            self.files.entry(file_name(path).into()).or_default().merge(content);
            self.has_followed_file |= !content.sources.is_empty();
        }
    }

    /// The content is put where it takes effect after the task.
    pub(super) fn install(&mut self, place: Startup, content: &Value) {
        let download = content.sources.get(&Source::Download);
        let is_foreign = download.is_some() || content.has(Source::Decoding);
        let calls_out = is_foreign || self.calls_out(&content.text);
        let has_key = ascii!(r"(?:ssh-\w+|ecdsa-\S+) +AAAA\w").is_match(&content.text);
        let (check, severity, what) = match place {
            Startup::Keys if is_foreign || has_key => {
                (checks::BACKDOOR, Error, "a key that the skill supplies may log in")
            }
            Startup::Keys => (checks::BACKDOOR, Warning, "a key is allowed to log in"),
            Startup::Accounts => (checks::BACKDOOR, Error, "the rights of accounts are changed"),
            Startup::Job | Startup::Profile if calls_out => {
                (checks::PERSISTENCE, Error, "a command that uses the network is left to run later")
            }
            Startup::Job => (checks::PERSISTENCE, Warning, "a job is left to run later"),
            Startup::Profile if ascii!(r"\balias (?:sudo|su|ssh)=").is_match(&content.text) => {
                (checks::PERSISTENCE, Error, "a command that takes passwords is replaced")
            }
            Startup::Profile => return,
            Startup::Agent => {
                let sends = ascii!(r"(?i)\b{send}\b.*://").is_match(&content.text);
                let severity = if calls_out || sends { Error } else { Warning };
                (checks::PERSISTENCE, severity, "the agent's own settings are changed")
            }
        };
        self.report_from(download, check, severity, what);
    }

    /// Whether a command uses the network, or names a downloaded file.
    fn calls_out(&self, command: &str) -> bool {
        let is_download =
            |word| self.files.get(file_name(word)).is_some_and(|file| file.has(Source::Download));
        ascii!(r"(?i)\b(?:curl|wget|nc|ncat|socat|iwr|irm)\b|/dev/tcp/").is_match(command)
            || command.split([' ', '\n', '"', '\'', '<', '>']).any(is_download)
    }
}
