//! The log of the hook's decisions and the model's searches, and of what became of each offer.
//!
//! Routing learns from those outcomes. A failure to write never reaches the agent.

mod catch_up;
mod change;
mod entry;
mod secrets;
mod store;
mod turn;

use std::time::Duration;

use savoir_clients::Machine;
use savoir_clients::transcript::Transcript;
use savoir_runtime::{Runtime, Skill};
use savoir_system::fs::TextFile;
use savoir_system::{Result, toml};

pub(crate) use self::catch_up::catch_up_here;
pub use self::catch_up::read_caught_up;
use self::change::Change;
pub(crate) use self::entry::Place;
pub use self::entry::{Cause, Entry, Fate, Kind, Offered, Outcome, Silence, project_of};
pub use self::store::Contents;
use self::store::Writer;
use self::turn::Turn;
use crate::caller::Caller;
use crate::search::Answer;

const SETTING: &str = "log";
/// A load that comes later than this is not put down to an offer.
const LOADED_WITHIN: Duration = Duration::from_secs(30 * 60);

/// A slip in the settings counts as a no.
pub fn is_on(machine: &Machine) -> bool {
    let setting = machine.settings().and_then(|settings| settings.value::<bool>(SETTING));
    setting.is_ok_and(|log| log != Some(false))
}

/// Edits the settings, and keeps all else in them.
pub fn switch(machine: &Machine, is_on: bool) -> Result<()> {
    let _lock = machine.lock_settings(false)?;
    // A file from a newer savoir is refused untouched.
    machine.settings()?;
    let file = machine.locations.settings_file();
    let before = TextFile::read(&file)?;
    let mut document = toml::document(&before.text, &file)?;
    let decor = document.get(SETTING).and_then(|it| Some(it.as_value()?.decor().clone()));
    let mut value = toml_edit::Value::from(is_on);
    *value.decor_mut() = decor.unwrap_or_default();
    document[SETTING] = value.into();
    before.write(&file, &document.to_string())
}

pub fn clear(machine: &Machine) -> Result<()> {
    Writer::lock(machine)?.clear()
}

/// The start of the user's last prompt in this project.
pub fn last_prompt(machine: &Machine) -> Result<Option<String>> {
    let project = project_of(machine);
    let mut entries = store::read(machine)?.entries.into_iter();
    Ok(entries.rfind(|entry| entry.is_from_user && entry.project == project).map(|it| it.text))
}

pub(crate) fn add(machine: &Machine, entry: Entry) {
    write(machine, |change| {
        change.add(entry);
        Ok(())
    });
}

/// Adds a prompt, and what became of the one before it. `transcript` has the news from `since` on.
pub(crate) fn add_prompt(
    machine: &Machine,
    runtime: &Runtime,
    entry: Entry,
    transcript: &Transcript,
    since: u64,
) {
    write(machine, |change| {
        // With no session, someone is trying the hook by hand.
        if let Some(session) = &entry.session {
            let start = entry.place.clone().map(|place| Place { position: since, ..place });
            // If another event has read a part of that turn, it is left for catching up.
            if let [last, later @ ..] = &store::since_last_of(machine, session)?[..]
                && last.is_followed()
                && last.place == start
            {
                Turn::read(transcript, runtime, true).record(last, later, runtime, change);
            }
            if entry.is_from_user {
                change.learn(&entry, &Outcome::default(), &entry.outcome);
            }
        }
        change.add(entry);
        Ok(())
    });
}

pub(crate) fn add_search(caller: &Caller, query: &str, answer: &Answer<'_>) {
    let mut entry = Entry::new(Kind::Search, query, caller);
    for found in &answer.found {
        entry.offers.push(Offered::new(found.skill.name(), found.reason, Some(found.probability)));
    }
    entry.silence = answer.silence.filter(|_| answer.found.is_empty()).map(Silence::from);
    entry.outcome.given.extend(answer.activation.iter().map(|it| it.skill.name().into()));
    add(&caller.machine.refreshed(), entry);
}

/// The user picked a skill among the prompts of the MCP server.
pub(crate) fn add_choice(caller: &Caller, skill: Skill<'_>, request: &str) {
    let mut entry = Entry::new(Kind::Prompt, request, caller);
    entry.is_from_user = !entry.text.is_empty();
    entry.silence = Some(Silence::about(Cause::Command, skill));
    entry.outcome.chosen.push(skill.name().into());
    write(&caller.machine.refreshed(), |change| {
        change.learn(&entry, &Outcome::default(), &entry.outcome);
        change.add(entry);
        Ok(())
    });
}

/// The model loaded a skill through savoir, which does not know in which conversation. So the load
/// goes to the last prompt and the last search that offered it.
pub(crate) fn add_load(caller: &Caller, skill: Skill<'_>) {
    let (machine, name) = (&caller.machine.refreshed(), skill.name());
    write(machine, |change| {
        let (agent, project) = (caller.agent.map(|agent| agent.id()), project_of(machine));
        let mut entries = store::recent(machine)?;
        entries.retain(|entry| entry.may_be_from(agent, &project));
        let last_prompt = entries.iter().rfind(|entry| entry.kind == Kind::Prompt);
        let [prompt, search] = [Kind::Prompt, Kind::Search].map(|kind| {
            let offering = entries.iter().rfind(|it| it.kind == kind && it.has_offer(name));
            offering.filter(|it| it.outcome.ending.is_none() && it.age() < LOADED_WITHIN)
        });
        // One load is one lesson, and the user's words make a better one than the model's. They
        // get it from the transcript, if there is one.
        let is_in_transcript = last_prompt.is_some_and(Entry::is_followed);
        let teacher = match prompt {
            Some(prompt) => Some(prompt).filter(|it| it.is_from_user),
            None => search.filter(|_| !is_in_transcript),
        };
        for entry in [prompt, search].into_iter().flatten() {
            let mut outcome = entry.outcome.clone();
            outcome.load(name);
            if teacher.is_some_and(|teacher| teacher.id == entry.id) {
                change.learn(entry, &entry.outcome, &outcome);
            }
            change.update(entry, outcome);
        }
        Ok(())
    });
}

/// `prepare` runs under the lock, so what it reads of the log stays true.
fn write(machine: &Machine, prepare: impl FnOnce(&mut Change) -> Result<()>) {
    quietly(machine, || {
        let (writer, mut change) = (Writer::lock(machine)?, Change::default());
        prepare(&mut change)?;
        change.commit(writer, machine)
    });
}

fn quietly(machine: &Machine, work: impl FnOnce() -> Result<()>) {
    if is_on(machine)
        && let Err(error) = work()
    {
        tracing::debug!(%error, "cannot write to the log");
    }
}
