//! All of Claude Code's transcripts, from their start. A fork copies rows with their `uuid`.

use std::path::Path;

use serde_json::Value;

use super::transcript::{self, Reader, SKILL_OPENING};
use crate::history::{
    By, Call, Format, Mark, Recorder, Source, Sources, Stamp, TYPE, mentions_skills, parse_time,
};
use crate::transcript::{Row, items, text_of, tool_use};

static FORMAT: Format = Format { record, steps: |row| Reader::default().read(row) };

static CWD: Mark = Mark::new(r#""cwd""#);
static SIDECHAIN: Mark = Mark::new(r#""isSidechain""#);
static SKILL_TOOL: Mark = Mark::new(r#""Skill""#);
static TEXT: Mark = Mark::new(r#""text""#);
static TIMESTAMP: Mark = Mark::new(r#""timestamp""#);
static TOOL_RESULT: Mark = Mark::new(r#""tool_result""#);
static TOOL_USE: Mark = Mark::new(r#""tool_use""#);
/// A row in the user's name that has none of these is a plain prompt.
static NOT_TYPED: [Mark; 4] = [
    Mark::new(r#""isMeta""#),
    Mark::new(r#""isCompactSummary""#),
    Mark::new("\"<"),
    Mark::new("\"["),
];
/// The rows beside the conversation, by the start of their type.
const BOOKKEEPING: [&str; 18] = [
    "agent-",
    "ai-title",
    "api-request",
    "atis-",
    "attachment",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tools-used",
];

/// `PROJECT/ID.jsonl`, and subagents below `PROJECT/ID/subagents/`.
pub(super) fn sources(home: &Path) -> Sources {
    let projects = home.join("projects");
    let mut sources = Source::files(&projects, 6, &FORMAT);
    for source in sources.iter_mut().flatten() {
        let below = source.path.strip_prefix(&projects).unwrap_or(&source.path);
        source.is_subagent = below.iter().any(|part| part == "subagents");
    }
    sources
}

/// A row's own `type` may come after those of its message or its attachment.
fn record(row: &Row<'_>, recorder: &mut Recorder) {
    match TYPE.value(row).unwrap_or_default() {
        "user" | "tool_result" => record_user(row, recorder),
        "assistant" | "message" | "tool_use" | "thinking" => record_assistant(row, recorder),
        "text" | "image" if TYPE.values(row).any(|it| it == "user") => record_user(row, recorder),
        "text" => record_assistant(row, recorder),
        "attachment" | "hook_additional_context" => record_attachment(row, recorder),
        kind if BOOKKEEPING.iter().any(|start| kind.starts_with(start)) => {}
        _ if SIDECHAIN.is_in(row) => {}
        _ => recorder.unknown(),
    }
}

fn record_user(row: &Row<'_>, recorder: &mut Recorder) {
    if TOOL_RESULT.is_in(row) {
        if recorder.awaits(row) {
            record_results(&recorder.parse(row), recorder);
        }
        return;
    }
    if recorder.needs_cwd() && CWD.is_in(row) {
        recorder.works_in(&row.parse()["cwd"]);
    }
    let is_own = !SIDECHAIN.is_true_in(row);
    let time = TIMESTAMP.value(row).and_then(parse_time);
    if !NOT_TYPED.iter().any(|mark| mark.is_in(row)) {
        if is_own {
            recorder.prompt_row(time);
        }
        return;
    }
    let parsed = recorder.parse(row);
    let text = text_of(&parsed["message"]["content"]);
    if let Some(rest) = text.strip_prefix(SKILL_OPENING).filter(|_| parsed["isMeta"] == true) {
        // With no call before it, the skill is one that a subagent starts with.
        if !recorder.confirm_load() {
            recorder.load(stamp(&parsed), rest.lines().next().and_then(tool_use::load), By::Model);
        }
    } else if let Some(command) = command_in(&text).filter(|_| is_own) {
        let arguments = between_tags(&text, "command-args").unwrap_or_default();
        recorder.prompt(&format!("/{command} {arguments}"), time);
        recorder.load(stamp(&parsed), tool_use::load(command), By::Command);
    } else if is_own && parsed.is_object() && transcript::is_typed(&parsed, &text) {
        recorder.prompt_row(time);
    }
}

fn command_in(text: &str) -> Option<&str> {
    let name = between_tags(text, "command-name").filter(|_| transcript::is_command(text))?;
    Some(name.strip_prefix('/').unwrap_or(name))
}

fn between_tags<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

fn record_results(row: &Value, recorder: &mut Recorder) {
    for result in items(&row["message"]["content"]) {
        match result["tool_use_id"].as_str() {
            Some(call) if result["is_error"] == true => recorder.failed(call),
            Some(call) => recorder.succeeded(call, &text_of(&result["content"])),
            None => {}
        }
    }
}

fn record_assistant(row: &Row<'_>, recorder: &mut Recorder) {
    if !TOOL_USE.is_in(row) {
        if TEXT.is_in(row) {
            recorder.reply_row();
        }
    } else if SKILL_TOOL.is_in(row) || mentions_skills(row) {
        let parsed = recorder.parse(row);
        recorder.works_in(&parsed["cwd"]);
        for call in items(&parsed["message"]["content"]).filter(|it| it["type"] == "tool_use") {
            let (id, input) = (call["id"].as_str().unwrap_or_default(), &call["input"]);
            let steps = transcript::call_steps(call["name"].as_str().unwrap_or_default(), input);
            recorder.call(stamp(&parsed), Call { id, input, steps });
        }
    }
}

fn record_attachment(row: &Row<'_>, recorder: &mut Recorder) {
    if TYPE.values(row).take(2).any(|kind| kind == "hook_additional_context") {
        let parsed = recorder.parse(row);
        for text in items(&parsed["attachment"]["content"]).filter_map(Value::as_str) {
            recorder.hook_text(stamp(&parsed), text);
        }
    }
}

fn stamp(row: &Value) -> Stamp<'_> {
    Stamp::new(&row["uuid"], &row["timestamp"])
}
