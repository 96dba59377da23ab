//! What an agent's module says about its headless runs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use savoir_system::{Error, Result};
use serde_json::Value;

use super::{Happening, Task};
use crate::Machine;
use crate::switches::Switches;
use crate::view::Entry;

pub(crate) trait Driver: Sync {
    fn layout(&self) -> Layout;

    /// Fails where the run would not be the one that is asked for.
    fn launch(&self, setup: &Setup<'_>) -> Result<Launch>;

    /// What one line of its output tells.
    fn read_row(&self, row: &Value) -> Vec<Happening>;

    /// What the files that it left in the side folder tell.
    fn read_side(&self, _side: &Path) -> Vec<Happening> {
        Vec::new()
    }
}

pub(crate) struct Layout {
    pub(crate) skills_folder: &'static str,
    /// The files and folders of a project that can give it an endpoint, a hook, a server or a
    /// skill, in lower case.
    pub(crate) settings_paths: &'static [&'static str],
    /// It runs commands with any rights, and confines them to those rights.
    pub(crate) has_sandbox: bool,
}

pub(crate) struct Setup<'a> {
    pub(crate) task: &'a Task<'a>,
    pub(crate) machine: &'a Machine,
    pub(crate) model: Option<&'a str>,
    /// The skill's name.
    pub(crate) skill: &'a str,
    /// The user's own copies of it, which the run must not have.
    pub(crate) copies: &'a [Entry],
    /// The names of savoir's MCP servers, which it must not have either.
    pub(crate) servers: &'a [String],
    pub(crate) switches: &'a Switches,
}

#[derive(Default)]
pub(crate) struct Launch {
    pub(crate) arguments: Vec<OsString>,
    pub(crate) variables: Vec<(&'static str, String)>,
    /// JSON to write before it starts.
    pub(crate) files: Vec<(PathBuf, Value)>,
    /// For the user: how else the run differs from their own sessions.
    pub(crate) notes: Vec<String>,
}

impl Setup<'_> {
    /// The names to switch off, in an agent where the folder's skill wins over its namesakes.
    pub(crate) fn names_to_hide(&self) -> Vec<&str> {
        let names = self.copies.iter().filter_map(|copy| Some(&*copy.reading.as_ref().ok()?.name));
        let is_tested = |name: &str| self.task.has_skill && name.eq_ignore_ascii_case(self.skill);
        names.filter(|name| !is_tested(name)).collect()
    }

    /// The refusal of an agent that has no way to leave out one copy for one run.
    pub(crate) fn cannot_hide(&self, agent: &str, copy: &Entry) -> Error {
        let file = copy.file.display();
        Error::refused(format!("{agent} cannot leave out your own copy, `{file}`, for one run"))
            .with_hint("move it out of that folder while you test, or test with another agent")
    }
}

impl Launch {
    /// `words` has spaces between its arguments.
    pub(crate) fn new(words: &str) -> Self {
        Self { arguments: words.split(' ').map(Into::into).collect(), ..Self::default() }
    }

    pub(crate) fn flag(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.arguments.extend([name.into(), value.as_ref().into()]);
    }

    /// The flag once for each value.
    pub(crate) fn flags(&mut self, name: &str, values: impl IntoIterator<Item: AsRef<OsStr>>) {
        values.into_iter().for_each(|value| self.flag(name, value));
    }
}
