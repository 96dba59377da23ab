//! Carries a project's switches over to an agent's own settings for it, as far as it has any.

use std::collections::BTreeSet;
use std::path::PathBuf;

use savoir_runtime::internal::project_switches::ProjectSwitches;
use savoir_runtime::internal::{Origin, extra_of};
use savoir_runtime::{Scope, Skill};
use savoir_skill::text::some_of;
use savoir_system::fs::Edit;
use savoir_system::project::Project;
use savoir_system::{Error, Result};

use crate::settings_file::SettingsFile;
use crate::switches::{State, Switches, Target};
use crate::switching::replaced::Replaced;
use crate::switching::subject::is_for;
use crate::switching::{ProjectFile, SwitchByName, SwitchStyle, by_name};
use crate::{Agent, Level, Machine, view};

/// One agent, started at the top of the project.
pub(super) struct ProjectAgent<'a> {
    pub(super) agent: Agent,
    pub(super) machine: &'a Machine,
    pub(super) project: &'a ProjectSwitches,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) edit: Option<Edit>,
    /// The names, as savoir has them, for which the edit changes something.
    pub(super) changed: BTreeSet<String>,
    pub(super) warnings: BTreeSet<String>,
    /// A warning says why some skill is not switched.
    pub(super) is_partial: bool,
}

