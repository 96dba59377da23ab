//! The folder of skills of every agent that savoir can install for. That needs no module in
//! `agents/`, only a line in `folders.txt`.

use std::path::{Path, PathBuf};

use savoir_system::{Error, Result};

use crate::{Agent, Level, Machine};

/// The folder that most agents read, and that holds the one real copy of a skill.
pub const SHARED: &str = ".agents/skills";

#[derive(Clone, Copy, Debug)]
pub struct Folders {
    pub id: &'static str,
    pub project: &'static str,
    pub user: &'static str,
}

pub fn all() -> impl Iterator<Item = Folders> {
    rows(include_str!("folders.txt")).filter_map(|line| {
        let mut words = line.split_whitespace();
        let id = words.next()?;
        let project = words.next().unwrap_or(SHARED);
        Some(Folders { id, project, user: words.next().unwrap_or(project) })
    })
}

pub fn of(id: &str) -> Result<Folders> {
    let id = id.parse().map_or(id, |agent: Agent| agent.id());
    all().find(|folders| folders.id == id).ok_or_else(|| {
        let ids: Vec<&str> = all().map(|folders| folders.id).collect();
        Error::invalid(format!("no agent is named `{id}`"))
            .with_hint(format!("the agents are {}", ids.join(", ")))
    })
}

/// The variables that move one of these folders.
pub(crate) fn variables() -> impl Iterator<Item = &'static str> {
    movable().map(|(_, variable)| variable)
}

/// Folders of the home, each with the variable that moves it.
fn movable() -> impl Iterator<Item = (&'static str, &'static str)> {
    rows(include_str!("moved_folders.txt")).filter_map(|line| line.split_once(' '))
}

fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.starts_with('#'))
}

impl Folders {
    /// The folder at one level. `project` is the top of the project.
    pub fn path(&self, level: Level, project: &Path, machine: &Machine) -> PathBuf {
        match level {
            Level::Project => project.join(self.project),
            Level::User => self.user_path(machine),
        }
    }

    fn user_path(&self, machine: &Machine) -> PathBuf {
        let moved = movable().find_map(|(folder, variable)| {
            let below = self.user.strip_prefix(folder)?.strip_prefix('/')?;
            Some(machine.folder_in(variable)?.join(below))
        });
        moved.unwrap_or_else(|| machine.locations.home.join(self.user))
    }

    /// A visible folder, such as `skills/`, is often an author's own.
    pub fn is_hidden(&self) -> bool {
        self.project.starts_with('.')
    }

    /// Whether the agent needs a folder of its own, and has left its settings in the home.
    pub fn is_present(&self, machine: &Machine) -> bool {
        let needs_own_folder = self.project != SHARED && self.is_hidden();
        needs_own_folder
            && (self.id.parse().is_ok_and(|agent| machine.has(agent))
                || self.user_path(machine).parent().is_some_and(Path::is_dir))
    }
}
