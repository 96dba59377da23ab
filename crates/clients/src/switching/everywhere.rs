//! Switches skills in the user's settings, which hold in every project.

use std::collections::{BTreeMap, BTreeSet};

use savoir_runtime::internal::project_switches::ProjectSwitches;
use savoir_runtime::{Options, Runtime, Scope, Skill};
use savoir_skill::text::some_of;
use savoir_system::Result;
use savoir_system::fs::Edit;
use tracing::debug;

use super::leftovers::{Rules, forget_rules, names_left};
use super::replaced::Replaced;
use super::subject::{self, Subject, is_for};
use super::{Progress, Request, RulesFile, SwitchByName, SwitchStyle, Switched, by_name};
use crate::settings_file::SettingsFile;
use crate::switches::{State, Switches};
use crate::{Agent, Level, Machine, sets};

pub(super) fn switch(
    machine: &Machine,
    request: &Request<'_>,
    options: &Options,
    tell: &mut impl FnMut(Progress<'_>),
) -> Result<Vec<Switched>> {
    let runtime = Runtime::load(options);
    let left = if request.enables() { names_left(machine, request)? } else { BTreeSet::new() };
    let found = subject::find(&runtime, request, &left, tell)?;
    let replaced = Replaced::read(machine)?;
    if let Some(name) = request.save_set {
        let edit = sets::plan_saving(machine, name, &found.entries)?;
        if !request.dry_run {
            edit.apply()?;
        }
        tell(Progress::Edited { summary: &format!("saved the set `{name}`"), edit: &edit });
    }
    let agents = machine.present();
    let mut switcher =
        Switcher { machine, agents: &agents, request, left, saved: replaced.clone(), replaced };
    let switched = found.subjects.iter().map(|subject| switcher.switch(subject, tell));
    let switched = switched.collect::<Result<_>>()?;
    let skills =
        Vec::from_iter(found.subjects.iter().filter_map(|it| it.skills().first().copied()));
    for warning in switcher.overruled(&skills) {
        tell(Progress::Warning(&warning));
    }
    Ok(switched)
}

#[derive(Default)]
struct Plan {
    edits: Vec<Edit>,
    warnings: Vec<String>,
}

struct Switcher<'a> {
    machine: &'a Machine,
    agents: &'a [Agent],
    request: &'a Request<'a>,
    /// The names for which `enable` may have a rule to forget.
    left: BTreeSet<String>,
    replaced: Replaced,
    /// What is on disk of it.
    saved: Replaced,
}