impl ProjectAgent<'_> {
    /// Makes the agent agree with the project on `skills`, and forget the names that are `gone`.
    pub(super) fn plan(
        &self,
        skills: &[Skill<'_>],
        gone: &[&str],
        replaced: &mut Replaced,
    ) -> Plan {
        let agent = self.agent;
        let switches = Switches::read(agent, self.machine);
        let (mut off, on): (Vec<Skill<'_>>, Vec<Skill<'_>>) = skills
            .iter()
            .filter(|it| is_for(agent, **it))
            .partition(|it| self.project.is_off(**it));
        off.retain(|skill| self.has(&switches, *skill));
        let still_listed = names_still_on(&switches, &off);

        let client = agent.client();
        let cause = match (client.project_file(self.machine), self.usual_switch()) {
            (Some(file), Some(usual)) => {
                let mut editor = Editor { owner: self, usual, replaced };
                match editor.plan(file, &off, &on, gone) {
                    Ok(plan) => return plan,
                    Err(error) if off.is_empty() => {
                        let warning = format!("not enabled in {agent}: {}", error.one_line());
                        return Plan {
                            warnings: [warning].into(),
                            is_partial: true,
                            ..Plan::default()
                        };
                    }
                    Err(error) => error.one_line(),
                }
            }
            _ => "it has no switch for one project".into(),
        };
        let warnings = BTreeSet::from_iter(self.keeps(&still_listed, &cause));
        Plan { is_partial: !warnings.is_empty(), warnings, ..Plan::default() }
    }

    /// Once the edit is made: says which of `skills` the agent does not have as the project does.
    pub(super) fn overruled(&self, skills: &[Skill<'_>]) -> Vec<String> {
        let switches = Switches::read(self.agent, self.machine);
        let mut off = Vec::new();
        let mut warnings = BTreeSet::new();
        for &skill in skills.iter().filter(|skill| self.has(&switches, **skill)) {
            match switches.deciding_rule(skill).filter(|rule| rule.state == State::Off) {
                None if self.project.is_off(skill) => off.push(skill),
                Some(rule) if !self.project.is_off(skill) && skill.is_enabled() => {
                    let (name, agent, file) = (skill.name(), self.agent, rule.file.display());
                    warnings
                        .insert(format!("`{name}` stays off in {agent}, by a rule in `{file}`"));
                }
                _ => {}
            }
        }
        let cause = "it does not trust this folder, or another of its rules comes first";
        warnings.into_iter().chain(self.keeps(&names_still_on(&switches, &off), cause)).collect()
    }

    /// The names that its settings for the project switch off.
    pub(super) fn names_off(&self) -> Vec<String> {
        let file = self.agent.client().project_file(self.machine).map(|it| it.path);
        let rules = Switches::read(self.agent, self.machine).rules.into_iter();
        let ours = rules.filter(|it| it.state == State::Off && Some(&it.file) == file.as_ref());
        let names = ours.filter_map(|rule| match rule.target {
            Target::Name(name) => Some(name),
            _ => None,
        });
        names.collect()
    }

    fn usual_switch(&self) -> Option<SwitchByName> {
        match self.agent.client().switch_style(self.machine) {
            SwitchStyle::ByName(switch) => Some(switch),
            SwitchStyle::Rules(_) => None,
        }
    }

    /// Whether the agent loads the skill by itself, now or once it works in the skill's subfolder.
    fn has(&self, switches: &Switches, skill: Skill<'_>) -> bool {
        let is_in_subfolder = extra_of(skill).is_some_and(|it| it.origin == Origin::Subfolder);
        is_for(self.agent, skill)
            && skill.scope() != Scope::Builtin
            && (is_in_subfolder
                || view::look_up(self.agent, self.machine, switches, skill).is_some())
    }

    fn keeps(&self, names: &[String], cause: &str) -> Option<String> {
        let (agent, listed) = (self.agent, some_of(names));
        (!names.is_empty()).then(|| format!("{agent} keeps {listed} in its own list: {cause}"))
    }

    /// A link in a clone, or a repository at the home, must not lead to the user's own settings.
    fn confined(&self, file: PathBuf) -> Result<PathBuf> {
        if file == self.agent.client().settings_file(self.machine, Level::User) {
            return Err(Error::refused("its settings for this folder are those of every project"));
        }
        Project::at(&self.project.file.with_file_name("")).resolve(&file)?;
        Ok(file)
    }
}

fn names_still_on(switches: &Switches, skills: &[Skill<'_>]) -> Vec<String> {
    let on = skills.iter().filter(|skill| switches.state_of(**skill) != State::Off);
    Vec::from_iter(BTreeSet::from_iter(on.map(|skill| format!("`{}`", skill.name()))))
}

struct Editor<'a> {
    owner: &'a ProjectAgent<'a>,
    usual: SwitchByName,
    replaced: &'a mut Replaced,
}

impl Editor<'_> {
    fn plan(
        &mut self,
        file: ProjectFile,
        off: &[Skill<'_>],
        on: &[Skill<'_>],
        gone: &[&str],
    ) -> Result<Plan> {
        let agent = self.owner.agent;
        let mut plan = Plan::default();
        if off.is_empty() && !file.path.exists() {
            return Ok(plan);
        }
        if let Some(obstacle) = file.obstacle.filter(|_| !off.is_empty()) {
            return Err(Error::refused(obstacle));
        }
        let mut settings = SettingsFile::open(self.owner.confined(file.path)?)?;
        let cleared = on.iter().map(|skill| (skill.name(), agent.name_of(*skill)));
        for (name, its_name) in cleared.chain(gone.iter().map(|name| (*name, (*name).into()))) {
            let changes = settings.changes();
            by_name::clear(&mut settings, self.replaced, agent, self.usual, &its_name)?;
            plan.changed.extend((settings.changes() > changes).then(|| name.into()));
        }
        for &skill in off {
            if self.has_namesake_on(skill) {
                let cause = "another skill has that name, and it switches by name";
                plan.warnings.extend(self.owner.keeps(&[format!("`{}`", skill.name())], cause));
                plan.is_partial = true;
                continue;
            }
            let for_plugin = by_name::plugin_switch(agent, skill);
            let switch = for_plugin.as_ref().map_or(self.usual, |it| it.switch);
            let changes = settings.changes();
            by_name::set(&mut settings, self.replaced, switch, &agent.name_of(skill), false)?;
            if settings.changes() > changes {
                plan.changed.insert(skill.name().into());
                let limits = for_plugin.map(|it| it.limit).into_iter().chain(file.limit);
                plan.warnings.extend(limits.map(|limit| format!("in {agent}, {limit}")));
            }
        }
        plan.edit = settings.into_edit().map(removing_empty_file);
        Ok(plan)
    }

    /// savoir obeys the agent's switches too, so even a namesake out of its sight would be lost.
    fn has_namesake_on(&self, skill: Skill<'_>) -> bool {
        let ProjectAgent { agent, project, .. } = *self.owner;
        skill.namesakes().any(|it| it.is_enabled() && !project.is_off(it) && is_for(agent, it))
    }
}

/// So that `enable` leaves the project as `disable` found it.
fn removing_empty_file(edit: Edit) -> Edit {
    Edit { after: edit.after.filter(|text| !crate::settings_file::is_blank(text)), ..edit }
}
