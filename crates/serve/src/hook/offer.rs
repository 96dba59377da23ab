//! How the model is to get at a skill that routing offers.

use savoir_clients::switches::{State, Switches};
use savoir_clients::{Agent, Loader, view};
use savoir_runtime::{Reason, Scope, Skill};
use savoir_skill::Document;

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
    /// As `Allowed`, though the agent escapes their `<` and `>`: the model has no other way.
    AllowedEscaped,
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
            None if is_personal => self.body_of_unseen(skill),
            _ => Body::Left,
        };
        // The agent's own tool comes first: it applies the agent's substitutions and permissions.
        let (name, how_to_load) = match (known, agent.skill_tool()) {
            (Some((State::On, reading)), Some(tool)) => {
                (reading.name, caller.order_with_tool(tool, skill))
            }
            _ => (skill.name().into(), self.way_without_tool(skill)),
        };
        Offer { skill, reason, name, how_to_load, body }
    }

    /// Escaping corrupts code, so such instructions are left for savoir's own way.
    fn body_of_unseen(&self, skill: Skill<'_>) -> Body {
        if !self.agent.escapes_hook_text() || !has_angle_brackets(skill) {
            Body::Allowed
        } else if self.is_manual(skill) {
            Body::AllowedEscaped
        } else {
            Body::Left
        }
    }

    /// savoir's own way refuses such a skill, since it cannot know that the user named it.
    fn is_manual(&self, skill: Skill<'_>) -> bool {
        !skill.is_implicit() || self.switches.state_of(skill) == State::Manual
    }

    /// A tool for files sends the frontmatter too, and numbers each line. So a personal skill's
    /// path goes only to an agent whose own way that is.
    fn way_without_tool(&self, skill: Skill<'_>) -> String {
        let is_readable = self.agent.reads_unasked(&self.caller.machine, skill, Loader::Other);
        let is_usual = self.agent.skill_tool().is_none() || skill.scope() == Scope::Project;
        if (is_readable && is_usual) || self.is_manual(skill) {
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

fn has_angle_brackets(skill: Skill<'_>) -> bool {
    Document::read(&skill.path()).is_ok_and(|document| document.body().contains(['<', '>']))
}
