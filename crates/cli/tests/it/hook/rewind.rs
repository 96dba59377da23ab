//! After a rewind, the model is told again what it lost, and not what it kept.

use serde_json::{Value, json};

use super::{DESCRIPTION, LIBRARY, REQUEST, send};
use crate::sandbox::Sandbox;

/// The hook puts the instructions of these two skills in the prompt, once.
const KEPT: (&str, &str) = ("use $piano", "Steps of piano");
const LOST: (&str, &str) = (REQUEST, "Steps of zymurgy");
const NOTE: &str = "search them";

/// Plays one session of an agent, which records each exchange after its hook.
struct Session {
    sandbox: Sandbox,
    agent: &'static str,
    file: &'static str,
    rows: Vec<Value>,
    /// The last row of Claude Code's present branch.
    parent: Value,
}

impl Session {
    fn new(agent: &'static str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.skill(&format!("{LIBRARY}/zymurgy"), DESCRIPTION);
        sandbox.skill(&format!("{LIBRARY}/piano"), "Tunes a piano.");
        Self { sandbox, agent, file: "~/rollout-a.jsonl", rows: Vec::new(), parent: Value::Null }
    }

    fn text(&self) -> String {
        self.rows.iter().map(|row| format!("{row}\n")).collect()
    }

    fn prompt(&mut self, prompt: &str) -> String {
        self.sandbox.write(self.file, self.text());
        let path = self.sandbox.path(self.file);
        let event = json!({
            "prompt": prompt, "session_id": "a", "transcript_path": path, "messages": self.rows
        });
        let added = send(&self.sandbox, self.agent, event);
        self.say("user", prompt);
        self.say("assistant", "Done.");
        added
    }

    fn say(&mut self, role: &str, text: &str) {
        let id = self.rows.len() + 1;
        let is_user = role == "user";
        let row = match self.agent {
            "claude" => {
                let parent = std::mem::replace(&mut self.parent, json!(format!("row-{id}")));
                let message = json!({"content": text});
                json!({"parentUuid": parent, "type": role, "message": message, "uuid": self.parent})
            }
            "codex" => {
                let kind = if is_user { "UserMessage" } else { "AgentMessage" };
                let item = json!({"type": kind, "content": text});
                json!({"payload": {"type": "item_completed", "item": item}})
            }
            "gemini" => {
                let kind = if is_user { role } else { "gemini" };
                json!({"id": id.to_string(), "type": kind, "content": text})
            }
            _ => json!({"role": role, "time": id, "parts": [{"type": "text", "text": text}]}),
        };
        self.rows.push(row);
    }

    /// Keeps only the first `rows`, as the agent does it.
    fn rewind(&mut self, rows: usize) {
        match self.agent {
            "claude" => {
                self.parent = if rows == 0 { Value::Null } else { json!(format!("row-{rows}")) };
                // It shows only in the row of the next prompt.
                self.prompt("thanks");
            }
            "codex" => {
                self.rows.truncate(rows);
                let base = json!({"thread_id": "a", "end_byte_offset": self.text().len()});
                self.rows = vec![json!({"payload": {"history_base": (rows > 0).then_some(base)}})];
                self.file = "~/rollout-a_b.jsonl";
            }
            "gemini" => self.rows.push(json!({"$rewindTo": (rows + 1).to_string()})),
            _ => self.rows.truncate(rows),
        }
    }

    fn is_told(&mut self, (prompt, instructions): (&str, &str)) -> bool {
        self.prompt(prompt).contains(instructions)
    }
}

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

#[test]
fn only_what_was_rewound_comes_again() {
    for agent in AGENTS {
        let mut session = Session::new(agent);
        assert!(session.is_told(KEPT) && session.is_told(LOST), "{agent}");
        assert!(!session.is_told(LOST), "{agent}");
        session.rewind(2);
        let added = session.prompt(LOST.0);
        assert!(added.contains(LOST.1) && !added.contains(NOTE), "{agent}: {added}");
        assert!(!session.is_told(LOST), "{agent}");
        assert!(!session.is_told(("Tune the piano", KEPT.1)), "{agent}");
    }
}

#[test]
fn a_rewind_to_the_start_brings_the_note_again() {
    for agent in AGENTS {
        let mut session = Session::new(agent);
        assert!(session.prompt(LOST.0).contains(NOTE), "{agent}");
        session.prompt("thanks");
        session.rewind(0);
        let added = session.prompt(LOST.0);
        assert!(added.contains(NOTE) && added.contains(LOST.1), "{agent}: {added}");
    }
}

#[test]
fn a_load_by_the_model_is_rewound_too() {
    for (kept_rows, is_offered) in [(2, true), (5, false)] {
        let mut session = Session::new("claude");
        session.prompt("hello");
        session.prompt("go on");
        session.say("assistant", "");
        let call = json!({"type": "tool_use", "name": "Skill", "input": {"skill": "zymurgy"}});
        session.rows[4]["message"]["content"] = json!([call]);
        session.prompt("thanks");
        session.rewind(kept_rows);
        assert_eq!(session.is_told(LOST), is_offered);
    }
}

#[test]
fn a_parent_that_is_too_long_to_read_is_no_rewind() {
    let mut session = Session::new("claude");
    assert!(session.is_told(LOST));
    session.say("assistant", &"long ".repeat(100_000));
    session.prompt("thanks");
    assert!(!session.is_told(LOST));
}
