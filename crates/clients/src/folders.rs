//! The folder of skills of every agent that savoir can install for.

use std::path::PathBuf;

use savoir_system::{Error, Result};

use crate::{Agent, Level, Machine};

/// The folder that most agents read, and that holds the one real copy of a skill.
pub const SHARED: &str = ".agents/skills";

/// Folders of the home, each with the variable that moves it.
pub const MOVABLE: [(&str, &str); 6] = [
    (".autohand", "AUTOHAND_HOME"),
    (".claude", "CLAUDE_CONFIG_DIR"),
    (".config", "XDG_CONFIG_HOME"),
    (".grok", "GROK_HOME"),
    (".hermes", "HERMES_HOME"),
    (".vibe", "VIBE_HOME"),
];

#[derive(Clone, Copy, Debug)]
pub struct Folders {
    pub id: &'static str,
    pub project: &'static str,
    pub user: &'static str,
}

pub fn all() -> impl Iterator<Item = Folders> {
    include_str!("folders.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let mut words = line.split_whitespace();
        let (id, project) = (words.next()?, words.next().unwrap_or(SHARED));
        Some(Folders { id, project, user: words.next().unwrap_or(project) })
    })
}

pub fn of(id: &str) -> Result<Folders> {
    let id = id.parse().map_or(id, |agent: Agent| agent.id());
    all().find(|it| it.id == id).ok_or_else(|| {
        let ids: Vec<&str> = all().map(|it| it.id).collect();
        Error::invalid(format!("no agent is named `{id}`"))
            .with_hint(format!("the agents are {}", ids.join(", ")))
    })
}

impl Folders {
    /// The folder at one level. `project` is the top of the project.
    pub fn path(&self, level: Level, project: &std::path::Path, machine: &Machine) -> PathBuf {
        let moved = machine
            .moved
            .iter()
            .find_map(|(name, to)| Some(to.join(self.user.strip_prefix(name)?.strip_prefix('/')?)));
        match level {
            Level::Project => project.join(self.project),
            Level::User => moved.unwrap_or_else(|| machine.locations.home.join(self.user)),
        }
    }

    /// Whether the agent needs a folder of its own, and has left its settings in the home.
    pub fn is_present(&self, machine: &Machine) -> bool {
        let by_table = self.id.parse().is_ok_and(|agent| machine.present().contains(&agent));
        let own = self.path(Level::User, &machine.locations.home, machine);
        self.project != SHARED
            && self.project.starts_with('.')
            && (by_table || own.parent().is_some_and(|it| it.is_dir()))
    }
}
