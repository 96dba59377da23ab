//! Reads what an agent sends to savoir's hook, and words the reply for it.

use std::path::PathBuf;

use savoir_runtime::Skill;
use savoir_system::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::debug;

use crate::{Agent, Level, Machine};

/// While this variable is `off`, the hook says and records nothing.
pub const OFF_VARIABLE: &str = "SAVOIR_HOOK";

/// The names that most agents give to their events.
pub(crate) const PROMPT_SUBMIT: &str = "UserPromptSubmit";
pub(crate) const SESSION_START: &str = "SessionStart";
pub(crate) const SUBAGENT_START: &str = "SubagentStart";

/// An event as an agent sends it. [`Agent::read_event`] says what it means.
#[derive(Debug, Default, Hash, Deserialize)]
pub struct Event {
    pub cwd: Option<PathBuf>,
    pub session_id: Option<String>,
    /// The conversation that started this one, where a subagent has a session of its own.
    pub parent_session_id: Option<String>,
    /// The subagent, where it shares its parent's session.
    #[serde(rename = "agent_id")]
    pub subagent_id: Option<String>,
    #[serde(rename = "hook_event_name")]
    pub(crate) name: Option<String>,
    pub(crate) prompt: Option<String>,
    pub(crate) transcript_path: Option<PathBuf>,
    /// The last messages, from an agent that has no transcript to read.
    #[serde(default)]
    pub(crate) messages: Value,
    /// Why a session starts.
    pub(crate) source: Option<String>,
    /// Why a conversation is compacted.
    pub(crate) trigger: Option<String>,
    pub(crate) turn_id: Option<Value>,
    pub(crate) timestamp: Option<Value>,
}

/// What an event means, whichever agent sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind<'a> {
    /// The user sent this prompt, which is not blank.
    Prompt(&'a str),
    /// A model starts with none of what it was told, and can be told something.
    Start(Start),
    /// The model is losing what it was told, and cannot be told anything now.
    ContextEmptied,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// A new conversation, or one that was cleared.
    Session,
    /// The same conversation, from a summary.
    Compaction,
    Subagent,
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

    /// Whether another agent than `registered_for` has run this hook. It would drop the reply.
    pub fn is_from_another_than(&self, registered_for: Agent) -> bool {
        let sender = self.sender();
        sender != registered_for && sender.client().runs_hooks_of_others()
    }

    /// Adds the path of its transcript, where `agent` sends none.
    pub fn with_transcript(mut self, agent: Agent, machine: &Machine) -> Self {
        if self.transcript_path.is_none() {
            self.transcript_path = agent.client().transcript_file(machine, &self);
        }
        self
    }

    /// The reading that most agents share, for one whose event for a prompt has this name.
    pub(crate) fn usual_kind(&self, prompt_event: &str) -> EventKind<'_> {
        match self.name.as_deref().unwrap_or(prompt_event) {
            SESSION_START => match self.source.as_deref() {
                None | Some("startup" | "clear") => EventKind::Start(Start::Session),
                Some("compact") => EventKind::Start(Start::Compaction),
                Some(_) => EventKind::Other,
            },
            SUBAGENT_START => EventKind::Start(Start::Subagent),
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

    /// Whether the reply to an [`EventKind::Start`] stays in the conversation.
    pub fn keeps_start_reply(self) -> bool {
        self.client().keeps_start_reply()
    }

    /// Whether savoir's hook is in the user's own settings of the agent, and so in every project.
    pub fn has_hook(self, machine: &Machine) -> bool {
        self.client().hook_registration(machine, Level::User).registered_program().is_some()
    }

    /// Whether the agent has savoir's MCP server, at either level.
    pub fn has_mcp_server(self, machine: &Machine) -> bool {
        Level::BOTH.into_iter().any(|it| self.client().mcp_registration(machine, it).is_made())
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
            (json!({"hook_event_name": "UserPromptSubmit", "timestamp": "1"}), "github-copilot"),
        ] {
            assert_eq!(event(json).sender().id(), sender);
        }
    }

    #[test]
    fn an_event_means_the_same_whichever_agent_the_hook_was_registered_for() {
        use EventKind::{ContextEmptied, Other, Prompt};
        let [session, compaction] = [Start::Session, Start::Compaction].map(EventKind::Start);
        for (json, kind) in [
            (json!({"prompt": "a"}), Prompt("a")),
            (json!({"hook_event_name": "UserPromptSubmit", "prompt": "a"}), Prompt("a")),
            (json!({"hook_event_name": "BeforeAgent", "prompt": "a"}), Prompt("a")),
            (json!({"hook_event_name": "UserPromptSubmit", "prompt": " \n"}), Other),
            (json!({"hook_event_name": "AfterAgent", "prompt": "a"}), Other),
            (json!({"hook_event_name": "SessionStart", "source": "clear"}), session),
            (json!({"hook_event_name": "SessionStart", "source": "compact"}), compaction),
            (json!({"hook_event_name": "SubagentStart"}), EventKind::Start(Start::Subagent)),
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
