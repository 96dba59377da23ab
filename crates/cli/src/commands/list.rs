use rayon::prelude::*;
use savoir_clients::Agent;
use savoir_clients::picking::Candidate;
use savoir_install::provenance::Provenance;
use savoir_runtime::internal::project_switches::{disabled_by, is_off_here_only};
use savoir_runtime::internal::{Extra, extra_of};
use savoir_runtime::{Cost, Skill};
use savoir_skill::text::{count, shorten};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::picks::PickArgs;
use crate::selection::{SkillArgs, warn_of_problems};
use crate::{Exit, ui};

const HEADER: [&str; 9] =
    ["SKILL", "SCOPE", "STATE", "VERSION", "SOURCE", "CATALOG", "BODY", "FILES", "DESCRIPTION"];

/// List the skills, and what each costs in tokens
///
/// The three costs are the skill's line in a catalog, its instructions, and all its other files.
/// A token is estimated at four bytes. A skill of a plugin, a command and a skill in a subfolder of
/// the project show the agent that has them. `off here` is a skill that only this project disables.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    picks: PickArgs,
    #[arg(short, long, help = format!("Show what this agent loads instead: {}", Agent::choices()))]
    agent: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

/// A skill, with what its files and the records of installs say of it.
struct Listed<'a> {
    skill: Skill<'a>,
    cost: Cost,
    version: Option<String>,
    source: Option<String>,
}

impl<'a> Listed<'a> {
    fn new(skill: Skill<'a>, provenance: &Provenance) -> Self {
        let source = provenance.source_of(&skill.real_folder());
        Self { skill, cost: skill.cost(), version: skill.version().ok().flatten(), source }
    }

    fn plugin(&self) -> Option<&str> {
        extra_of(self.skill).and_then(Extra::plugin)
    }

    fn source_or_plugin(&self) -> Option<String> {
        self.source.clone().or_else(|| Some(format!("plugin {}", self.plugin()?)))
    }
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let filter = args.picks.filter(machine)?;
    if let Some(agent) = args.agent {
        return super::list_agent::run(agent, &args.skills, &filter, args.json, environment);
    }
    let runtime = args.skills.load_quietly(machine)?;
    let provenance = Provenance::read(machine);
    for error in &provenance.errors {
        ui::warning(format!("some sources are not shown: {}", error.one_line()));
    }
    let skills: Vec<_> =
        runtime.skills().filter(|skill| filter.takes(&Candidate::of_skill(*skill))).collect();
    let skills: Vec<_> = skills.into_par_iter().map(|it| Listed::new(it, &provenance)).collect();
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
        ui::table(&HEADER, skills.iter().map(to_row));
    }
    warn_of_problems(runtime, usize::MAX);
    ui::message(format!("{}; costs are in tokens", count(skills.len(), "skill")));
    Ok(Exit::SUCCESS)
}

fn to_json(listed: &Listed<'_>) -> Value {
    let Listed { skill, cost, version, source } = listed;
    json!({
        "name": skill.name(),
        "id": skill.id(),
        "description": skill.description(),
        "path": skill.path().to_string_lossy(),
        "scope": skill.scope().as_str(),
        "origin": extra_of(*skill).map(|extra| extra.origin.as_str()),
        "agent": extra_of(*skill).map(|extra| extra.agent),
        "plugin": listed.plugin(),
        "version": version,
        "source": source,
        "enabled": skill.is_enabled(),
        "disabled_by": disabled_by(*skill).map(|file| file.to_string_lossy()),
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

fn to_row(listed: &Listed<'_>) -> Vec<String> {
    let Listed { skill, cost, version, .. } = listed;
    let state = match is_off_here_only(*skill) {
        true => "off here",
        false => state(skill.is_enabled(), skill.is_implicit()),
    };
    let scope = match extra_of(*skill) {
        Some(extra) => format!("{} ({})", skill.scope(), extra.agent),
        None => skill.scope().to_string(),
    };
    let mut row = vec![skill.id(), scope, state.into()];
    let version = version.as_deref().map(|it| shorten(it, 16).into());
    row.extend([version, listed.source_or_plugin()].map(|it| it.unwrap_or_else(|| "-".into())));
    row.extend([cost.catalog, cost.body, cost.resources].map(|tokens| tokens.to_string()));
    row.push(shorten(skill.description(), 48).into());
    row
}
