//! The skills of Codex's plugins, which it calls `plugin:name`.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use savoir_runtime::Scope;
use savoir_runtime::internal::{Extra, ExtraName, Origin};
use savoir_skill::SKILL_FILE;
use serde_json::Value;

use super::FACTS;
use crate::client::ReadSettings;
use crate::extras::{self, Group};
use crate::settings_file::AgentSettings;

/// It takes the first that is there.
const MANIFESTS: [&str; 3] =
    [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json"];
/// Where it writes a plugin's commands out as skills, when it installs the plugin.
const COMMANDS: &str = ".codex-plugin/migrated-command-skills";
/// The version of a plugin that declares none. It wins over any other.
const UNVERSIONED: &str = "local";

pub(super) fn skills(home: &Path, settings: ReadSettings<'_>) -> Vec<Extra> {
    let cache = home.join("plugins/cache");
    if !cache.is_dir() {
        return Vec::new();
    }
    let settings = settings();
    if settings.get(&["features", "plugins"]) == Some(&Value::Bool(false)) {
        return Vec::new();
    }
    let group =
        Group { agent: FACTS.id, origin: Origin::Plugin, scope: Scope::User, folder: cache };
    let mut skills = Vec::new();
    for id in settings.keys_of(&["plugins"]) {
        let is_enabled = settings.get(&["plugins", id, "enabled"]) != Some(&Value::Bool(false));
        let Some((name, marketplace)) = id.rsplit_once('@').filter(|_| is_enabled) else {
            continue;
        };
        let Some(plugin) = active_version(&group.folder, marketplace, name) else { continue };
        for folder in skill_folders(&plugin) {
            let name = ExtraName::Prefixed(format!("{name}:"));
            skills.push(group.skill(folder.join(SKILL_FILE), name));
        }
    }
    skills
}

pub(super) fn disabling_file(settings: &AgentSettings, name: &str) -> Option<PathBuf> {
    let mut ids = settings.keys_of(&["plugins"]);
    ids.retain(|id| id.split('@').next() == Some(name));
    let files = ids.into_iter().map(|id| {
        let keys = ["plugins", id, "enabled"];
        let (layer, value) = settings.each(&keys).next()?;
        (value == false).then(|| layer.file.clone())
    });
    files.collect::<Option<Vec<_>>>()?.pop()
}

/// The folder of the version that it loads: the highest.
fn active_version(cache: &Path, marketplace: &str, name: &str) -> Option<PathBuf> {
    // A project's settings may have written these two.
    if [marketplace, name].iter().any(|part| part.contains(['/', '\\']) || part.starts_with('.')) {
        return None;
    }
    let versions = extras::subfolders(&cache.join(marketplace).join(name));
    versions.into_iter().filter(|folder| !extras::is_hidden(folder)).max_by_key(|folder| {
        let version = extras::folder_name(folder);
        let release = version.split(['-', '+']).next().unwrap_or_default();
        let numbers: Vec<Option<u64>> = release.split('.').map(|it| it.parse().ok()).collect();
        (version == UNVERSIONED, numbers, !version.contains('-'))
    })
}

/// The manifest's `skills` replaces the default folder.
fn skill_folders(plugin: &Path) -> Vec<PathBuf> {
    let mut manifests = MANIFESTS.iter().map(|file| extras::read_json(&plugin.join(file)));
    let Some(manifest) = manifests.find(Value::is_object) else { return Vec::new() };
    let mut roots = extras::declared_paths(plugin, &manifest["skills"]);
    if roots.is_empty() {
        roots.push(plugin.join("skills"));
    }
    roots.push(plugin.join(COMMANDS));
    roots.into_iter().flat_map(skills_below).collect()
}

fn skills_below(root: PathBuf) -> Vec<PathBuf> {
    let mut skills = Vec::new();
    let mut waiting = VecDeque::from([(root, 0)]);
    let mut listed = 0;
    while let Some((folder, depth)) = waiting.pop_front() {
        if extras::is_skill(&folder) {
            skills.push(folder);
        } else if depth < *FACTS.search.depth.end() && listed < extras::FOLDERS_LISTED {
            listed += 1;
            let visible =
                extras::subfolders(&folder).into_iter().filter(|it| !extras::is_hidden(it));
            waiting.extend(visible.map(|folder| (folder, depth + 1)));
        }
    }
    skills
}
