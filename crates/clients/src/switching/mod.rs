//! Switches skills on or off, in savoir's settings and in those of each agent on the machine.

mod following;
mod replaced;
mod rules_file;

use std::path::PathBuf;

use savoir_runtime::internal::{self, Extra, extra_of};
use savoir_runtime::{Options, Runtime, Scope, Skill};
use savoir_system::fs::Edit;
use savoir_system::{ErrorKind, Result};
use tracing::debug;

pub use self::following::follow_moves;
use self::replaced::Replaced;
pub(crate) use self::rules_file::RulesFile;
use crate::settings_file::SettingsFile;
use crate::switches::{State, Switches};
use crate::{Agent, Level, Machine};

/// How an agent's switch for a skill is written.
pub(crate) enum SwitchStyle {
    /// As a `[[skills.config]]` rule, like savoir's own. The runtime obeys these rules too, so a
    /// file that cannot be edited stops the command.
    Rules(RulesFile),
    /// By name, in the user's settings. That covers any skill of the name, in any project.
    ByName(SwitchByName),
}

pub(crate) type SwitchByName = fn(&mut SettingsFile, name: &str, enabled: bool) -> Result<()>;

/// An agent's switch for one skill of a plugin, which does less than its usual one.
pub(crate) struct PluginSwitch {
    pub(crate) switch: SwitchByName,
    /// What it does and leaves undone, for the user.
    pub(crate) limit: &'static str,
}

#[derive(Debug)]
pub struct Request<'a> {
    /// Each a name, a `scope:name` or a path.
    pub names: &'a [String],
    pub enabled: bool,
    pub dry_run: bool,
}

/// Told as it happens, so that the user knows of the edits made before an error.
#[derive(Debug)]
pub enum Progress<'a> {
    Warning(&'a str),
    /// The edit was made, or would be on a dry run.
    Edited {
        id: &'a str,
        edit: &'a Edit,
    },
    /// The skill is already as asked.
    Unchanged {
        id: &'a str,
    },
}

#[derive(Debug)]
pub struct Switched {
    pub id: String,
    pub files: Vec<PathBuf>,
}

/// What a name of the request stands for.
enum Subject<'a> {
    /// One skill, with its copies.
    Skill(Vec<Skill<'a>>),
    /// A skill that was disabled and then removed, and left its switches behind.
    Gone(&'a str),
}

#[derive(Default)]
struct Plan {
    edits: Vec<Edit>,
    warnings: Vec<String>,
}

impl Request<'_> {
    /// `enabled` or `disabled`.
    pub fn state(&self) -> &'static str {
        if self.enabled { "enabled" } else { "disabled" }
    }
}

/// `options` says where the skills are. It is called once no other savoir can edit the settings.
pub fn switch(
    machine: &Machine,
    request: &Request<'_>,
    options: impl FnOnce() -> Result<Options>,
    mut tell: impl FnMut(Progress<'_>),
) -> Result<Vec<Switched>> {
    let _lock = machine.lock_settings(request.dry_run)?;
    let runtime = Runtime::load(&internal::keeping_copies(options()?));
    // Every name is found first, so that a slip in one changes nothing.
    let subjects: Vec<Subject<'_>> = request
        .names
        .iter()
        .map(|name| find(machine, &runtime, name, request.enabled))
        .collect::<Result<_>>()?;

    let replaced = Replaced::read(machine)?;
    let mut switcher = Switcher { machine, request, saved: replaced.clone(), replaced };
    subjects.iter().map(|subject| switcher.switch(subject, &mut tell)).collect()
}

fn find<'a>(
    machine: &Machine,
    runtime: &'a Runtime,
    name: &'a str,
    enabled: bool,
) -> Result<Subject<'a>> {
    let error = match internal::find_all_to_switch(runtime, name, enabled) {
        Ok(copies) => return Ok(Subject::Skill(copies)),
        Err(error) => error,
    };
    if enabled && error.kind() == ErrorKind::NotFound && !forget_rules(machine, name)?.is_empty() {
        return Ok(Subject::Gone(name));
    }
    Err(error)
}

