//! Whether an agent agrees with the project's switches.

use savoir_runtime::internal::project_switches::ProjectSwitches;
use savoir_system::Result;

use super::Subject;
use crate::switches::Rule;
use crate::view::View;
use crate::{Agent, Level, Machine, Problem};

pub(super) fn unreadable(project: &Result<Option<ProjectSwitches>>) -> Option<Problem> {
    let error = project.as_ref().err()?;
    let cause = format!("the project's switches are not applied: {error}");
    Some(Problem::new("settings", cause, error.hint().unwrap_or_default()))
}

/// For a skill that the project has off, and that the agent does not see anyway.
pub(super) fn off(project: &ProjectSwitches) -> Problem {
    let cause = format!("it is disabled in `{}`", project.file.display());
    Problem::new(Problem::DISABLED, cause, ENABLE_HERE)
}

const ENABLE_HERE: &str = "run `savoir enable --project` with its name to have it back";

/// How to undo one of the agent's own rules.
pub(super) fn undoing(rule: &Rule, name: &str, agent: Agent, machine: &Machine) -> String {
    let client = agent.client();
    if rule.file == client.settings_file(machine, Level::User) {
        format!("run `savoir enable {name}` to have it back")
    } else if client.project_file(machine).is_some_and(|file| file.path == rule.file) {
        ENABLE_HERE.into()
    } else {
        "remove the rule from that file to have it back".into()
    }
}

/// For a skill that the project has off, and that the agent has on. Only what a command can mend is
/// a gap: the rest is the agent's own limit.
pub(super) fn still_on(skill: &Subject, view: &View, machine: &Machine) -> Problem {
    let View { agent, switches, .. } = view;
    let cause =
        "the project switches it off, and savoir does not offer it, but the agent has it on";
    let limit = |fix: String| Problem::new(Problem::AGENT_LIMIT, cause, fix);
    let Some(file) = agent.client().project_file(machine) else {
        return limit(
            "it has no switch for one project; `savoir move NAME --to library` takes a skill out \
             of its own list, and leaves it to savoir"
                .into(),
        );
    };
    if let Some(text) = file.limit.filter(|_| machine.locations.cwd != machine.project()) {
        return limit(text.into());
    }
    if skill.has_enabled_namesake {
        return limit("it switches by name, and another skill has that name; rename one".into());
    }
    let apply = "run `savoir disable --project --apply`";
    let fix = match (file.obstacle, &switches.project_distrust) {
        (Some(obstacle), _) => format!("{obstacle}; then {apply}"),
        (None, Some(distrust)) => format!("{}; then {apply}", distrust.fix),
        (None, None) => apply.into(),
    };
    Problem::new("project-switch", cause, fix)
}
