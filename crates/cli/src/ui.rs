//! Data to stdout, messages to stderr. Text from a skill never drives the terminal.

use std::error::Error as _;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anstream::adapter::strip_str;
use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use rayon::prelude::*;
use savoir_skill::text::{count, one_line, printable};
use savoir_system::{Error, fs};
use serde::Serialize;

use crate::Exit;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

static HAS_DATA: AtomicBool = AtomicBool::new(false);

/// Whether anything went to stdout.
pub(crate) fn has_data() -> bool {
    HAS_DATA.load(Ordering::Relaxed)
}

/// Whether the reader of the output has had enough.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

/// After a closed pipe the command goes on quietly, so that its exit code stays true.
fn finish(written: io::Result<()>) {
    HAS_DATA.store(true, Ordering::Relaxed);
    match written {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            IS_CLOSED.store(true, Ordering::Relaxed)
        }
        Err(error) => {
            self::error(&Error::io("write to", "stdout".as_ref(), error));
            std::process::exit(Exit::FAILURE.0.into());
        }
    }
}

/// One or more lines of data.
pub(crate) fn line(text: impl Display) {
    raw(format!("{}\n", printable(&text.to_string())).as_bytes());
}

/// Part of a line, as it arrives.
pub(crate) fn fragment(text: &str) {
    raw(printable(text).as_bytes());
}

/// Lines with styles, whose other text is already safe.
pub(crate) fn styled(text: impl Display) {
    finish(write_styled(anstream::stdout().lock(), &format!("{text}\n")));
}

/// As [`styled`], for many items. Where there is no colour, it is stripped on every core.
pub(crate) fn styled_each<T: Sync>(items: &[T], render: impl Fn(&T) -> String + Sync) {
    let texts = items.par_iter().map(&render);
    match anstream::stdout().current_choice() {
        ColorChoice::Never => {
            let plain: String = texts.map(|it| strip_str(&it).to_string()).collect();
            raw(format!("{}\n", plain.trim_end()).as_bytes());
        }
        _ => styled(texts.collect::<String>().trim_end()),
    }
}

/// Left to itself, a stream without colour writes each piece between two styles apart.
fn write_styled<S: RawStream + AsLockedWrite>(
    mut stream: AutoStream<S>,
    text: &str,
) -> io::Result<()> {
    match stream.current_choice() {
        ColorChoice::Never => stream.into_inner().write_all(strip_str(text).to_string().as_bytes()),
        _ => stream.write_all(text.as_bytes()),
    }
}

/// A file's or a script's bytes: exact for a program, harmless for a terminal.
pub(crate) fn content(bytes: &[u8]) {
    match io::stdout().is_terminal() {
        true => raw(printable(&fs::decode(bytes).text).as_bytes()),
        false => raw(bytes),
    }
}

fn raw(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    finish(stdout.write_all(bytes).and_then(|()| stdout.flush()));
}

/// A score or a probability for JSON, without the noise of a float's last digits.
pub(crate) fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}

pub(crate) fn ago(time: SystemTime) -> String {
    let minutes = time.elapsed().unwrap_or_default().as_secs() as usize / 60;
    match minutes {
        0 => "just now".into(),
        1..120 => format!("{} ago", count(minutes, "minute")),
        120..2880 => format!("{} ago", count(minutes / 60, "hour")),
        _ => format!("{} ago", count(minutes / 1440, "day")),
    }
}

pub(crate) fn json(value: &impl Serialize) {
    json_text(serde_json::to_string_pretty(value));
}

pub(crate) fn json_line(value: &impl Serialize) {
    json_text(serde_json::to_string(value));
}

fn json_text(text: serde_json::Result<String>) {
    // JSON escapes the ASCII controls only, and terminals obey the next 32 too.
    let is_control = |c| matches!(c, '\u{7f}'..='\u{9f}');
    let escape =
        |c: char| if is_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    match text {
        Ok(text) if text.contains(is_control) => {
            raw((text.chars().map(escape).collect::<String>() + "\n").as_bytes())
        }
        Ok(text) => raw((text + "\n").as_bytes()),
        Err(error) => finish(Err(error.into())),
    }
}

/// Rows in columns, under a dim header. Cells are made safe here.
pub(crate) fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let header = header.iter().map(|title| title.to_string()).collect();
    let rows: Vec<Vec<String>> = [header]
        .into_iter()
        .chain(rows)
        .map(|row| row.iter().map(|cell| one_line(cell)).collect())
        .collect();
    // One very long cell must not push every row's next column away.
    let width = |column: usize| {
        let widths = rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count());
        widths.filter(|width| *width <= 48).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let layout = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    styled(format!("{DIM}{}{DIM:#}", layout(&rows[0])));
    raw(rows[1..].iter().map(|row| layout(row) + "\n").collect::<String>().as_bytes());
}

/// A message with styles, whose other text is already safe. There is nowhere to report a failure.
pub(crate) fn styled_message(text: impl Display) {
    let _ = write_styled(anstream::stderr().lock(), &format!("{text}\n"));
}

pub(crate) fn message(text: impl Display) {
    styled_message(printable(&text.to_string()));
}

fn labelled(style: Style, label: &str, text: impl Display) {
    styled_message(format!("{style}{label}:{style:#} {}", printable(&text.to_string())));
}

pub(crate) fn warning(text: impl Display) {
    labelled(YELLOW, "warning", text);
}

pub(crate) fn hint(text: impl Display) {
    labelled(CYAN, "hint", text);
}

pub(crate) fn error(error: &Error) {
    labelled(RED, "error", error);
    for cause in std::iter::successors(error.source(), |cause| (*cause).source()) {
        tracing::debug!("caused by: {}", one_line(&cause.to_string()));
    }
    if let Some(text) = error.hint() {
        message("");
        hint(text);
    }
}

/// For the hook, which must not fail even when its reader has gone.
pub(crate) fn json_line_or_nothing(value: &serde_json::Value) {
    let _ = writeln!(io::stdout(), "{value}");
}
