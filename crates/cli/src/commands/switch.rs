use savoir_clients::switching;
use savoir_runtime::internal::{find_to_switch, plan_switch};
use savoir_runtime::{Runtime, Scope};
use savoir_system::Result;
use savoir_system::fs::Lock;
use serde_json::json;

use crate::selection::SkillArgs;
use crate::{Exit, diff, environment, ui};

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

pub(crate) fn run(args: Args, enabled: bool) -> Result<Exit> {
    let machine = environment::machine()?;
    let _lock =
        (!args.dry_run).then(|| Lock::acquire(&machine.state.join("settings.lock"))).transpose()?;
    let runtime = Runtime::load(&args.skills.options(&machine.locations)?);
    let skills: Result<Vec<_>> =
        args.names.iter().map(|name| find_to_switch(&runtime, name, enabled)).collect();
    let state = if enabled { "enabled" } else { "disabled" };
    let mut switched = Vec::new();
    for skill in skills? {
        let mut files = Vec::new();
        let mut edits = plan_switch(&machine.locations, skill, enabled)?;
        for agent in machine.present() {
            match switching::plan(agent, &machine, skill, enabled) {
                Ok(edit) => {
                    if edit.is_some() && !enabled && skill.scope() == Scope::Project {
                        ui::warning(format!(
                            "{agent} switches by name, so this covers a `{}` in any other project too",
                            skill.name()
                        ));
                    }
                    edits.extend(edit);
                }
                Err(error) => ui::warning(format!("not {state} in {agent}: {}", error.one_line())),
            }
        }
        if !enabled && switching::shares_its_switch(skill) {
            ui::warning(format!(
                "another skill is named `{}`, so the agents that switch by name are left as they are",
                skill.name()
            ));
        }
        for edit in edits {
            if args.dry_run {
                (!args.json).then(|| ui::line(diff::of_edit(&edit)));
            } else {
                edit.apply()?;
                ui::message(format!("{state} `{}` in `{}`", skill.id(), edit.path.display()));
            }
            files.push(edit.path.to_string_lossy().into_owned());
        }
        if files.is_empty() {
            ui::message(format!("`{}` is already {state}", skill.id()));
        }
        switched.push(json!({"name": skill.id(), "enabled": enabled, "files": files}));
    }
    if args.dry_run {
        ui::message("nothing was written");
    }
    if args.json {
        ui::json(&json!({"skills": switched, "dry_run": args.dry_run}));
    }
    Ok(Exit::SUCCESS)
}
