//! Counts what happened in a part of the history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use savoir_clients::Agent;
use savoir_clients::history::{By, Event, History, Kind, Load, Session, Skipped, Time};
use savoir_runtime::Scope;
use savoir_system::{git, path};

use super::installed::{Installed, InstalledSkill};
use super::{Coverage, LEAST_DAYS, LEAST_SESSIONS};

const DAY: Time = 24 * 3600 * 1000;

/// What became of one skill.
#[derive(Debug, Default)]
pub struct Usage {
    pub by_user: usize,
    pub by_model: usize,
    /// The hook put its instructions in the prompt, unasked.
    pub by_hook: usize,
    pub last_used: Option<Time>,
    loads_by_project: BTreeMap<PathBuf, usize>,
    pub agents: BTreeSet<Agent>,
    /// The prompts for which the hook named it, and the loads that followed.
    pub offers: usize,
    pub offers_taken: usize,
}

impl Usage {
    pub fn loads(&self) -> usize {
        self.by_user + self.by_model + self.by_hook
    }

    /// Where it was loaded, most often first.
    pub fn projects(&self) -> Vec<&Path> {
        let mut projects = Vec::from_iter(self.loads_by_project.keys().map(PathBuf::as_path));
        projects.sort_by_key(|project| Reverse(self.loads_by_project[*project]));
        projects
    }

    fn add_load(&mut self, load: &Load, time: Time, within: &Located<'_>) {
        match load.by {
            By::User | By::Command => self.by_user += 1,
            By::Model => self.by_model += 1,
            By::Hook => self.by_hook += 1,
        }
        self.offers_taken += usize::from(load.was_offered);
        self.last_used = self.last_used.max(Some(time));
        self.agents.insert(within.session.agent);
        if let Some(project) = &within.project {
            *self.loads_by_project.entry(project.clone()).or_default() += 1;
        }
    }
}

#[derive(Debug, Default)]
pub struct Searches {
    pub count: usize,
    /// Those after which the model loaded a skill that they had found.
    pub followed: usize,
}

#[derive(Clone)]
pub(super) struct Located<'a> {
    pub(super) session: &'a Session,
    /// The git root above its working folder, or else that folder.
    project: Option<PathBuf>,
}

pub(super) struct Sessions<'a> {
    all: Vec<Located<'a>>,
    since: Time,
}

impl<'a> Sessions<'a> {
    pub(super) fn of(history: &'a History) -> Self {
        let mut projects: HashMap<&Path, PathBuf> = HashMap::new();
        let mut all = Vec::new();
        for session in &history.sessions {
            let project = session.cwd.as_deref().map(|cwd| {
                let project = || path::real(git::root(cwd).unwrap_or(cwd));
                projects.entry(cwd).or_insert_with(project).clone()
            });
            all.push(Located { session, project });
        }
        Self { all, since: Time::MIN }
    }

    pub(super) fn only(&self, since: Option<Time>, project: Option<&Path>) -> Self {
        let all = self.all.iter().filter(|it| project.is_none_or(|project| it.is_in(project)));
        Self { all: all.cloned().collect(), since: since.unwrap_or(self.since) }
    }

    pub(super) fn events(&self) -> impl Iterator<Item = (&Located<'a>, &'a Event, Time)> {
        let events = self.all.iter().flat_map(|within| {
            let session = within.session;
            session.events.iter().map(move |event| (within, event, session.time_of(event)))
        });
        events.filter(|(.., time)| *time >= self.since)
    }

    /// The conversations with the user, each with its start and its end.
    fn spans(&self) -> impl Iterator<Item = (&Located<'a>, Time, Time)> {
        self.all.iter().filter_map(|within| {
            let span = within.session.span.as_ref().filter(|span| span.end >= self.since)?;
            Some((within, span.start.max(self.since), span.end))
        })
    }

    pub(super) fn coverage(&self) -> Vec<Coverage> {
        let mut by_agent = BTreeMap::new();
        for (within, oldest, _) in self.spans() {
            let agent = within.session.agent;
            let coverage = by_agent.entry(agent).or_insert(Coverage { agent, sessions: 0, oldest });
            coverage.sessions += 1;
            coverage.oldest = coverage.oldest.min(oldest);
        }
        by_agent.into_values().collect()
    }

    pub(super) fn skipped(&self) -> Skipped {
        let of_each = || self.all.iter().map(|within| within.session.skipped);
        let damaged = of_each().map(|it| it.damaged).sum();
        Skipped { damaged, unknown: of_each().map(|it| it.unknown).sum() }
    }

    /// By the name of each skill.
    pub(super) fn usages(&self, installed: &Installed) -> HashMap<String, Usage> {
        let name_of = |name: &str| installed.find(name).map_or(name, |it| &it.name).to_owned();
        let mut usages: HashMap<String, Usage> = HashMap::new();
        for (within, event, time) in self.events() {
            match &event.kind {
                Kind::Load(load) if !installed.is_of_skill(load) => {}
                Kind::Load(load) => {
                    usages.entry(name_of(&load.name)).or_default().add_load(load, time, within);
                }
                Kind::Offer(name) => usages.entry(name_of(name)).or_default().offers += 1,
                Kind::Search => {}
            }
        }
        usages
    }

    pub(super) fn searches(&self) -> Searches {
        let (mut all, mut followed) = (HashSet::new(), HashSet::new());
        for (_, event, _) in self.events() {
            match &event.kind {
                Kind::Search => all.extend([event.key]),
                Kind::Load(load) => followed.extend(load.found_by),
                Kind::Offer(_) => {}
            }
        }
        Searches { count: all.len(), followed: all.intersection(&followed).count() }
    }

    /// Whether the skill was at hand in enough of these sessions, for long enough, that not using
    /// it means something. `project` is the one whose skills are installed.
    pub(super) fn suffice_for(&self, skill: &InstalledSkill, project: &Path) -> bool {
        let Some(here_since) = skill.here_since() else { return false };
        let chances = self.spans().filter(|(within, start, _)| {
            let agent = within.session.agent;
            *start >= here_since
                && (skill.tokens.is_empty() || skill.tokens.contains_key(&agent))
                && (skill.scope != Scope::Project || within.is_in(project))
        });
        let (mut count, mut first, mut last) = (0, Time::MAX, Time::MIN);
        for (_, start, end) in chances {
            (count, first, last) = (count + 1, first.min(start), last.max(end));
        }
        count >= LEAST_SESSIONS && last - first >= LEAST_DAYS * DAY
    }
}

impl Located<'_> {
    fn is_in(&self, project: &Path) -> bool {
        self.project.as_deref() == Some(project)
    }
}
