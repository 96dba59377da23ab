//! The machine that savoir runs on: its folders, and the agents that it has.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use savoir_runtime::internal::Settings;
use savoir_runtime::internal::experience::Experience;
use savoir_runtime::{Locations, Options, Scope};
use savoir_system::fs::Lock;
use savoir_system::project::Confinement;
use savoir_system::{Result, git, path};
use tracing::debug;

use crate::registration::PROGRAM;
use crate::{Agent, folders, shell};

const STATE_VARIABLE: &str = "XDG_STATE_HOME";

/// Whose settings a change goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    User,
    Project,
}

impl Level {
    /// Weakest first.
    pub(crate) const BOTH: [Self; 2] = [Self::User, Self::Project];
}

/// A folder that an agent searches for skills.
#[derive(Clone, Debug)]
pub struct Root {
    pub path: PathBuf,
    pub scope: Scope,
}

impl Root {
    pub(crate) fn new(path: impl Into<PathBuf>, scope: Scope) -> Self {
        Self { path: path::native(path), scope }
    }
}

/// The value of an environment variable, which is not empty.
#[derive(Clone, Debug)]
struct Variable {
    text: String,
    as_folder: PathBuf,
}

impl Variable {
    fn new(value: Option<OsString>) -> Option<Self> {
        let value = value?;
        let as_folder = std::path::absolute(&value).ok()?;
        Some(Self { text: value.to_string_lossy().into(), as_folder })
    }
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub locations: Locations,
    /// savoir's folder for what is neither a setting nor a cache: `~/.local/state/savoir`.
    pub state: PathBuf,
    /// Each variable that an agent reads, if it is set.
    variables: BTreeMap<&'static str, Option<Variable>>,
    /// The value of `PATH`.
    search_path: Option<OsString>,
    /// The word by which this savoir was started.
    started_as: PathBuf,
    /// Read at the first use, so that a command with no need of it works while it is broken.
    settings: OnceLock<Result<Settings>>,
}

impl Machine {
    /// `value_of` gives an environment variable. It is asked here, and never later.
    pub fn new(locations: Locations, value_of: impl Fn(&str) -> Option<OsString>) -> Self {
        let variables = Agent::all()
            .flat_map(|agent| agent.facts().variables.iter().copied())
            .chain(folders::variables())
            .map(|name| (name, Variable::new(value_of(name))))
            .collect();
        let state_home = Variable::new(value_of(STATE_VARIABLE))
            .map_or_else(|| locations.home.join(".local").join("state"), |it| it.as_folder);
        let search_path = value_of("PATH");
        let state = state_home.join("savoir");
        let started_as = PROGRAM.into();
        Self { locations, state, variables, search_path, started_as, settings: OnceLock::new() }
    }

    /// Records the first word of this process's command line.
    pub fn started_as(self, word: impl Into<PathBuf>) -> Self {
        Self { started_as: word.into(), ..self }
    }

    /// What starts this savoir in a model's shell: its name where the `PATH` surely leads to it, or
    /// else the path that the agent was given. `connect` permits both.
    pub fn own_command(&self, agent: Option<Agent>) -> String {
        let Some(this) = self.find_program(&self.started_as) else { return PROGRAM.into() };
        let has_same_path = !agent.is_some_and(|agent| agent.facts().uses_login_shell);
        match self.find_program(PROGRAM).filter(|_| has_same_path) {
            Some(on_path) if path::real(&on_path) == path::real(&this) => PROGRAM.into(),
            _ => shell::program(&this.to_string_lossy()),
        }
    }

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
        let options = self.settings()?.options(&self.locations);
        if !self.learns() {
            return Ok(options);
        }
        // Routing works without it, and `teach --list` tells why it cannot be read.
        Ok(Experience::read(&self.experience_file()).unwrap_or_default().given_to(options))
    }

    /// Whether routing learns from use. A slip in the setting counts as a no.
    pub fn learns(&self) -> bool {
        let setting = self.settings().and_then(|settings| settings.value::<bool>("learn"));
        setting.is_ok_and(|learn| learn != Some(false))
    }

    pub fn experience_file(&self) -> PathBuf {
        self.state.join("learned.txt")
    }

    /// The folder that a variable names, if it is set.
    pub(crate) fn folder_in(&self, variable: &str) -> Option<&Path> {
        Some(&self.look_up(variable)?.as_folder)
    }

    /// The value of a variable, unless it is empty.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        Some(&self.look_up(name)?.text)
    }

    fn look_up(&self, variable: &str) -> Option<&Variable> {
        debug_assert!(self.variables.contains_key(variable), "add {variable} to the agent's facts");
        self.variables.get(variable)?.as_ref()
    }

    /// The git root, or else the working folder.
    pub fn project(&self) -> &Path {
        git::root(&self.locations.cwd).unwrap_or(&self.locations.cwd)
    }

    /// What keeps a project's links from leading a command outside it.
    pub fn confinement(&self) -> Confinement {
        Confinement::new(&self.locations.cwd, &self.locations.home)
    }

    /// The roots of these `names` in the working folder.
    pub(crate) fn roots_in_cwd(&self, names: &[&str]) -> Vec<Root> {
        self.roots_in(&self.locations.cwd, names)
    }

    /// The roots of these `names` in each folder from the working one up to the git root.
    pub(crate) fn roots_up_to_git_root(&self, names: &[&str]) -> Vec<Root> {
        let folders = git::up_to_root(&self.locations.cwd);
        folders.flat_map(|folder| self.roots_in(folder, names)).collect()
    }

    /// A root that an agent's settings add. A relative one is in the working folder.
    pub(crate) fn added_root(&self, folder: &Path) -> Root {
        let scope = if folder.is_absolute() { Scope::User } else { Scope::Project };
        Root::new(self.locations.cwd.join(folder), scope)
    }

    pub(crate) fn with_home_expanded(&self, written: &str) -> PathBuf {
        path::expand(written, Path::new(""), &self.locations.home)
    }

    fn roots_in(&self, folder: &Path, names: &[&str]) -> Vec<Root> {
        // The home's roots are the user's, even for someone who works there.
        if folder == self.locations.home {
            return Vec::new();
        }
        names.iter().map(|name| Root::new(folder.join(name), Scope::Project)).collect()
    }

    pub fn find_program(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_in(program, self.search_path.as_ref(), &self.locations.cwd).ok()
    }

    /// The agents that have a settings folder or a command here.
    pub fn present(&self) -> Vec<Agent> {
        let agents: Vec<Agent> = Agent::all().filter(|agent| self.has(*agent)).collect();
        debug!(?agents, "found the agents on this machine");
        agents
    }

    pub(crate) fn has(&self, agent: Agent) -> bool {
        agent.client().home(self).is_dir() || self.find_program(agent.facts().program).is_some()
    }

    /// Keeps any other savoir from editing settings. A dry run takes no lock, since that writes.
    pub fn lock_settings(&self, dry_run: bool) -> Result<Option<Lock>> {
        if dry_run {
            return Ok(None);
        }
        Lock::acquire(&self.state.join("settings.lock")).map(Some)
    }
}
