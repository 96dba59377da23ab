//! Routes past prompts again, to see whether savoir would have offered what was really loaded.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use savoir_clients::history::{By, Kind, Load, Session};
use savoir_clients::{Agent, Machine};
use savoir_runtime::internal::short_name;
use savoir_runtime::{Project, Runtime, Turn};
use savoir_system::Result;

use super::installed::Installed;
use super::tally::Sessions;
use crate::caller::Channel;
use crate::loading::Selection;
use crate::loading::ranker::Choice;
use crate::reference::called_among;

/// The latest loads that are replayed.
const MOST_LOADS: usize = 200;
/// The skills are loaded anew for each agent and working folder.
const MOST_PLACES: usize = 12;

#[derive(Debug, Default)]
pub struct Replay {
    /// What the model loaded by itself.
    pub by_model: Score,
    /// What the user called by name. The prompt is replayed without that name.
    pub by_user: Score,
    /// Of all these loads, those that followed an offer of the hook, which may have caused them.
    pub after_an_offer: usize,
    /// For each skill, the calls by hand for which it would not have been offered.
    pub(super) missed: BTreeMap<String, usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub loads: usize,
    /// Those whose skill would have been offered.
    pub offered: usize,
}

impl Replay {
    pub fn total(&self) -> Score {
        let Self { by_model, by_user, .. } = self;
        Score { loads: by_model.loads + by_user.loads, offered: by_model.offered + by_user.offered }
    }

    fn add(&mut self, Outcome { load, name, is_offered }: Outcome<'_>) {
        let score = if load.by == By::Model { &mut self.by_model } else { &mut self.by_user };
        score.loads += 1;
        score.offered += usize::from(is_offered);
        self.after_an_offer += usize::from(load.was_offered);
        if load.by != By::Model && !is_offered {
            *self.missed.entry(name).or_default() += 1;
        }
    }
}

type Place<'a> = (Agent, Option<&'a Path>);
type Case<'a> = (&'a Session, &'a Load);

struct Outcome<'a> {
    load: &'a Load,
    name: String,
    is_offered: bool,
}

pub(super) fn run(
    sessions: &Sessions<'_>,
    installed: &Installed,
    machine: &Machine,
    ranker: &Choice,
) -> Result<Replay> {
    let mut replay = Replay::default();
    // One place at a time, since each may load a sentence model.
    for ((agent, cwd), cases) in latest_cases(sessions, installed) {
        let mut machine = machine.clone();
        if let Some(cwd) = cwd {
            machine.locations.cwd = cwd.into();
        }
        // What savoir learned comes from these very prompts.
        let options = Selection::Standard.options(Some(agent), &machine)?.untaught().short_lived();
        let caller = Selection::Standard.caller(Some(agent), Channel::Command, &machine);
        let runtime = caller.load(&ranker.without_waiting(options)?);
        let project = if cwd.is_some() { caller.project() } else { Project::default() };
        let outcomes = cases.par_iter().filter_map(|case| route(*case, &runtime, &project));
        outcomes.collect::<Vec<_>>().into_iter().for_each(|outcome| replay.add(outcome));
    }
    Ok(replay)
}

fn latest_cases<'a>(
    sessions: &Sessions<'a>,
    installed: &Installed,
) -> BTreeMap<Place<'a>, Vec<Case<'a>>> {
    let mut loads = Vec::from_iter(sessions.events().filter_map(|(within, event, time)| {
        let Kind::Load(load) = &event.kind else { return None };
        (load.has_request() && installed.is_of_skill(load))
            .then_some((time, (within.session, load)))
    }));
    loads.sort_by_key(|(time, _)| Reverse(*time));

    let mut by_place: BTreeMap<Place<'a>, Vec<Case<'a>>> = BTreeMap::new();
    let mut count = 0;
    for (_, (session, load)) in loads {
        let place = (session.agent, session.cwd.as_deref());
        if count < MOST_LOADS && (by_place.len() < MOST_PLACES || by_place.contains_key(&place)) {
            by_place.entry(place).or_default().push((session, load));
            count += 1;
        }
    }
    by_place
}

/// `None` where routing is not meant to find the skill, or has nothing to go on.
fn route<'a>(case: Case<'a>, runtime: &Runtime, project: &Project) -> Option<Outcome<'a>> {
    let (session, load) = case;
    let skill = called_among(runtime.offered(), &load.name)?;
    let (prompt, earlier) = session.request(load)?;
    let request = without_mention(&prompt, skill.name());
    // A prompt that does not name the skill is not the one in which the user called it.
    if request.trim().is_empty() || (load.by != By::Model && request == prompt) {
        return None;
    }
    let routing = runtime.route(&Turn::new(&request).after(&earlier).in_project(project));
    let is_offered = routing.offers.iter().any(|offer| offer.skill.name() == skill.name());
    Some(Outcome { load, name: skill.name().into(), is_offered })
}

/// The prompt without `/name`, `$name` or `[$name](path)`, any of which would give the answer.
fn without_mention(prompt: &str, name: &str) -> String {
    let mut kept = String::new();
    let mut rest = prompt;
    while let Some(at) = rest.find(['/', '$']) {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        let is_in_name = |c: char| c.is_alphanumeric() || "-_:".contains(c);
        let word = after.split(|c| !is_in_name(c)).next().unwrap_or_default().trim_end_matches(':');
        let is_in_path =
            rest[at..].starts_with('/') && before.ends_with(|c: char| !c.is_whitespace());
        if short_name(word) != short_name(name) || is_in_path {
            kept += &rest[..=at + word.len()];
            rest = &after[word.len()..];
            continue;
        }
        let after = &after[word.len()..];
        let link = before
            .strip_suffix('[')
            .zip(after.strip_prefix("](").and_then(|it| it.split_once(')')));
        let (before, after) = link.map_or((before, after), |(before, (_, after))| (before, after));
        kept += before;
        rest = after;
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mention_is_taken_out_of_a_prompt() {
        for (prompt, expected) in [
            ("/pdf fusionne ça", " fusionne ça"),
            ("/office:pdf merge", " merge"),
            ("with $pdf, merge for $5", "with , merge for $5"),
            ("[$pdf](/my skills/pdf/SKILL.md) merge", " merge"),
            ("see docs/pdf and $pdf-forms/", "see docs/pdf and $pdf-forms/"),
        ] {
            assert_eq!(without_mention(prompt, "pdf"), expected);
        }
    }
}
