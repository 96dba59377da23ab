//! `savoir list --agent`.

use savoir_clients::picking::Candidate;
use savoir_clients::reading::Reading;
use savoir_clients::switches::State;
use savoir_clients::view::{Entry, View};
use savoir_clients::{Agent, Machine, Problem};
use savoir_runtime::internal::project_switches::ProjectSwitches;
use savoir_skill::text::{count, one_line};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::picks::Filter;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

pub(super) fn run(
    agent: Agent,
    skills: &SkillArgs,
    filter: &Filter,
    as_json: bool,
    environment: &Environment,
) -> Result<Exit> {
    let machine = environment.machine()?;
    let mut view = View::of_folders(agent, machine, &skills.skills_dir);
    let total = view.loaded().count();
    view.retain(|entry| filter.takes(&Candidate::of_entry(entry)));
    if as_json {
        ui::json(&to_json(&view));
    } else {
        print(&view, total);
    }
    if skills.skills_dir.is_empty() {
        warn_of_project_switches(&view, machine);
    }
    Ok(Exit::SUCCESS)
}

/// The table is the agent's own view, which may not be savoir's.
fn warn_of_project_switches(view: &View, machine: &Machine) {
    let Ok(Some(project)) = ProjectSwitches::read(&machine.locations) else { return };
    let kept = view.loaded().filter(|(entry, reading)| {
        entry.state != State::Off && project.is_off_by_name(&reading.name, entry.scope)
    });
    if let number @ 1.. = kept.count() {
        let (agent, skills) = (view.agent, count(number, "skill"));
        ui::warning(format!("{agent} has {skills} that the project disables; see `savoir doctor`"));
    }
}

fn print(view: &View, total: usize) {
    let agent = view.agent;
    ui::table(&["SKILL", "SCOPE", "STATE", "PATH"], view.loaded().map(row));
    for (entry, problem) in view.dropped() {
        let path = entry.file.display();
        ui::warning(one_line(&format!("{agent} drops `{path}`: {}", message(problem))));
    }
    ui::message(format!(
        "{agent} {} loads {}. It searches {} deep, strongest root first:",
        agent.checked_version(),
        count(total, "skill"),
        count(agent.search_depth(), "level"),
    ));
    for root in &view.roots {
        ui::message(format!("  {}", root.path.display()));
    }
}

fn row((entry, reading): (&Entry, &Reading)) -> Vec<String> {
    let state = super::list::state(entry.state != State::Off, entry.state == State::On);
    vec![
        reading.name.clone(),
        entry.scope.to_string(),
        state.into(),
        entry.file.display().to_string(),
    ]
}

fn message(problem: &Problem) -> String {
    format!("{}; {}", problem.cause, problem.fix)
}

fn to_json(view: &View) -> Value {
    let problems = view.dropped().map(|(entry, problem)| {
        json!({
            "path": entry.file.to_string_lossy(),
            "message": message(problem),
        })
    });
    json!({
        "agent": view.agent.id(),
        "checked_version": view.agent.checked_version(),
        "roots": view.roots.iter().map(|root| root.path.to_string_lossy()).collect::<Value>(),
        "skills": view.loaded().map(skill_to_json).collect::<Value>(),
        "problems": problems.collect::<Value>(),
    })
}

fn skill_to_json((entry, reading): (&Entry, &Reading)) -> Value {
    json!({
        "name": reading.name,
        "description": reading.description,
        "path": entry.file.to_string_lossy(),
        "scope": entry.scope.as_str(),
        "origin": entry.origin.map(|origin| origin.as_str()),
        "enabled": entry.state != State::Off,
        "implicit": !reading.manual && entry.state != State::Manual,
    })
}
