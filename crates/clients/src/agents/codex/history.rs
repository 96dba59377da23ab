//! All of Codex's transcripts, from their start. A subagent's may open with a copy of its parent's
//! rows, with a new `timestamp` and the same payload.

use std::path::Path;

use serde_json::Value;

use super::transcript;
use crate::history::{
    By, Call, Format, Mark, Recorder, Source, Sources, Stamp, TYPE, Time, mentions_skills,
    parse_time,
};
use crate::transcript::{Row, items, text_of, tool_use};

static FORMAT: Format = Format { record, steps: transcript::row_steps };

/// Opens the instructions that it adds for a `$name`.
const SKILL_OPENING: &str = "<skill>\n<name>";

static ADDED_TEXT: [Mark; 2] = [Mark::new("\"<skill>"), Mark::new("<available_skills>")];
static TIMESTAMP: Mark = Mark::new(r#""timestamp""#);
const BOOKKEEPING: [&str; 5] = [
    "compacted",
    "inter_agent_communication_metadata",
    "token_usage_record",
    "turn_context",
    "world_state",
];

pub(super) fn sources(home: &Path) -> Sources {
    let folders = ["sessions", "archived_sessions"];
    folders.iter().flat_map(|name| Source::files(&home.join(name), 4, &FORMAT)).collect()
}

fn record(row: &Row<'_>, recorder: &mut Recorder) {
    let mut types = TYPE.values(row);
    match types.next().unwrap_or_default() {
        "session_meta" if recorder.needs_cwd() => record_start(&recorder.parse(row), recorder),
        "event_msg" if types.next() == Some("item_completed") => match types.next() {
            Some("UserMessage") => recorder.prompt_row(TIMESTAMP.value(row).and_then(parse_time)),
            Some("AgentMessage") => recorder.reply_row(),
            _ if mentions_skills(row) => record_item(&recorder.parse(row), recorder),
            _ => {}
        },
        "response_item" if may_be_added(row, types.next()) => {
            record_added_text(&recorder.parse(row), recorder);
        }
        "session_meta" | "event_msg" | "response_item" => {}
        kind if BOOKKEEPING.contains(&kind) => {}
        _ => recorder.unknown(),
    }
}

fn record_start(row: &Value, recorder: &mut Recorder) {
    recorder.works_in(&row["payload"]["cwd"]);
    if !row["payload"]["source"]["subagent"].is_null() {
        recorder.set_subagent();
    }
}

fn record_item(row: &Value, recorder: &mut Recorder) {
    let item = &row["payload"]["item"];
    let time = row["payload"].get("completed_at_ms").unwrap_or(&row["timestamp"]);
    let input = item.get("parsed_cmd").unwrap_or(&item["arguments"]);
    let call = Call { id: "", input, steps: transcript::item_steps(item) };
    recorder.call(Stamp::new(&item["id"], time), call);
    let output = item.get("aggregated_output").unwrap_or(&item["result"]["content"]);
    recorder.succeeded("", &text_of(output));
}

/// Calls, their long outputs and the model's reasoning are not searched.
fn may_be_added(row: &Row<'_>, kind: Option<&str>) -> bool {
    !kind.is_some_and(|kind| kind.contains("_call") || kind == "reasoning")
        && ADDED_TEXT.iter().any(|mark| mark.is_in(row))
}

fn record_added_text(row: &Value, recorder: &mut Recorder) {
    let message = &row["payload"];
    let mut stamp = Stamp::new(&message["id"], &row["timestamp"]);
    let created = message["internal_chat_message_metadata_passthrough"]["create_time"].as_f64();
    stamp.time = created.map(|seconds| (seconds * 1000.0) as Time).or(stamp.time);
    for text in items(&message["content"]).filter_map(|part| part["text"].as_str()) {
        if message["role"] == "developer" {
            recorder.hook_text(stamp, text);
        } else if let Some(rest) = text.strip_prefix(SKILL_OPENING)
            && message["role"] == "user"
        {
            recorder.load(stamp, rest.split("</name>").next().and_then(tool_use::load), By::User);
        }
    }
}
