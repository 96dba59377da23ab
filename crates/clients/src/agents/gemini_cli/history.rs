//! All of Gemini CLI's transcripts, from their start. A message is written again each time that it
//! changes, and a call is recorded once it has succeeded.

use std::path::Path;

use serde_json::Value;

use super::transcript::{self, Reader, SESSION_TAG, SUMMARY_TAG};
use crate::history::{
    By, Call, Format, Mark, Recorder, Source, Sources, Stamp, TYPE, mentions_skills, parse_time,
};
use crate::settings_file;
use crate::transcript::{Row, items, text_of};

static FORMAT: Format = Format { record, steps: |row| Reader::default().read(row) };

/// Opens the id of the call that it makes for a `/name`. A model's has `__` after the tool.
const BY_HAND: &str = "activate_skill-";

static HOOK_TEXT: Mark = Mark::new("available_skills");
static KIND: Mark = Mark::new(r#""kind""#);
static NOT_TYPED: [Mark; 3] =
    [Mark::new(r#""functionResponse""#), Mark::new(SESSION_TAG), Mark::new(SUMMARY_TAG)];
static SESSION_ID: Mark = Mark::new(r#""sessionId""#);
static SKILL_TOOL: Mark = Mark::new(r#""activate_skill""#);
static TIMESTAMP: Mark = Mark::new(r#""timestamp""#);
static TOOL_CALLS: Mark = Mark::new(r#""toolCalls""#);

/// `tmp/SLUG/chats/`, with subagents one level below. Only the slug tells the project.
pub(super) fn sources(home: &Path) -> Sources {
    let registry = settings_file::read(&home.join("projects.json")).unwrap_or_default();
    let slugs = std::fs::read_dir(home.join("tmp")).into_iter().flatten().flatten();
    let mut slugs = Vec::from_iter(slugs.map(|entry| entry.file_name()));
    slugs.sort();
    let mut all = Sources::new();
    for slug in slugs {
        let mut projects = registry["projects"].as_object().into_iter().flatten();
        let project = projects.find(|(_, known)| known.as_str() == slug.to_str());
        let chats = home.join("tmp").join(slug).join("chats");
        let mut sources = Source::files(&chats, 2, &FORMAT);
        for source in sources.iter_mut().flatten() {
            source.cwd = project.map(|(folder, _)| folder.into());
            source.is_subagent = source.path.parent() != Some(&chats);
        }
        all.append(&mut sources);
    }
    all
}

fn record(row: &Row<'_>, recorder: &mut Recorder) {
    // `$set`, `$patch` and `$rewindTo`. What a rewind took back was still used.
    if row.bytes().starts_with(b"{\"$") {
        return;
    }
    match TYPE.value(row) {
        Some("user") if NOT_TYPED.iter().any(|mark| mark.is_in(row)) => {}
        Some("user") => record_prompt(row, recorder),
        Some("gemini") if !TOOL_CALLS.is_in(row) => recorder.reply_row(),
        Some("gemini") if SKILL_TOOL.is_in(row) || mentions_skills(row) => {
            record_calls(&recorder.parse(row), recorder);
        }
        Some("gemini" | "info" | "warning" | "error") => {}
        None if KIND.value(row) == Some("subagent") => recorder.set_subagent(),
        None if SESSION_ID.is_in(row) => {}
        _ => recorder.unknown(),
    }
}

fn record_prompt(row: &Row<'_>, recorder: &mut Recorder) {
    recorder.prompt_row(TIMESTAMP.value(row).and_then(parse_time));
    if HOOK_TEXT.is_in(row) {
        let message = recorder.parse(row);
        let text = text_of(&message["content"]).replace("&lt;", "<").replace("&gt;", ">");
        recorder.hook_text(stamp(&message), &text);
    }
}

fn record_calls(message: &Value, recorder: &mut Recorder) {
    for call in items(&message["toolCalls"]).filter(|call| call["status"] == "success") {
        let (id, mut steps) =
            (call["id"].as_str().unwrap_or_default(), transcript::call_steps(call));
        if id.starts_with(BY_HAND) {
            recorder.load(stamp(message), steps.pop(), By::User);
            continue;
        }
        recorder.call(stamp(message), Call { id, input: &call["args"], steps });
        let output = &call["result"][0]["functionResponse"]["response"]["output"];
        recorder.succeeded(id, &text_of(output));
    }
}

fn stamp(message: &Value) -> Stamp<'_> {
    Stamp::new(&message["id"], &message["timestamp"])
}
