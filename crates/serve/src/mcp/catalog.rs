//! The catalog in a tool's description, most useful skills first.

use savoir_clients::described::Described;
use savoir_clients::switches::Switches;
use savoir_runtime::{Budget, Runtime, Scope, Skill, Turn};

use crate::caller::Caller;

/// For all the tools' descriptions together. Claude Code cuts each at 4,096 characters.
pub const DESCRIPTION_CHARACTERS: usize = 4000;
/// How many skills the project's technologies may bring forward.
const FITTING: usize = 30;

/// What a line of the catalog is worth, from most to least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    ProjectsOwn,
    Other,
    /// The agent's own list has told the model already.
    Repeated,
}

pub(super) fn text(runtime: &Runtime, caller: &Caller, budget: Budget) -> String {
    let project = caller.project();
    let fitting = runtime.route(&Turn::opening(&project).matches(FITTING)).ranking.matches;
    let switches = caller.agent.map(|agent| (agent, Switches::read(agent, &caller.machine)));
    let described = switches
        .as_ref()
        .map(|(agent, switches)| Described::new(*agent, &caller.machine, switches, runtime));
    let catalog = runtime.catalog_by(budget, |skill| {
        let fit = fitting.iter().position(|it| it.skill == skill).unwrap_or(FITTING);
        (worth(skill, described.as_ref()), fit)
    });
    catalog.text
}

fn worth(skill: Skill<'_>, described: Option<&Described<'_>>) -> Worth {
    if described.is_some_and(|it| it.probably_includes(skill)) {
        Worth::Repeated
    } else if skill.scope() == Scope::Project {
        Worth::ProjectsOwn
    } else {
        Worth::Other
    }
}
