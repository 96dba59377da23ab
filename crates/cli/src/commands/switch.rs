use savoir_clients::switching::{self, Progress, Request, Switched};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::selection::SkillArgs;
use crate::{Exit, diff, ui};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skills: each a name, `scope:name` or a path
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, enabled: bool, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let request = Request { names: &args.names, enabled, dry_run: args.dry_run };
    let switched = switching::switch(
        machine,
        &request,
        || args.skills.options(machine),
        |progress| print(&args, request.state(), progress),
    )?;
    if args.dry_run {
        ui::message("nothing was written");
    }
    if args.json {
        let skills: Value = switched.iter().map(|skill| to_json(skill, enabled)).collect();
        ui::json(&json!({"skills": skills, "dry_run": args.dry_run}));
    }
    Ok(Exit::SUCCESS)
}

fn print(args: &Args, state: &str, progress: Progress<'_>) {
    match progress {
        Progress::Warning(warning) => ui::warning(warning),
        Progress::Edited { id, edit } => {
            if !args.dry_run {
                ui::message(format!("{state} `{id}` in `{}`", edit.path.display()));
            } else if !args.json {
                ui::line(diff::of_edit(edit));
            }
        }
        Progress::Unchanged { id } => ui::message(format!("`{id}` is already {state}")),
    }
}

fn to_json(skill: &Switched, enabled: bool) -> Value {
    json!({
        "name": skill.id,
        "enabled": enabled,
        "files": skill.files.iter().map(|file| file.to_string_lossy()).collect::<Value>(),
    })
}
