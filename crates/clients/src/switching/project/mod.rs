//! Switches skills for one project: in its `savoir-switches.toml`, then in the agents' settings.

mod agents;
mod lists;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use savoir_runtime::internal::project_switches::{Lists, ProjectSwitches};
use savoir_runtime::{Options, Runtime, Skill};
use savoir_skill::text::count;
use savoir_system::fs::Edit;
use savoir_system::{Error, Result};

use self::agents::ProjectAgent;
use super::replaced::Replaced;
use super::subject::{self, Found, Subject};
use super::{Action, Progress, Request, Switched};
use crate::{Agent, Machine, view};

pub(super) fn switch(
    machine: &Machine,
    request: &Request<'_>,
    options: Options,
    tell: &mut impl FnMut(Progress<'_>),
) -> Result<Vec<Switched>> {
    let old = read(machine)?;
    let runtime = Runtime::load(&view::with_roots_of(Agent::all(), machine, options));
    let mut at_top = machine.clone();
    at_top.locations.cwd = old.file.parent().unwrap_or(&old.file).into();
    let left = if request.enables() { names_left(&at_top, &old) } else { BTreeSet::new() };
    let found = subject::find(&runtime, request, &left, tell)?;
    let new = lists::changed(&old, request.action, &found);
    let skills = concerned(&runtime, request.action, &found, &new);
    let gone = Vec::from_iter(found.subjects.iter().filter_map(|subject| match subject {
        Subject::Gone(name) => Some(name.as_str()),
        Subject::Skill(_) => None,
    }));

    let mut replaced = Replaced::read(machine)?;
    let mut writer = Writer { request, project: &new, skills: &skills, files: BTreeMap::new() };
    if let Some(edit) = lists::plan_edit(&new, request, &found.entries)? {
        let flipped = skills.iter().filter(|skill| old.is_off(**skill) != new.is_off(**skill));
        let names = flipped.map(|skill| skill.name()).chain(gone.iter().copied());
        writer.write(&edit, names.map(String::from).collect(), tell)?;
    }
    for agent in machine.present() {
        let agent = ProjectAgent { agent, machine: &at_top, project: &new };
        let before = replaced.clone();
        let plan = agent.plan(&skills, &gone, &mut replaced);
        if let Some(edit) = &plan.edit {
            // A value of the user's is recorded before it is replaced, and until it is back.
            let must_record = replaced != before && !request.dry_run;
            if must_record && request.action != Action::Enable {
                replaced.write(machine)?;
            }
            writer.write(edit, plan.changed, tell)?;
            if must_record && request.action == Action::Enable {
                replaced.write(machine)?;
            }
        }
        let overruled = (!request.dry_run && !plan.is_partial).then(|| agent.overruled(&skills));
        for warning in plan.warnings.iter().chain(overruled.iter().flatten()) {
            tell(Progress::Warning(warning));
        }
    }
    Ok(writer.outcome(&found, tell))
}

fn read(machine: &Machine) -> Result<ProjectSwitches> {
    let file = ProjectSwitches::file(&machine.locations).ok_or_else(|| {
        Error::invalid("the home is no project").with_hint("run this in the project's folder")
    })?;
    let switches = ProjectSwitches::read(&machine.locations)?;
    Ok(switches.unwrap_or_else(|| ProjectSwitches::new(file, Lists::default())))
}

/// What the project or an agent has a switch for here, which `enable` may clear with no skill.
fn names_left(machine: &Machine, project: &ProjectSwitches) -> BTreeSet<String> {
    let agents = machine.present().into_iter();
    let of_agents = agents.flat_map(|agent| ProjectAgent { agent, machine, project }.names_off());
    project.lists.off.iter().cloned().chain(of_agents).collect()
}

/// The skills on which the agents are made to agree with the project.
fn concerned<'a>(
    runtime: &'a Runtime,
    action: Action,
    found: &Found<'a>,
    project: &ProjectSwitches,
) -> Vec<Skill<'a>> {
    match action {
        Action::KeepOnly => runtime.skills().collect(),
        Action::Apply => runtime.skills().filter(|skill| project.is_off(*skill)).collect(),
        Action::Enable | Action::Disable => {
            found.subjects.iter().flat_map(Subject::skills).copied().collect()
        }
    }
}

/// Applies the edits, and remembers which concerned which skill.
struct Writer<'a> {
    request: &'a Request<'a>,
    project: &'a ProjectSwitches,
    skills: &'a [Skill<'a>],
    files: BTreeMap<String, Vec<PathBuf>>,
}

impl Writer<'_> {
    fn write(
        &mut self,
        edit: &Edit,
        names: BTreeSet<String>,
        tell: &mut impl FnMut(Progress<'_>),
    ) -> Result<()> {
        if !self.request.dry_run {
            edit.apply()?;
        }
        tell(Progress::Edited { summary: &self.summary(&names), edit });
        for name in names {
            self.files.entry(name).or_default().push(edit.path.clone());
        }
        Ok(())
    }

    fn summary(&self, names: &BTreeSet<String>) -> String {
        let (off, on): (Vec<&String>, Vec<&String>) = names.iter().partition(|it| self.is_off(it));
        let mut parts = Vec::new();
        for (verb, names) in [("enabled", on), ("disabled", off)] {
            match names[..] {
                [] => {}
                [name] => parts.push(format!("{verb} `{name}`")),
                _ => parts.push(format!("{verb} {}", count(names.len(), "skill"))),
            }
        }
        parts.extend(
            self.request
                .save_set
                .iter()
                .filter(|_| self.files.is_empty())
                .map(|name| format!("saved the set `{name}`")),
        );
        if parts.is_empty() { "changed the lists".into() } else { parts.join(" and ") }
    }

    fn is_off(&self, name: &str) -> bool {
        self.skills.iter().any(|skill| skill.name() == name && self.project.is_off(*skill))
    }

    /// What was picked, then the other skills that changed.
    fn outcome(mut self, found: &Found<'_>, tell: &mut impl FnMut(Progress<'_>)) -> Vec<Switched> {
        let mut all = Vec::new();
        for subject in &found.subjects {
            let id = subject.id();
            let name = subject.skills().first().map_or(id.as_str(), |skill| skill.name());
            let files = self.files.remove(name).unwrap_or_default();
            let is_off_everywhere = subject.skills().iter().any(|skill| !skill.is_enabled());
            if self.request.enables() && is_off_everywhere {
                tell(Progress::Warning(&format!(
                    "`{id}` stays off: you disabled it in every project, which only `savoir \
                     enable` without `--project` undoes"
                )));
            } else if files.is_empty() {
                tell(Progress::Unchanged { id: &id });
            }
            all.push(Switched { id, enabled: self.request.enables() && !is_off_everywhere, files });
        }
        for (id, files) in std::mem::take(&mut self.files) {
            all.push(Switched { enabled: !self.is_off(&id), id, files });
        }
        all
    }
}
