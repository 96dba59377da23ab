//! Runs an agent with nobody at the terminal, on one version of one skill.
//!
//! The run keeps the user's sign-in, model and other skills. It is without the user's own copy of
//! the skill, and without savoir's hook and server. Each agent's `headless.rs` says how.

mod driver;
mod stream;

use std::path::{Path, PathBuf};
use std::process::Command;

use savoir_runtime::internal::short_name;
use savoir_system::{Error, ErrorKind, Result, fs};

pub(crate) use self::driver::{Driver, Launch, Layout, Setup};
pub use self::stream::Stream;
pub(crate) use self::stream::{Happening, sum_of};
use crate::switches::State;
use crate::view::{Entry, View};
use crate::{Agent, Level, Machine, registration};

/// What a run may do with nobody to ask. Each includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rights {
    Read,
    /// In its folder.
    Write,
    /// Any command.
    Run,
}

/// One run. Its prompt comes on standard input, where nothing in it can be taken for a flag.
pub struct Task<'a> {
    /// Where it works.
    pub folder: &'a Path,
    /// An empty folder, for files that its model should not see.
    pub side: &'a Path,
    pub rights: Rights,
    /// `folder` holds the skill, below [`Headless::skills_folder`].
    pub has_skill: bool,
}

/// An agent whose program is on this machine.
#[derive(Clone)]
pub struct Installed {
    agent: Agent,
    program: PathBuf,
    /// With none, the agent picks its own.
    model: Option<String>,
    machine: Machine,
}

/// The same, set up for the tests of one skill.
pub struct Headless {
    installed: Installed,
    skill: String,
    view: View,
    /// The user's own copies of the skill.
    copies: Vec<Entry>,
    /// The names of savoir's MCP servers in the user's settings.
    servers: Vec<String>,
    notes: Vec<String>,
}

impl Installed {
    pub fn find(agent: Agent, model: Option<String>, machine: &Machine) -> Result<Self> {
        let name = agent.facts().program;
        let program = machine.find_program(name).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("`{name}` is not on the PATH"))
                .with_hint(format!("install {agent}, or use `--model` without `--agent`"))
        })?;
        Ok(Self { agent, program, model, machine: machine.clone() })
    }

    pub fn name(&self) -> String {
        let model = self.model.as_ref().map(|model| format!(" with {model}"));
        format!("{}{}", self.agent, model.unwrap_or_default())
    }

    /// `empty` stands for the folder of a run: a repository with nothing in it.
    pub fn for_skill(&self, skill: &str, empty: &Path) -> Result<Headless> {
        let mut installed = self.clone();
        installed.machine.locations.cwd = empty.into();
        let view = View::of(self.agent, &installed.machine);
        let copies = view.entries.iter().filter(|it| is_named(it, skill)).cloned().collect();
        let servers = self.agent.client().mcp_registration(&self.machine, Level::User).servers();
        let servers = servers.into_iter().filter(|(_, it)| registration::is_our_server(it));
        let servers = servers.map(|(name, _)| name).collect();
        let mut headless =
            Headless { installed, skill: skill.into(), view, copies, servers, notes: Vec::new() };
        headless.check_not_switched_off()?;
        headless.notes = headless.trial_launch(true)?.notes;
        Ok(headless)
    }
}

/// A copy that loses to another of its name would stand in for that one, so it counts too.
fn is_named(entry: &Entry, skill: &str) -> bool {
    match &entry.reading {
        Ok(reading) => is_name_of(&reading.name, skill),
        Err(problem) => problem.kind == "shadowed" && entry.real_folder.ends_with(skill),
    }
}

/// A plugin's skill has the plugin's name before its own.
fn is_name_of(name: &str, skill: &str) -> bool {
    short_name(name).eq_ignore_ascii_case(skill)
}

impl Headless {
    pub fn agent(&self) -> Agent {
        self.installed.agent
    }

    fn driver(&self) -> &'static dyn Driver {
        self.agent().client().driver()
    }

    /// Where the agent finds skills in a run's folder.
    pub fn skills_folder(&self) -> &'static str {
        self.driver().layout().skills_folder
    }

    pub fn has_sandbox(&self) -> bool {
        self.driver().layout().has_sandbox
    }

    /// The paths in a run's folder that hold the agent's settings, and none of its work.
    pub fn settings_paths(&self) -> &'static [&'static str] {
        self.driver().layout().settings_paths
    }

    /// Whether the agent could take settings from a file at this path in its folder.
    pub fn takes_for_settings(&self, path: &str) -> bool {
        let path = path.to_lowercase();
        self.settings_paths().iter().any(|settings| Path::new(&path).starts_with(settings))
    }

    /// How a run differs from the user's own sessions, beyond the usual.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Fails if the user's copy cannot be kept from a run that should have none.
    pub fn check_runs_without_skill(&self) -> Result<()> {
        self.trial_launch(false).map(drop)
    }

    fn check_not_switched_off(&self) -> Result<()> {
        let rule = self.view.switches.rule_for(&self.skill, Path::new(""));
        let Some(rule) = rule.filter(|rule| rule.state != State::On) else { return Ok(()) };
        let (agent, skill, file) = (self.agent(), &self.skill, rule.file.display());
        Err(Error::refused(format!(
            "`{file}` keeps {agent} from loading any skill named `{skill}`"
        ))
        .with_hint(format!("remove that rule, or run `savoir enable {skill}`")))
    }

    fn trial_launch(&self, has_skill: bool) -> Result<Launch> {
        let folder = &self.installed.machine.locations.cwd;
        self.launch(&Task { folder, side: folder, rights: Rights::Read, has_skill })
    }

    fn launch(&self, task: &Task<'_>) -> Result<Launch> {
        self.driver().launch(&Setup {
            task,
            machine: &self.installed.machine,
            model: self.installed.model.as_deref(),
            skill: &self.skill,
            copies: &self.copies,
            servers: &self.servers,
            switches: &self.view.switches,
        })
    }

    /// Writes the settings that the run needs, and gives the command that starts it.
    pub fn command(&self, task: &Task<'_>) -> Result<Command> {
        let launch = self.launch(task)?;
        for (file, content) in &launch.files {
            fs::write_private(file, content.to_string().as_bytes())
                .map_err(|error| Error::io("write", file, error))?;
        }
        let mut command = Command::new(&self.installed.program);
        command.args(launch.arguments).envs(launch.variables);
        // An administrator's hook outlasts the agent's own switch.
        command.env(crate::hook::OFF_VARIABLE, "off");
        Ok(command)
    }

    /// Reads all that a run printed.
    pub fn read(&self, printed: &str, task: &Task<'_>) -> Stream {
        let happenings = printed.lines().flat_map(|line| self.happenings(line.as_bytes()));
        Stream::of(happenings.chain(self.driver().read_side(task.side)), &self.skill)
    }

    pub fn line_loads_skill(&self, line: &[u8]) -> bool {
        Stream::of(self.happenings(line).into_iter(), &self.skill).loaded_skill
    }

    fn happenings(&self, line: &[u8]) -> Vec<Happening> {
        serde_json::from_slice(line).map(|row| self.driver().read_row(&row)).unwrap_or_default()
    }
}
