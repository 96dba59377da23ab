//! The `savoir` command: arguments in, output and an exit code out.

mod budget;
mod change;
mod commands;
mod console;
mod diff;
mod endpoint;
mod environment;
mod findings;
mod help;
mod installing;
mod picks;
mod prompt;
mod ranker;
mod refusals;
mod requests;
mod selection;
mod trace;
mod ui;
mod vetting;

use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};
use savoir_skill::text::one_line;
use savoir_system::{Error, ErrorKind};
use serde_json::json;

use crate::commands::Arguments;
use crate::environment::Environment;

/// How a command that ran to its end went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exit(pub(crate) u8);

impl Exit {
    pub(crate) const SUCCESS: Self = Self(0);
    /// Findings, or a refused change.
    pub(crate) const FINDINGS: Self = Self(1);
    /// A usage or I/O error.
    pub(crate) const FAILURE: Self = Self(2);

    pub(crate) fn of(error: &Error) -> Self {
        if matches!(error.kind(), ErrorKind::Refused | ErrorKind::Disabled) {
            Self::FINDINGS
        } else {
            Self::FAILURE
        }
    }

    pub(crate) fn findings_if(found: bool) -> Self {
        if found { Self::FINDINGS } else { Self::SUCCESS }
    }
}

fn main() -> ExitCode {
    let exit = match Arguments::of_hook() {
        Some(arguments) => run(arguments, false),
        None => parse_and_run().unwrap_or_else(|error| report_usage(&error)),
    };
    ExitCode::from(exit.0)
}

fn parse_and_run() -> Result<Exit, clap::Error> {
    let matches = help::command().try_get_matches()?;
    Ok(run(Arguments::from_arg_matches(&matches)?, wants_json(&matches)))
}

fn run(arguments: Arguments, wants_json: bool) -> Exit {
    trace::start(arguments.verbose);
    arguments.command.run(&Environment::read()).unwrap_or_else(|error| {
        ui::error(&error);
        if wants_json && !ui::has_data() {
            ui::json(&json!({"error": error.one_line()}));
        }
        Exit::of(&error)
    })
}

/// Prints the help, the version or a usage error.
fn report_usage(error: &clap::Error) -> Exit {
    let command = std::env::args_os().skip(1).find(|word| !word.to_string_lossy().starts_with('-'));
    // Agents take a hook's exit code 2 for "block this prompt".
    if command.is_some_and(|command| command == "hook") {
        let _ = error.print();
        return Exit::SUCCESS;
    }
    if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next();
        ui::json(&json!({"error": one_line(cause.unwrap_or_default())}));
    }
    error.exit()
}

/// Whether the command was given `--json` or `--format json`.
fn wants_json(matches: &ArgMatches) -> bool {
    let Some((_, arguments)) = matches.subcommand() else { return false };
    has_value(arguments, "json", "true") || has_value(arguments, "format", "json")
}

fn has_value(arguments: &ArgMatches, flag: &str, wanted: &str) -> bool {
    let values = arguments.try_get_raw(flag).ok().flatten();
    values.into_iter().flatten().any(|value| value == wanted)
}
