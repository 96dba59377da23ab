//! Answers an agent's prompt hook. It runs on every prompt, so it starts no async runtime.

mod memory;
mod offer;
mod text;

use std::path::PathBuf;

use savoir_clients::switches::{State, Switches};
use savoir_clients::{Agent, Machine};
use savoir_runtime::Runtime;
use serde::Deserialize;
use serde_json::{Value, json};

use self::memory::Memory;

/// What a client sends. All three share this shape.
#[derive(Debug, Deserialize)]
pub struct Event {
    hook_event_name: Option<String>,
    prompt: Option<String>,
    pub cwd: Option<PathBuf>,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    /// Why a session starts.
    source: Option<String>,
    /// Why a conversation is compacted.
    trigger: Option<String>,
    /// Only Codex sends it.
    turn_id: Option<Value>,
}

impl Event {
    /// For a hook that was registered without `--agent`.
    pub fn sender(&self) -> Agent {
        let transcript = self.transcript_path.iter().flatten();
        match self.hook_event_name.as_deref() {
            Some("BeforeAgent" | "PreCompress") => Agent::Gemini,
            _ if self.turn_id.is_some() || transcript.into_iter().any(|it| it == ".codex") => {
                Agent::Codex
            }
            _ => Agent::Claude,
        }
    }

    /// Whether the model no longer has what it was told.
    fn empties_context(&self) -> bool {
        match self.hook_event_name.as_deref() {
            Some("SessionStart") => matches!(self.source.as_deref(), Some("clear" | "compact")),
            Some("PreCompress") => self.trigger.as_deref() != Some("auto"),
            name => matches!(name, Some("PreCompact" | "PostCompact")),
        }
    }
}

/// The JSON to print for an event, if any. `load` is called only for a prompt.
pub fn answer(
    event: &Event,
    agent: Agent,
    machine: &Machine,
    load: impl FnOnce() -> Option<Runtime>,
) -> Option<Value> {
    let session = event.session_id.as_deref();
    if event.empties_context() {
        memory::forget(machine, session?);
        return None;
    }
    let name = event.hook_event_name.as_deref().unwrap_or(agent.traits().prompt_event);
    let is_prompt = Agent::ALL.iter().any(|agent| agent.traits().prompt_event == name);
    let prompt = event.prompt.as_deref().filter(|prompt| is_prompt && !prompt.trim().is_empty())?;

    let mut runtime = load()?;
    let switches = Switches::read(agent, machine);
    runtime.withhold(format!("{agent}'s settings"), |skill| switches.state_of(skill) == State::Off);
    runtime.offer_only(|skill| switches.state_of(skill) == State::On);
    let (mut offers, notices) = offer::choose(&runtime, prompt, agent, machine, &switches);
    if offers.is_empty() && notices.is_empty() {
        return None;
    }
    let transcript = event.transcript_path.as_deref().filter(|_| agent == Agent::Gemini);
    let memory = Memory::open(machine, session, transcript);
    memory.drop_repeats(&mut offers);
    let text = text::render(&runtime, &mut offers, &notices);
    memory.remember(&offers);
    let text = text?;
    Some(json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}))
}
