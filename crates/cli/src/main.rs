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
mod prompt;
mod ranker;
mod requests;
mod selection;
mod ui;
mod vetting;

use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};
use savoir_skill::text::one_line;
use savoir_system::{Error, ErrorKind};
use serde_json::json;

use crate::commands::Command;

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

/// Whether the command was given `--json` or `--format json`.
fn wants_json(matches: &ArgMatches) -> bool {
    let Some((_, arguments)) = matches.subcommand() else { return false };
    let is = |flag, value| {
        arguments.try_get_raw(flag).ok().flatten().is_some_and(|mut it| it.any(|it| it == value))
    };
    is("json", "true") || is("format", "json")
}

fn main() -> ExitCode {
    let (command, wants_json) = match help::command()
        .try_get_matches()
        .and_then(|matches| Ok((Command::from_arg_matches(&matches)?, wants_json(&matches))))
    {
        Ok(parsed) => parsed,
        // Agents take a hook's exit code 2 for "block this prompt".
        Err(error)
            if std::env::args_os()
                .skip(1)
                .find(|it| !it.to_string_lossy().starts_with('-'))
                .is_some_and(|it| it == "hook") =>
        {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        Err(error) => {
            if error.use_stderr() && std::env::args_os().any(|it| it == "--json") {
                let text = error.to_string();
                let cause = text.trim_start_matches("error: ").split("\n\n").next();
                ui::json(&json!({"error": one_line(cause.unwrap_or_default())}));
            }
            error.exit()
        }
    };
    let exit = command.run().unwrap_or_else(|error| {
        ui::error(&error);
        if wants_json && !ui::has_data() {
            ui::json(&json!({"error": error.one_line()}));
        }
        Exit::of(&error)
    });
    ExitCode::from(exit.0)
}
