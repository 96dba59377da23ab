//! Why Claude Code skips savoir's hook.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{managed, validity};
use crate::hook::PROMPT_SUBMIT;
use crate::hook_fault::{HookFault, RegisteredHook, managed_layer, own_layer};
use crate::settings_file::{AgentSettings, Layer};

pub(super) const BARE_VARIABLE: &str = "CLAUDE_CODE_SIMPLE";
pub(super) const SAFE_VARIABLE: &str = "CLAUDE_CODE_SAFE_MODE";
const DISABLE_KEY: &str = "disableAllHooks";
const MANAGED_ONLY_KEY: &str = "allowManagedHooksOnly";
const PLUGINS_ONLY_KEY: &str = "strictPluginOnlyCustomization";
const SHARED_FILE: &str = ".claude/settings.json";
const LOCAL_FILE: &str = ".claude/settings.local.json";

pub(super) fn find(hook: &RegisteredHook<'_>, policy_folder: &Path) -> Vec<HookFault> {
    let settings = settings(hook, policy_folder);
    let mut faults = Vec::from_iter(validity::fault(hook.file));
    faults.extend(disabled(&settings));
    faults.extend(forbidden(&settings));
    for name in [BARE_VARIABLE, SAFE_VARIABLE] {
        faults.extend(variable(hook, &settings, name));
    }
    let shared = hook.machine.locations.cwd.join(SHARED_FILE);
    faults.extend(hook.missed_from_subfolder(&shared, PROMPT_SUBMIT));
    faults
}

/// Folder trust is no sure fault: `claude -p` does without it.
pub(super) fn doubts(hook: &RegisteredHook<'_>, state_file: &Path) -> Vec<String> {
    let mut doubts = vec![
        "the flags `--bare`, `--safe-mode` and `--setting-sources`".into(),
        "a policy from your organisation".into(),
        "a setting that `claude doctor` finds invalid".into(),
    ];
    if !super::plugins::is_trusted(hook.machine) {
        let file = state_file.display();
        doubts.insert(0, format!("the prompt to trust this folder, which `{file}` does not list"));
    }
    doubts
}

/// The files that count in the working folder.
fn settings(hook: &RegisteredHook<'_>, policy_folder: &Path) -> AgentSettings {
    let (machine, cwd) = (hook.machine, &hook.machine.locations.cwd);
    let mut shared = valid_layer(cwd.join(SHARED_FILE));
    // A project's shared file can turn hooks off, and cannot turn the user's choice back.
    shared.take_if(|layer| layer.content[DISABLE_KEY] != true);
    let own = [
        valid_layer(machine.locations.claude.join("settings.json")),
        shared,
        valid_layer(cwd.join(LOCAL_FILE)),
        valid_layer(machine.project().join(LOCAL_FILE)),
    ];
    let policy = managed::settings_files(policy_folder).into_iter().map(managed_layer);
    own.into_iter().flatten().chain(policy).collect()
}

fn valid_layer(file: PathBuf) -> Option<Layer> {
    validity::fault(&file).is_none().then(|| own_layer(file))
}

fn disabled(settings: &AgentSettings) -> Option<HookFault> {
    let (layer, value) = settings.each(&[DISABLE_KEY]).next()?;
    (value == true).then(|| HookFault::setting(&format!("{DISABLE_KEY}: true"), layer))
}

/// These keys count only in an administrator's files, whose lists add up.
fn forbidden(settings: &AgentSettings) -> Vec<HookFault> {
    let managed_only =
        settings.each(&[MANAGED_ONLY_KEY]).next().filter(|(_, value)| *value == true);
    let plugins_only = settings
        .each(&[PLUGINS_ONLY_KEY])
        .take_while(|(_, value)| *value != false)
        .find(|(_, value)| covers_hooks(value));
    let mut faults = Vec::new();
    for (key, found) in [(MANAGED_ONLY_KEY, managed_only), (PLUGINS_ONLY_KEY, plugins_only)] {
        if let Some((layer, value)) = found.filter(|(layer, _)| layer.is_managed) {
            faults.push(HookFault::setting(&format!("{key}: {value}"), layer));
        }
    }
    faults
}

fn covers_hooks(value: &Value) -> bool {
    value == true || value.as_array().is_some_and(|list| list.iter().any(|it| it == "hooks"))
}

/// The `env` of the user's or the administrator's settings counts too, and a project's does not.
fn variable(hook: &RegisteredHook<'_>, settings: &AgentSettings, name: &str) -> Option<HookFault> {
    if hook.machine.variable(name).is_some_and(is_on) {
        return Some(HookFault::variable(name));
    }
    let user_folder = Some(hook.machine.locations.claude.as_path());
    let (layer, value) = settings
        .each(&["env", name])
        .find(|(layer, _)| layer.is_managed || layer.file.parent() == user_folder)?;
    is_on(value.as_str()?).then(|| HookFault::setting(&format!("env.{name}"), layer))
}

fn is_on(value: &str) -> bool {
    matches!(value.trim().to_ascii_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hook_fault::testing::faults_with;

    const USER: &str = ".claude/settings.json";
    const POLICY: &str = "etc/managed-settings.json";
    const ADDITION: &str = "etc/managed-settings.d/10-hooks.json";
    const OFF: &str = r#"{"disableAllHooks": true}"#;
    const ON: &str = r#"{"disableAllHooks": false}"#;
    const MANAGED_ONLY: &str = r#"{"allowManagedHooksOnly": true}"#;
    const NO_HOOKS: &str = r#"{"strictPluginOnlyCustomization": ["hooks"]}"#;
    const NO_SKILLS: &str = r#"{"strictPluginOnlyCustomization": ["skills"]}"#;

    #[test]
    fn a_policy_is_named_with_its_file() {
        for (files, key) in [
            (&[(POLICY, OFF), (USER, ON)][..], DISABLE_KEY),
            (&[(ADDITION, OFF)], DISABLE_KEY),
            (&[(POLICY, MANAGED_ONLY)], MANAGED_ONLY_KEY),
            (&[(POLICY, NO_HOOKS), (ADDITION, NO_SKILLS)], PLUGINS_ONLY_KEY),
            (&[(POLICY, r#"{"strictPluginOnlyCustomization": true}"#)], PLUGINS_ONLY_KEY),
        ] {
            let [fault] = &faults_with("claude", files, find)[..] else { panic!("{files:?}") };
            assert_eq!(fault.kind, "hook-policy");
            let cause = fault.cause.replace('\\', "/");
            assert!(cause.contains(key) && cause.contains(files[0].0), "{fault:?}");
        }
    }

    #[test]
    fn a_policy_that_spares_hooks_is_no_fault() {
        for files in [
            &[(POLICY, ON), (USER, OFF)][..],
            &[(POLICY, OFF), (ADDITION, ON)],
            &[(POLICY, NO_SKILLS)],
            &[(USER, MANAGED_ONLY)],
            &[(USER, NO_HOOKS)],
        ] {
            assert_eq!(faults_with("claude", files, find), [], "{files:?}");
        }
    }
}
