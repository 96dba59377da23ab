//! The lists of tools that keep Mistral Vibe's model from savoir's search.

use super::{MistralVibe, listed_at, switches};
use crate::client::Client;
use crate::hook_fault::HookFault;
use crate::registration::{SEARCH_TOOL, SERVER};
use crate::{Level, Machine};

const ENABLED_KEY: &str = "enabled_tools";
pub(super) const DISABLED_KEY: &str = "disabled_tools";
/// The model calls every MCP tool through this one.
const SCRIPT_TOOL: &str = "run_typescript";

pub(super) fn fault(machine: &Machine) -> Option<HookFault> {
    let search = format!("{SERVER}_{SEARCH_TOOL}");
    [search.as_str(), SCRIPT_TOOL].into_iter().find_map(|tool| {
        let (key, level) = list_against(machine, tool)?;
        let file = MistralVibe.settings_file(machine, level);
        let cause = format!("`{key}` in `{}` takes `{tool}` from its model", file.display());
        Some(HookFault::off(cause, "change that list: the model needs the tool to search"))
    })
}

/// The disabled tools of the two levels add up, and a project's enabled ones replace the user's.
fn list_against(machine: &Machine, tool: &str) -> Option<(&'static str, Level)> {
    let has_tool = |level, key| {
        listed_at(machine, level, key).iter().any(|pattern| switches::matches(pattern, tool))
    };
    if let Some(level) = Level::BOTH.into_iter().find(|level| has_tool(*level, DISABLED_KEY)) {
        return Some((DISABLED_KEY, level));
    }
    let mut levels = Level::BOTH.into_iter();
    let level = levels.rfind(|level| !listed_at(machine, *level, ENABLED_KEY).is_empty())?;
    (!has_tool(level, ENABLED_KEY)).then_some((ENABLED_KEY, level))
}
