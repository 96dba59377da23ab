//! Gemini CLI's transcript. It writes a message again, with the same id, each time that it changes.

use std::collections::HashSet;

use serde_json::Value;

use crate::transcript::{Activity, Row, Step, items, text_of, tool_use};

/// Opens the summary that it puts in place of the turns that it compresses.
pub(super) const SUMMARY_TAG: &str = "<state_snapshot>";
pub(super) const SESSION_TAG: &str = "<session_context>";
const HOOK_TAGS: (&str, &str) = ("<hook_context>", "</hook_context>");

/// Reads rows from the last to the first, so it meets the final form of a message first.
#[derive(Default)]
pub(super) struct Reader {
    seen: HashSet<String>,
    /// The user went back to before this message. Rows are void until it is passed.
    rewound_to: Option<String>,
}

impl Reader {
    pub(super) fn read(&mut self, row: &Row<'_>) -> Vec<Step> {
        let is_result = row.has(r#""functionResponse""#) && !row.has(r#""toolCalls""#);
        if is_result || row.has(r#""$set""#) || row.has(r#""$patch""#) {
            return Vec::new();
        }
        let message = row.parse();
        let id = message["id"].as_str();
        if self.rewound_to.is_some() {
            self.rewound_to.take_if(|first| Some(first.as_str()) == id);
            self.seen.extend(id.map(String::from));
            return vec![Step::Undone];
        }
        self.rewound_to = message["$rewindTo"].as_str().map(String::from);
        if !id.is_some_and(|id| self.seen.insert(id.into())) {
            return Vec::new();
        }
        let text = text_of(&message["content"]);
        match message["type"].as_str() {
            Some("user") => Vec::from_iter(user_step(&text)),
            Some("gemini") => {
                let calls = items(&message["toolCalls"]).filter(|it| it["status"] == "success");
                let is_answer = !text.is_empty() && items(&message["toolCalls"]).next().is_none();
                let answered = is_answer.then_some(Step::Did(Activity::Answered));
                let said = [Step::Assistant(text)].into_iter().chain(answered);
                said.chain(calls.flat_map(call_steps)).chain(row.instructions()).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn user_step(text: &str) -> Option<Step> {
    if text.contains(SUMMARY_TAG) {
        return Some(Step::Did(Activity::Compacted));
    }
    (!text.starts_with(SESSION_TAG)).then(|| Step::User(without_hook_text(text)))
}

/// What hooks add comes before and after the user's own words.
fn without_hook_text(text: &str) -> String {
    let (opening, closing) = HOOK_TAGS;
    let mut parts = text.split(opening);
    let first = parts.next().unwrap_or_default();
    let others = parts.filter_map(|part| Some(part.split_once(closing)?.1));
    [first].into_iter().chain(others).collect::<String>().trim().into()
}

pub(super) fn call_steps(call: &Value) -> Vec<Step> {
    let text = |key: &str| call["args"][key].as_str().unwrap_or_default();
    Vec::from_iter(match call["name"].as_str().unwrap_or_default() {
        "run_shell_command" => return tool_use::shell_line(text("command")),
        "activate_skill" => tool_use::load(text("name")),
        "read_file" => tool_use::read(text("file_path")),
        "replace" | "write_file" => tool_use::edit(text("file_path")),
        tool => tool_use::mcp_call(tool, &call["args"]),
    })
}
