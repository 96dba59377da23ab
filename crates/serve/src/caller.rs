//! The model that calls for skills: where it works, in which agent, and how it reaches savoir.

use savoir_clients::switches::{State, Switches};
use savoir_clients::{ACTIVATE_TOOL, Agent, Machine, READ_TOOL, view};
use savoir_runtime::{Activation, Options, Project, Runtime, Skill, Trigger, Watcher};
use savoir_skill::SKILL_FILE;
use savoir_system::{Error, Result};

use crate::log;

/// How a model reaches savoir.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// It runs `savoir find`.
    Command,
    /// It has the tools of [`crate::tools`].
    Tools,
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub machine: Machine,
    /// The agent whose own switches apply, and whose own tool loads the skills that it has.
    pub agent: Option<Agent>,
    pub channel: Channel,
    /// False when the working folder says nothing of the model's work, as on a team's server.
    pub is_in_project: bool,
    /// Its searches and loads go in the log. They do not in a trial, nor on a team's server.
    pub is_logged: bool,
}

/// Makes an agent's own switches count: a skill that is off there is never routed or loaded, and
/// one that is manual-only there is not offered.
pub fn apply_switches(runtime: &mut Runtime, agent: Agent, switches: &Switches) {
    runtime.withhold(format!("{agent}'s settings"), |skill| switches.state_of(skill) == State::Off);
    runtime.offer_only(|skill| switches.state_of(skill) == State::On);
}

impl Caller {
    #[must_use]
    pub fn logged(self) -> Self {
        Self { is_logged: true, ..self }
    }

    /// Loads the skills once, under the agent's switches.
    pub fn load(&self, options: &Options) -> Runtime {
        let mut runtime = Runtime::load(options);
        self.apply_switches(&mut runtime);
        runtime
    }

    /// As [`Self::load`], for a process that lasts. It follows the agent's settings too.
    pub fn watch(
        &self,
        options: impl Fn() -> Result<Options> + Send + Sync + 'static,
    ) -> Result<Watcher> {
        let files = self.agent.map(|agent| Switches::files(agent, &self.machine));
        let caller = self.clone();
        Watcher::with_switches(options, files.unwrap_or_default(), move |runtime| {
            caller.apply_switches(runtime);
        })
    }

    fn apply_switches(&self, runtime: &mut Runtime) {
        if let Some(agent) = self.agent {
            apply_switches(runtime, agent, &Switches::read(agent, &self.machine));
        }
    }

    pub fn project(&self) -> Project {
        match self.is_in_project {
            true => Project::standard(&self.machine.locations),
            false => Project::default(),
        }
    }

    /// Loads a skill because the model asks for it.
    pub fn activate<'a>(&self, runtime: &Runtime, skill: Skill<'a>) -> Result<Activation<'a>> {
        let activation = runtime.activate(skill, Trigger::Model)?;
        // The runtime only knows that such a skill is not offered, which does not forbid loading.
        if let Some(agent) = self.agent
            && Switches::read(agent, &self.machine).state_of(skill) == State::Manual
        {
            let id = skill.id();
            return Err(Error::refused(format!("`{id}` is manual-only in {agent}'s settings")));
        }
        if self.is_logged {
            log::add_load(self, skill);
        }
        Ok(activation)
    }

    /// The start of the shell line with which the model searches.
    pub(crate) fn find_command(&self) -> String {
        let agent = self.agent.map(|agent| format!(" --agent {}", agent.id())).unwrap_or_default();
        format!("{} find{agent}", self.machine.own_command(self.agent))
    }

    pub(crate) fn load_command(&self, skill: Skill<'_>) -> String {
        // The model pastes this into a shell, and a skill's author chose the name.
        let id = skill.id();
        format!("{} --load {}", self.find_command(), shlex::try_quote(&id).unwrap_or_default())
    }

    /// Which of savoir's tools loads a skill. An agent's own tool of the same name would be taken
    /// for the usual one, and hides it whenever the agent forbids its own.
    pub(crate) fn load_tool(&self) -> String {
        match self.agent.and_then(Agent::skill_tool) {
            Some(ACTIVATE_TOOL) => format!("{READ_TOOL}, path {SKILL_FILE}"),
            _ => ACTIVATE_TOOL.into(),
        }
    }

    /// The agent's own tool and its name for the skill, if that tool can load it.
    pub(crate) fn own_tool_for(&self, skill: Skill<'_>) -> Option<(&'static str, String)> {
        let agent = self.agent?;
        let tool = agent.skill_tool()?;
        let switches = Switches::read(agent, &self.machine);
        let (state, reading) = view::look_up(agent, &self.machine, &switches, skill)?;
        (state == State::On && switches.loads_skills()).then_some((tool, reading.name))
    }
}
