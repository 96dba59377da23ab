//! The skills of Gemini CLI's extensions. They go by their own names.

use std::path::{Path, PathBuf};

use savoir_runtime::Scope;
use savoir_runtime::internal::{Extra, ExtraName, Origin};
use savoir_skill::SKILL_FILE;
use serde_json::Value;
use wildmatch::WildMatch;

use super::FACTS;
use crate::extras::{self, Group};

pub(super) fn skills(home: &Path, cwd: &Path) -> Vec<Extra> {
    let folder = home.join("extensions");
    let installed = extras::subfolders(&folder);
    if installed.is_empty() {
        return Vec::new();
    }
    let enablement = extras::read_json(&folder.join("extension-enablement.json"));
    let group = Group { agent: FACTS.id, origin: Origin::Plugin, scope: Scope::User, folder };
    let mut skills = Vec::new();
    for extension in installed.into_iter().map(source_of) {
        let manifest = extras::read_json(&extension.join("gemini-extension.json"));
        if let Some(own) = manifest["name"].as_str().filter(|it| is_enabled(&enablement[it], cwd)) {
            for folder in extras::skills_at(&extension.join("skills")) {
                let name = ExtraName::Prefixed(String::new());
                if !extras::is_hidden(&folder) {
                    let skill = group.skill(folder.join(SKILL_FILE), name);
                    skills.push(Extra { extension: Some(own.into()), ..skill });
                }
            }
        }
    }
    skills
}

/// `gemini extensions link` leaves only a note of where the extension is.
fn source_of(installed: PathBuf) -> PathBuf {
    let note = extras::read_json(&installed.join(".gemini-extension-install.json"));
    match note["source"].as_str() {
        Some(source) if note["type"] == "link" => source.into(),
        _ => installed,
    }
}

/// The last override that covers the working folder decides. One that starts with `!` disables.
fn is_enabled(enablement: &Value, cwd: &Path) -> bool {
    let cwd = format!("/{}/", cwd.to_string_lossy().replace('\\', "/").trim_matches('/'));
    let overrides = enablement["overrides"].as_array().into_iter().flatten();
    overrides
        .filter_map(Value::as_str)
        .rfind(|rule| WildMatch::new(rule.trim_start_matches('!')).matches(&cwd))
        .is_none_or(|rule| !rule.starts_with('!'))
}
