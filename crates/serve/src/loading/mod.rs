//! Gets the skills ready to serve: from which folders, for which ranker, and with what index.

pub mod index;
pub mod ranker;

use std::path::PathBuf;

use savoir_clients::{Agent, Machine, extras, view};
use savoir_install::hub::Hub;
use savoir_runtime::{Options, Project, Scope, Watcher};
use savoir_system::{Error, Result};

use self::ranker::{Choice, Flags};
use crate::caller::{Caller, Channel};
use crate::tools;

const SEARCH_HINT: &str = "Search all skills with: savoir find \"TASK\"";

/// Which folders the skills come from.
#[derive(Clone, Debug)]
pub enum Selection {
    /// Those of the project, the user and the machine.
    Standard,
    /// Only these. They have no project around them, so the working folder changes no answer.
    Folders(Vec<PathBuf>),
}

impl Selection {
    /// With an `agent`, the standard folders include those that only it reads, and its plugins and
    /// commands. With none, they include every agent's plugins and commands.
    pub fn options(&self, agent: Option<Agent>, machine: &Machine) -> Result<Options> {
        let options = machine.options()?.search_hint(SEARCH_HINT);
        match (self, agent) {
            (Self::Standard, None) => Ok(extras::add_to(options, Agent::all(), machine)),
            (Self::Standard, Some(agent)) => Ok(view::options_for(agent, machine, options)),
            (Self::Folders(folders), _) => only_in(folders, options),
        }
    }

    /// The project that requests are routed in.
    pub fn project(&self, machine: &Machine) -> Project {
        self.caller(None, Channel::Command, machine).project()
    }

    /// A model that gets these skills.
    pub fn caller(&self, agent: Option<Agent>, channel: Channel, machine: &Machine) -> Caller {
        let is_in_project = matches!(self, Self::Standard);
        Caller { machine: machine.clone(), agent, channel, is_in_project, is_logged: false }
    }

    /// For a process that lasts, and whose model has tools. It follows the settings too, and never
    /// waits for a vector: see [`index::keep_vectors_built`].
    pub fn watch(self, ranker: Flags, hub: Hub, caller: &Caller) -> Result<Watcher> {
        let (machine, agent) = (caller.machine.clone(), caller.agent);
        caller.watch(move || {
            let machine = machine.refreshed();
            let options = tools::for_tools(self.options(agent, &machine)?);
            Choice::new(&ranker, &machine, hub.clone())?.without_waiting(options)
        })
    }
}

fn only_in(folders: &[PathBuf], options: Options) -> Result<Options> {
    let mut options = options.without_roots();
    for folder in folders {
        std::fs::read_dir(folder).map_err(|error| Error::io("open", folder, error))?;
        options = options.root(folder, Scope::Project);
    }
    Ok(options)
}
