//! Whether Gemini CLI trusts the working folder. If not, it reads no file of it and runs no hook.

use std::path::Path;

use savoir_system::path;
use serde_json::Value;

use crate::Machine;
use crate::settings_file::{self, AgentSettings};

pub(super) const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
pub(super) const RESTRICTED_VARIABLE: &str = "GEMINI_RESTRICTED_MODE";
pub(super) const FILE_VARIABLE: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

pub(super) struct Distrust {
    /// What decides so, as a clause.
    pub(super) reason: String,
    pub(super) fix: String,
}

/// `home` is its folder at user level.
pub(super) fn distrust(
    machine: &Machine,
    home: &Path,
    settings: &AgentSettings,
) -> Option<Distrust> {
    for (name, value) in [(RESTRICTED_VARIABLE, "true"), (TRUST_VARIABLE, "false")] {
        if machine.variable(name) == Some(value) {
            let reason = format!("`{name}={value}` is set in this shell");
            return Some(Distrust { reason, fix: format!("unset `{name}` where you start it") });
        }
    }
    let usual_file = home.join("trustedFolders.json");
    let file = machine.folder_in(FILE_VARIABLE).unwrap_or(&usual_file);
    let is_trusted = machine.variable(TRUST_VARIABLE) == Some("true")
        || !checks_trust(home, settings)
        || is_listed(&machine.locations.cwd, file);
    (!is_trusted).then(|| Distrust {
        reason: format!("this one is not trusted in `{}`", file.display()),
        fix: "run `/permissions` in Gemini CLI to trust the folder".into(),
    })
}

/// A project cannot turn the check off for itself.
fn checks_trust(home: &Path, settings: &AgentSettings) -> bool {
    let deciding = settings
        .each(&["security", "folderTrust", "enabled"])
        .find(|(layer, _)| layer.is_managed || layer.file.parent() == Some(home));
    deciding.is_none_or(|(_, value)| value != false)
}

/// The most specific entry of the file that covers `cwd` decides.
fn is_listed(cwd: &Path, trust_file: &Path) -> bool {
    let cwd = path::real(cwd);
    let content = settings_file::read(trust_file).unwrap_or_default();
    let entries = content.as_object().into_iter().flatten();
    entries
        .filter(|(folder, trust)| cwd.starts_with(path::real(covered(Path::new(folder), trust))))
        .max_by_key(|(folder, _)| folder.len())
        .is_some_and(|(_, trust)| trust != "DO_NOT_TRUST")
}

fn covered<'a>(folder: &'a Path, trust: &Value) -> &'a Path {
    match folder.parent() {
        Some(parent) if trust == "TRUST_PARENT" => parent,
        _ => folder,
    }
}
