//! Reads a file of JSON lines from where the last reading stopped, one block at a time.
//!
//! Parsing is some fifty times slower than searching. So an agent's module looks at a row's first
//! `type`s, searches it for a few [`Mark`]s, and parses only what concerns a skill.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter};
use savoir_skill::SKILL_FILE;
use savoir_system::fs;
use serde::{Deserialize, Serialize};

use super::recorder::{Recorder, hash};
use crate::registration::PROGRAM;
use crate::transcript::{Row, Step, both_ends};

/// Small enough to stay in the processor's cache.
const BLOCK_BYTES: usize = 128 << 10;
/// A longer row is skipped.
const ROW_BYTES: usize = 16 << 20;
/// How much of each end of what was read must be unchanged, for the reading to go on.
const EDGE_BYTES: u64 = 1024;
const BOM: &[u8] = "\u{feff}".as_bytes();

pub(crate) static TYPE: Mark = Mark::new(r#""type""#);

/// What an agent's rows mean.
pub(crate) struct Format {
    /// Tells the recorder about one row.
    pub(crate) record: fn(&Row<'_>, &mut Recorder),
    /// The hook's reading of a row that was recorded as a prompt or a reply.
    pub(crate) steps: fn(&Row<'_>) -> Vec<Step>,
}

/// A text that is searched for in very many rows.
pub(crate) struct Mark {
    text: &'static str,
    finder: OnceLock<Finder<'static>>,
}

impl Mark {
    pub(crate) const fn new(text: &'static str) -> Self {
        Self { text, finder: OnceLock::new() }
    }

    pub(crate) fn is_in(&self, row: &Row<'_>) -> bool {
        self.after(row.bytes()).is_some()
    }

    /// For a key with its quotes: each string that it has in the row, at any depth, as written.
    pub(crate) fn values<'a>(&self, row: &Row<'a>) -> impl Iterator<Item = &'a str> {
        let mut rest = row.bytes();
        std::iter::from_fn(move || {
            loop {
                rest = self.after(rest)?;
                if let Some(value) = value_at(rest).and_then(|it| it.strip_prefix(b"\"")) {
                    return str::from_utf8(&value[..memchr(b'"', value)?]).ok();
                }
            }
        })
    }

    pub(crate) fn value<'a>(&self, row: &Row<'a>) -> Option<&'a str> {
        self.values(row).next()
    }

    /// For a key with its quotes: whether its first value is `true`.
    pub(crate) fn is_true_in(&self, row: &Row<'_>) -> bool {
        self.after(row.bytes()).and_then(value_at).is_some_and(|it| it.starts_with(b"true"))
    }

    fn after<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let start = self.finder.get_or_init(|| Finder::new(self.text)).find(bytes)?;
        Some(&bytes[start + self.text.len()..])
    }
}

fn value_at(after_key: &[u8]) -> Option<&[u8]> {
    Some(after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start())
}

/// False for a row in which `tool_use` would find no load and no search.
pub(crate) fn mentions_skills(row: &Row<'_>) -> bool {
    static MARKS: [Mark; 2] = [Mark::new(SKILL_FILE), Mark::new(PROGRAM)];
    MARKS.iter().any(|mark| mark.is_in(row))
}

/// Where a reading stopped.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Bookmark {
    offset: u64,
    /// The hash of both ends of what comes before.
    edges: u64,
    /// The size of the file at the time.
    size: u64,
    /// The last row is unfinished. It is left for the next reading.
    pub(super) is_before_cut_row: bool,
}

impl Bookmark {
    /// Whether the file has only grown since.
    pub(super) fn still_holds(&self, file: &mut File, size: u64) -> bool {
        size > self.size && edges(file, self.offset).is_ok_and(|edges| edges == self.edges)
    }

    /// Records the rows from here to the end. Returns how many bytes that took.
    pub(super) fn read_on(
        &mut self,
        file: &mut File,
        format: &Format,
        recorder: &mut Recorder,
    ) -> io::Result<u64> {
        let first = self.offset;
        file.seek(SeekFrom::Start(first))?;
        let last_row = self.read_whole_rows(file, format, recorder)?;
        self.size = file.stream_position()?;
        // A last row that lacks only its line end is whole.
        let is_whole =
            |row: &Vec<u8>| row.trim_ascii().is_empty() || Row::new(row).parse().is_object();
        let last_row = last_row.filter(is_whole);
        self.is_before_cut_row = last_row.is_none();
        if let Some(row) = last_row {
            record(&row, self.offset, format, recorder);
            self.offset = self.size;
        }
        self.edges = edges(file, self.offset)?;
        Ok(self.size - first)
    }

    /// Returns what follows the last line end, unless that is too long.
    fn read_whole_rows(
        &mut self,
        file: &mut File,
        format: &Format,
        recorder: &mut Recorder,
    ) -> io::Result<Option<Vec<u8>>> {
        let mut buffer = vec![0; BLOCK_BYTES];
        // Of the row that starts at `self.offset`: the bytes at the buffer's start, and those that
        // were dropped before them.
        let (mut kept, mut dropped) = (0, 0);
        loop {
            if kept >= ROW_BYTES {
                (kept, dropped) = (0, dropped + kept);
            }
            if buffer.len() < kept + BLOCK_BYTES / 2 {
                buffer.resize(kept + BLOCK_BYTES, 0);
            }
            let room = buffer.len().min(kept + BLOCK_BYTES);
            let filled = kept + file.read(&mut buffer[kept..room])?;
            if filled == kept {
                buffer.truncate(kept);
                return Ok((dropped == 0).then_some(buffer));
            }
            let mut start = 0;
            for end in memchr_iter(b'\n', &buffer[kept..filled]).map(|at| kept + at) {
                let length = dropped + end - start;
                match length < ROW_BYTES {
                    true => record(&buffer[start..end], self.offset, format, recorder),
                    false => recorder.damaged(),
                }
                self.offset += length as u64 + 1;
                (start, dropped) = (end + 1, 0);
            }
            if start > 0 {
                buffer.copy_within(start..filled, 0);
            }
            kept = filled - start;
        }
    }
}

fn record(line: &[u8], offset: u64, format: &Format, recorder: &mut Recorder) {
    match line.strip_prefix(BOM).unwrap_or(line).trim_ascii() {
        [] => {}
        object @ [b'{', .., b'}'] => {
            recorder.row = offset..offset + line.len() as u64;
            (format.record)(&Row::new(object), recorder);
        }
        _ => recorder.damaged(),
    }
}

fn edges(file: &mut File, end: u64) -> io::Result<u64> {
    let length = end.min(EDGE_BYTES);
    Ok(hash((read_part(file, &(0..length))?, read_part(file, &(end - length..end))?)))
}

fn read_part(file: &mut File, place: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (place.end - place.start) as usize];
    file.seek(SeekFrom::Start(place.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The text of the prompt or the reply at this place.
pub(super) fn message(path: &Path, place: &Range<u64>, format: &Format) -> Option<String> {
    let bytes = read_part(&mut fs::open_regular(path).ok()?.0, place).ok()?;
    (format.steps)(&Row::new(&bytes)).into_iter().find_map(|step| match step {
        Step::User(text) | Step::Assistant(text) => Some(both_ends(&text)),
        _ => None,
    })
}
