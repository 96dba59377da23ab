//! Codex's transcript. Its `item_completed` rows hold what the user sees, and no injected text.

use std::path::Path;

use serde_json::Value;

use crate::transcript::{
    Activity, Collector, Row, Step, first_row, items, read_backwards, text_of, tool_use,
};

pub(super) fn read(file: Option<&Path>, collector: &mut Collector<'_>) {
    if let (Some(file), Some(previous)) = (file, collector.previous_file())
        && file.file_name() != previous.file_name()
    {
        collector.continue_in_new_file(kept_bytes(file, previous).unwrap_or_default());
    }
    read_backwards(file, collector, row_steps);
}

/// A rewind starts a new file, whose first row says where it cuts an older one. A cut of a file
/// before the `previous` one gives `None`, as does a rewind to the start.
fn kept_bytes(file: &Path, previous: &Path) -> Option<u64> {
    let base = &first_row(file)["payload"]["history_base"];
    let name = previous.file_stem()?.to_str()?;
    let cuts_previous = base["thread_id"].as_str().is_none_or(|id| name.ends_with(id));
    base["end_byte_offset"].as_u64().filter(|_| cuts_previous)
}

pub(super) fn row_steps(row: &Row<'_>) -> Vec<Step> {
    if row.has(r#""item_completed""#) {
        let mut steps = item_steps(&row.parse()["payload"]["item"]);
        steps.extend(row.instructions());
        steps
    } else if row.has(r#""type":"compacted""#) {
        vec![Step::Did(Activity::Compacted)]
    } else if row.has(r#""type":"task_complete""#) && row.has(r#""last_agent_message":""#) {
        vec![Step::Did(Activity::Answered)]
    } else {
        Vec::new()
    }
}

pub(super) fn item_steps(item: &Value) -> Vec<Step> {
    match item["type"].as_str().unwrap_or_default() {
        _ if item["status"] == "declined" => Vec::new(),
        "UserMessage" => vec![Step::User(text_of(&item["content"]))],
        "AgentMessage" => vec![Step::Assistant(text_of(&item["content"]))],
        _ if item["status"] == "failed" => Vec::new(),
        "CommandExecution" => command_steps(item),
        "FileChange" => {
            let files = item["changes"].as_object().into_iter().flatten();
            files.filter_map(|(file, _)| tool_use::edit(file)).collect()
        }
        "McpToolCall" => {
            let name = format!("{} {}", text_of(&item["server"]), text_of(&item["tool"]));
            Vec::from_iter(tool_use::mcp_call(&name, &item["arguments"]))
        }
        // The `compacted` row holds the whole new history, and may be too long to be read.
        "ContextCompaction" => vec![Step::Did(Activity::Compacted)],
        _ => Vec::new(),
    }
}

/// It names the files that a simple command reads. Of a compound one, there is only the line.
fn command_steps(item: &Value) -> Vec<Step> {
    let reads = items(&item["parsed_cmd"]).filter(|command| command["type"] == "read");
    let mut steps: Vec<Step> =
        reads.filter_map(|it| tool_use::read(it["path"].as_str()?)).collect();
    let line = items(&item["command"]).next_back().and_then(Value::as_str);
    steps.extend(tool_use::shell_line(line.unwrap_or_default()));
    // Its sandbox keeps a search from writing to savoir's log, so this is the only record.
    if let [Step::Did(Activity::Searched(query))] = &mut steps[..] {
        query.answer = item["aggregated_output"].as_str().map(String::from);
    }
    steps
}
