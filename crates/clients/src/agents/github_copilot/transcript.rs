//! Copilot CLI's transcript. A subagent's rows are in it too, each with an `agentId`.

use std::collections::HashSet;

use serde_json::Value;

use crate::transcript::{Activity, Row, Step, items, text_of, tool_use};

/// Reads rows from the last to the first, so it meets the result of a call before the call.
#[derive(Default)]
pub(super) struct Reader {
    failed_calls: HashSet<String>,
}

impl Reader {
    pub(super) fn read(&mut self, row: &Row<'_>) -> Vec<Step> {
        let is = |kind: &str| row.has(&format!(r#"{{"type":"{kind}""#));
        let data = || row.parse()["data"].take();
        if row.has(r#"},"agentId":"#) {
            Vec::new()
        } else if is("user.message") {
            vec![Step::User(text_of(&data()["content"]))]
        } else if is("assistant.message") {
            message_steps(&data())
        } else if is("skill.invoked") {
            Vec::from_iter(tool_use::load(&text_of(&data()["name"])))
        } else if is("tool.execution_start") {
            self.call_steps(&data())
        } else if is("tool.execution_complete") {
            if row.has(r#""success":false"#) {
                self.failed_calls.insert(text_of(&data()["toolCallId"]));
            }
            row.instructions()
        } else if is("session.compaction_complete") && row.has(r#""success":true"#) {
            vec![Step::Did(Activity::Compacted)]
        } else {
            Vec::new()
        }
    }

    fn call_steps(&self, call: &Value) -> Vec<Step> {
        if self.failed_calls.contains(&text_of(&call["toolCallId"])) {
            return Vec::new();
        }
        call_steps(call)
    }
}

pub(super) fn call_steps(call: &Value) -> Vec<Step> {
    let text = |key: &str| call["arguments"][key].as_str().unwrap_or_default();
    Vec::from_iter(match call["toolName"].as_str().unwrap_or_default() {
        "bash" | "powershell" => return tool_use::shell_line(text("command")),
        "view" => tool_use::read(text("path")),
        "edit" | "create" => tool_use::edit(text("path")),
        tool => tool_use::mcp_call(tool, &call["arguments"]),
    })
}

fn message_steps(message: &Value) -> Vec<Step> {
    let mut steps = vec![Step::Assistant(text_of(&message["content"]))];
    if items(&message["toolRequests"]).next().is_none() {
        steps.push(Step::Did(Activity::Answered));
    }
    steps
}
