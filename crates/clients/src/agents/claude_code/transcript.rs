//! Claude Code's transcript: one row for each message, tool call and result, among many others.

use std::collections::HashSet;

use serde_json::Value;

use super::branch::Branch;
use crate::transcript::{Activity, Row, Step, items, text_of, tool_use};

/// Opens the instructions that it adds for its `Skill` tool and for a `/name`.
pub(super) const SKILL_OPENING: &str = "Base directory for this skill: ";
/// Open the rows that stand for a command of the user's.
const COMMAND_OPENINGS: [&str; 3] = ["<command-", "<local-command-", "<bash-"];
const INTERRUPTION_OPENING: &str = "[Request interrupted by user";

/// Reads rows from the last to the first, so it meets a result before its call.
#[derive(Default)]
pub(super) struct Reader {
    failed_calls: HashSet<String>,
    branch: Branch,
}

impl Reader {
    pub(super) fn read(&mut self, row: &Row<'_>) -> Vec<Step> {
        if self.branch.excludes(row) {
            return vec![Step::Undone];
        }
        // Only the rows of the conversation have this key. The others repeat them.
        let is_repeat = row.has(r#""api-request"#) && !row.has(r#""isSidechain""#);
        if is_repeat {
            return Vec::new();
        }
        if row.has(r#""tool_result""#) && !row.has(r#""is_error":true"#) {
            return row.instructions();
        }
        let kinds = [r#""message""#, r#""compact_boundary""#];
        if !kinds.iter().any(|kind| row.has(kind)) {
            return Vec::new();
        }
        let parsed = row.parse();
        let content = &parsed["message"]["content"];
        match parsed["type"].as_str() {
            _ if parsed["isSidechain"] == true => Vec::new(),
            Some("system") if parsed["subtype"] == "compact_boundary" => {
                vec![Step::Did(Activity::Compacted)]
            }
            Some("assistant") if !is_made_up(&parsed) => {
                let mut steps = self.assistant_steps(content);
                if parsed["message"]["stop_reason"] == "end_turn" {
                    steps.push(Step::Did(Activity::Answered));
                }
                steps
            }
            Some("user") => {
                let failures = items(content).filter(|block| block["is_error"] == true);
                let ids = failures.filter_map(|block| block["tool_use_id"].as_str());
                self.failed_calls.extend(ids.map(String::from));
                let text = text_of(content);
                if is_command(&text) || (is_typed(&parsed, &text) && !text.is_empty()) {
                    self.branch.follow(row);
                }
                Vec::from_iter(user_step(&parsed, text))
            }
            _ => Vec::new(),
        }
    }

    fn assistant_steps(&self, content: &Value) -> Vec<Step> {
        let mut steps = vec![Step::Assistant(text_of(content))];
        for call in items(content).filter(|block| block["type"] == "tool_use") {
            if !call["id"].as_str().is_some_and(|id| self.failed_calls.contains(id)) {
                steps.extend(call_steps(call["name"].as_str().unwrap_or_default(), &call["input"]));
            }
        }
        steps
    }
}

/// It words an API error, or the lack of an answer, as a message of the assistant.
fn is_made_up(row: &Value) -> bool {
    row["message"]["model"] == "<synthetic>"
}

fn user_step(row: &Value, text: String) -> Option<Step> {
    if row["isMeta"] == true {
        return tool_use::load(text.strip_prefix(SKILL_OPENING)?.lines().next()?);
    }
    is_typed(row, &text).then_some(Step::User(text))
}

/// It writes other rows in the user's name too.
pub(super) fn is_typed(row: &Value, text: &str) -> bool {
    row["origin"]["kind"].as_str().is_none_or(|kind| kind == "human")
        && row["isMeta"] != true
        && row["isCompactSummary"] != true
        && !is_command(text)
        && !text.starts_with(INTERRUPTION_OPENING)
}

pub(super) fn is_command(text: &str) -> bool {
    COMMAND_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

pub(super) fn call_steps(tool: &str, input: &Value) -> Vec<Step> {
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    Vec::from_iter(match tool {
        "Bash" | "PowerShell" => return tool_use::shell_line(text("command")),
        "Skill" => tool_use::load(text("skill")),
        "Read" => tool_use::read(text("file_path")),
        "Edit" | "MultiEdit" | "Write" => tool_use::edit(text("file_path")),
        "NotebookEdit" => tool_use::edit(text("notebook_path")),
        _ => tool_use::mcp_call(tool, input),
    })
}
