//! Plans the changes to an agent's settings that switch a skill on or off.

use savoir_runtime::{Scope, Skill, internal};
use savoir_system::Result;
use savoir_system::fs::Edit;
use serde_json::{Value, json};

use crate::settings_file::SettingsFile;
use crate::switches::name_in;
use crate::{Agent, Level, Machine};

/// Whether an agent's switch, which goes by name, would catch a skill other than this one.
pub fn shares_its_switch(skill: Skill<'_>) -> bool {
    internal::namesakes(skill).any(|other| other != skill && other.is_enabled())
}

/// The change to an agent's user settings that switches a skill. The runtime plans Codex's.
pub fn plan(
    agent: Agent,
    machine: &Machine,
    skill: Skill<'_>,
    enabled: bool,
) -> Result<Option<Edit>> {
    // The agents never see these, and their own built-in skills go by the same names.
    let is_unseen = matches!(skill.scope(), Scope::Builtin | Scope::Library);
    if !enabled && (is_unseen || shares_its_switch(skill)) {
        return Ok(None);
    }
    plan_for_name(agent, machine, &name_in(agent, skill), enabled)
}

/// The change that switches whichever skills the agent calls `name`, in any project.
pub fn plan_for_name(
    agent: Agent,
    machine: &Machine,
    name: &str,
    enabled: bool,
) -> Result<Option<Edit>> {
    if agent == Agent::Codex {
        return Ok(None);
    }
    let mut file = SettingsFile::open(machine.settings_file(agent, Level::User))?;
    let (keys, off) = match agent {
        Agent::Claude => (vec!["skillOverrides", name], "off"),
        Agent::OpenCode => (vec!["permission", "skill", name], "deny"),
        _ => {
            let wanted = Vec::from_iter((!enabled).then(|| json!(name)));
            file.replace_items(&["skills", "disabled"], |it| it == name, &wanted)?;
            return Ok(file.into_edit());
        }
    };
    if enabled && file.get(&keys).is_some_and(|it| it == off) {
        file.remove(&keys);
    } else if !enabled {
        // OpenCode takes one word at either level as short for `{"*": word}`.
        for parent in (1..keys.len()).map(|length| &keys[..length]) {
            if let Some(word) = file.get(parent).filter(Value::is_string) {
                file.set(parent, &json!({"*": word}))?;
            }
        }
        file.set(&keys, &json!(off))?;
    }
    Ok(file.into_edit())
}
