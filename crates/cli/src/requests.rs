//! One request from the arguments, or many from standard input.

use std::io::{self, BufRead, BufReader, Read};

use savoir_runtime::{Runtime, Watcher};
use savoir_system::{Error, Result, fs};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Exit, ui};

/// Bytes in one line of a batch, or in a request read from standard input.
const REQUEST_BYTES: u64 = 16 << 20;
/// How much of a batch is read ahead.
const WAITING_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
pub(crate) struct RequestArgs {
    /// What the user asks; `-` reads it from standard input
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    request: Vec<String>,
    /// Read one {"query": TEXT} a line, and print one JSON result a line, with its "id" if any
    #[arg(long)]
    pub(crate) batch: bool,
}

#[derive(Deserialize)]
struct Line {
    query: String,
}

#[derive(Deserialize)]
struct Identified {
    id: Value,
}

impl RequestArgs {
    pub(crate) fn text(&self) -> Result<String> {
        if self.request == ["-"] { read_stdin() } else { Ok(self.request.join(" ")) }
    }
}

pub(crate) fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(REQUEST_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    within_limit(&bytes)
}

fn unreadable(error: io::Error) -> Error {
    Error::io("read", "stdin".as_ref(), error)
}

fn within_limit(bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > REQUEST_BYTES {
        let message = format!("the request is larger than {}", fs::human_size(REQUEST_BYTES));
        return Err(Error::invalid(message).with_hint("send its start and its end"));
    }
    Ok(fs::decode(bytes).text)
}

/// Answers each line as it comes, from the skills as they then are. A bad line gets an `error`
/// line, so that the order holds. There is no project, so the working folder changes no figure.
pub(crate) fn batch(watcher: &Watcher, answer: impl Fn(&Runtime, &str) -> Value) -> Result<Exit> {
    let (mut stdin, mut exit) =
        (BufReader::with_capacity(WAITING_BYTES, io::stdin()), Exit::SUCCESS);
    let mut runtime = watcher.current();
    for number in (1..).take_while(|_| !ui::is_closed()) {
        // A line that was already waiting was written before the last look at the skills.
        let was_waiting = stdin.buffer().contains(&b'\n');
        let mut bytes = Vec::new();
        let mut limited = stdin.by_ref().take(REQUEST_BYTES + 1);
        if limited.read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
            break;
        }
        let text = within_limit(&bytes)?;
        if text.trim().is_empty() {
            continue;
        } else if !was_waiting {
            runtime = watcher.current();
        }
        let mut result = match serde_json::from_str::<Line>(&text) {
            Ok(line) => answer(&runtime, &line.query),
            Err(cause) => {
                let error = Error::invalid(format!("line {number} of the input: {cause}"))
                    .with_hint(r#"write one {"query": "…"} a line, in UTF-8"#);
                ui::error(&error);
                exit = Exit::FAILURE;
                json!({"error": error.one_line()})
            }
        };
        if let Ok(Identified { id }) = serde_json::from_str(&text) {
            result["id"] = id;
        }
        ui::json_line(&result);
    }
    Ok(exit)
}
