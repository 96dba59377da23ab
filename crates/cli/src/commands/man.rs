use std::path::PathBuf;

use savoir_system::{Error, Result};

use crate::{Exit, help, ui};

/// Write a man page for each command
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to write them in, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn run(Args { folder }: Args) -> Result<Exit> {
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(help::command(), &folder));
    written.map_err(|error| Error::io("write to", &folder, error))?;
    ui::message(format!("wrote the man pages in `{}`", folder.display()));
    Ok(Exit::SUCCESS)
}
