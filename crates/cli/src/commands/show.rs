use savoir_runtime::Trigger;
use savoir_system::Result;
use serde_json::json;

use crate::environment::Environment;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

/// Print a skill's instructions, with the names of its files
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill: a name, `scope:name` or a path
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let runtime = args.skills.load_quietly(environment.machine()?)?;
    let skill = runtime.find(&args.name)?;
    let text = runtime.activate(skill, Trigger::Explicit)?.text;
    if args.json {
        let path = skill.path();
        ui::json(&json!({
            "name": skill.id(),
            "path": path.to_string_lossy(),
            "resources": skill.resources(),
            "text": text,
        }));
    } else {
        ui::line(text);
    }
    Ok(Exit::SUCCESS)
}
