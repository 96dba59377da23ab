//! All of OpenCode's conversations, from its SQLite database. A fork gives its copies new ids, and
//! keeps the time of each message.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::{Connection, OpenFlags};
use savoir_system::Error;
use serde_json::{Value, json};

use super::transcript::{self, SKILL_CLOSING};
use crate::history::{
    By, Call, Mark, Recorder, Source, Sources, Stamp, TYPE, Time, mentions_skills,
};
use crate::transcript::{Activity, Row, Step, text_of, tool_use};

/// The sizes change with any part, and SQLite knows them without reading the parts.
const SESSIONS: &str = "SELECT session.id, directory, parent_id IS NOT NULL, parts, bytes
    FROM session JOIN (
        SELECT session_id, count(*) AS parts, sum(octet_length(data)) AS bytes
        FROM part NOT INDEXED GROUP BY session_id
    ) ON session_id = session.id ORDER BY session.id";
const PARTS: &str = "SELECT message.time_created, message.data, part.data
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?1 ORDER BY message.time_created, message.id, part.id";

static ROLE: Mark = Mark::new(r#""role""#);
static TOOL: Mark = Mark::new(r#""tool""#);
const OTHER_PARTS: [&str; 11] = [
    "agent",
    "compaction",
    "file",
    "patch",
    "reasoning",
    "retry",
    "snapshot",
    "step-finish",
    "step-start",
    "subtask",
    "tool",
];

pub(super) fn sources(database: &Path) -> Sources {
    if !database.is_file() {
        return Sources::new();
    }
    list(database).unwrap_or_else(|it| vec![Err(Error::io("read", database, io::Error::other(it)))])
}

fn list(database: &Path) -> rusqlite::Result<Sources> {
    let shared = Arc::new(Mutex::new(open(database)?));
    let connection = shared.lock().unwrap_or_else(PoisonError::into_inner);
    let mut statement = connection.prepare(SESSIONS)?;
    let sources = statement.query_map([], |row| {
        let (id, version): (String, (i64, i64)) = (row.get(0)?, (row.get(3)?, row.get(4)?));
        let (shared, session) = (Arc::clone(&shared), id.clone());
        let mut source = Source::whole(database, &id, version, move |recorder| {
            let connection = shared.lock().unwrap_or_else(PoisonError::into_inner);
            read(&connection, &session, recorder).map_err(io::Error::other)
        });
        source.cwd = row.get::<_, Option<String>>(1)?.map(Into::into);
        source.is_subagent = row.get(2)?;
        Ok(Ok(source))
    })?;
    sources.collect()
}

/// Even a reader creates the log of a database that has none, unless it takes it for immutable.
fn open(database: &Path) -> rusqlite::Result<Connection> {
    let mode = if database.with_extension("db-wal").exists() { "mode=ro" } else { "immutable=1" };
    let path = database.to_string_lossy().replace('%', "%25").replace('?', "%3f");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{}?{mode}", path.replace('#', "%23")), flags)
}

fn read(connection: &Connection, session: &str, recorder: &mut Recorder) -> rusqlite::Result<u64> {
    let mut statement = connection.prepare(PARTS)?;
    let mut rows = statement.query([session])?;
    let mut bytes_read = 0;
    while let Some(row) = rows.next()? {
        let json = |column| row.get_ref(column).map(|it| it.as_bytes().unwrap_or_default());
        let (message, part) = (Row::new(json(1)?), Row::new(json(2)?));
        bytes_read += part.bytes().len() as u64;
        record(&part, ROLE.value(&message) == Some("user"), row.get(0).ok(), recorder);
    }
    Ok(bytes_read)
}

fn record(part: &Row<'_>, is_users: bool, time: Option<Time>, recorder: &mut Recorder) {
    let stamp = Stamp { id: Some(""), time };
    match TYPE.value(part).unwrap_or_default() {
        "text" if is_users => record_user_text(&recorder.parse(part), stamp, recorder),
        "text" => {
            let reply = recorder.parse(part);
            recorder.reply(&text_of(&reply["text"]));
        }
        "tool" if TOOL.value(part) == Some("skill") || mentions_skills(part) => {
            record_call(&recorder.parse(part), stamp, recorder);
        }
        kind if OTHER_PARTS.contains(&kind) => {}
        _ => recorder.unknown(),
    }
}

fn record_user_text(part: &Value, stamp: Stamp<'_>, recorder: &mut Recorder) {
    let Some(text) = part["text"].as_str() else { return };
    if part["synthetic"] == true {
        return recorder.hook_text(stamp, text);
    }
    let after = text.split_once(SKILL_CLOSING).map(|(_, after)| after).unwrap_or_default();
    let load = after.lines().next().and_then(tool_use::load);
    if let Some(Step::Did(Activity::Loaded(name))) = &load {
        let arguments = after.split_once("\n\n").map_or("", |(_, arguments)| arguments);
        recorder.prompt(&format!("/{name} {arguments}"), stamp.time);
        recorder.load(stamp, load, By::User);
    } else {
        recorder.prompt(text, stamp.time);
    }
}

fn record_call(part: &Value, stamp: Stamp<'_>, recorder: &mut Recorder) {
    let (id, state) = (part["callID"].as_str().unwrap_or_default(), &part["state"]);
    if state["status"] == "completed" {
        let steps = transcript::call_steps(&json!({"tool": part["tool"], "input": state["input"]}));
        recorder.call(stamp, Call { id, input: &state["input"], steps });
        recorder.succeeded(id, &text_of(&state["output"]));
    }
}
