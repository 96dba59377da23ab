//! One request from the arguments, or many from standard input.

use std::io::{self, BufRead, Read};

use savoir_clients::Machine;
use savoir_runtime::Project;
use savoir_system::{Error, Result, fs};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::selection::SkillArgs;
use crate::{Exit, ui};

/// Bytes in one line of a batch, or in a request read from standard input.
const REQUEST_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub(crate) struct RequestArgs {
    /// What the user asks; `-` reads it from standard input
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    request: Vec<String>,
    /// Read one {"query": TEXT} a line, and print one JSON result a line
    #[arg(long)]
    pub(crate) batch: bool,
}

#[derive(Deserialize)]
struct Line {
    query: String,
}

impl RequestArgs {
    pub(crate) fn text(&self) -> Result<String> {
        if self.request == ["-"] { read_stdin() } else { Ok(self.request.join(" ")) }
    }

    /// A batch has none, so that its figures do not depend on the working folder.
    pub(crate) fn project(&self, skills: &SkillArgs, machine: &Machine) -> Project {
        if self.batch { Project::default() } else { skills.selection().project(machine) }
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

/// Answers each line as it comes. A bad line gets an `error` line, so that the order holds.
pub(crate) fn batch(mut answer: impl FnMut(&str) -> Value) -> Result<Exit> {
    let (mut stdin, mut exit) = (io::stdin().lock(), Exit::SUCCESS);
    for number in (1..).take_while(|_| !ui::is_closed()) {
        let mut bytes = Vec::new();
        if stdin
            .by_ref()
            .take(REQUEST_BYTES + 1)
            .read_until(b'\n', &mut bytes)
            .map_err(unreadable)?
            == 0
        {
            break;
        }
        let text = within_limit(&bytes)?;
        match serde_json::from_str::<Line>(&text) {
            Ok(line) => ui::json_line(&answer(&line.query)),
            Err(_) if text.trim().is_empty() => {}
            Err(cause) => {
                let error = Error::invalid(format!("line {number} of the input: {cause}"))
                    .with_hint(r#"write one {"query": "…"} a line, in UTF-8"#);
                ui::json_line(&json!({"error": error.one_line()}));
                ui::error(&error);
                exit = Exit::FAILURE;
            }
        }
    }
    Ok(exit)
}
