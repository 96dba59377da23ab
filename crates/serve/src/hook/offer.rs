//! How the model is to get at a skill that routing offers.

use savoir_clients::switches::{State, Switches};
use savoir_clients::{Agent, view};
use savoir_runtime::{Reason, Scope, Skill};

use crate::caller::{Caller, Channel};

#[derive(Debug)]
pub(super) struct Offer<'a> {
    pub(super) skill: Skill<'a>,
    pub(super) reason: Reason,
    /// What the model is to call it.
    pub(super) name: String,
    /// An order or a path.
    pub(super) how_to_load: String,
    pub(super) body: Body,
}

/// What becomes of a skill's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Body {
    /// The model loads them if it wants to.
    Left,
    /// The agent cannot see the skill and the user vouches for it, so they may go in the prompt.
    Allowed,
    /// The hook has put them in the prompt.
    Added,
    /// The agent puts them in this very prompt by itself.
    Injected,
}

/// The agent that an offer is made in.
pub(super) struct Receiver<'a> {
    pub(super) agent: Agent,
    pub(super) switches: &'a Switches,
    pub(super) caller: &'a Caller,
}

impl Receiver<'_> {
    pub(super) fn offer<'a>(&self, skill: Skill<'a>, reason: Reason, prompt: &str) -> Offer<'a> {
        let Self { agent, switches, caller } = *self;
        let known = view::look_up(agent, &caller.machine, switches, skill)
            .filter(|_| switches.loads_skills());
        let is_personal = matches!(skill.scope(), Scope::User | Scope::Library);
        let body = match known {
            Some(_) if reason == Reason::Requested && agent.injects(prompt, skill) => {
                Body::Injected
            }
            None if is_personal => Body::Allowed,
            _ => Body::Left,
        };
        // The agent's own tool comes first: it applies the agent's substitutions and permissions.
        let (name, how_to_load) = match (known, agent.skill_tool()) {
            (Some((State::On, reading)), Some(tool)) => {
                (reading.name, format!("load it with the {tool} tool"))
            }
            _ => (skill.name().into(), self.way_without_tool(skill, reason)),
        };
        Offer { skill, reason, name, how_to_load, body }
    }

    /// An agent that has a tool for skills asks before it reads a file outside the project, which
    /// savoir's own way does not. That way refuses a manual-only skill, so a `$name` gets a path.
    fn way_without_tool(&self, skill: Skill<'_>, reason: Reason) -> String {
        let is_readable = self.agent.skill_tool().is_none() || skill.scope() == Scope::Project;
        if is_readable || reason == Reason::Requested {
            return skill.path().display().to_string();
        }
        match self.caller.channel {
            Channel::Command => format!("to load it, run: {}", self.caller.load_command(skill)),
            Channel::Tools => {
                format!("load `{}` with savoir's {}", skill.id(), self.caller.load_tool())
            }
        }
    }
}
