use std::path::PathBuf;

use savoir_skill::properties::Properties;
use savoir_system::Result;

use crate::{Exit, ui};

/// Print a skill's standard keys as JSON
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill's folder or its SKILL.md
    path: PathBuf,
    /// Accepted for symmetry: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    ui::json(&Properties::read(&args.path)?.to_json());
    Ok(Exit::SUCCESS)
}
