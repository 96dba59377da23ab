//! `savoir stats`, on rows in the form that the agents write. `tests/test_stats.py` has the agents
//! write them.

mod advice;
mod reading;
mod replay;

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const KNOTS: &str = "Ties sailing knots, such as the bowline. Use when rigging a boat.";
const BREAD: &str = "Bakes sourdough bread. Use when proofing or scoring a loaf.";

fn with_two_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.claude/skills/knots", KNOTS);
    sandbox.skill("~/.claude/skills/bread", BREAD);
    sandbox
}

/// The skills in this root have been there since before the transcripts.
fn age(sandbox: &Sandbox, root: &str) {
    let time = UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    let mut options = File::options();
    options.read(true);
    // The right to write attributes, and the flag that opens a folder.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, 0x100),
        0x0200_0000,
    );
    options.open(sandbox.path(root)).unwrap().set_modified(time).unwrap();
}

/// A history with the example skills, for the snapshot and the manual.
pub(crate) fn write_a_month(sandbox: &Sandbox) {
    for day in 1..=24 {
        let chat = Chat::new(sandbox, &day.to_string(), day);
        let chat = match day % 6 {
            0 => chat.by_hand("release-notes", "tell the customers what is new this sprint"),
            1 | 4 => chat.prompt("create a GitFlow branch for the login fix").load("git-workflow"),
            2 => chat.in_folder(&sandbox.path("../blog")).prompt("ship it").load("deploy"),
            _ => chat.prompt("rename this variable"),
        };
        chat.save(sandbox);
    }
    age(sandbox, "~/.claude/skills");
}

/// One of Claude Code's transcripts.
#[derive(Clone)]
struct Chat {
    id: String,
    cwd: String,
    /// Of March 2026.
    day: usize,
    rows: Vec<Value>,
}

impl Chat {
    fn new(sandbox: &Sandbox, id: &str, day: usize) -> Self {
        Self { id: id.into(), cwd: sandbox.project.to_str().unwrap().into(), day, rows: Vec::new() }
    }

    fn in_folder(self, folder: &std::path::Path) -> Self {
        Self { cwd: folder.to_str().unwrap().into(), ..self }
    }

    fn row(mut self, mut row: Value) -> Self {
        let number = self.rows.len();
        row["uuid"] = format!("{}-{number}", self.id).into();
        row["timestamp"] = format!("2026-03-{:02}T10:{number:02}:00.250Z", self.day).into();
        row["cwd"] = self.cwd.clone().into();
        self.rows.push(row);
        self
    }

    fn prompt(self, text: &str) -> Self {
        self.row(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    fn reply(self, text: &str) -> Self {
        let message = json!({"type": "message", "content": [{"type": "text", "text": text}]});
        self.row(json!({"message": message, "type": "assistant"}))
    }

    /// A call, and its result.
    fn call(self, tool: &str, input: Value, result: Result<&str, &str>) -> Self {
        let id = format!("call-{}", self.rows.len());
        let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        let (Ok(content) | Err(content)) = result;
        let result = json!({
            "tool_use_id": id, "type": "tool_result",
            "content": content, "is_error": result.is_err()
        });
        self.row(json!({"message": {"type": "message", "content": [call]}, "type": "assistant"}))
            .row(json!({"type": "user", "message": {"content": [result]}}))
    }

    fn body(self, name: &str) -> Self {
        let text = format!("Base directory for this skill: /skills/{name}\n\nSteps.");
        let message = json!({"content": [{"type": "text", "text": text}]});
        self.row(json!({"type": "user", "message": message, "isMeta": true}))
    }

    fn load(self, name: &str) -> Self {
        self.call("Skill", json!({"skill": name}), Ok("Launching")).body(name)
    }

    fn command(self, name: &str, arguments: &str) -> Self {
        self.prompt(&format!(
            "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n\
            <command-args>{arguments}</command-args>"
        ))
    }

    fn by_hand(self, name: &str, arguments: &str) -> Self {
        self.command(name, arguments).body(name)
    }

    fn hook(self, text: &str) -> Self {
        let attachment = json!({"type": "hook_additional_context", "content": [text]});
        self.row(json!({"attachment": attachment, "type": "attachment"}))
    }

    fn text(&self) -> String {
        lines(&self.rows)
    }

    fn file(&self) -> String {
        format!("~/.claude/projects/project/{}.jsonl", self.id)
    }

    fn save(self, sandbox: &Sandbox) -> Self {
        sandbox.write(&self.file(), self.text());
        self
    }
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

#[track_caller]
fn skill<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut skills = report["skills"].as_array().unwrap().iter();
    skills.find(|skill| skill["name"] == name).unwrap_or_else(|| panic!("no {name} in {report}"))
}

/// `knots 2, bread 1`.
fn loads(report: &Value) -> String {
    let loaded = report["skills"].as_array().unwrap().iter().filter(|skill| skill["loads"] != 0);
    let words = loaded.map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["loads"]));
    Vec::from_iter(words).join(", ")
}
