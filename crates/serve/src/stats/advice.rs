//! Which skills to take out of the agents' lists, and what that saves.
//!
//! A skill that is wrongly taken out fails in silence, so each doubt leaves it where it is.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use savoir_clients::Agent;
use savoir_runtime::Scope;
use savoir_skill::Document;
use savoir_skill::requires::Declared;
use savoir_system::path;

use super::Usage;
use super::installed::{Installed, InstalledSkill, Setup};
use super::tally::Sessions;

#[derive(Debug, Default)]
pub struct Plan {
    /// They list a skill that is to move, and would not find it in the library.
    pub to_connect: Vec<Agent>,
    pub advice: Vec<Advice>,
}

#[derive(Debug)]
pub struct Advice {
    pub action: Action,
    pub skills: Vec<String>,
    /// In each session of each agent, once the advice before it is taken. A list that is over its
    /// budget saves little: other skills take the room.
    pub tokens_saved: BTreeMap<Agent, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// For the user's own skills that were used nowhere.
    MoveToLibrary,
    /// For those that come from outside this project, and were not used in it.
    DisableHere,
}

impl Plan {
    /// In the order in which to run them.
    pub fn commands(&self) -> Vec<String> {
        self.connect_commands().chain(self.advice.iter().map(Advice::command)).collect()
    }

    pub fn connect_commands(&self) -> impl Iterator<Item = String> {
        self.to_connect.iter().map(|agent| format!("savoir connect {}", agent.id()))
    }
}

impl Advice {
    pub fn command(&self) -> String {
        let names = self.skills.join(" ");
        match self.action {
            Action::MoveToLibrary => format!("savoir move {names} --to library"),
            Action::DisableHere => format!("savoir disable --project {names}"),
        }
    }
}

pub(super) fn plan(
    all: &Sessions<'_>,
    installed: &Installed,
    setups: &[Setup<'_>],
    project: &Path,
) -> Plan {
    let Some(machine) = setups.first().map(|setup| setup.machine) else { return Plan::default() };
    let here = all.only(None, Some(project));
    let wanted = wanted(&all.usages(installed), installed);
    let wanted_here = self::wanted(&here.usages(installed), installed);
    let is_project = !path::real(&machine.locations.home).starts_with(project);

    let (mut to_move, mut to_disable) = (Vec::new(), Vec::new());
    for skill in installed.skills().filter(|skill| is_candidate(skill)) {
        let is_among = |names: &HashSet<String>| {
            names.contains(&skill.name) || skill.folder_name().is_some_and(|it| names.contains(it))
        };
        let can_disable =
            is_project && skill.tokens.keys().any(|agent| agent.has_project_switch(machine));
        if !is_among(&wanted) && can_move(skill) && all.suffice_for(skill, project) {
            to_move.push(skill);
        } else if can_disable && !is_among(&wanted_here) && here.suffice_for(skill, project) {
            to_disable.push(skill);
        }
    }

    let mut plan = Plan::default();
    for agent in setups.iter().map(|setup| setup.agent) {
        if to_move.iter().any(|it| it.tokens.contains_key(&agent)) && !agent.has_hook(machine) {
            plan.to_connect.push(agent);
        }
    }
    let mut gone = HashSet::new();
    for (action, skills) in [(Action::MoveToLibrary, to_move), (Action::DisableHere, to_disable)] {
        if !skills.is_empty() {
            let before = list_tokens(setups, &gone);
            gone.extend(skills.iter().map(|skill| skill.name.as_str()));
            let mut tokens_saved = list_tokens(setups, &gone);
            tokens_saved.iter_mut().for_each(|(agent, it)| *it = before[agent].saturating_sub(*it));
            tokens_saved.retain(|agent, _| {
                let obeys = action == Action::MoveToLibrary || agent.has_project_switch(machine);
                obeys && skills.iter().any(|skill| skill.tokens.contains_key(agent))
            });
            let skills = skills.iter().map(|skill| skill.name.clone()).collect();
            plan.advice.push(Advice { action, skills, tokens_saved });
        }
    }
    plan
}

/// An agent lists it, it is not the team's, and its name alone picks it in any shell.
fn is_candidate(skill: &InstalledSkill) -> bool {
    let is_plain = skill.name.starts_with(char::is_alphanumeric)
        && skill.name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c));
    let is_listed = skill.is_on && !skill.tokens.is_empty();
    is_listed && skill.scope != Scope::Project && !skill.has_namesake && is_plain
}

fn can_move(skill: &InstalledSkill) -> bool {
    let is_served_well = skill.tokens.keys().all(|agent| agent.library_drawback().is_none());
    skill.scope == Scope::User && !skill.is_extra && is_served_well
}

/// The names of the skills that were loaded, and of all that those require.
fn wanted(usages: &HashMap<String, Usage>, installed: &Installed) -> HashSet<String> {
    let loaded = usages.iter().filter(|(_, usage)| usage.loads() > 0);
    let mut to_visit = Vec::from_iter(loaded.map(|(name, _)| name.clone()));
    let mut wanted = HashSet::new();
    while let Some(name) = to_visit.pop() {
        let Some(skill) = installed.find(&name) else { continue };
        if !wanted.insert(skill.name.clone()) {
            continue;
        }
        // A read of its file may have been of any skill whose folder has that name.
        wanted.extend(skill.folder_name().map(String::from));
        if let Ok(document) = Document::read(&skill.file) {
            let needs = Declared::by(&document).requirements;
            to_visit.extend(needs.iter().filter_map(|need| need.name()).map(String::from));
        }
    }
    wanted
}

fn list_tokens(setups: &[Setup<'_>], gone: &HashSet<&str>) -> BTreeMap<Agent, usize> {
    let tokens = |setup: &Setup<'_>| setup.list().tokens_without(|name| gone.contains(name));
    setups.iter().map(|setup| (setup.agent, tokens(setup))).collect()
}
