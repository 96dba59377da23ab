//! `savoir list --agent`.

use savoir_clients::Agent;
use savoir_clients::reading::Reading;
use savoir_clients::switches::State;
use savoir_clients::view::{Entry, View};
use savoir_runtime::Scope;
use savoir_skill::text::{count, one_line};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

pub(super) fn run(
    agent: Agent,
    skills: &SkillArgs,
    as_json: bool,
    environment: &Environment,
) -> Result<Exit> {
    let machine = environment.machine()?;
    let view = match &skills.skills_dir[..] {
        [] => View::of(agent, machine),
        folders => View::of_roots(
            agent,
            machine,
            folders.iter().map(|it| (machine.locations.cwd.join(it), Scope::User)).collect(),
        ),
    };
    let dropped =
        view.entries.iter().filter_map(|entry| Some((&entry.file, entry.reading.as_ref().err()?)));
    let dropped =
        dropped.map(|(file, gap)| (file.to_string_lossy(), format!("{}; {}", gap.cause, gap.fix)));
    if as_json {
        ui::json(&json!({
            "agent": agent.id(),
            "checked_version": agent.traits().version,
            "roots": view.roots.iter().map(|(root, _)| root.to_string_lossy()).collect::<Value>(),
            "skills": view.loaded().map(to_json).collect::<Value>(),
            "problems": dropped.map(|(path, message)| json!({"path": path, "message": message})).collect::<Value>(),
        }));
        return Ok(Exit::SUCCESS);
    }
    let row = |(entry, reading): (&Entry, &Reading)| {
        let state = super::list::state(entry.state != State::Off, entry.state == State::On);
        vec![
            reading.name.clone(),
            entry.scope.to_string(),
            state.into(),
            entry.file.display().to_string(),
        ]
    };
    ui::table(&["SKILL", "SCOPE", "STATE", "PATH"], view.loaded().map(row));
    dropped.for_each(|(path, message)| {
        ui::warning(one_line(&format!("{agent} drops `{path}`: {message}")))
    });
    let traits = agent.traits();
    let (skills, depth) =
        (count(view.loaded().count(), "skill"), count(*traits.depth.end(), "level"));
    ui::message(format!(
        "{agent} {} loads {skills}. It searches {depth} deep, strongest root first:",
        traits.version
    ));
    view.roots.iter().for_each(|(root, _)| ui::message(format!("  {}", root.display())));
    Ok(Exit::SUCCESS)
}

fn to_json((entry, reading): (&Entry, &Reading)) -> Value {
    json!({
        "name": reading.name,
        "description": reading.description,
        "path": entry.file.to_string_lossy(),
        "scope": entry.scope.as_str(),
        "enabled": entry.state != State::Off,
        "implicit": !reading.manual && entry.state != State::Manual,
    })
}
