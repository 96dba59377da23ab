//! Finds the outcome of the turns that no later prompt has settled: the last of each conversation,
//! and those that were too long to read while a prompt was waiting.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use savoir_clients::{Agent, Machine};
use savoir_runtime::Runtime;
use savoir_system::Result;

use super::change::Change;
use super::entry::{Entry, project_of};
use super::store::{self, Contents, Writer};
use super::turn::Turn;
use crate::loading::Selection;

/// A turn whose transcript has not changed for so long is taken to be over.
const OVER_AFTER: Duration = Duration::from_secs(6 * 3600);
/// The most turns that are read at the start of a conversation.
const TURNS_AT_START: usize = 3;

/// The whole log, with all that the transcripts now tell.
pub fn read_caught_up(machine: &Machine) -> Result<Contents> {
    let mut contents = store::read(machine)?;
    if !super::is_on(machine) {
        return Ok(contents);
    }
    let mut groups: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for entry in contents.entries.iter().filter(|entry| file_to_read(entry).is_some()) {
        let group = (entry.agent.clone().unwrap_or_default(), entry.project.clone());
        groups.entry(group).or_default().push(entry.id.clone());
    }
    for ((agent, project), ids) in groups {
        let Some(agent) = Agent::all().find(|it| it.id() == agent) else { continue };
        let mut there = machine.clone();
        there.locations.cwd = project.into();
        let Ok(options) = Selection::Standard.options(Some(agent), &there) else { continue };
        let runtime = Runtime::load(&options.short_lived());
        let turns = read_turns(&contents.entries, &ids, agent, &runtime);
        let whole_log = |machine: &Machine| Ok(store::read(machine)?.entries);
        match record(machine, &turns, &runtime, whole_log) {
            Ok(()) => contents = store::read(machine)?,
            Err(_) => change(&contents.entries, &turns, &runtime).apply_to(&mut contents.entries),
        }
    }
    Ok(contents)
}

/// For the start of a conversation: the last few turns of this agent in this project.
pub(crate) fn catch_up_here(machine: &Machine, agent: Agent, runtime: &Runtime) {
    super::quietly(machine, || {
        let (entries, project) = (store::recent(machine)?, project_of(machine));
        let open = entries.iter().rev().filter(|entry| {
            file_to_read(entry).is_some() && entry.may_be_from(Some(agent.id()), &project)
        });
        let ids = Vec::from_iter(open.take(TURNS_AT_START).map(|entry| entry.id.clone()));
        if ids.is_empty() {
            return Ok(());
        }
        record(machine, &read_turns(&entries, &ids, agent, runtime), runtime, store::recent)
    });
}

fn file_to_read(entry: &Entry) -> Option<&Path> {
    entry.place.as_ref().filter(|_| entry.is_followed())?.file.as_deref().map(Path::new)
}

/// By the id of their prompts.
type Turns = BTreeMap<String, Turn>;

/// This is the slow part, so it takes no lock.
fn read_turns(entries: &[Entry], ids: &[String], agent: Agent, runtime: &Runtime) -> Turns {
    let mut turns = Turns::new();
    for (index, prompt) in entries.iter().enumerate().filter(|(_, it)| ids.contains(&it.id)) {
        let next = entries[index + 1..].iter().find(|entry| entry.session == prompt.session);
        turns.extend(read_turn(prompt, next, agent, runtime).map(|it| (prompt.id.clone(), it)));
    }
    turns
}

fn read_turn(
    prompt: &Entry,
    next: Option<&Entry>,
    agent: Agent,
    runtime: &Runtime,
) -> Option<Turn> {
    let (place, file) = (prompt.place.as_ref()?, file_to_read(prompt)?);
    let next_place = next.and_then(|next| next.place.as_ref()).filter(|it| it.file == place.file);
    let end = next_place.map_or(u64::MAX, |next| next.position);
    let transcript = agent.read_stretch(file, place.position..end);
    if transcript.end < place.position {
        // The file is gone, or is another one.
        return Some(Turn::unknown());
    }
    let modified = file.metadata().and_then(|it| it.modified()).unwrap_or(prompt.time());
    let is_over = next.is_some() || modified.elapsed().is_ok_and(|quiet| quiet > OVER_AFTER);
    let turn = Turn::read(&transcript, runtime, is_over);
    Some(if is_over { turn.last_reading() } else { turn })
}

/// The log is read again under the lock: another savoir may have recorded the same turns.
fn record(
    machine: &Machine,
    turns: &Turns,
    runtime: &Runtime,
    read_log: impl Fn(&Machine) -> Result<Vec<Entry>>,
) -> Result<()> {
    let writer = Writer::lock(machine)?;
    change(&read_log(machine)?, turns, runtime).commit(writer, machine)
}

fn change(entries: &[Entry], turns: &Turns, runtime: &Runtime) -> Change {
    let mut change = Change::default();
    for (index, prompt) in entries.iter().enumerate().filter(|(_, entry)| entry.is_followed()) {
        if let Some(turn) = turns.get(&prompt.id) {
            turn.record(prompt, &entries[index + 1..], runtime, &mut change);
        }
    }
    change
}
