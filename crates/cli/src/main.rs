//! The `savoir` command: arguments in, output and an exit code out.

mod commands;
mod environment;
mod findings;
mod help;
mod requests;
mod selection;
mod ui;

use std::process::ExitCode;

use clap::FromArgMatches;
use savoir_system::ErrorKind;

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

    pub(crate) fn findings_if(found: bool) -> Self {
        if found { Self::FINDINGS } else { Self::SUCCESS }
    }
}

fn main() -> ExitCode {
    let command = Command::from_arg_matches(&help::command().get_matches())
        .unwrap_or_else(|error| error.exit());
    let exit = command.run().unwrap_or_else(|error| {
        ui::error(&error);
        Exit(if matches!(error.kind(), ErrorKind::Refused | ErrorKind::Disabled) { 1 } else { 2 })
    });
    ExitCode::from(exit.0)
}
