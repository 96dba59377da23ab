//! Runs commands in a sandbox, and keeps all that they print.

use serde_json::Value;

use super::Scenario;
use crate::sandbox::{Ran, Sandbox, examples};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Json,
}

pub(crate) struct Session {
    pub(super) sandbox: Sandbox,
    pub(super) format: Format,
    pub(super) transcript: String,
    /// Each JSON document that was printed, with the command or method that gave it.
    pub(crate) documents: Vec<(String, Value)>,
}

impl Session {
    pub(crate) fn play(scenario: Scenario, format: Format) -> Self {
        let sandbox = Sandbox::with_paths_of_fixed_length();
        // `connect` registers the program by its link on the PATH, which is alike on every machine.
        sandbox.install_savoir("../bin");
        let mut session =
            Self { sandbox, format, transcript: String::new(), documents: Vec::new() };
        scenario(&mut session);
        session
    }

    /// Copies `examples/skills` to a folder of the sandbox.
    pub(super) fn copy_examples(&self, folder: &str) {
        self.sandbox.copy(examples(), folder);
    }

    /// Runs a command that takes `--json`, in this session's format.
    pub(super) fn run(&mut self, line: &str) {
        match self.format {
            Format::Text => self.record(line, ""),
            Format::Json => {
                // Right after the command, since `run` gives the last flags to the script.
                let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
                self.record(format!("{command} --json {rest}").trim_end(), "");
            }
        }
    }

    /// Runs a command that prints only text.
    pub(super) fn run_text(&mut self, line: &str) {
        if self.format == Format::Text {
            self.record(line, "");
        }
    }

    /// Runs a command that prints JSON without `--json`.
    pub(super) fn run_json(&mut self, line: &str, input: &str) {
        if self.format == Format::Json {
            self.record(line, input);
        }
    }

    fn record(&mut self, line: &str, input: &str) {
        let words = shlex::split(line).unwrap();
        let mut command = self.sandbox.command(&[]);
        command.args(&words).env("PATH", self.sandbox.search_path());
        let ran = Ran::of(&mut command, input);

        self.note(&format!("$ savoir {line}\n"));
        self.note_stream("stdin", input);
        self.note_stream("stdout", &ran.stdout);
        self.note_stream("stderr", &ran.stderr);
        self.note(&format!("--- exit {}\n\n", ran.code.unwrap()));
        if self.format == Format::Json {
            let is_batch = words.iter().any(|word| word == "--batch");
            let source = format!("{}{}", words[0], if is_batch { "--batch" } else { "" });
            for document in serde_json::Deserializer::from_str(&ran.stdout).into_iter() {
                self.documents.push((source.clone(), document.unwrap()));
            }
        }
    }

    fn note_stream(&mut self, name: &str, text: &str) {
        if !text.is_empty() {
            let end = if text.ends_with('\n') { "" } else { "[no newline]\n" };
            self.note(&format!("--- {name}\n{text}{end}"));
        }
    }

    /// Adds to the transcript, with a placeholder for what differs between runs or releases.
    pub(super) fn note(&mut self, text: &str) {
        self.transcript += &text
            .replace(self.sandbox.root(), "[scratch]")
            .replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"[version]\"");
    }
}
