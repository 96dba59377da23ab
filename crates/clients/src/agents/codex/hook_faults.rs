//! Why Codex skips savoir's hook.

use std::path::{Path, PathBuf};

use savoir_system::{git, path};
use serde_json::Value;

use super::hook_trust;
use crate::hook::PROMPT_SUBMIT;
use crate::hook_fault::{self, HookFault, RegisteredHook, managed_layer, own_layer};
use crate::registration::USUAL_START_EVENTS;
use crate::settings_file::{self, AgentSettings, Layer};
use crate::strict_json::{self, Flaw};
use crate::{Level, Machine};

/// The feature's name, then its former one, which counts only where no file has the first.
const FEATURES: [&str; 2] = ["hooks", "codex_hooks"];
const MANAGED_ONLY_KEY: &str = "allow_managed_hooks_only";
/// All that it takes at the top of `hooks.json`.
const FILE_KEYS: [&str; 2] = ["hooks", "description"];

pub(super) fn policy_folder() -> &'static Path {
    Path::new(if cfg!(windows) { r"C:\ProgramData\OpenAI\Codex" } else { "/etc/codex" })
}

pub(super) fn find(hook: &RegisteredHook<'_>, policy_folder: &Path) -> Vec<HookFault> {
    let machine = hook.machine;
    let user = own_layer(machine.locations.codex.join("config.toml"));
    let requirements = managed_layer(policy_folder.join("requirements.toml"));
    let mut faults = Vec::new();
    if requirements.content[MANAGED_ONLY_KEY] == true {
        faults.push(HookFault::setting(&format!("{MANAGED_ONLY_KEY} = true"), &requirements));
    }
    let required = AgentSettings::from_iter([requirements]);
    let settings = settings(machine, &user, policy_folder);
    if let Some((name, layer, false)) = feature(&required).or_else(|| feature(&settings)) {
        faults.push(HookFault::setting(&format!("features.{name} = false"), layer));
    }
    if hook.level == Level::Project {
        faults.extend(untrusted_project(machine, &user));
    }
    let file = file_read(hook);
    faults.extend(refused_file(&file).or_else(|| fault_of_handlers(&file, &user)));
    faults
}

/// It asks for trust in each event's hook apart.
pub(super) fn skipped_starts(hook: &RegisteredHook<'_>) -> Option<HookFault> {
    let user = own_layer(hook.machine.locations.codex.join("config.toml"));
    let file = file_read(hook);
    let mut events = Vec::from_iter(USUAL_START_EVENTS.iter().map(|event| event.name));
    events.retain(|event| {
        let handlers = hook_fault::handlers(&file, event);
        !handlers.is_empty()
            && handlers.iter().all(|it| hook_trust::fault(&file, it, &user).is_some())
    });
    (!events.is_empty()).then(|| {
        let cause = format!(
            "it runs savoir's hook on a prompt, and not on `{}`, where that is not trusted or is \
             off, so a model that starts may not be told to search",
            events.join("` or `")
        );
        HookFault::untrusted(cause, "run `/hooks` in Codex, and trust each of savoir's hooks")
    })
}

fn file_read(hook: &RegisteredHook<'_>) -> PathBuf {
    match hook.level {
        Level::User => hook.file.into(),
        Level::Project => main_checkout(hook.machine.project()).join(".codex").join("hooks.json"),
    }
}

pub(super) fn doubts() -> Vec<String> {
    let flags = "the flags `--disable hooks`, `--config` and `--profile`";
    vec![flags.into(), "a policy from your organisation".into()]
}

/// The files that count in the working folder, but for the administrator's requirements.
fn settings(machine: &Machine, user: &Layer, policy_folder: &Path) -> AgentSettings {
    let mut folders = Vec::from_iter(git::up_to_root(&machine.locations.cwd));
    folders.retain(|folder| is_trusted(folder, machine, user));
    let projects = folders.iter().rev().map(|folder| own_layer(folder.join(".codex/config.toml")));
    let weakest = [managed_layer(policy_folder.join("config.toml")), user.clone()];
    let strongest = managed_layer(policy_folder.join("managed_config.toml"));
    weakest.into_iter().chain(projects).chain([strongest]).collect()
}

/// The name under which a file sets the feature, that file, and whether the feature is on.
fn feature(settings: &AgentSettings) -> Option<(&'static str, &Layer, bool)> {
    FEATURES.into_iter().find_map(|name| {
        let (layer, value) = settings.each(&["features", name]).next()?;
        Some((name, layer, value.as_bool()?))
    })
}

