//! Chooses the skills to offer for a prompt, and how the model is to get at each.

use savoir_clients::switches::{State, Switches};
use savoir_clients::{Agent, Machine, view};
use savoir_runtime::{Runtime, Scope, Skill, Turn};
use serde::{Deserialize, Serialize};

const SHORTLIST: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Reason {
    Related,
    Likely,
    Requested,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// The client injects it by itself, for this very prompt.
    Injected,
    /// The client's own tool loads it by this name, with the client's substitutions and permissions.
    Tool {
        tool: &'static str,
        name: String,
    },
    Path,
    /// The client cannot see it and the user vouches for it, so its body may go in the prompt.
    Body,
}

#[derive(Debug)]
pub(super) struct Offer<'a> {
    pub(super) skill: Skill<'a>,
    pub(super) reason: Reason,
    pub(super) access: Access,
}

/// The offers, best first, and why a mention gave none.
pub(super) fn choose<'a>(
    runtime: &'a Runtime,
    prompt: &str,
    agent: Agent,
    machine: &Machine,
    switches: &Switches,
) -> (Vec<Offer<'a>>, Vec<String>) {
    let offer = |skill: Skill<'a>, reason| {
        let known =
            view::look_up(agent, machine, switches, skill).filter(|_| switches.loads_skills());
        let access = match (known, agent.skill_tool()) {
            (Some(_), _) if reason == Reason::Requested && agent.injects(prompt, skill) => {
                Access::Injected
            }
            (Some((State::On, reading)), Some(tool)) => Access::Tool { tool, name: reading.name },
            (None, _) if matches!(skill.scope(), Scope::User | Scope::Library) => Access::Body,
            _ => Access::Path,
        };
        Offer { skill, reason, access }
    };
    // The client expands a leading `/name` itself, and the user has made their choice.
    if let Some(skill) = agent.command_in(prompt).and_then(|name| runtime.find(name).ok()) {
        return (
            vec![Offer { skill, reason: Reason::Requested, access: Access::Injected }],
            Vec::new(),
        );
    }

    let routing = runtime.route(&Turn::new(prompt));
    let offers = routing.offers.iter().take(SHORTLIST).map(|it| {
        let reason = match it.reason {
            savoir_runtime::Reason::Requested => Reason::Requested,
            savoir_runtime::Reason::Likely => Reason::Likely,
            _ => Reason::Related,
        };
        offer(it.skill, reason)
    });
    (offers.collect(), if routing.has_mention { routing.notices } else { Vec::new() })
}
