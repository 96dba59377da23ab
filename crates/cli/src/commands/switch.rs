use std::collections::HashSet;

use savoir_clients::Level;
use savoir_clients::switching::{self, Action, Progress, Request, Switched};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::picks::PickArgs;
use crate::selection::SkillArgs;
use crate::{Exit, diff, ui};

#[derive(clap::Args)]
#[command(mut_arg("names", |names| names.required_unless_present_any(["source", "plugin", "set"])))]
pub(crate) struct EnableArgs {
    #[command(flatten)]
    common: Args,
    /// Switch every other skill off in this project, those to come included
    #[arg(long, requires = "project")]
    only: bool,
}

#[derive(clap::Args)]
#[command(mut_arg("names", |names| {
    names.required_unless_present_any(["source", "plugin", "set", "apply"])
}))]
pub(crate) struct DisableArgs {
    #[command(flatten)]
    common: Args,
    /// Write the project's switches to your agents' settings, as after a clone or an install
    #[arg(long, requires = "project", conflicts_with_all = ["picks", "save_set"])]
    apply: bool,
}

#[derive(clap::Args)]
struct Args {
    #[command(flatten)]
    picks: PickArgs,
    /// In this project only, with its subfolders
    #[arg(long, conflicts_with = "skills_dir")]
    project: bool,
    /// Also name these skills as a set: yours, or the project's with `--project`
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    save_set: Option<String>,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn enable(args: EnableArgs, environment: &Environment) -> Result<Exit> {
    run(&args.common, if args.only { Action::KeepOnly } else { Action::Enable }, environment)
}

pub(crate) fn disable(args: DisableArgs, environment: &Environment) -> Result<Exit> {
    run(&args.common, if args.apply { Action::Apply } else { Action::Disable }, environment)
}

fn run(args: &Args, action: Action, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let level = if args.project { Level::Project } else { Level::User };
    let picks = args.picks.picks(machine, level)?;
    let save_set = args.save_set.as_deref();
    let request = Request { picks: &picks, action, level, save_set, dry_run: args.dry_run };
    let mut warned = HashSet::new();
    let switched = switching::switch(
        machine,
        &request,
        || args.skills.options(machine),
        |progress| print(args, request.state(), progress, &mut warned),
    )?;
    if args.dry_run {
        ui::message("nothing was written");
    } else if action == Action::Apply && switched.is_empty() {
        ui::message("nothing to change");
    }
    if args.json {
        let skills: Value = switched.iter().map(to_json).collect();
        ui::json(&json!({"skills": skills, "dry_run": args.dry_run}));
    }
    Ok(Exit::SUCCESS)
}

/// A warning that many skills share is told once.
fn print(args: &Args, state: &str, progress: Progress<'_>, warned: &mut HashSet<String>) {
    match progress {
        Progress::Warning(warning) => {
            if warned.insert(warning.into()) {
                ui::warning(warning);
            }
        }
        Progress::Edited { summary, edit } => {
            if !args.dry_run {
                ui::message(format!("{summary} in `{}`", edit.path.display()));
            } else if !args.json {
                ui::line(diff::of_edit(edit));
            }
        }
        Progress::Unchanged { id } => ui::message(format!("`{id}` is already {state}")),
    }
}

fn to_json(skill: &Switched) -> Value {
    json!({
        "name": skill.id,
        "enabled": skill.enabled,
        "files": skill.files.iter().map(|file| file.to_string_lossy()).collect::<Value>(),
    })
}
