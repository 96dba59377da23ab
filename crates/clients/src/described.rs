//! Which of savoir's skills an agent describes to its model.
//!
//! A prompt is waiting, so the agent's list is worked out from savoir's index, with no skill read.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use savoir_runtime::{Runtime, Scope, Skill};
use tracing::debug;

use crate::switches::{State, Switches};
use crate::view::{self, View};
use crate::{Agent, Machine};

/// Works out nothing until it is asked.
pub struct Described<'a> {
    agent: Agent,
    machine: &'a Machine,
    switches: &'a Switches,
    runtime: &'a Runtime,
    real_folders: OnceLock<HashSet<PathBuf>>,
}

impl<'a> Described<'a> {
    pub fn new(
        agent: Agent,
        machine: &'a Machine,
        switches: &'a Switches,
        runtime: &'a Runtime,
    ) -> Self {
        Self { agent, machine, switches, runtime, real_folders: OnceLock::new() }
    }

    /// This reads the skill's file as the agent does, so ask about a few only.
    pub fn includes(&self, skill: Skill<'_>) -> bool {
        view::look_up(self.agent, self.machine, self.switches, skill).is_some()
            && self.real_folders().contains(&skill.real_folder())
    }

    /// How many of the skills on offer it does not describe, savoir's own aside.
    pub fn count_others(&self) -> usize {
        let described = self.real_folders();
        let installed = self.runtime.offered().filter(|skill| skill.scope() != Scope::Builtin);
        if described.is_empty() {
            return installed.count();
        }
        installed.filter(|skill| !described.contains(&skill.real_folder())).count()
    }

    fn real_folders(&self) -> &HashSet<PathBuf> {
        self.real_folders.get_or_init(|| {
            if self.switches.hides_list() {
                return HashSet::new();
            }
            let view = View::from_index(self.agent, self.machine, self.switches, self.runtime);
            let listing = self.agent.client().listing(&view);
            let listed = view.entries.into_iter().filter(|entry| entry.state == State::On);
            let folders: HashSet<PathBuf> =
                listed.map(|entry| entry.real_folder).filter(|it| listing.describes(it)).collect();
            debug!(agent = ?self.agent, skills = folders.len(), "worked out what it describes");
            folders
        })
    }
}
