//! Works out what became of a prompt's offers, from the part of the transcript that follows it.

use savoir_clients::transcript::{Activity, Query, Transcript};
use savoir_runtime::Runtime;

use super::change::Change;
use super::entry::{Cause, Ending, Entry, Kind, Offered, Outcome, Silence};
use crate::{reference, search};

/// What happened after one prompt.
#[derive(Default)]
pub(super) struct Turn {
    /// Skills have the names that savoir gives them.
    activities: Vec<Activity>,
    /// `None` while another reading may find more.
    ending: Option<Ending>,
}

impl Turn {
    pub(super) fn unknown() -> Self {
        Self { activities: Vec::new(), ending: Some(Ending::Unknown) }
    }

    /// `is_over` says that nothing more will be written of this turn.
    pub(super) fn read(transcript: &Transcript, runtime: &Runtime, is_over: bool) -> Self {
        let mut news = Vec::from_iter(transcript.news.iter().map(|(_, activity)| activity));
        news.retain(|activity| **activity != Activity::Compacted);
        // An agent may record the next prompt before it calls the hook.
        news.pop_if(|last| **last == Activity::Prompted);
        let prompts = news.chunk_by(|one, next| one == next);
        if prompts.filter(|run| *run[0] == Activity::Prompted).count() > 1 {
            // The hook missed a prompt, so a load may be for either.
            return Self::unknown();
        }

        let mut turn = Self::default();
        let mut has_unknown_skill = false;
        let is_answered = news.last() == Some(&&Activity::Answered);
        for activity in news {
            let named = |name| reference::skill_called(runtime, name).map(|it| it.name().into());
            let known = match activity {
                Activity::Loaded(name) => named(name).map(Activity::Loaded),
                Activity::Received(name) => named(name).map(Activity::Received),
                other => Some(other.clone()),
            };
            // It may be an offered skill, which has been moved or removed since.
            has_unknown_skill |= known.is_none() && matches!(activity, Activity::Loaded(_));
            turn.activities.extend(known);
        }
        turn.ending = match transcript.has_all_news {
            true if is_answered && !has_unknown_skill => Some(Ending::Answered),
            true if is_answered || is_over => Some(Ending::Unknown),
            _ => None,
        };
        turn
    }

    /// No other reading will follow this one.
    pub(super) fn last_reading(self) -> Self {
        Self { ending: self.ending.or(Some(Ending::Unknown)), ..self }
    }

    /// Records what is new of `prompt`, and of the model's searches, which are among `later`.
    pub(super) fn record(
        &self,
        prompt: &Entry,
        later: &[Entry],
        runtime: &Runtime,
        change: &mut Change,
    ) {
        let mut outcome = Outcome { ending: self.ending, ..prompt.outcome.clone() };
        take_in(&self.activities, &mut outcome, |_| true);
        if prompt.is_from_user {
            change.learn(prompt, &prompt.outcome, &outcome);
        }
        change.update(prompt, outcome);

        let mut logged = searches_during(prompt, later);
        for (position, activity) in self.activities.iter().enumerate() {
            let Activity::Searched(query) = activity else { continue };
            let mut search = search_entry(prompt, query, runtime);
            let known = logged.iter().position(|it| has_same_words(&it.text, &search.text));
            let after = &self.activities[position..];
            if let Some(known) = known.map(|index| logged.remove(index)) {
                change.update(known, self.outcome_of(known, after));
            } else if !search.text.is_empty() {
                search.outcome = self.outcome_of(&search, after);
                change.add(search);
            }
        }
    }

    fn outcome_of(&self, search: &Entry, after: &[Activity]) -> Outcome {
        let mut outcome = Outcome { ending: self.ending, ..search.outcome.clone() };
        take_in(after, &mut outcome, |name| search.has_offer(name));
        outcome
    }
}

/// In their order: to load a skill that savoir has already given is no choice of the model's.
fn take_in(activities: &[Activity], outcome: &mut Outcome, is_wanted: impl Fn(&str) -> bool) {
    for activity in activities {
        match activity {
            Activity::Loaded(name) if is_wanted(name) => outcome.load(name),
            Activity::Received(name) if is_wanted(name) => outcome.give(name),
            _ => {}
        }
    }
}

/// The searches that may be this turn's.
fn searches_during<'a>(prompt: &Entry, later: &'a [Entry]) -> Vec<&'a Entry> {
    let during = later.iter().take_while(|entry| entry.session != prompt.session);
    during.filter(|entry| entry.kind == Kind::Search).collect()
}

/// A search that could not log itself, as in a sandbox. It takes the time of its prompt.
fn search_entry(prompt: &Entry, query: &Query, runtime: &Runtime) -> Entry {
    let (agent, project) = (prompt.agent.clone(), prompt.project.clone());
    let mut entry = Entry::in_project(Kind::Search, &query.text, agent, project);
    entry.time = prompt.time;
    let offers = query.answer.as_deref().and_then(search::offers_in);
    let cause = if offers.is_some() { Cause::NoMatch } else { Cause::Unrecorded };
    for (name, reason) in offers.unwrap_or_default() {
        let skill = runtime.find(name).ok().or_else(|| reference::skill_called(runtime, name));
        let name = skill.map_or(name, |skill| skill.name());
        entry.offers.push(Offered::new(name, Some(reason), None));
    }
    entry.silence = entry.offers.is_empty().then(|| Silence::new(cause));
    entry
}

/// A shell changes quotes and spaces.
fn has_same_words(one: &str, other: &str) -> bool {
    let is_kept = |c: &char| c.is_alphanumeric();
    one.chars().filter(is_kept).eq(other.chars().filter(is_kept))
}
