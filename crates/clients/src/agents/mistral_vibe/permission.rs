//! What lets Mistral Vibe's model search, and read a skill's files, with no prompt.

use std::path::{Path, PathBuf};

use savoir_system::path;
use serde_json::json;

use super::MistralVibe;
use crate::client::Client;
use crate::connect::Permitted;
use crate::registration::{Permission, SERVER};
use crate::transcript::items;
use crate::{Level, Machine, settings_file};

const READ_KEYS: &[&str] = &["tools", "read_file", "allowlist"];

pub(super) fn needed(machine: &Machine, level: Level, permitted: &Permitted) -> Permission {
    let file = MistralVibe.settings_file(machine, level);
    let mut parts = Vec::new();
    for tool in permitted.tools {
        let keys = vec!["tools".into(), format!("{SERVER}_{tool}"), "permission".into()];
        parts.push(Permission::Value { file: file.clone(), keys, value: json!("always") });
    }
    // A project's settings are shared, and must not open a colleague's home.
    if permitted.loading && level == Level::User {
        let rules = personal_folders(machine).map(|folder| read_rule(&folder)).into();
        parts.push(Permission::Rules { file, keys: READ_KEYS, rules });
    }
    Permission::Several(parts)
}

/// The personal folders that have their rule.
pub(super) fn readable_folders(machine: &Machine) -> Vec<PathBuf> {
    let settings = settings_file::read(&MistralVibe.settings_file(machine, Level::User));
    let settings = settings.unwrap_or_default();
    let Some(allowed) = settings_file::at(&settings, READ_KEYS) else { return Vec::new() };
    let mut folders = Vec::from(personal_folders(machine));
    folders.retain(|folder| items(allowed).any(|rule| *rule == read_rule(folder)));
    folders
}

/// It asks even for the files of a skill that its own tool has just loaded. A library skill comes
/// through savoir's tools, and so do its files.
fn personal_folders(machine: &Machine) -> [PathBuf; 2] {
    [MistralVibe.home(machine).join("skills"), machine.locations.home.join(".agents/skills")]
}

/// It compares real paths, and the folder may not exist yet.
fn read_rule(folder: &Path) -> String {
    let existing = folder.ancestors().find(|it| it.exists()).unwrap_or(folder);
    let below = folder.strip_prefix(existing).unwrap_or(folder);
    let real: PathBuf = path::real(existing).join(below).components().collect();
    format!("vibe-path:directory_recursive:{}", real.display())
}
