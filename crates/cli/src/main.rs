//! The `savoir` command: arguments in, output and an exit code out.

mod commands;
mod console;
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

use clap::FromArgMatches;
use savoir_system::{Error, ErrorKind};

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

fn main() -> ExitCode {
    let command = match help::command()
        .try_get_matches()
        .and_then(|matches| Command::from_arg_matches(&matches))
    {
        Ok(command) => command,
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
        Err(error) => error.exit(),
    };
    let exit = command.run().unwrap_or_else(|error| {
        ui::error(&error);
        Exit::of(&error)
    });
    ExitCode::from(exit.0)
}
