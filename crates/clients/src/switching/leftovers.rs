//! The `[[skills.config]]` rules that outlive their skill.

use std::collections::BTreeSet;

use savoir_runtime::internal::names::composed;
use savoir_runtime::internal::short_name;
use savoir_runtime::internal::{Rule, Target};
use savoir_system::Result;
use savoir_system::fs::Edit;

use super::{Request, RulesFile, SwitchStyle};
use crate::picking::Pick;
use crate::{Agent, Machine};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    All,
    /// A rule by name still has a skill.
    ByPath,
}

/// The names that the rules give, those of the folders that are gone, and those that were typed for
/// either.
pub(super) fn names_left(machine: &Machine, request: &Request<'_>) -> Result<BTreeSet<String>> {
    let mut rules = Vec::new();
    for file in files(machine) {
        rules.extend(file.disabling_rules(machine)?);
    }
    let mut names = BTreeSet::from_iter(rules.iter().filter_map(name_in));
    for pick in request.picks {
        if let Pick::Name(name) = pick
            && rules.iter().any(|rule| is_left_by(rule, name))
        {
            names.insert(composed(name));
        }
    }
    Ok(names)
}

/// The edits that remove the rules left by a skill named `name`.
pub(super) fn forget_rules(machine: &Machine, name: &str, which: Rules) -> Result<Vec<Edit>> {
    let is_left = |rule: &Rule| {
        (which == Rules::All || matches!(rule.target, Target::Folder(_))) && is_left_by(rule, name)
    };
    let edits = files(machine).map(|file| file.plan_forgetting(machine, is_left));
    edits.filter_map(Result::transpose).collect()
}

fn files(machine: &Machine) -> impl Iterator<Item = RulesFile> {
    let of_agents = Agent::all().filter_map(|agent| match agent.client().switch_style(machine) {
        SwitchStyle::Rules(file) => Some(file),
        SwitchStyle::ByName(_) => None,
    });
    [RulesFile::own(machine)].into_iter().chain(of_agents)
}

fn name_in(rule: &Rule) -> Option<String> {
    match &rule.target {
        Target::Name(name) => Some(name.clone()),
        Target::Folder(folder) if folder.exists() => None,
        Target::Folder(folder) => {
            Some(folder.file_name()?.to_str()?.trim_end_matches(".md").into())
        }
    }
}

fn is_left_by(rule: &Rule, name: &str) -> bool {
    match &rule.target {
        Target::Name(written) => written == name,
        Target::Folder(folder) => {
            let command = format!("{}.md", short_name(name));
            (folder.ends_with(name) || folder.ends_with(command)) && !folder.exists()
        }
    }
}
