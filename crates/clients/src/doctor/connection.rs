//! Whether an agent runs savoir's hook: what its files say, and what the hook itself recorded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tracing::debug;

use super::{HookStatus, Repair, setup};
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::registration::HookRegistration;
use crate::runs::{self, Run};
use crate::settings_file::{self, AgentSettings};
use crate::switches::Switches;
use crate::{Agent, Level, Machine, Problem, note};

/// The last time that the agent called the hook for a prompt.
#[derive(Debug)]
pub enum LastRun {
    Never,
    /// Never in this project.
    Elsewhere(Run),
    /// In this project, before this file, which registers the hook, last changed.
    Outdated(Run, PathBuf),
    /// In this project, as the hook is registered now.
    Current(Run),
}

impl LastRun {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Never => None,
            Self::Elsewhere(run) | Self::Outdated(run, _) | Self::Current(run) => Some(run),
        }
    }

    fn of(agent: Agent, machine: &Machine, files: &[PathBuf]) -> Self {
        let Some(run) = runs::here(agent, machine) else {
            return runs::anywhere(agent, machine).map_or(Self::Never, Self::Elsewhere);
        };
        // Any edit counts: one wrong value can make an agent drop the whole file.
        match files.iter().find(|file| runs::modified(file) > Some(run.time)) {
            Some(file) => Self::Outdated(run, file.clone()),
            None => Self::Current(run),
        }
    }
}

#[derive(Default)]
pub(super) struct Connection {
    /// Empty when nothing that can be seen stops the hook, at one level at least.
    pub(super) faults: Vec<HookFault>,
    /// What the agent leaves out of a hook that runs.
    pub(super) partial_faults: Vec<HookFault>,
    /// What else could stop it.
    pub(super) doubts: Vec<String>,
    /// The files that register it.
    files: Vec<PathBuf>,
}

/// All that keeps an agent's connection from working in the working folder, whatever the skills.
pub(crate) fn connection_faults(agent: Agent, machine: &Machine) -> Vec<HookFault> {
    let settings = Switches::read(agent, machine).settings;
    let Connection { mut faults, partial_faults, .. } = Connection::of(agent, &settings, machine);
    faults.extend(partial_faults);
    let obstacle = setup::search_obstacle(agent, machine, &settings);
    faults.extend(obstacle.map(|problem| HookFault::new(HookStatus::Off, problem)));
    // One setting may stop the hooks of both levels.
    let mut seen = BTreeSet::new();
    faults.retain(|fault| seen.insert(fault.problem.clone()));
    faults
}

impl Connection {
    pub(super) fn of(agent: Agent, settings: &AgentSettings, machine: &Machine) -> Self {
        let mut connection = Self::default();
        // For each level at which it runs, what is left out there.
        let mut working = Vec::new();
        for level in Level::BOTH {
            let registration = agent.client().hook_registration(machine, level);
            let hook =
                RegisteredHook { agent, machine, level, file: registration.file(), settings };
            // For someone who works in the home, the two levels are one file.
            if connection.files.iter().any(|file| file == hook.file) {
                continue;
            }
            let Some(program) = registration.registered_program() else {
                connection.faults.extend(unreadable(&registration));
                continue;
            };
            debug!(?agent, ?level, program, "found savoir's hook");
            let mut faults = Vec::from_iter(missing_program(&hook, &registration, &program));
            faults.extend(agent.client().hook_faults(&hook));
            if faults.is_empty() {
                working.push(agent.client().partial_faults(&hook));
            }
            connection.faults.extend(faults);
            connection.doubts = agent.client().hook_doubts(&hook);
            connection.files.push(hook.file.into());
        }
        if let Some(best) = working.into_iter().min_by_key(Vec::len) {
            connection.faults.clear();
            connection.partial_faults = best;
        } else if connection.faults.is_empty() {
            let problem = Problem::new("not-connected", absence(agent, machine), connect(agent));
            connection.faults.push(HookFault::new(HookStatus::Absent, problem));
        }
        connection
    }

    pub(super) fn status(&self) -> HookStatus {
        self.faults.first().map_or(HookStatus::Connected, |fault| fault.status)
    }

    pub(super) fn last_run(&self, agent: Agent, machine: &Machine) -> LastRun {
        LastRun::of(agent, machine, &self.files)
    }
}

fn connect(agent: Agent) -> String {
    format!("run `savoir connect {}`", agent.id())
}

/// A note needs its server too, so this names the file that lacks its part.
fn absence(agent: Agent, machine: &Machine) -> String {
    let registrations = Level::BOTH.map(|level| agent.client().hook_registration(machine, level));
    for registration in &registrations {
        if let HookRegistration::Note { file, server, .. } = registration
            && note::is_in(file)
        {
            return format!("savoir's MCP server is not in `{}`", server.file.display());
        }
    }
    match &registrations[0] {
        HookRegistration::Note { file, .. } => {
            format!("savoir's note is not in `{}`", file.display())
        }
        _ => "savoir's hook is not connected".into(),
    }
}

/// A file of hooks that does not parse, and seems to hold savoir's.
fn unreadable(registration: &HookRegistration) -> Option<HookFault> {
    let HookRegistration::Commands(commands) = registration else { return None };
    let error = settings_file::read(&commands.file).err().filter(|_| names_hook(&commands.file))?;
    let problem = Problem::new("settings", error.to_string(), error.hint().unwrap_or_default());
    Some(HookFault::new(HookStatus::Broken, problem))
}

fn names_hook(file: &Path) -> bool {
    let marks = [" hook --agent ", "\"--agent\""];
    savoir_system::fs::TextFile::read(file)
        .is_ok_and(|it| marks.iter().any(|m| it.text.contains(m)))
}

fn missing_program(
    hook: &RegisteredHook<'_>,
    registration: &HookRegistration,
    program: &str,
) -> Option<HookFault> {
    if hook.machine.find_program(program).is_some() {
        return None;
    }
    let (part, file) = match registration {
        HookRegistration::Note { server, .. } => ("MCP server", server.file.as_path()),
        _ => ("hook", hook.file),
    };
    let cause = format!("the {part}'s command `{program}` is gone, in `{}`", file.display());
    let (fix, repair) = match hook.level {
        Level::User => (connect(hook.agent), Some(Repair::reconnect(hook.agent))),
        // A project's file is shared, and holds no path of this machine.
        Level::Project => (format!("put savoir on the PATH, or {}", connect(hook.agent)), None),
    };
    let problem = Problem::new("command-gone", cause, fix);
    Some(HookFault { status: HookStatus::Broken, problem, repair })
}
