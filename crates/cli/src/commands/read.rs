use std::path::PathBuf;

use savoir_system::Result;

use crate::environment::Environment;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

/// Print one of a skill's files
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill: a name, `scope:name` or a path
    name: String,
    /// The file, relative to the skill's folder
    file: PathBuf,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    ui::content(
        &args.skills.load_quietly(environment.machine()?)?.find(&args.name)?.read(&args.file)?,
    );
    Ok(Exit::SUCCESS)
}
