use savoir_system::Result;

use crate::{Exit, help, ui};

/// Print the completion script for a shell
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut help::command(), "savoir", &mut script);
    ui::content(&script);
    Ok(Exit::SUCCESS)
}
