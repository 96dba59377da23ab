//! Reads what an agent sends to savoir's hook, and words the reply for it.

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

use savoir_runtime::Skill;
use savoir_system::{Error, Result, fs};
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::debug;

use crate::Agent;

/// The name that most agents give to the event for a prompt.
pub(crate) const PROMPT_SUBMIT: &str = "UserPromptSubmit";

/// An event as an agent sends it. [`Agent::read_event`] says what it means.
#[derive(Debug, Deserialize)]
pub struct Event {
    pub cwd: Option<PathBuf>,
    pub session_id: Option<String>,
    #[serde(rename = "hook_event_name")]
    pub(crate) name: Option<String>,
    pub(crate) prompt: Option<String>,
    pub(crate) transcript_path: Option<PathBuf>,
    /// Why a session starts.
    pub(crate) source: Option<String>,
    /// Why a conversation is compacted.
    pub(crate) trigger: Option<String>,
    pub(crate) turn_id: Option<Value>,
}

/// What an event means, whichever agent sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind<'a> {
    /// The user sent this prompt, which is not blank.
    Prompt(&'a str),
    /// The model no longer has what it was told.
    ContextEmptied,
    Other,
}

/// How much an event looks like one agent's, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resemblance {
    None,
    /// It has the shape that this agent defined and others took over.
    Shape,
    /// It has a field or a value that only this agent sends.
    Field,
    /// Only this agent has an event of that name.
    Name,
}

/// What was found in the part of a transcript that is new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TranscriptScan {
    /// As for [`EventKind::ContextEmptied`].
    pub context_emptied: bool,
    /// The offset at which the next scan starts.
    pub end: u64,
}

impl Event {
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| {
            Error::invalid(format!("the hook's input is not an event: {error}"))
                .with_hint("an agent calls this command; `savoir connect` sets that up")
                .with_cause(error)
        })
    }

    /// The likeliest sender, for a hook that was registered without `--agent`.
    pub fn sender(&self) -> Agent {
        let sender = Agent::all()
            .max_by_key(|agent| agent.client().resemblance(self))
            .expect("the registry is not empty");
        debug!(?sender, "told the agent from its event");
        sender
    }

    /// The reading that most agents share, for one whose event for a prompt has this name.
    pub(crate) fn usual_kind(&self, prompt_event: &str) -> EventKind<'_> {
        match self.name.as_deref().unwrap_or(prompt_event) {
            "SessionStart" if matches!(self.source.as_deref(), Some("clear" | "compact")) => {
                EventKind::ContextEmptied
            }
            "PreCompact" | "PostCompact" => EventKind::ContextEmptied,
            name if name == prompt_event => match self.prompt.as_deref() {
                Some(prompt) if !prompt.trim().is_empty() => EventKind::Prompt(prompt),
                _ => EventKind::Other,
            },
            _ => EventKind::Other,
        }
    }

    /// The reply that most agents take, for one whose event for a prompt has this name.
    pub(crate) fn usual_reply(&self, prompt_event: &str, context: &str) -> Value {
        json!({
            "hookSpecificOutput": {
                "hookEventName": self.name.as_deref().unwrap_or(prompt_event),
                "additionalContext": context,
            },
        })
    }
}

impl Agent {
    /// What an event means. One that this agent does not know is tried on the others, since a hook
    /// that was copied between agents keeps its `--agent`.
    pub fn read_event(self, event: &Event) -> EventKind<'_> {
        let readers = [self].into_iter().chain(Self::all());
        readers
            .map(|agent| agent.client().read_event(event))
            .find(|kind| *kind != EventKind::Other)
            .unwrap_or(EventKind::Other)
    }

    /// The JSON to print, so that the agent adds `context` to the prompt of `event`.
    pub fn reply(self, event: &Event, context: &str) -> Value {
        self.client().reply(event, context)
    }

    /// Searches the event's transcript, from the byte `start`, for a compaction that came with no
    /// event. `None` if the agent always sends one, or the transcript cannot be read.
    pub fn scan_transcript(self, event: &Event, start: u64) -> Option<TranscriptScan> {
        let marker = self.client().compaction_marker()?;
        let path = event.transcript_path.as_deref()?;
        let (mut transcript, end) = fs::open_regular(path).ok()?;
        transcript.seek(SeekFrom::Start(start)).ok()?;
        let mut lines = BufReader::new(transcript).lines().map_while(Result::ok);
        let context_emptied = lines.any(|line| line.contains(marker));
        debug!(?path, start, end, context_emptied, "searched the transcript for a compaction");
        Some(TranscriptScan { context_emptied, end })
    }

    /// The name in a prompt that the agent takes for a command, and expands to that skill by
    /// itself, as in a leading `/name`.
    pub fn command_in(self, prompt: &str) -> Option<&str> {
        self.client().command_in(prompt)
    }

    /// Whether the agent puts a skill into this prompt by itself, as for a `$name`. Ask only of a
    /// skill that it has loaded.
    pub fn injects(self, prompt: &str, skill: Skill<'_>) -> bool {
        self.client().injects(prompt, skill)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(json: Value) -> Event {
        Event::parse(&json.to_string()).unwrap()
    }

    #[test]
    fn the_sender_is_told_from_the_event() {
        for (json, sender) in [
            (json!({"hook_event_name": "UserPromptSubmit"}), "claude-code"),
            (json!({"hook_event_name": "UserPromptSubmit", "turn_id": "1"}), "codex"),
            (json!({"transcript_path": "/home/a/.codex/sessions/1.jsonl"}), "codex"),
            (json!({"hook_event_name": "BeforeAgent", "turn_id": "1"}), "gemini-cli"),
            (json!({"hook_event_name": "PreCompress"}), "gemini-cli"),
        ] {
            assert_eq!(event(json).sender().id(), sender);
        }
    }

    #[test]
    fn an_event_means_the_same_whichever_agent_the_hook_was_registered_for() {
        use EventKind::{ContextEmptied, Other, Prompt};
        for (json, kind) in [
            (json!({"prompt": "a"}), Prompt("a")),
            (json!({"hook_event_name": "UserPromptSubmit", "prompt": "a"}), Prompt("a")),
            (json!({"hook_event_name": "BeforeAgent", "prompt": "a"}), Prompt("a")),
            (json!({"hook_event_name": "UserPromptSubmit", "prompt": " \n"}), Other),
            (json!({"hook_event_name": "AfterAgent", "prompt": "a"}), Other),
            (json!({"hook_event_name": "SessionStart", "source": "clear"}), ContextEmptied),
            (json!({"hook_event_name": "SessionStart", "source": "resume"}), Other),
            (json!({"hook_event_name": "PostCompact"}), ContextEmptied),
            (json!({"hook_event_name": "PreCompress", "trigger": "manual"}), ContextEmptied),
            (json!({"hook_event_name": "PreCompress", "trigger": "auto"}), Other),
        ] {
            let event = event(json);
            for agent in Agent::all() {
                assert_eq!(agent.read_event(&event), kind, "{agent}: {event:?}");
            }
        }
    }
}
