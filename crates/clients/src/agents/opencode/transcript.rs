//! OpenCode keeps its conversations in a database, so the plugin sends the last messages.

use serde_json::Value;

use crate::transcript::{Activity, Collector, Step, items, tool_use};

/// Follows the instructions that it puts in the user's message for a `/name`.
pub(super) const SKILL_CLOSING: &str = "Base directory for this skill: ";

/// A message's position is the time of its creation.
pub(super) fn read(messages: &Value, collector: &mut Collector<'_>) {
    let time = |message: &Value| message["time"].as_u64().unwrap_or_default();
    let end = items(messages).map(time).max().unwrap_or_default();
    collector.set_end(end);
    // A rewind deletes messages. Each earlier prompt that is left is later than its own hook.
    if messages.is_array() {
        collector.undo_from(end);
    }
    for message in items(messages).rev() {
        let steps = items(&message["parts"]).flat_map(|part| part_steps(message, part));
        let answered = is_answer(message).then_some(Step::Did(Activity::Answered));
        collector.add(time(message), steps.chain(answered).collect());
    }
}

fn is_answer(message: &Value) -> bool {
    let has = |kind: &str| items(&message["parts"]).any(|part| part["type"] == kind);
    message["role"] == "assistant" && has("text") && !has("tool")
}

fn part_steps(message: &Value, part: &Value) -> Vec<Step> {
    let text = part["text"].as_str().unwrap_or_default();
    Vec::from_iter(match part["type"].as_str() {
        Some("tool") => return call_steps(part),
        Some("compaction") => Some(Step::Did(Activity::Compacted)),
        Some("text") if message["role"] == "user" => match text.split_once(SKILL_CLOSING) {
            Some((_, after)) => after.lines().next().and_then(tool_use::load),
            None => Some(Step::User(text.into())),
        },
        Some("text") => Some(Step::Assistant(text.into())),
        _ => None,
    })
}

pub(super) fn call_steps(call: &Value) -> Vec<Step> {
    let text = |key: &str| call["input"][key].as_str().unwrap_or_default();
    let mut steps = match call["tool"].as_str().unwrap_or_default() {
        "bash" => tool_use::shell_line(text("command")),
        "skill" => Vec::from_iter(tool_use::load(text("name"))),
        "read" => Vec::from_iter(tool_use::read(text("filePath"))),
        "edit" | "write" => Vec::from_iter(tool_use::edit(text("filePath"))),
        tool => Vec::from_iter(tool_use::mcp_call(tool, &call["input"])),
    };
    steps.extend(call["loaded"].as_str().map(|name| Step::Did(Activity::Received(name.into()))));
    steps
}
