//! The log's files: JSON lines, which are only ever added to.
//!
//! A line is an entry, or a newer outcome of an earlier entry. A full file takes the place of the
//! older one, which caps the size without a rewrite.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use memchr::{memchr, memmem, memrchr};
use savoir_clients::Machine;
use savoir_system::fs::{self, Lock};
use savoir_system::{Error, Result, platform};
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Outcome};

const VERSION: u32 = 1;
/// Of each of the two files.
const FILE_BYTES: u64 = 512 << 10;
const LINE_BYTES: usize = 32 << 10;
/// The end of the log, which is all that a prompt or a load looks at.
const RECENT_BYTES: u64 = 64 << 10;
/// A line is not worth a longer wait.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Record {
    Entry(Box<Entry>),
    Update { id: String, outcome: Outcome },
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    record: Record,
}

#[derive(Debug, Default)]
pub struct Contents {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The lines that are damaged, or from a newer savoir.
    pub skipped: usize,
}

/// The right to write. Whoever has it can add to what they read, so nothing is recorded twice.
pub(super) struct Writer<'a> {
    machine: &'a Machine,
    _lock: Lock,
}

impl<'a> Writer<'a> {
    pub(super) fn lock(machine: &'a Machine) -> Result<Self> {
        let _lock = Lock::acquire_within(&machine.state.join("log.lock"), PATIENCE)?;
        Ok(Self { machine, _lock })
    }

    /// One write, with no wait for the disk.
    pub(super) fn append(self, records: Vec<Record>) -> Result<()> {
        let mut bytes = Vec::new();
        for record in records {
            let line = serde_json::to_vec(&Line { version: VERSION, record });
            // The line end comes first, so that a line that a full disk cut spoils no other.
            for line in line.iter().filter(|line| line.len() <= LINE_BYTES) {
                bytes.push(b'\n');
                bytes.extend(line);
            }
        }
        if bytes.is_empty() {
            return Ok(());
        }
        bytes.push(b'\n');
        let [older, file] = files(self.machine);
        append(&file, &older, &bytes).map_err(|error| Error::io("write", &file, error))
    }

    pub(super) fn clear(self) -> Result<()> {
        for file in files(self.machine) {
            match std::fs::remove_file(&file) {
                Err(error) if !fs::is_absent(&error) => {
                    return Err(Error::io("remove", &file, error));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn append(path: &Path, older: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = platform::append_privately(path)?;
    if file.metadata()?.len() + bytes.len() as u64 > FILE_BYTES {
        fs::rename(path, older)?;
        file = platform::append_privately(path)?;
    }
    file.write_all(bytes)
}

/// Oldest first.
fn files(machine: &Machine) -> [PathBuf; 2] {
    ["log.old.jsonl", "log.jsonl"].map(|name| machine.state.join(name))
}

pub(super) fn read(machine: &Machine) -> Result<Contents> {
    Ok(parse(&read_end(machine, 2 * FILE_BYTES)?))
}

pub(super) fn recent(machine: &Machine) -> Result<Vec<Entry>> {
    Ok(parse(&read_end(machine, RECENT_BYTES)?).entries)
}

/// The recent entries from the last prompt of this session on. It parses no others.
pub(super) fn since_last_of(machine: &Machine, session: &str) -> Result<Vec<Entry>> {
    let bytes = read_end(machine, RECENT_BYTES)?;
    let Some(found) = memmem::rfind(&bytes, format!(r#""session":"{session}""#).as_bytes()) else {
        return Ok(Vec::new());
    };
    Ok(parse(&bytes[memrchr(b'\n', &bytes[..found]).unwrap_or(0)..]).entries)
}

/// The whole lines among the last `limit` bytes of the two files.
fn read_end(machine: &Machine, limit: u64) -> Result<Vec<u8>> {
    let read = |file: &Path, limit| end_of(file, limit).map_err(|it| Error::io("read", file, it));
    let [older, file] = files(machine);
    let (newest, size) = read(&file, limit)?;
    if size >= limit {
        return Ok(newest);
    }
    let (mut bytes, _) = read(&older, limit - size)?;
    bytes.push(b'\n');
    bytes.extend(newest);
    Ok(bytes)
}

/// Gives the file's size too. A missing file is empty.
fn end_of(path: &Path, limit: u64) -> io::Result<(Vec<u8>, u64)> {
    let (mut file, size) = match fs::open_regular(path) {
        Err(error) if fs::is_absent(&error) => return Ok((Vec::new(), 0)),
        opened => opened?,
    };
    let mut bytes = Vec::with_capacity(size.min(limit) as usize);
    file.seek(SeekFrom::Start(size.saturating_sub(limit)))?;
    file.take(size.min(limit)).read_to_end(&mut bytes)?;
    if size > limit {
        bytes.drain(..memchr(b'\n', &bytes).unwrap_or(bytes.len()));
    }
    Ok((bytes, size))
}

fn parse(bytes: &[u8]) -> Contents {
    let mut contents = Contents::default();
    for line in bytes.split(|byte| *byte == b'\n') {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            continue;
        }
        match serde_json::from_slice(line) {
            Ok(Line { version: VERSION, record }) => record.apply_to(&mut contents.entries),
            _ => contents.skipped += 1,
        }
    }
    // A search that only a transcript shows is written after later entries.
    contents.entries.sort_by_key(|entry| entry.time);
    contents
}

impl Record {
    pub(super) fn apply_to(self, entries: &mut Vec<Entry>) {
        match self {
            Self::Entry(entry) => entries.push(*entry),
            Self::Update { id, outcome } => {
                if let Some(entry) = entries.iter_mut().rfind(|entry| entry.id == id) {
                    entry.outcome = outcome;
                }
            }
        }
    }
}
