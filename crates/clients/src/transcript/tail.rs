//! Reads a file of JSON lines from its end, with a bounded effort: a prompt is waiting.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::{memchr, memmem, memrchr};
use savoir_system::fs;
use serde_json::Value;
use tracing::debug;

use super::{Activity, Collector, Step, tool_use};

/// How far back from the end the search goes.
const SEARCHED_BYTES: u64 = 4 << 20;
/// The size of one read. A longer row, which is an image or a tool's output, is skipped.
const BLOCK_BYTES: u64 = 256 << 10;
/// Parsing costs far more than searching, so it has limits of its own.
const PARSED_BYTES: usize = 512 << 10;
const PARSED_ROWS: usize = 250;
/// A stretch may take this many times the three limits above.
const STRETCH_EFFORT: usize = 32;
/// Opens a skill's instructions, as it is written inside a JSON string.
const INSTRUCTIONS: &str = r#"<skill_content name=\""#;

/// One line, which is parsed only if the agent's module asks.
pub(crate) struct Row<'a> {
    bytes: &'a [u8],
    /// `None` where parsing has no limit.
    parsed: Option<&'a Parsed>,
    /// The next row of the file was too long, and was skipped.
    pub(crate) is_before_gap: bool,
}

/// How much has been parsed so far.
#[derive(Default)]
struct Parsed {
    rows: Cell<usize>,
    bytes: Cell<usize>,
}

impl Parsed {
    fn is_at_limit(&self, effort: usize) -> bool {
        self.rows.get() >= effort * PARSED_ROWS || self.bytes.get() >= effort * PARSED_BYTES
    }
}

impl<'a> Row<'a> {
    /// A row on its own.
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, parsed: None, is_before_gap: false }
    }

    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether this text is in the row, with its quotes. No string's content can pass for it, since
    /// a quote is escaped there.
    pub(crate) fn has(&self, quoted: &str) -> bool {
        memmem::find(self.bytes, quoted.as_bytes()).is_some()
    }

    /// The value of the first key that is written so, with its quotes, if that is a string.
    pub(crate) fn string_after(&self, quoted_key: &str) -> Option<String> {
        let after = memmem::find(self.bytes, quoted_key.as_bytes())? + quoted_key.len();
        let value = self.bytes[after..].strip_prefix(b":")?.trim_ascii_start();
        let length = memchr(b'"', value.strip_prefix(b"\"")?)?;
        String::from_utf8(value[..length + 2].into()).ok()
    }

    /// Null for a row that is damaged, or still being written.
    pub(crate) fn parse(&self) -> Value {
        if let Some(parsed) = self.parsed {
            parsed.rows.update(|rows| rows + 1);
            parsed.bytes.update(|bytes| bytes + self.bytes.len());
        }
        let json = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(self.bytes);
        serde_json::from_slice(json).unwrap_or_default()
    }

    /// A step for each skill whose instructions are in the row, as when a search gave them at once.
    pub(crate) fn instructions(&self) -> Vec<Step> {
        let names = memmem::find_iter(self.bytes, INSTRUCTIONS).filter_map(|start| {
            let name = self.bytes[start + INSTRUCTIONS.len()..].split(|it| *it == b'"').next()?;
            // The row is JSON, so the closing quote is escaped.
            tool_use::name_in(str::from_utf8(name).ok()?.trim_end_matches('\\'))
        });
        names.map(|name| Step::Did(Activity::Received(name))).collect()
    }
}

/// Null if it cannot be read.
pub(crate) fn first_row(path: &Path) -> Value {
    let mut row = Vec::new();
    let read = fs::open_regular(path)
        .and_then(|(file, _)| BufReader::new(file.take(BLOCK_BYTES)).read_until(b'\n', &mut row));
    read.ok().and_then(|_| serde_json::from_slice(&row).ok()).unwrap_or_default()
}

/// Gives `collector` the steps that `read_row` finds in each row. A row's position is its end.
pub(crate) fn read_backwards(
    path: Option<&Path>,
    collector: &mut Collector<'_>,
    mut read_row: impl FnMut(&Row<'_>) -> Vec<Step>,
) {
    let Some(path) = path else { return };
    let parsed = Parsed::default();
    let effort = if collector.until.is_some() { STRETCH_EFFORT } else { 1 };
    let outcome = fs::open_regular(path).and_then(|(file, size)| {
        let size = size.min(collector.until.unwrap_or(size));
        collector.set_end(size);
        let mut next_start = size;
        for_each_line(file, size, effort as u64 * SEARCHED_BYTES, |end, bytes| {
            let is_before_gap = end + 1 < next_start;
            next_start = end - bytes.len() as u64;
            let is_wanted = collector.wants(end) && !parsed.is_at_limit(effort);
            if is_wanted {
                collector.add(end, read_row(&Row { bytes, parsed: Some(&parsed), is_before_gap }));
            }
            collector.reach(if is_wanted { next_start } else { end });
            is_wanted
        })
    });
    if let Err(error) = outcome {
        debug!(?path, %error, "cannot read the transcript");
    }
}

/// Calls `visit` with the end and the bytes of each line, last first, while it returns true.
fn for_each_line(
    mut file: File,
    size: u64,
    searched_bytes: u64,
    mut visit: impl FnMut(u64, &[u8]) -> bool,
) -> io::Result<()> {
    let mut buffer = vec![0; size.min(BLOCK_BYTES) as usize];
    let mut end = size;
    // True while `end` is inside a line that is too long.
    let mut is_skipping = false;
    while end > size.saturating_sub(searched_bytes) {
        let start = end.saturating_sub(BLOCK_BYTES);
        let block = &mut buffer[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;

        let mut rest = &*block;
        while let Some(newline) = memrchr(b'\n', rest) {
            if !is_skipping && !visit(start + rest.len() as u64, &rest[newline + 1..]) {
                return Ok(());
            }
            is_skipping = false;
            rest = &rest[..newline];
        }
        if start == 0 {
            if !is_skipping {
                visit(rest.len() as u64, rest);
            }
            break;
        }
        // The rest is the end of a line. The next block has it whole, unless it filled this one.
        is_skipping = rest.len() == block.len();
        end = if is_skipping { start } else { start + rest.len() as u64 };
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// The length of each line that is visited.
    fn visited(lengths: &[usize]) -> Vec<usize> {
        let text = Vec::from_iter(lengths.iter().map(|length| "x".repeat(*length))).join("\n");
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        let mut seen = Vec::new();
        for_each_line(file, text.len() as u64, SEARCHED_BYTES, |end, line| {
            assert!(matches!(text.as_bytes().get(end as usize), None | Some(b'\n')));
            seen.push(line.len());
            true
        })
        .unwrap();
        seen
    }

    #[test]
    fn lines_come_whole_across_blocks_and_long_ones_are_skipped() {
        assert_eq!(visited(&[1, 200_000, 200_001, 2, 0]), [0, 2, 200_001, 200_000, 1]);
        assert_eq!(visited(&[1, 900_000, 2, 300_000]), [2, 1]);
        assert_eq!(visited(&[900_000, 2]), [2]);
    }

    #[test]
    fn the_search_stops_far_from_the_end() {
        assert_eq!(visited(&[1, 5 << 20, 2]), [2]);
    }
}
