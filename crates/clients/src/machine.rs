//! Where each agent keeps its things on this machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use savoir_runtime::internal::Settings;
use savoir_runtime::{Locations, Options, Scope};
use savoir_system::{Result, git};

use crate::Agent;
use crate::agent::Namesakes;

/// Whose settings a change goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    User,
    Project,
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub locations: Locations,
    /// `~/.config`.
    pub config_home: PathBuf,
    /// savoir's folder for what is neither a setting nor a cache: `~/.local/state/savoir`.
    pub state: PathBuf,
    /// The folder that holds `.gemini`, and that Gemini CLI takes for the home.
    pub gemini_home: PathBuf,
    /// `~/.claude.json`.
    pub claude_state: PathBuf,
    /// The folders of the home that a variable has moved, as in [`crate::folders::MOVABLE`].
    pub moved: Vec<(&'static str, PathBuf)>,
    /// The value of `PATH`.
    pub search_path: Option<OsString>,
    /// Read at the first use, so that a command with no need of it works while it is broken.
    pub settings: OnceLock<Result<Settings>>,
}

impl Machine {
    /// savoir's own settings.
    pub fn settings(&self) -> Result<&Settings> {
        let settings = self.settings.get_or_init(|| Settings::read(&self.locations));
        settings.as_ref().map_err(Clone::clone)
    }

    /// The same machine, with the settings as they are now. For a process that lasts.
    pub fn refreshed(&self) -> Self {
        Self { settings: OnceLock::new(), ..self.clone() }
    }

    /// The folders, cache and rules with which savoir loads skills here.
    pub fn options(&self) -> Result<Options> {
        Ok(self.settings()?.options(&self.locations))
    }

    /// The agent's folder at user level.
    pub(crate) fn home_of(&self, agent: Agent) -> PathBuf {
        match agent {
            Agent::Codex => self.locations.codex.clone(),
            Agent::Claude => self.locations.claude.clone(),
            Agent::Gemini => self.gemini_home.join(".gemini"),
            Agent::OpenCode => self.config_home.join("opencode"),
        }
    }

    /// The git root, or else the working folder.
    pub fn project(&self) -> &Path {
        git::root(&self.locations.cwd).unwrap_or(&self.locations.cwd)
    }

    pub(crate) fn folder_of(&self, agent: Agent, level: Level) -> PathBuf {
        match level {
            Level::User => self.home_of(agent),
            Level::Project => self.project().join(format!(".{}", agent.traits().program)),
        }
    }

    pub(crate) fn settings_file(&self, agent: Agent, level: Level) -> PathBuf {
        let folder = self.folder_of(agent, level);
        match agent {
            Agent::Codex => folder.join("config.toml"),
            Agent::Claude | Agent::Gemini => folder.join("settings.json"),
            Agent::OpenCode => {
                let folder = if level == Level::User { &folder } else { self.project() };
                Some(folder.join("opencode.jsonc"))
                    .filter(|it| it.exists())
                    .unwrap_or(folder.join("opencode.json"))
            }
        }
    }

    /// Every settings file that applies in the working folder, weakest first.
    pub(crate) fn settings_files(&self, agent: Agent) -> Vec<PathBuf> {
        let local =
            (agent == Agent::Claude).then(|| self.project().join(".claude/settings.local.json"));
        let both = [Level::User, Level::Project].map(|level| self.settings_file(agent, level));
        both.into_iter().chain(local).collect()
    }

    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.search_path.as_ref(), &self.locations.cwd).ok()
    }

    /// The agents that have a settings folder or a command here.
    pub fn present(&self) -> Vec<Agent> {
        let is_present = |it: &Agent| {
            self.home_of(*it).is_dir() || self.find_program(it.traits().program).is_some()
        };
        Agent::ALL.into_iter().filter(is_present).collect()
    }

    /// The folders that an agent searches, whether they exist or not, strongest first.
    pub fn roots(&self, agent: Agent) -> Vec<(PathBuf, Scope)> {
        let traits = agent.traits();
        let folders =
            git::up_to_root(&self.locations.cwd).take(if traits.climbs { usize::MAX } else { 1 });
        let folders = folders.filter(|folder| *folder != self.locations.home);
        let mut roots: Vec<_> = folders
            .flat_map(|folder| traits.roots.iter().map(|root| (folder.join(root), Scope::Project)))
            .collect();
        let user = traits.roots.iter().map(|root| (self.user_root(agent, root), Scope::User));
        let admin = traits.admin_root.map(|root| (root.into(), Scope::Admin));
        let at = if traits.namesakes == Namesakes::UserWins { 0 } else { roots.len() };
        roots.splice(at..at, user.chain(admin));
        // Codex writes out its own bundled skills.
        roots.extend(
            (agent == Agent::Codex)
                .then(|| (self.locations.codex.join("skills/.system"), Scope::Builtin)),
        );
        roots
    }

    fn user_root(&self, agent: Agent, root: &str) -> PathBuf {
        match root.split_once('/') {
            Some((folder, skills)) if folder[1..] == *agent.traits().program => {
                self.home_of(agent).join(skills)
            }
            _ if agent == Agent::Gemini => self.gemini_home.join(root),
            _ => self.locations.home.join(root),
        }
    }
}