impl Switcher<'_> {
    fn switch(
        &mut self,
        subject: &Subject<'_>,
        tell: &mut impl FnMut(Progress<'_>),
    ) -> Result<Switched> {
        let enabled = self.request.enables();
        let mut switched = Switched { id: subject.id(), enabled, files: Vec::new() };
        match subject {
            // Each plan is applied before the next is made, since they edit the same files.
            Subject::Skill(copies) => {
                for skill in copies {
                    let plan = self.plan_for_skill(*skill, copies)?;
                    self.apply(plan, &mut switched, tell)?;
                }
                // A rule may still name a folder that the skill has left.
                if self.left.contains(copies[0].name()) {
                    let edits = forget_rules(self.machine, copies[0].name(), Rules::ByPath)?;
                    self.apply(Plan { edits, warnings: Vec::new() }, &mut switched, tell)?;
                }
            }
            Subject::Gone(name) => {
                let plan = self.plan_for_gone(name)?;
                self.apply(plan, &mut switched, tell)?;
            }
        }
        if switched.files.is_empty() {
            tell(Progress::Unchanged { id: &switched.id });
        }
        Ok(switched)
    }

    fn apply(
        &mut self,
        plan: Plan,
        switched: &mut Switched,
        tell: &mut impl FnMut(Progress<'_>),
    ) -> Result<()> {
        let (enabled, dry_run) = (self.request.enables(), self.request.dry_run);
        for warning in &plan.warnings {
            tell(Progress::Warning(warning));
        }
        // A value is on record before it is replaced, and until it is back.
        if !enabled {
            self.save_replaced()?;
        }
        let summary = format!("{} `{}`", self.request.state(), switched.id);
        for edit in plan.edits {
            debug!(skill = switched.id, file = ?edit.path, enabled, "switching");
            if !dry_run {
                edit.apply()?;
            }
            let is_new = !switched.files.contains(&edit.path);
            if is_new || dry_run {
                tell(Progress::Edited { summary: &summary, edit: &edit });
            }
            switched.files.extend(is_new.then_some(edit.path));
        }
        self.save_replaced()
    }

    fn save_replaced(&mut self) -> Result<()> {
        if !self.request.dry_run && self.replaced != self.saved {
            self.replaced.write(self.machine)?;
            self.saved = self.replaced.clone();
        }
        Ok(())
    }

    fn plan_for_skill(&mut self, skill: Skill<'_>, copies: &[Skill<'_>]) -> Result<Plan> {
        let (machine, enabled) = (self.machine, self.request.enables());
        let mut plan = Plan::default();
        let own = RulesFile::own(machine);
        plan.edits.extend(own.plan_switch(machine, skill, enabled, &mut self.replaced)?);
        let mut spares_namesake = false;
        for &agent in self.agents {
            match agent.client().switch_style(machine) {
                // The runtime obeys these rules, whichever agent has the skill.
                SwitchStyle::Rules(file) if enabled || may_have(agent, skill) => {
                    let edit = file.plan_switch(machine, skill, enabled, &mut self.replaced)?;
                    plan.edits.extend(edit);
                }
                SwitchStyle::ByName(_) if !enabled && !may_have(agent, skill) => {}
                SwitchStyle::ByName(_) if !enabled && has_namesake(agent, skill, copies) => {
                    spares_namesake = true;
                }
                SwitchStyle::ByName(switch) if is_for(agent, skill) => {
                    self.add_switch_by_name(&mut plan, agent, switch, skill);
                }
                SwitchStyle::Rules(_) | SwitchStyle::ByName(_) => {}
            }
        }
        if spares_namesake {
            plan.warnings.push(format!(
                "another skill is named `{}`, so the agents that switch by name are left as they \
                 are",
                skill.name()
            ));
        }
        Ok(plan)
    }

    /// An agent's broken settings are a warning, so that the other agents are still switched.
    fn add_switch_by_name(
        &mut self,
        plan: &mut Plan,
        agent: Agent,
        usual: SwitchByName,
        skill: Skill<'_>,
    ) {
        let for_plugin = by_name::plugin_switch(agent, skill);
        let switch = for_plugin.as_ref().map_or(usual, |it| it.switch);
        let (name, enabled) = (agent.name_of(skill), self.request.enables());
        let edit = self.edit_of(agent, |settings, replaced| {
            by_name::set(settings, replaced, switch, &name, enabled)
        });
        match edit {
            Ok(None) => {}
            Ok(Some(edit)) if enabled => plan.edits.push(edit),
            Ok(Some(edit)) => {
                plan.edits.push(edit);
                plan.warnings.extend(for_plugin.map(|it| format!("in {agent}, {}", it.limit)));
                plan.warnings.extend(by_name::other_name(agent, skill));
                if skill.scope() == Scope::Project {
                    plan.warnings.push(format!(
                        "{agent} switches by name, so this covers a `{}` in any other project too",
                        skill.name()
                    ));
                }
            }
            Err(error) => {
                let state = self.request.state();
                plan.warnings.push(format!("not {state} in {agent}: {}", error.one_line()));
            }
        }
    }

    fn plan_for_gone(&mut self, name: &str) -> Result<Plan> {
        let edits = forget_rules(self.machine, name, Rules::All)?;
        let mut plan = Plan { edits, warnings: Vec::new() };
        // With no rule left, a switch by name is for another project's skill, or is the user's own.
        if plan.edits.is_empty() {
            return Ok(plan);
        }
        for &agent in self.agents {
            if let SwitchStyle::ByName(usual) = agent.client().switch_style(self.machine) {
                let edit = self.edit_of(agent, |settings, replaced| {
                    by_name::clear(settings, replaced, agent, usual, name)
                });
                plan.edits.extend(edit.ok().flatten());
            }
        }
        Ok(plan)
    }

    fn edit_of(
        &mut self,
        agent: Agent,
        change: impl FnOnce(&mut SettingsFile, &mut Replaced) -> Result<()>,
    ) -> Result<Option<Edit>> {
        let file = agent.client().settings_file(self.machine, Level::User);
        let mut settings = SettingsFile::open(file)?;
        change(&mut settings, &mut self.replaced)?;
        Ok(settings.into_edit())
    }

    /// Names each rule that this command does not edit, and that keeps a skill as it was.
    fn overruled(&self, skills: &[Skill<'_>]) -> Vec<String> {
        let enabled = self.request.enables();
        let mut kept: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for &agent in self.agents.iter().filter(|_| !self.request.dry_run) {
            let switches = Switches::read(agent, self.machine);
            // A rule of the agent's keeps savoir from offering it a library skill too.
            for skill in
                skills.iter().filter(|it| may_have(agent, **it) || (enabled && is_for(agent, **it)))
            {
                let Some(rule) = switches.deciding_rule(*skill) else { continue };
                if (rule.state == State::Off) == enabled {
                    let place = format!("in {agent}, by a rule in `{}`", rule.file.display());
                    kept.entry(place).or_default().push(format!("`{}`", skill.name()));
                }
            }
        }
        if enabled && let Ok(Some(project)) = ProjectSwitches::read(&self.machine.locations) {
            for skill in skills.iter().filter(|skill| project.is_off(**skill)) {
                let place = "in this project, until `savoir enable --project`".into();
                kept.entry(place).or_default().push(format!("`{}`", skill.name()));
            }
        }
        let state = if enabled { "off" } else { "on" };
        let warnings = kept.iter().map(|(place, names)| {
            let verb = if names.len() == 1 { "stays" } else { "stay" };
            format!("{} {verb} {state} {place}", some_of(names))
        });
        warnings.collect()
    }
}

/// The agents never see a library or savoir's built-in skills, and their own go by the same names.
fn may_have(agent: Agent, skill: Skill<'_>) -> bool {
    is_for(agent, skill) && !matches!(skill.scope(), Scope::Builtin | Scope::Library)
}

/// Whether a switch that goes by name would catch another skill too.
fn has_namesake(agent: Agent, skill: Skill<'_>, copies: &[Skill<'_>]) -> bool {
    skill.namesakes().any(|it| !copies.contains(&it) && it.is_enabled() && is_for(agent, it))
}
