use rayon::prelude::*;
use savoir_clients::Agent;
use savoir_runtime::internal::extra_of;
use savoir_runtime::{Cost, Skill};
use savoir_skill::text::{count, shorten};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::selection::{SkillArgs, warn_of_problems};
use crate::{Exit, ui};

/// List the skills, and what each costs in tokens
///
/// The three costs are the skill's line in a catalog, its instructions, and all its other files.
/// A token is estimated at four bytes. A skill of a plugin, a command and a skill in a subfolder of
/// the project show the agent that has them.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(short, long, help = format!("Show what this agent loads instead: {}", Agent::choices()))]
    agent: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    if let Some(agent) = args.agent {
        return super::list_agent::run(agent, &args.skills, args.json, environment);
    }
    let runtime = args.skills.load_quietly(environment.machine()?)?;
    let skills: Vec<_> = runtime.skills().collect();
    let skills: Vec<_> = skills.into_par_iter().map(|skill| (skill, skill.cost())).collect();
    if args.json {
        let problems = runtime
            .problems()
            .iter()
            .map(|it| json!({"path": it.path.to_string_lossy(), "message": it.message}));
        ui::json(&json!({
            "skills": skills.iter().map(to_json).collect::<Value>(),
            "problems": problems.collect::<Value>(),
        }));
        return Ok(Exit::SUCCESS);
    }
    if !skills.is_empty() {
        ui::table(
            &["SKILL", "SCOPE", "STATE", "CATALOG", "BODY", "FILES", "DESCRIPTION"],
            skills.iter().map(to_row),
        );
    }
    warn_of_problems(runtime, usize::MAX);
    ui::message(format!("{}; costs are in tokens", count(skills.len(), "skill")));
    Ok(Exit::SUCCESS)
}

fn to_json((skill, cost): &(Skill<'_>, Cost)) -> Value {
    json!({
        "name": skill.name(),
        "id": skill.id(),
        "description": skill.description(),
        "path": skill.path().to_string_lossy(),
        "scope": skill.scope().as_str(),
        "origin": extra_of(*skill).map(|extra| extra.origin.as_str()),
        "agent": extra_of(*skill).map(|extra| extra.agent),
        "enabled": skill.is_enabled(),
        "implicit": skill.is_implicit(),
        "tokens": {"catalog": cost.catalog, "body": cost.body, "resources": cost.resources},
    })
}

pub(super) fn state(enabled: bool, implicit: bool) -> &'static str {
    match (enabled, implicit) {
        (false, _) => "disabled",
        (true, false) => "manual",
        (true, true) => "on",
    }
}

fn to_row((skill, cost): &(Skill<'_>, Cost)) -> Vec<String> {
    let state = state(skill.is_enabled(), skill.is_implicit());
    let scope = match extra_of(*skill) {
        Some(extra) => format!("{} ({})", skill.scope(), extra.agent),
        None => skill.scope().to_string(),
    };
    let mut row = vec![skill.id(), scope, state.into()];
    row.extend([cost.catalog, cost.body, cost.resources].map(|tokens| tokens.to_string()));
    row.push(shorten(skill.description(), 48).into());
    row
}
