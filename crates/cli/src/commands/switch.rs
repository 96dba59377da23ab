use savoir_clients::{Machine, switching};
use savoir_runtime::internal::{find_to_switch, plan_forgetting, plan_switch};
use savoir_runtime::{Runtime, Scope, Skill};
use savoir_system::fs::{Edit, Lock};
use savoir_system::{ErrorKind, Result};
use serde_json::json;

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
    let _lock =
        (!args.dry_run).then(|| Lock::acquire(&machine.state.join("settings.lock"))).transpose()?;
    let runtime = Runtime::load(&args.skills.options(machine)?);
    let find = |name: &String| match find_to_switch(&runtime, name, enabled) {
        Ok(skill) => Ok(Some(skill)),
        Err(error)
            if enabled
                && error.kind() == ErrorKind::NotFound
                && !plan_forgetting(&machine.locations, name)?.is_empty() =>
        {
            Ok(None)
        }
        Err(error) => Err(error),
    };
    let skills: Vec<_> = args.names.iter().map(find).collect::<Result<_>>()?;
    let state = state_of(enabled);
    let mut switched = Vec::new();
    for (name, skill) in args.names.iter().zip(skills) {
        let (id, edits) = match skill {
            Some(skill) => (skill.id(), edits_for(machine, skill, enabled)?),
            None => (name.clone(), edits_for_gone(machine, name)?),
        };
        let mut files = Vec::new();
        for edit in edits {
            if args.dry_run {
                (!args.json).then(|| ui::line(diff::of_edit(&edit)));
            } else {
                edit.apply()?;
                ui::message(format!("{state} `{id}` in `{}`", edit.path.display()));
            }
            files.push(edit.path.to_string_lossy().into_owned());
        }
        if files.is_empty() {
            ui::message(format!("`{id}` is already {state}"));
        }
        switched.push(json!({"name": id, "enabled": enabled, "files": files}));
    }
    if args.dry_run {
        ui::message("nothing was written");
    }
    if args.json {
        ui::json(&json!({"skills": switched, "dry_run": args.dry_run}));
    }
    Ok(Exit::SUCCESS)
}

fn state_of(enabled: bool) -> &'static str {
    if enabled { "enabled" } else { "disabled" }
}

fn edits_for(machine: &Machine, skill: Skill<'_>, enabled: bool) -> Result<Vec<Edit>> {
    let mut edits = plan_switch(&machine.locations, skill, enabled)?;
    for agent in machine.present() {
        match switching::plan(agent, machine, skill, enabled) {
            Ok(edit) => {
                if edit.is_some() && !enabled && skill.scope() == Scope::Project {
                    ui::warning(format!(
                        "{agent} switches by name, so this covers a `{}` in any other project too",
                        skill.name()
                    ));
                }
                edits.extend(edit);
            }
            Err(error) => {
                ui::warning(format!("not {} in {agent}: {}", state_of(enabled), error.one_line()))
            }
        }
    }
    if !enabled && switching::shares_its_switch(skill) {
        ui::warning(format!(
            "another skill is named `{}`, so the agents that switch by name are left as they are",
            skill.name()
        ));
    }
    Ok(edits)
}

/// A skill that was disabled and then removed leaves its switches behind.
fn edits_for_gone(machine: &Machine, name: &str) -> Result<Vec<Edit>> {
    let by_name = |agent| switching::plan_for_name(agent, machine, name, true).ok().flatten();
    let own = plan_forgetting(&machine.locations, name)?;
    // Without a rule left, the agents' switches are for a skill of another project, or the user's own.
    let agents = if own.is_empty() { Vec::new() } else { machine.present() };
    Ok(own.into_iter().chain(agents.into_iter().filter_map(by_name)).collect())
}
