//! All of Copilot CLI's transcripts, from their start.

use std::path::Path;

use serde_json::Value;

use super::transcript::{self, Reader};
use crate::history::{
    By, Call, Format, Mark, Recorder, Source, Sources, Stamp, TYPE, mentions_skills, parse_time,
};
use crate::transcript::{Row, text_of, tool_use};

static FORMAT: Format = Format { record, steps: |row| Reader::default().read(row) };

static HOOK_TEXT: Mark = Mark::new("<available_skills>");
static SUBAGENT: Mark = Mark::new(r#""agentId""#);
static TIMESTAMP: Mark = Mark::new(r#""timestamp""#);
/// What comes before the dot in the types that it writes.
const FAMILIES: [&str; 10] = [
    "abort",
    "assistant",
    "hook",
    "permission",
    "session",
    "skill",
    "subagent",
    "system",
    "tool",
    "user",
];

/// A session's folder also holds the files that the model made.
pub(super) fn sources(home: &Path) -> Sources {
    let sessions = std::fs::read_dir(home.join("session-state")).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(sessions.map(|session| session.path().join("events.jsonl")));
    files.sort();
    files.iter().filter_map(|file| Source::file(file, &FORMAT)).collect()
}

fn record(row: &Row<'_>, recorder: &mut Recorder) {
    match TYPE.value(row).unwrap_or_default() {
        "session.start" => {
            let start = recorder.parse(row);
            recorder.works_in(&start["data"]["context"]["cwd"]);
        }
        "user.message" if !SUBAGENT.is_in(row) => record_prompt(row, recorder),
        "assistant.message" if !SUBAGENT.is_in(row) => recorder.reply_row(),
        "skill.invoked" => record_load(&recorder.parse(row), recorder),
        "tool.execution_start" if mentions_skills(row) => {
            record_call(&recorder.parse(row), recorder)
        }
        "tool.execution_complete" if recorder.awaits(row) => {
            record_result(&recorder.parse(row)["data"], recorder);
        }
        kind if kind.split('.').next().is_some_and(|family| FAMILIES.contains(&family)) => {}
        _ => recorder.unknown(),
    }
}

fn record_prompt(row: &Row<'_>, recorder: &mut Recorder) {
    recorder.prompt_row(TIMESTAMP.value(row).and_then(parse_time));
    if HOOK_TEXT.is_in(row) {
        let parsed = recorder.parse(row);
        recorder.hook_text(stamp(&parsed), &text_of(&parsed["data"]["transformedContent"]));
    }
}

fn record_load(row: &Value, recorder: &mut Recorder) {
    let by = if row["data"]["trigger"] == "user-invoked" { By::User } else { By::Model };
    recorder.load(stamp(row), tool_use::load(&text_of(&row["data"]["name"])), by);
}

fn record_call(row: &Value, recorder: &mut Recorder) {
    let call = &row["data"];
    let id = call["toolCallId"].as_str().unwrap_or_default();
    let steps = transcript::call_steps(call);
    recorder.call(stamp(row), Call { id, input: &call["arguments"], steps });
}

fn record_result(result: &Value, recorder: &mut Recorder) {
    let call = text_of(&result["toolCallId"]);
    match result["success"] == false {
        true => recorder.failed(&call),
        false => recorder.succeeded(&call, &text_of(&result["result"]["content"])),
    }
}

fn stamp(row: &Value) -> Stamp<'_> {
    Stamp::new(&row["id"], &row["timestamp"])
}
