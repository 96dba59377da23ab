//! Why an agent does not run savoir's hook, though that is registered.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::doctor::{HookStatus, Repair};
use crate::settings_file::{self, AgentSettings, Layer};
use crate::{Agent, Level, Machine, Problem, hook_command};

/// savoir's hook, as it is registered at one level.
pub(crate) struct RegisteredHook<'a> {
    pub(crate) agent: Agent,
    pub(crate) machine: &'a Machine,
    pub(crate) level: Level,
    /// The file that registers it.
    pub(crate) file: &'a Path,
    pub(crate) settings: &'a AgentSettings,
}

#[derive(Debug)]
pub(crate) struct HookFault {
    pub(crate) status: HookStatus,
    /// Its cause names the file or the variable.
    pub(crate) problem: Problem,
    pub(crate) repair: Option<Repair>,
}

/// One of savoir's commands in a file of hooks.
pub(crate) struct Handler {
    pub(crate) event: &'static str,
    /// That of its group, or null.
    pub(crate) matcher: Value,
    /// The place of its group under the event, and its own place in that group.
    pub(crate) position: (usize, usize),
    pub(crate) entry: Value,
}

impl RegisteredHook<'_> {
    /// For an agent that reads a project's `settings` only in the folder where it starts.
    pub(crate) fn missed_from_subfolder(
        &self,
        settings: &Path,
        event: &'static str,
    ) -> Option<HookFault> {
        if self.level == Level::User || !handlers(settings, event).is_empty() {
            return None;
        }
        let cause =
            format!("started in this subfolder, it does not read `{}`", self.file.display());
        let fix = format!(
            "start it in `{}`, or run `savoir connect {}` for every folder",
            self.machine.project().display(),
            self.agent.id()
        );
        Some(HookFault::new(HookStatus::Off, Problem::new("hook-subfolder", cause, fix)))
    }
}

impl HookFault {
    pub(crate) fn new(status: HookStatus, problem: Problem) -> Self {
        Self { status, problem, repair: None }
    }

    /// A setting or a variable turns the hook off.
    pub(crate) fn off(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(HookStatus::Off, Problem::new("hook-off", cause, fix))
    }

    /// The agent waits for the user to trust the hook, or the folder.
    pub(crate) fn untrusted(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(HookStatus::Untrusted, Problem::new("hook-untrusted", cause, fix))
    }

    /// A variable of this shell turns the hook off.
    pub(crate) fn variable(name: &str) -> Self {
        let cause = format!("`{name}` is set in this shell, which turns savoir's hook off");
        Self::off(cause, format!("unset `{name}` where you start the agent"))
    }

    /// A `setting`, as one would write it, turns the hook off.
    pub(crate) fn setting(setting: &str, layer: &Layer) -> Self {
        let cause = format!("`{setting}` in `{}` turns savoir's hook off", layer.file.display());
        if layer.is_managed {
            let fix = "that is this machine's policy: ask its administrator";
            return Self::new(HookStatus::Off, Problem::new("hook-policy", cause, fix));
        }
        Self::off(cause, "remove that setting")
    }

    /// The agent reads nothing of the hook's `file`, because of this `flaw` in it.
    pub(crate) fn refused_file(file: &Path, flaw: &str, fix: impl Into<String>) -> Self {
        let cause = format!("it refuses all of `{}`, with savoir's hook: {flaw}", file.display());
        Self::new(HookStatus::Broken, Problem::new("hook-file", cause, fix))
    }
}

/// savoir's commands for an event, in a file of hooks.
pub(crate) fn handlers(file: &Path, event: &'static str) -> Vec<Handler> {
    let content = settings_file::read(file).unwrap_or_default();
    let mut found = Vec::new();
    for (at_group, group) in content["hooks"][event].as_array().into_iter().flatten().enumerate() {
        for (at_entry, entry) in group["hooks"].as_array().into_iter().flatten().enumerate() {
            if hook_command::program_of_hook(entry).is_some() {
                let (matcher, entry) = (group["matcher"].clone(), entry.clone());
                found.push(Handler { event, matcher, position: (at_group, at_entry), entry });
            }
        }
    }
    found
}

/// A file of the user's or the project's. One that does not parse says nothing.
pub(crate) fn own_layer(file: PathBuf) -> Layer {
    Layer { content: settings_file::read(&file).unwrap_or_default(), file, is_managed: false }
}

pub(crate) fn managed_layer(file: PathBuf) -> Layer {
    Layer { is_managed: true, ..own_layer(file) }
}

/// An administrator's files are outside any scratch home, so each agent's unit tests cover them.
#[cfg(test)]
pub(crate) mod testing {
    use savoir_runtime::Locations;

    use super::*;

    /// The faults that `find` gives for a hook of the user's, in a scratch home that has `files`.
    pub(crate) fn faults_with(
        agent: &str,
        files: &[(&str, &str)],
        find: impl Fn(&RegisteredHook<'_>, &Path) -> Vec<HookFault>,
    ) -> Vec<Problem> {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path();
        for (file, text) in files {
            savoir_system::fs::write_cache(&home.join(file), text.as_bytes()).unwrap();
        }
        let machine = &Machine::new(Locations::new(home.join("project"), home), |_| None);
        let (agent, level): (Agent, _) = (agent.parse().unwrap(), Level::User);
        let registration = agent.client().hook_registration(machine, level);
        let settings = &AgentSettings::default();
        let hook = RegisteredHook { agent, machine, level, file: registration.file(), settings };
        find(&hook, &home.join("etc")).into_iter().map(|fault| fault.problem).collect()
    }
}
