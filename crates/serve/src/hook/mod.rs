//! Answers an agent's prompt hook. It runs on every prompt, so it starts no async runtime.

mod memory;
mod offer;
mod text;

use savoir_clients::hook::{Event, EventKind};
use savoir_clients::switches::Switches;
use savoir_clients::{Agent, Machine};
use savoir_runtime::Runtime;
use serde_json::Value;

use self::memory::Memory;

/// The JSON to print for an event, if any. `load` is called only for a prompt.
pub fn answer(
    event: &Event,
    agent: Agent,
    machine: &Machine,
    load: impl FnOnce() -> Option<Runtime>,
) -> Option<Value> {
    let session = event.session_id.as_deref();
    let prompt = match agent.read_event(event) {
        EventKind::Prompt(prompt) => prompt,
        EventKind::ContextEmptied => {
            memory::forget(machine, session?);
            return None;
        }
        EventKind::Other => return None,
    };

    let mut runtime = load()?;
    let switches = Switches::read(agent, machine);
    crate::caller::apply_switches(&mut runtime, agent, &switches);
    let (mut offers, notices) = offer::choose(&runtime, prompt, agent, machine, &switches);
    if offers.is_empty() && notices.is_empty() {
        return None;
    }
    let memory = Memory::open(machine, agent, event);
    memory.drop_repeats(&mut offers);
    let text = text::render(&runtime, &mut offers, &notices);
    memory.remember(&offers);
    Some(agent.reply(event, &text?))
}
