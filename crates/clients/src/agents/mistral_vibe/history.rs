//! All of Vibe's conversations. In a session's folder, `CURRENT` names a generation, whose manifest
//! names the chunks that hold the entries.

use std::io;
use std::path::Path;

use savoir_system::{Error, fs};
use serde_json::Value;

use crate::history::{By, Call, Recorder, Source, Sources, Stamp, instructions_in};
use crate::transcript::{Row, Step, items, text_of, tool_use};

const FILE_BYTES: u64 = 64 << 20;

pub(super) fn sources(home: &Path) -> Sources {
    let sessions = std::fs::read_dir(home.join("logs/session/unified")).into_iter().flatten();
    let mut folders = Vec::from_iter(sessions.flatten().map(|session| session.path()));
    folders.sort();
    let mut sources = Sources::new();
    for folder in folders {
        let file = folder.join("CURRENT");
        match fs::read_limited(&file, FILE_BYTES) {
            Ok(current) => sources.push(Ok(source(&folder, current))),
            Err(error) if fs::is_absent(&error) => {}
            Err(error) => sources.push(Err(Error::io("read", &file, error))),
        }
    }
    sources
}

fn source(folder: &Path, current: Vec<u8>) -> Source {
    let generation = Row::new(&current).parse()["generation"].take();
    let mut store = Store { folder, bytes_read: 0 };
    let meta = store.json("meta.json").unwrap_or_default();
    let owned = folder.to_owned();
    let mut source = Source::whole(folder, "", current, move |recorder| {
        Store { folder: &owned, bytes_read: 0 }.read(&generation, recorder)
    });
    source.cwd = meta["environment"]["working_directory"].as_str().map(Into::into);
    source.is_subagent = meta["parent_session_id"].is_string();
    source
}

struct Store<'a> {
    folder: &'a Path,
    bytes_read: u64,
}

impl Store<'_> {
    fn read(mut self, generation: &Value, recorder: &mut Recorder) -> io::Result<u64> {
        let generation = format!("generations/{}", plain_name(generation)?);
        let manifest = self.json(&format!("{generation}/manifest.json"))?;
        let chunks = &manifest["projection_state"]["chunks"];
        if chunks.is_null() {
            let state = self.json(&format!("{generation}/projection-state.json"))?;
            items(&state["snapshot"]["history"]["entries"]).for_each(|it| record(it, recorder));
        }
        for chunk in items(chunks) {
            match self.json(&format!("chunks/{}.json", plain_name(chunk)?)) {
                Ok(entries) => items(&entries).for_each(|entry| record(entry, recorder)),
                Err(_) => recorder.damaged(),
            }
        }
        Ok(self.bytes_read)
    }

    fn json(&mut self, file: &str) -> io::Result<Value> {
        let bytes = fs::read_limited(&self.folder.join(file), FILE_BYTES)?;
        self.bytes_read += bytes.len() as u64;
        let parsed = Some(Row::new(&bytes).parse()).filter(|it| !it.is_null());
        parsed.ok_or_else(|| io::Error::other(format!("`{file}` is not JSON")))
    }
}

fn plain_name(name: &Value) -> io::Result<&str> {
    let plain = name.as_str().filter(|name| !name.contains(['/', '\\', '.']));
    plain.ok_or_else(|| io::Error::other("its format is unknown"))
}

fn record(entry: &Value, recorder: &mut Recorder) {
    let stamp = Stamp::new(&entry["id"], &entry["createdAt"]);
    if entry["detail"]["toolName"].is_string() {
        record_call(entry, stamp, recorder);
    } else if entry["role"] == "user" {
        // For a `/name`, it adds the instructions as another part.
        let text = text_of(&entry["content"]);
        recorder.prompt(text.split("\n<skill_content ").next().unwrap_or_default(), stamp.time);
        for name in instructions_in(&text) {
            recorder.load(stamp, tool_use::load(&name), By::User);
        }
    } else if entry["role"] == "assistant" {
        recorder.reply(&text_of(&entry["content"]));
    } else if !entry["type"].is_string() {
        recorder.unknown();
    }
}

fn record_call(entry: &Value, stamp: Stamp<'_>, recorder: &mut Recorder) {
    let (detail, state) = (&entry["detail"], &entry["state"]);
    if state["status"].as_str().is_none_or(|status| status == "completed") {
        let (tool, input) = (detail["toolName"].as_str().unwrap_or_default(), &detail["input"]);
        recorder.call(stamp, Call { id: "", input, steps: call_steps(tool, input) });
        recorder.succeeded("", &text_of(&state["outputText"]));
    }
}

fn call_steps(tool: &str, input: &Value) -> Vec<Step> {
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    Vec::from_iter(match tool.strip_prefix("file_system.").unwrap_or(tool) {
        "bash" => return tool_use::shell_line(text("command")),
        "skill.read" => tool_use::load(text("name")),
        "read_file" => tool_use::read(text("path")),
        "write_file" | "search_replace" => {
            tool_use::edit(text("path")).or_else(|| tool_use::edit(text("file_path")))
        }
        _ => tool_use::mcp_call(tool, input),
    })
}