/// The trust of a folder above the repository does not reach into it.
fn is_trusted(folder: &Path, machine: &Machine, user: &Layer) -> bool {
    let deciding = [folder, machine.project(), &main_checkout(machine.project())].map(path::real);
    let projects = user.content["projects"].as_object();
    let entry = deciding.iter().find_map(|folder| {
        projects?.iter().find(|(written, _)| path::real(Path::new(written)) == *folder)
    });
    entry.is_some_and(|(_, project)| project["trust_level"] == "trusted")
}

fn untrusted_project(machine: &Machine, user: &Layer) -> Option<HookFault> {
    (!is_trusted(machine.project(), machine, user)).then(|| {
        let file = user.file.display();
        let cause = format!("it skips the hooks of this project, which is not trusted in `{file}`");
        HookFault::untrusted(cause, "start Codex here, and trust the project when it asks")
    })
}

/// A linked git worktree has the hooks and the trust of its main checkout.
fn main_checkout(project: &Path) -> PathBuf {
    let pointer = savoir_system::fs::TextFile::read(&project.join(".git")).unwrap_or_default();
    let own_folder = project.join(pointer.text.trim_start_matches("gitdir:").trim());
    match own_folder.parent().filter(|parent| parent.ends_with(".git/worktrees")) {
        Some(worktrees) => path::real(worktrees.ancestors().nth(2).unwrap_or(project)),
        None => project.into(),
    }
}

fn refused_file(file: &Path) -> Option<HookFault> {
    strict_json::fault(file, &[Flaw::Bom, Flaw::Comment, Flaw::TrailingComma]).or_else(|| {
        let content = settings_file::read(file).ok()?;
        if let Some(key) = content.as_object()?.keys().find(|it| !FILE_KEYS.contains(&it.as_str()))
        {
            let flaw = format!("it does not know the key `{key}`");
            return Some(HookFault::refused_file(file, &flaw, "remove that key"));
        }
        let flaw = "a `timeout` is not a whole number";
        has_wrong_timeout(&content).then(|| HookFault::refused_file(file, flaw, "correct it"))
    })
}

fn has_wrong_timeout(content: &Value) -> bool {
    let groups = content["hooks"][PROMPT_SUBMIT].as_array().into_iter().flatten();
    let mut entries = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    entries.any(|entry| !entry["timeout"].is_null() && !entry["timeout"].is_u64())
}

/// One of savoir's commands that runs is enough.
fn fault_of_handlers(file: &Path, user: &Layer) -> Option<HookFault> {
    let handlers = hook_fault::handlers(file, PROMPT_SUBMIT);
    let faults: Option<Vec<HookFault>> =
        handlers.iter().map(|handler| hook_trust::fault(file, handler, user)).collect();
    faults?.into_iter().next().or_else(|| {
        let cause = format!("in a git worktree it reads `{}`, not this one's", file.display());
        Some(HookFault::off(cause, "run `savoir connect codex --project` in the main checkout"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Problem;
    use crate::hook_fault::testing::faults_with;

    const USER: &str = ".codex/config.toml";
    const REQUIREMENTS: &str = "etc/requirements.toml";
    const OFF: &str = "features.hooks = false";
    const ON: &str = "features.hooks = true";

    /// The hook is not trusted here, which is another matter.
    fn faults(files: &[(&str, &str)]) -> Vec<Problem> {
        let hooks = r#"{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "savoir hook"}]}]}}"#;
        let mut faults =
            faults_with("codex", &[files, &[(".codex/hooks.json", hooks)]].concat(), find);
        faults.retain(|fault| fault.kind != "hook-untrusted");
        faults
    }

    #[test]
    fn a_policy_is_named_with_its_file() {
        for files in [
            &[(REQUIREMENTS, "allow_managed_hooks_only = true")][..],
            &[(REQUIREMENTS, OFF), (USER, ON)],
            &[(REQUIREMENTS, "features.codex_hooks = false")],
            &[("etc/managed_config.toml", OFF), (USER, ON)],
            &[("etc/config.toml", OFF)],
        ] {
            let [fault] = &faults(files)[..] else { panic!("{files:?}") };
            let (file, setting) = files[0];
            assert_eq!(fault.kind, "hook-policy");
            assert!(
                fault.cause.replace('\\', "/").contains(file) && fault.cause.contains(setting),
                "{fault:?}"
            );
        }
    }

    #[test]
    fn the_strongest_file_decides() {
        assert_eq!(faults(&[(REQUIREMENTS, ON), (USER, OFF)]), []);
        assert_eq!(faults(&[("etc/config.toml", OFF), (USER, ON)]), []);
    }
}
