//! Switches skills on or off, in savoir's settings and in those of each agent on the machine.

mod following;
mod rules_file;

use std::path::PathBuf;

use savoir_runtime::{Options, Runtime, Scope, Skill};
use savoir_system::fs::Edit;
use savoir_system::{ErrorKind, Result};
use tracing::debug;

pub use self::following::follow_moves;
pub(crate) use self::rules_file::RulesFile;
use crate::settings_file::SettingsFile;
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
    Skill(Skill<'a>),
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
    let runtime = Runtime::load(&options()?);
    // Every name is found first, so that a slip in one changes nothing.
    let subjects: Vec<Subject<'_>> = request
        .names
        .iter()
        .map(|name| find(machine, &runtime, name, request.enabled))
        .collect::<Result<_>>()?;

    let mut switched = Vec::new();
    // Each plan is applied before the next is made, since they edit the same files.
    for subject in subjects {
        let (id, plan) = match subject {
            Subject::Skill(skill) => (skill.id(), plan_for_skill(machine, skill, request)?),
            Subject::Gone(name) => (name.into(), plan_for_gone(machine, name)?),
        };
        for warning in &plan.warnings {
            tell(Progress::Warning(warning));
        }
        for edit in &plan.edits {
            debug!(skill = id, file = ?edit.path, enabled = request.enabled, "switching");
            if !request.dry_run {
                edit.apply()?;
            }
            tell(Progress::Edited { id: &id, edit });
        }
        if plan.edits.is_empty() {
            tell(Progress::Unchanged { id: &id });
        }
        let files = plan.edits.into_iter().map(|edit| edit.path).collect();
        switched.push(Switched { id, files });
    }
    Ok(switched)
}

fn find<'a>(
    machine: &Machine,
    runtime: &'a Runtime,
    name: &'a str,
    enabled: bool,
) -> Result<Subject<'a>> {
    let error = match runtime.find_to_switch(name, enabled) {
        Ok(skill) => return Ok(Subject::Skill(skill)),
        Err(error) => error,
    };
    if enabled && error.kind() == ErrorKind::NotFound && !forget_rules(machine, name)?.is_empty() {
        return Ok(Subject::Gone(name));
    }
    Err(error)
}

fn plan_for_skill(machine: &Machine, skill: Skill<'_>, request: &Request<'_>) -> Result<Plan> {
    let enabled = request.enabled;
    let name = skill.name();
    // The agents never see these, and their own built-in skills go by the same names.
    let spares_agents = !enabled && matches!(skill.scope(), Scope::Builtin | Scope::Library);
    // A switch that goes by name would catch the other skill too.
    let spares_namesake = !enabled && skill.namesakes().any(|it| it != skill && it.is_enabled());

    let mut plan = Plan::default();
    plan.edits.extend(RulesFile::own(machine).plan_switch(machine, skill, enabled)?);
    let agents = if spares_agents { Vec::new() } else { machine.present() };
    for agent in agents {
        let switch = match agent.client().switch_style(machine) {
            SwitchStyle::Rules(file) => {
                plan.edits.extend(file.plan_switch(machine, skill, enabled)?);
                continue;
            }
            SwitchStyle::ByName(_) if spares_namesake => continue,
            SwitchStyle::ByName(switch) => switch,
        };
        match plan_by_name(agent, machine, switch, &agent.client().name_of(skill), enabled) {
            Ok(None) => {}
            Ok(Some(edit)) => {
                plan.edits.push(edit);
                if !enabled && skill.scope() == Scope::Project {
                    plan.warnings.push(format!(
                        "{agent} switches by name, so this covers a `{name}` in any other project \
                         too"
                    ));
                }
            }
            Err(error) => {
                let state = request.state();
                plan.warnings.push(format!("not {state} in {agent}: {}", error.one_line()));
            }
        }
    }
    if spares_namesake {
        plan.warnings.push(format!(
            "another skill is named `{name}`, so the agents that switch by name are left as they \
             are"
        ));
    }
    Ok(plan)
}

fn plan_for_gone(machine: &Machine, name: &str) -> Result<Plan> {
    let mut plan = Plan { edits: forget_rules(machine, name)?, warnings: Vec::new() };
    // With no rule left, a switch by name is for a skill of another project, or is the user's own.
    if plan.edits.is_empty() {
        return Ok(plan);
    }
    for agent in machine.present() {
        if let SwitchStyle::ByName(switch) = agent.client().switch_style(machine)
            && let Ok(edit) = plan_by_name(agent, machine, switch, name, true)
        {
            plan.edits.extend(edit);
        }
    }
    Ok(plan)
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

fn plan_by_name(
    agent: Agent,
    machine: &Machine,
    switch: SwitchByName,
    name: &str,
    enabled: bool,
) -> Result<Option<Edit>> {
    let mut settings = SettingsFile::open(agent.client().settings_file(machine, Level::User))?;
    switch(&mut settings, name, enabled)?;
    Ok(settings.into_edit())
}