struct Switcher<'a> {
    machine: &'a Machine,
    request: &'a Request<'a>,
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
        let id = match subject {
            Subject::Skill(copies) if copies.len() == 1 => copies[0].id(),
            Subject::Skill(copies) => copies[0].name().into(),
            Subject::Gone(name) => (*name).into(),
        };
        let mut switched = Switched { id, files: Vec::new() };
        match subject {
            // Each plan is applied before the next is made, since they edit the same files.
            Subject::Skill(copies) => {
                for skill in copies {
                    let plan = self.plan_for_skill(*skill, copies)?;
                    self.apply(plan, &mut switched, tell)?;
                }
                for warning in self.overruled(copies[0]) {
                    tell(Progress::Warning(&warning));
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
        let Request { enabled, dry_run, .. } = *self.request;
        for warning in &plan.warnings {
            tell(Progress::Warning(warning));
        }
        // A value is on record before it is replaced, and until it is back.
        if !enabled {
            self.save_replaced()?;
        }
        for edit in plan.edits {
            debug!(skill = switched.id, file = ?edit.path, enabled, "switching");
            if !dry_run {
                edit.apply()?;
            }
            let is_new = !switched.files.contains(&edit.path);
            if is_new || dry_run {
                tell(Progress::Edited { id: &switched.id, edit: &edit });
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
        let (machine, enabled) = (self.machine, self.request.enabled);
        let mut plan = Plan::default();
        let own = RulesFile::own(machine);
        plan.edits.extend(own.plan_switch(machine, skill, enabled, &mut self.replaced)?);
        let mut spares_namesake = false;
        for agent in machine.present() {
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
        let is_of_plugin = extra_of(skill).is_some_and(Extra::has_plugin_name);
        let for_plugin = agent.client().plugin_switch().filter(|_| is_of_plugin);
        let switch = for_plugin.as_ref().map_or(usual, |it| it.switch);
        match self.plan_by_name(agent, switch, &agent.name_of(skill)) {
            Ok(None) => {}
            Ok(Some(edit)) if self.request.enabled => plan.edits.push(edit),
            Ok(Some(edit)) => {
                plan.edits.push(edit);
                plan.warnings.extend(for_plugin.map(|it| format!("in {agent}, {}", it.limit)));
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
        let machine = self.machine;
        let mut plan = Plan { edits: forget_rules(machine, name)?, warnings: Vec::new() };
        // With no rule left, a switch by name is for another project's skill, or is the user's own.
        if plan.edits.is_empty() {
            return Ok(plan);
        }
        for agent in machine.present() {
            let SwitchStyle::ByName(usual) = agent.client().switch_style(machine) else { continue };
            // `db:seed` may have been a plugin's skill, or a command in a folder.
            let for_plugin = agent.client().plugin_switch().filter(|_| name.contains(':'));
            let mut switches = for_plugin.map(|it| it.switch).into_iter().chain([usual]);
            plan.edits.extend(switches.find_map(|it| self.plan_by_name(agent, it, name).ok()?));
        }
        Ok(plan)
    }

    fn plan_by_name(
        &mut self,
        agent: Agent,
        switch: SwitchByName,
        name: &str,
    ) -> Result<Option<Edit>> {
        let file = agent.client().settings_file(self.machine, Level::User);
        let mut settings = SettingsFile::open(file.clone())?;
        if self.request.enabled {
            for replacement in self.replaced.take(&file, name) {
                replacement.undo(&mut settings)?;
            }
            switch(&mut settings, name, true)?;
            return Ok(settings.into_edit());
        }
        let before = settings.get(&[]).unwrap_or_default();
        switch(&mut settings, name, false)?;
        let after = settings.get(&[]).unwrap_or_default();
        if before != after {
            // What an earlier `disable` noted is out of date: the user has since switched it on.
            self.replaced.take(&file, name);
            self.replaced.note(&file, name, &[], [&before, &after]);
        }
        Ok(settings.into_edit())
    }

    /// Names each rule that savoir does not edit, and that keeps the skill as it was in an agent.
    fn overruled(&self, skill: Skill<'_>) -> Vec<String> {
        if self.request.dry_run {
            return Vec::new();
        }
        let agents = self.machine.present().into_iter().filter(|agent| may_have(*agent, skill));
        let warnings = agents.filter_map(|agent| {
            let switches = Switches::read(agent, self.machine);
            let rule = switches.deciding_rule(skill)?;
            let is_off = rule.state == State::Off;
            let (name, state) = (skill.name(), if is_off { "off" } else { "on" });
            (is_off == self.request.enabled).then(|| {
                format!("`{name}` stays {state} in {agent}, by a rule in `{}`", rule.file.display())
            })
        });
        warnings.collect()
    }
}

/// False for another agent's plugin or command.
fn is_for(agent: Agent, skill: Skill<'_>) -> bool {
    extra_of(skill).is_none_or(|extra| extra.agent == agent.id())
}

/// The agents never see a library or savoir's built-in skills, and their own go by the same names.
fn may_have(agent: Agent, skill: Skill<'_>) -> bool {
    is_for(agent, skill) && !matches!(skill.scope(), Scope::Builtin | Scope::Library)
}

/// Whether a switch that goes by name would catch another skill too.
fn has_namesake(agent: Agent, skill: Skill<'_>, copies: &[Skill<'_>]) -> bool {
    skill.namesakes().any(|it| !copies.contains(&it) && it.is_enabled() && is_for(agent, it))
}

/// The edits that remove the `[[skills.config]]` rules left by a skill that is gone.
fn forget_rules(machine: &Machine, name: &str) -> Result<Vec<Edit>> {
    let mut edits = Vec::from_iter(RulesFile::own(machine).plan_forgetting(machine, name)?);
    for agent in Agent::all() {
        if let SwitchStyle::Rules(file) = agent.client().switch_style(machine) {
            edits.extend(file.plan_forgetting(machine, name)?);
        }
    }
    Ok(edits)
}
