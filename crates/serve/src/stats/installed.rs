//! The skills that the agents have in the working folder, by the names that transcripts give them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use savoir_clients::described::Described;
use savoir_clients::history::{By, Load, Time, time_of};
use savoir_clients::switches::{State, Switches};
use savoir_clients::{Agent, Machine};
use savoir_runtime::internal::extra_of;
use savoir_runtime::{Runtime, Scope, Skill};
use savoir_system::Result;

use crate::loading::Selection;

/// What one agent has here.
pub(super) struct Setup<'a> {
    pub(super) agent: Agent,
    pub(super) machine: &'a Machine,
    runtime: Runtime,
    switches: Switches,
}

pub(super) fn setups<'a>(agents: &[Agent], machine: &'a Machine) -> Result<Vec<Setup<'a>>> {
    let setup = |&agent: &Agent| {
        let options = Selection::Standard.options(Some(agent), machine)?.short_lived();
        let (runtime, switches) = (Runtime::load(&options), Switches::read(agent, machine));
        Ok(Setup { agent, machine, runtime, switches })
    };
    agents.iter().map(setup).collect()
}

impl Setup<'_> {
    pub(super) fn list(&self) -> Described<'_> {
        Described::new(self.agent, self.machine, &self.switches, &self.runtime)
    }
}

/// Namesakes are one, since a transcript does not tell them apart.
pub(super) struct InstalledSkill {
    pub(super) name: String,
    pub(super) file: PathBuf,
    pub(super) scope: Scope,
    /// A plugin's, a command or the like.
    pub(super) is_extra: bool,
    pub(super) has_namesake: bool,
    /// For one agent at least.
    pub(super) is_on: bool,
    /// For each agent that lists it.
    pub(super) tokens: BTreeMap<Agent, usize>,
    folder: PathBuf,
}

impl InstalledSkill {
    fn new(skill: Skill<'_>) -> Self {
        let is_command = extra_of(skill).is_some() && skill.real_folder().is_file();
        Self {
            name: skill.name().into(),
            file: skill.path(),
            scope: skill.scope(),
            is_extra: extra_of(skill).is_some(),
            has_namesake: false,
            is_on: false,
            tokens: BTreeMap::new(),
            folder: if is_command { skill.path() } else { skill.folder() },
        }
    }

    pub(super) fn is_builtin(&self) -> bool {
        self.scope == Scope::Builtin
    }

    pub(super) fn folder_name(&self) -> Option<&str> {
        self.folder.file_name()?.to_str()
    }

    /// It has been here since this time at least. Its own times of modification may be those of an
    /// archive, but its coming created its folder, and changed the one above.
    pub(super) fn here_since(&self) -> Option<Time> {
        let created = self.folder.symlink_metadata().and_then(|it| it.created()).ok();
        let root = self.folder.parent().filter(|_| !self.is_extra).map(Path::metadata);
        let root_changed = root.and_then(|root| root.and_then(|it| it.modified()).ok());
        created.into_iter().chain(root_changed).min().map(time_of)
    }
}

#[derive(Default)]
pub(super) struct Installed {
    by_name: BTreeMap<String, InstalledSkill>,
    names_by_folder: HashMap<String, String>,
}

impl Installed {
    pub(super) fn of(setups: &[Setup<'_>]) -> Self {
        let mut installed = Self::default();
        for setup in setups {
            for skill in setup.runtime.skills() {
                let entry = installed.by_name.entry(skill.name().into());
                let entry = entry.or_insert_with(|| InstalledSkill::new(skill));
                entry.has_namesake |= skill.namesakes().nth(1).is_some();
                entry.is_on |= skill.is_enabled() && setup.switches.state_of(skill) != State::Off;
            }
            for (skill, tokens) in setup.list().costs() {
                if let Some(entry) = installed.by_name.get_mut(skill.name()) {
                    *entry.tokens.entry(setup.agent).or_default() += tokens;
                }
            }
        }
        for skill in installed.by_name.values() {
            let folder = skill.folder_name().unwrap_or_default();
            installed.names_by_folder.entry(folder.into()).or_insert_with(|| skill.name.clone());
        }
        installed
    }

    pub(super) fn skills(&self) -> impl Iterator<Item = &InstalledSkill> {
        self.by_name.values()
    }

    /// False for one of the agent's own commands, such as `/clear`.
    pub(super) fn is_of_skill(&self, load: &Load) -> bool {
        load.by != By::Command || self.find(&load.name).is_some()
    }

    /// The skill that an agent, a model or a path calls so.
    pub(super) fn find(&self, name: &str) -> Option<&InstalledSkill> {
        let unscoped = savoir_runtime::internal::short_name(name);
        let by_folder = self.names_by_folder.get(name).map(String::as_str);
        [name, unscoped].into_iter().chain(by_folder).find_map(|name| self.by_name.get(name))
    }
}
