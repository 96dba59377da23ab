//! What a repository's plugins and lockfiles say of its skills.
//!
//! They belong to other tools, so one that cannot be read says nothing, and stops nothing.

use std::collections::{BTreeMap, HashSet};

use savoir_system::toml;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Files, SKILLS_FOLDER, split_at_skills_folder};

/// The file that marks a plugin as the output of `savoir pack`.
pub const PLUGIN_MARKER: &str = ".savoir-plugin";
const PLUGIN_FILES: [&str; 2] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const OUR_LOCKFILE: &str = "savoir.lock";
const NPM_LOCKFILE: &str = "skills-lock.json";

/// Whether the rule may read this file, so that a caller can fetch them all at once.
pub fn is_record(path: &str) -> bool {
    let others = [MARKETPLACE, OUR_LOCKFILE, NPM_LOCKFILE, PLUGIN_MARKER];
    PLUGIN_FILES.iter().chain(&others).any(|name| path.ends_with(name))
}

pub(super) struct Records {
    /// The skills, and the folders of skills, that plugins name.
    pub(super) declared: HashSet<String>,
    /// The names of the skills that came from other sources.
    pub(super) installed: HashSet<String>,
    /// The `skills` folders that `savoir pack` wrote.
    pub(super) packed: HashSet<String>,
}

impl Records {
    pub(super) fn read(folders: &[String], files: &impl Files) -> Self {
        let skills_folders: HashSet<&str> =
            folders.iter().filter_map(|folder| Some(split_at_skills_folder(folder)?.0)).collect();
        let packed = skills_folders.into_iter().filter(|skills_folder| {
            let plugin = skills_folder.trim_end_matches(SKILLS_FOLDER);
            files.text(&format!("{plugin}{PLUGIN_MARKER}")).is_some()
        });
        Self {
            declared: declared(files).into_iter().collect(),
            installed: installed(files),
            packed: packed.map(String::from).collect(),
        }
    }
}

fn installed(files: &impl Files) -> HashSet<String> {
    #[derive(Deserialize)]
    struct Lockfile {
        skills: BTreeMap<String, IgnoredAny>,
    }
    let ours: Option<Lockfile> =
        files.text(OUR_LOCKFILE).and_then(|text| toml::parse(&text, OUR_LOCKFILE.as_ref()).ok());
    let npm = files.text(NPM_LOCKFILE).and_then(|text| serde_json::from_str(&text).ok());
    let names = ours.into_iter().chain(npm).flat_map(|lockfile| lockfile.skills.into_keys());
    // npm's installer records a skill's own name, and makes a folder's name of it.
    names.flat_map(|name| [crate::name::slug(&name), name]).collect()
}

/// The folders named by the plugin at the top, and by each plugin of the marketplace there.
fn declared(files: &impl Files) -> Vec<String> {
    let listed = marketplace(files).into_iter().flat_map(|plugin| plugin.folders);
    folders_of_plugin(files, ".", None).into_iter().chain(listed).collect()
}

/// One entry of a marketplace.
pub struct Plugin {
    pub name: Option<String>,
    pub category: Option<String>,
    /// Its skills, or the folders that hold them.
    pub folders: Vec<String>,
}

/// The plugins that the marketplace at the top keeps in its own repository.
pub fn marketplace(files: &impl Files) -> Vec<Plugin> {
    let marketplace = json(files, MARKETPLACE).unwrap_or_default();
    let root = marketplace["metadata"]["pluginRoot"].as_str().unwrap_or(".");
    let plugin = |entry: &Value| {
        // A `source` that is no text is another repository.
        let base = format!("{root}/{}", entry["source"].as_str()?);
        let [name, category] =
            ["name", "category"].map(|key| entry[key].as_str().map(String::from));
        Some(Plugin { name, category, folders: folders_of_plugin(files, &base, Some(entry)) })
    };
    marketplace["plugins"].as_array().into_iter().flatten().filter_map(plugin).collect()
}

/// The first to have `skills` decides: the marketplace's `entry`, then the plugin's own files.
fn folders_of_plugin(files: &impl Files, base: &str, entry: Option<&Value>) -> Vec<String> {
    let mut manifest = entry.cloned();
    for file in PLUGIN_FILES {
        if manifest.as_ref().is_none_or(|it| it["skills"].is_null()) {
            manifest = json(files, &format!("{base}/{file}")).or(manifest);
        }
    }
    let paths = match manifest.as_ref().map(|it| &it["skills"]) {
        None => Vec::new(),
        Some(Value::Array(paths)) => paths.iter().filter_map(Value::as_str).collect(),
        Some(other) => vec![other.as_str().unwrap_or(SKILLS_FOLDER)],
    };
    paths.into_iter().filter_map(|path| files.real(&format!("{base}/{path}"))).collect()
}

fn json(files: &impl Files, path: &str) -> Option<Value> {
    let text = files.text(&files.real(path)?)?;
    serde_json::from_str(&text).inspect_err(|error| tracing::debug!(path, %error, "no JSON")).ok()
}
