//! What the agents' transcripts say of the user's skills: which are used, whether routing would
//! have found them, and what to do about the others.

mod advice;
mod installed;
mod replay;
mod tally;

use std::collections::BTreeMap;

use savoir_clients::history::{History, Skipped, Time};
use savoir_clients::{Agent, Machine};
use savoir_system::{Error, Result, path};

pub use self::advice::{Action, Advice, Plan};
use self::installed::Installed;
pub use self::replay::{Replay, Score};
use self::tally::Sessions;
pub use self::tally::{Searches, Usage};
use crate::loading::ranker::Choice;

/// Less than this says nothing of a skill that was not used.
pub const LEAST_SESSIONS: usize = 10;
pub const LEAST_DAYS: i64 = 14;
/// A skill is called ignored after this many offers.
const LEAST_OFFERS: usize = 3;

/// Which part of the history is counted. The advice always rests on all of it.
#[derive(Debug, Default)]
pub struct Filter {
    pub since: Option<Time>,
    /// Only the sessions in the machine's project.
    pub in_project: bool,
}

pub struct Report {
    pub agents: Vec<Coverage>,
    /// Every skill that is installed here or was loaded, the most loaded first.
    pub skills: Vec<SkillStats>,
    pub searches: Searches,
    pub replay: Replay,
    pub plan: Plan,
    pub skipped: Skipped,
    pub unreadable: Vec<Error>,
}

/// What one agent has kept.
pub struct Coverage {
    pub agent: Agent,
    pub sessions: usize,
    pub oldest: Time,
}

pub struct SkillStats {
    pub name: String,
    pub standing: Standing,
    pub usage: Usage,
    /// What it adds to each session of each agent that lists it.
    pub tokens: BTreeMap<Agent, usize>,
    /// Calls by hand for which routing would not have offered it.
    pub missed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Used,
    /// Not loaded, in enough sessions since it was installed.
    Unused,
    /// Not loaded, and it has had too few sessions for that to mean anything.
    TooNew,
    /// Not loaded, and switched off.
    Off,
}

impl Standing {
    /// Its word in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Used => "used",
            Self::Unused => "unused",
            Self::TooNew => "too new",
            Self::Off => "off",
        }
    }
}

impl SkillStats {
    /// The hook keeps naming it, and the model has never taken it.
    pub fn is_ignored(&self) -> bool {
        self.usage.offers >= LEAST_OFFERS && self.usage.offers_taken == 0
    }

    /// In the agent where it costs most.
    pub fn most_tokens(&self) -> usize {
        self.tokens.values().copied().max().unwrap_or_default()
    }
}

/// Prompts are replayed with `ranker`, as the hook would rank them.
pub fn gather(machine: &Machine, filter: &Filter, ranker: &Choice) -> Result<Report> {
    let history = History::read(machine);
    let all = Sessions::of(&history);
    let project = path::real(machine.project());
    let chosen = all.only(filter.since, filter.in_project.then_some(project.as_path()));

    let mut agents = Vec::from_iter(all.coverage().iter().map(|it| it.agent));
    if agents.is_empty() {
        agents = machine.present();
    }
    let setups = installed::setups(&agents, machine)?;
    let installed = Installed::of(&setups);
    let mut usages = chosen.usages(&installed);
    let replay = replay::run(&chosen, &installed, machine, ranker)?;

    let mut skills = Vec::new();
    for skill in installed.skills().filter(|skill| !skill.is_builtin()) {
        let usage = usages.remove(&skill.name).unwrap_or_default();
        let standing = match usage.loads() {
            1.. => Standing::Used,
            0 if !skill.is_on => Standing::Off,
            0 if chosen.suffice_for(skill, &project) => Standing::Unused,
            0 => Standing::TooNew,
        };
        let (name, tokens) = (skill.name.clone(), skill.tokens.clone());
        skills.push(SkillStats { name, standing, usage, tokens, missed: 0 });
    }
    // Another project's, an agent's own, or removed since.
    for (name, usage) in usages.into_iter().filter(|(_, usage)| usage.loads() > 0) {
        let (standing, tokens) = (Standing::Used, BTreeMap::new());
        skills.push(SkillStats { name, standing, usage, tokens, missed: 0 });
    }
    for skill in &mut skills {
        skill.missed = replay.missed.get(&skill.name).copied().unwrap_or_default();
    }
    skills.sort_by(|a, b| b.usage.loads().cmp(&a.usage.loads()).then_with(|| a.name.cmp(&b.name)));

    let plan = match history.unreadable.is_empty() {
        true => advice::plan(&all, &installed, &setups, &project),
        // The uses of a skill may all be in what could not be read.
        false => Plan::default(),
    };
    Ok(Report {
        agents: chosen.coverage(),
        skills,
        searches: chosen.searches(),
        replay,
        plan,
        skipped: chosen.skipped(),
        unreadable: history.unreadable.clone(),
    })
}
