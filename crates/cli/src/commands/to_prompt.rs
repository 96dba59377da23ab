use std::path::PathBuf;

use savoir_skill::properties::{Properties, to_prompt};
use savoir_system::Result;

use crate::{Exit, ui};

/// Print the XML list of these skills, with no budget
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Each skill's folder or its SKILL.md
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let skills: Result<Vec<_>> = args.paths.iter().map(|path| Properties::read(path)).collect();
    ui::line(to_prompt(&skills?));
    Ok(Exit::SUCCESS)
}
