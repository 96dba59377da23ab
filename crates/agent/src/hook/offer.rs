//! Chooses the skills to offer for a prompt, and how the model is to get at each.

use std::collections::HashSet;

use savoir_clients::switches::{State, Switches};
use savoir_clients::{Agent, Machine, view};
use savoir_runtime::{Runtime, Scope, Skill, internal};
use serde::{Deserialize, Serialize};

const SHORTLIST: usize = 5;
/// A match that scores less than this share of the best one is not worth its tokens.
const WORTHWHILE: f32 = 0.4;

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
        let access = match (known, agent.traits().skill_tool) {
            (Some(_), None) if reason == Reason::Requested && codex_injects(prompt, skill) => {
                Access::Injected
            }
            (Some((State::On, reading)), Some(tool)) => Access::Tool { tool, name: reading.name },
            (None, _) if matches!(skill.scope(), Scope::User | Scope::Library) => Access::Body,
            _ => Access::Path,
        };
        Offer { skill, reason, access }
    };
    // The client expands a leading `/name` itself, and the user has made their choice.
    let command = prompt.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    if let Some(skill) =
        command.filter(|_| agent == Agent::Claude).and_then(|name| runtime.find(name).ok())
    {
        return (
            vec![Offer { skill, reason: Reason::Requested, access: Access::Injected }],
            Vec::new(),
        );
    }

    let mut mentioned = internal::mentioned(runtime, prompt);
    if mentioned.deliberate {
        let (off, on): (Vec<_>, Vec<_>) =
            mentioned.skills.into_iter().partition(|it| switches.state_of(*it) == State::Off);
        mentioned.notices.extend(
            off.iter().map(|skill| format!("`{}` is disabled in {agent}'s settings", skill.id())),
        );
        return (
            on.into_iter().take(SHORTLIST).map(|skill| offer(skill, Reason::Requested)).collect(),
            mentioned.notices,
        );
    }
    let ranking = runtime.rank(prompt, SHORTLIST);
    // The model could not tell apart two installs of one skill.
    let mut seen = HashSet::new();
    let worthwhile = ranking
        .matches
        .iter()
        .filter(|it| ranking.relevant && it.score >= WORTHWHILE * ranking.matches[0].score)
        .filter(|it| seen.insert((it.skill.name(), it.skill.description())));
    let reason =
        |skill| if ranking.fired == Some(skill) { Reason::Likely } else { Reason::Related };
    (worthwhile.map(|it| offer(it.skill, reason(it.skill))).collect(), Vec::new())
}

/// Codex has its own grammar for mentions, and injects nothing for a name that two skills share.
fn codex_injects(prompt: &str, skill: Skill<'_>) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | ':' | '-');
    let is_named = prompt
        .split('$')
        .skip(1)
        .any(|rest| rest.split(|c| !in_name(c)).next() == Some(skill.name()));
    let is_linked = prompt.contains(&format!("{})", skill.path().display()));
    is_linked || (is_named && skill.id() == skill.name())
}
