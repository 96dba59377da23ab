//! Why Gemini CLI skips savoir's hook.

use std::path::PathBuf;

use super::{GeminiCli, PROMPT_EVENT, trust};
use crate::Level;
use crate::client::Client;
use crate::hook_fault::{self, HookFault, RegisteredHook, managed_layer, own_layer};
use crate::settings_file::AgentSettings;
use crate::strict_json::{self, Flaw};

pub(super) const DEFAULTS_VARIABLE: &str = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH";

pub(super) fn find(hook: &RegisteredHook<'_>) -> Vec<HookFault> {
    let machine = hook.machine;
    let project_file = machine.locations.cwd.join(".gemini/settings.json");
    let distrust = trust::distrust(machine, &GeminiCli.home(machine), hook.settings);
    let settings = settings(hook, distrust.is_none().then(|| project_file.clone()));

    let mut faults = Vec::from_iter(strict_json::fault(hook.file, &[Flaw::TrailingComma]));
    faults.extend(disabled(&settings));
    faults.extend(listed_as_disabled(hook, &settings));
    faults.extend(hook.missed_from_subfolder(&project_file, PROMPT_EVENT));
    faults.extend(distrust.map(|distrust| {
        let cause = format!("it runs hooks only in a trusted folder, and {}", distrust.reason);
        HookFault::untrusted(cause, distrust.fix)
    }));
    faults
}

/// The files that count in the working folder.
fn settings(hook: &RegisteredHook<'_>, project_file: Option<PathBuf>) -> AgentSettings {
    let system = GeminiCli.managed_settings_files(hook.machine);
    let defaults = match hook.machine.folder_in(DEFAULTS_VARIABLE) {
        Some(file) => Some(file.into()),
        None => system.last().map(|file| file.with_file_name("system-defaults.json")),
    };
    let own = [GeminiCli.settings_file(hook.machine, Level::User)].into_iter().chain(project_file);
    let weaker = defaults.map(managed_layer).into_iter().chain(own.map(own_layer));
    weaker.chain(system.into_iter().map(managed_layer)).collect()
}

fn disabled(settings: &AgentSettings) -> Option<HookFault> {
    let (layer, value) = settings.each(&["hooksConfig", "enabled"]).next()?;
    (value == false).then(|| HookFault::setting("hooksConfig.enabled: false", layer))
}

/// The lists of all files add up. A hook is listed by its name, or by its command if it has none.
fn listed_as_disabled(hook: &RegisteredHook<'_>, settings: &AgentSettings) -> Option<HookFault> {
    let handler = hook_fault::handlers(hook.file, PROMPT_EVENT).into_iter().next()?;
    let name = handler.entry.get("name").unwrap_or(&handler.entry["command"]);
    let (layer, _) = settings
        .each(&["hooksConfig", "disabled"])
        .find(|(_, list)| list.as_array().is_some_and(|list| list.contains(name)))?;
    let mut fault = HookFault::setting("hooksConfig.disabled", layer);
    if !layer.is_managed {
        fault.problem.fix = format!("remove {name} from that list");
    }
    Some(fault)
}
