//! Sets an agent's switch by name, in one of its settings files.

use savoir_runtime::Skill;
use savoir_runtime::internal::{Extra, Origin, extra_of};
use savoir_system::Result;

use super::replaced::Replaced;
use super::{PluginSwitch, SwitchByName};
use crate::Agent;
use crate::settings_file::SettingsFile;

/// The switch that the skill needs instead of the agent's usual one, if any.
pub(super) fn plugin_switch(agent: Agent, skill: Skill<'_>) -> Option<PluginSwitch> {
    agent.client().plugin_switch().filter(|_| extra_of(skill).is_some_and(Extra::has_plugin_name))
}

/// Warns that the switch for `apps/web:lint` misses the skill where that is called `lint`. A switch
/// for `lint` would catch its namesake too.
pub(super) fn other_name(agent: Agent, skill: Skill<'_>) -> Option<String> {
    extra_of(skill).filter(|extra| extra.origin == Origin::Subfolder)?;
    let (folder, name) = skill.name().rsplit_once(':')?;
    Some(format!(
        "started in `{folder}`, {agent} calls the skill `{name}`, and this switch does not hold \
         there: give it a name of its own, and disable that"
    ))
}

/// Notes the user's own value when it replaces one, and gives it back when it enables.
pub(super) fn set(
    settings: &mut SettingsFile,
    replaced: &mut Replaced,
    switch: SwitchByName,
    name: &str,
    enabled: bool,
) -> Result<()> {
    let file = settings.path.clone();
    if enabled {
        for replacement in replaced.take(&file, name) {
            replacement.undo(settings)?;
        }
        return switch(settings, name, true);
    }
    let before = settings.get(&[]).unwrap_or_default();
    switch(settings, name, false)?;
    let after = settings.get(&[]).unwrap_or_default();
    if before != after {
        // What an earlier `disable` noted is out of date: the user has since switched it on.
        replaced.take(&file, name);
        replaced.note(&file, name, &[], [&before, &after]);
    }
    Ok(())
}

/// Enables a name with no skill to ask: `db:seed` may be a plugin's skill, or a command.
pub(super) fn clear(
    settings: &mut SettingsFile,
    replaced: &mut Replaced,
    agent: Agent,
    usual: SwitchByName,
    name: &str,
) -> Result<()> {
    let for_plugin = agent.client().plugin_switch().filter(|_| name.contains(':'));
    let mut switches = for_plugin.map(|it| it.switch).into_iter().chain([usual]);
    switches.try_for_each(|switch| set(settings, replaced, switch, name, true))
}
