//! Answers one event, and brings the memory of its conversation up to date.

use std::hash::{Hash, Hasher};

use savoir_clients::Agent;
use savoir_clients::described::Described;
use savoir_clients::hook::{Event, EventKind, Start};
use savoir_clients::switches::Switches;
use savoir_clients::transcript::Transcript;
use savoir_runtime::Runtime;
use tracing::debug;
use xxhash_rust::xxh3::Xxh3Default;

use super::conversation::Conversation;
use super::deadline::Progress;
use super::memory::{Context, Memory, Store};
use super::offer::Receiver;
use crate::caller::{self, Caller, Channel};
use crate::log::{self, Cause, Entry, Place, Silence};

/// Gives `progress` the reply to an event, if any, and then sees to the log. `load`
/// is called only if a reply can follow.
pub(super) fn answer(
    event: &Event,
    agent: Agent,
    mut caller: Caller,
    load: impl FnOnce() -> Option<Runtime>,
    progress: &Progress,
) {
    let kind = agent.read_event(event);
    debug!(?agent, session = event.session_id, "answering an event");
    let mut entry = match kind {
        EventKind::Prompt(prompt) => Some(Entry::of_prompt(prompt, event, &caller)),
        _ => None,
    };
    if let Some(mut late) = entry.clone() {
        late.silence = Some(Silence::new(Cause::Late));
        let machine = caller.machine.clone();
        progress.if_late(move || log::add(&machine, late));
    }
    // Loading may be slow, so it comes before the lock.
    let mut runtime = match kind {
        EventKind::Prompt(_) | EventKind::Start(_) => load(),
        EventKind::ContextEmptied => None,
        EventKind::Other => return,
    };
    let store = Store::lock(&caller.machine, event);
    let mut memory = store.as_ref().map(Store::read).unwrap_or_default();
    let since = memory.transcript_read;
    let transcript = agent.read_transcript(event, since, memory.transcript_file.as_deref());
    if memory.is_second_call(fingerprint(event, &transcript)) {
        debug!("another hook has answered this event");
        return;
    }
    if !matches!(kind, EventKind::Prompt(_)) {
        memory.context = Context::default();
    }
    memory.catch_up(&transcript);

    let text = runtime.as_mut().and_then(|runtime| {
        let switches = Switches::read(agent, &caller.machine);
        caller::apply_switches(runtime, agent, &switches);
        caller.channel = channel(agent, &caller, &mut memory);
        let conversation = Conversation {
            runtime,
            receiver: Receiver { agent, switches: &switches, caller: &caller },
            described: Described::new(agent, &caller.machine, &switches, runtime),
            project: caller.project(),
            memory: &mut memory,
            is_remembered: store.is_some(),
        };
        match kind {
            EventKind::Prompt(prompt) => conversation.prompt(prompt, &transcript, entry.as_mut()?),
            EventKind::Start(start) => conversation.start(start),
            EventKind::ContextEmptied | EventKind::Other => None,
        }
    });
    if let Some(store) = store {
        store.write(memory);
    }
    progress.reply(text.map(|text| agent.reply(event, &text)));

    match (entry, &runtime) {
        (Some(mut entry), Some(runtime)) => {
            entry.place = Place::at_end_of(&transcript);
            log::add_prompt(&caller.machine, runtime, entry, &transcript, since);
        }
        (Some(mut entry), None) => {
            entry.silence = Some(Silence::new(Cause::Failed));
            log::add(&caller.machine, entry);
        }
        (None, Some(runtime)) if kind == EventKind::Start(Start::Session) => {
            log::catch_up_here(&caller.machine, agent, runtime);
        }
        (None, _) => {}
    }
}

/// The same for two hooks of one event, and not for a prompt that the user repeats after a reply.
fn fingerprint(event: &Event, transcript: &Transcript) -> u64 {
    let mut hasher = Xxh3Default::new();
    (event, transcript.last_reply).hash(&mut hasher);
    hasher.finish()
}

fn channel(agent: Agent, caller: &Caller, memory: &mut Memory) -> Channel {
    let known = &mut memory.context.has_mcp_server;
    match known.get_or_insert_with(|| agent.has_mcp_server(&caller.machine)) {
        true => Channel::Tools,
        false => Channel::Command,
    }
}
