//! Grades an output without a model, while its folder is still there.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use regex::Regex;
use savoir_skill::text::{one_line, shorten};
use savoir_skill::{files, limits};
use savoir_system::process::Ending;
use savoir_system::{ErrorKind, fs, platform};

use super::assertion::{Check, Grade, Status};
use super::output::Output;
use crate::workspace::Workspace;

const EVIDENCE_CHARACTERS: usize = 300;
const COMMAND_TIME: Duration = Duration::from_secs(120);

pub(super) struct Checker<'a> {
    pub(super) output: &'a Output,
    pub(super) workspace: &'a Workspace,
    /// The skill as it is today, with its `evals/`.
    pub(super) skill: &'a Path,
    pub(super) allows_commands: bool,
    pub(super) cancel: &'a AtomicBool,
}

impl Checker<'_> {
    pub(super) fn grade(&self, check: &Check) -> Grade {
        match check {
            Check::Pattern { pattern, file: None, is_wanted } => self.search(pattern, *is_wanted),
            Check::Pattern { pattern, file: Some(file), is_wanted } => {
                self.search_file(pattern, file, *is_wanted)
            }
            Check::File { path, is_wanted } => {
                let exists = files::resolve(self.workspace.folder(), path.as_ref()).is_ok();
                let evidence = if exists { "it exists" } else { "there is no such file" };
                Grade::passed_if(exists == *is_wanted, evidence)
            }
            Check::Command { .. } if !self.allows_commands => {
                Grade::new(Status::Unchecked, "a command runs only with `--allow-commands`")
            }
            Check::Command { line, exit_code } => self.run(line, *exit_code),
        }
    }

    fn search(&self, pattern: &Regex, is_wanted: bool) -> Grade {
        match self.output.texts().find_map(|(place, text)| find(pattern, place, text)) {
            Some(evidence) => Grade::passed_if(is_wanted, evidence),
            None if self.output.is_partial => {
                Grade::new(Status::Unchecked, "the run wrote too much to search; name a `file`")
            }
            None => Grade::passed_if(!is_wanted, "not in the answer, nor in a file of the run"),
        }
    }

    /// A file that is missing fails the check either way: a run that does nothing earns nothing.
    fn search_file(&self, pattern: &Regex, file: &str, is_wanted: bool) -> Grade {
        let real = match files::resolve(self.workspace.folder(), file.as_ref()) {
            Ok(real) if real.is_file() => real,
            Err(error) if error.kind() == ErrorKind::Io => {
                return Grade::new(Status::Error, error.to_string());
            }
            _ => return Grade::new(Status::Failed, format!("there is no file {file}")),
        };
        let text = match fs::read_limited(&real, limits::RESOURCE_BYTES) {
            Ok(bytes) => fs::decode(&bytes).text,
            Err(error) => return Grade::new(Status::Error, format!("cannot read {file}: {error}")),
        };
        match find(pattern, file, &text) {
            Some(evidence) => Grade::passed_if(is_wanted, evidence),
            None => Grade::passed_if(!is_wanted, format!("not in {file}")),
        }
    }

    fn run(&self, line: &str, wanted: i64) -> Grade {
        let mut command = platform::shell(line);
        command.env("SKILL_DIR", self.skill);
        let ran = match self.workspace.run(command, &self.output.answer, COMMAND_TIME, self.cancel)
        {
            Ok(ran) => ran,
            Err(error) => return Grade::new(Status::Error, error.to_string()),
        };
        let Ending::Exited(code) = ran.ending else {
            return Grade::new(Status::Error, "the command was stopped before its end");
        };
        let printed = if ran.stderr.is_empty() { &ran.stdout } else { &ran.stderr };
        let printed = fs::decode(printed).text;
        let last_line = printed.trim().lines().last().map(|line| format!(": {}", excerpt(line)));
        let evidence = format!("exit code {code}{}", last_line.unwrap_or_default());
        Grade::passed_if(i64::from(code) == wanted, evidence)
    }
}

/// The first line that matches, with where it is.
fn find(pattern: &Regex, place: &str, text: &str) -> Option<String> {
    let found = pattern.find(text)?;
    let line_start = text[..found.start()].rfind('\n').map_or(0, |at| at + 1);
    let is_near = found.start() - line_start < EVIDENCE_CHARACTERS / 2;
    let start = if is_near { line_start } else { found.start() };
    let end = text[found.end()..].find('\n').map_or(text.len(), |at| found.end() + at);
    Some(format!("{place}: {}", excerpt(&text[start..end])))
}

fn excerpt(text: &str) -> String {
    one_line(&shorten(text, EVIDENCE_CHARACTERS))
}
