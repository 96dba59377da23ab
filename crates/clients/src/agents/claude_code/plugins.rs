//! The skills and commands of Claude Code's plugins, which it calls `plugin:name`.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use savoir_runtime::Scope;
use savoir_runtime::internal::{Extra, ExtraName, Origin};
use savoir_skill::{Document, SKILL_FILE};
use serde_json::Value;

use super::{FACTS, START_VARIABLE, commands, state_file};
use crate::client::ReadSettings;
use crate::extras::{self, Group};
use crate::settings_file::AgentSettings;
use crate::{Machine, Root};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
pub(super) const ENABLED_KEY: &str = "enabledPlugins";
/// The marketplace in the id of a plugin that lies in a skill folder.
const IN_SKILL_FOLDER: &str = "skills-dir";
/// Looking for plugins among more entries would slow every prompt. Their skills are then found like
/// any others of the root, without the plugin's name.
const LARGEST_ROOT: usize = 200;

pub(super) fn skills(machine: &Machine, roots: &[Root], settings: ReadSettings<'_>) -> Vec<Extra> {
    let settings = LazyCell::new(settings);
    let mut skills = Vec::new();
    let folder = machine.locations.claude.join("plugins");
    if folder.is_dir() {
        let mut store = Store::read(&folder);
        let group = Group { agent: FACTS.id, origin: Origin::Plugin, scope: Scope::User, folder };
        for id in settings.keys_of(&[ENABLED_KEY]) {
            if is_enabled(machine, &settings, id) == Some(true) {
                skills.extend(store.plugin(id, machine).iter().flat_map(|it| it.skills(&group)));
            }
        }
    }
    for root in roots {
        for plugin in plugins_in(&root.path) {
            let id = format!("{}@{IN_SKILL_FOLDER}", plugin.name);
            let is_on = is_enabled(machine, &settings, &id)
                .unwrap_or(plugin.manifest["defaultEnabled"] != false);
            if is_on && (root.scope != Scope::Project || is_trusted(machine)) {
                let (scope, folder) = (root.scope, plugin.folder.clone());
                let group = Group { agent: FACTS.id, origin: Origin::Plugin, scope, folder };
                // A `SKILL.md` at its top is an ordinary skill of the root.
                let own = plugin.skills(&group).into_iter();
                skills.extend(own.filter(|skill| skill.location() != plugin.folder));
            }
        }
    }
    skills
}

pub(super) fn disabling_file(
    machine: &Machine,
    settings: &AgentSettings,
    name: &str,
) -> Option<PathBuf> {
    let mut ids = settings.keys_of(&[ENABLED_KEY]);
    ids.retain(|id| id.split('@').next() == Some(name));
    let switches = Vec::from_iter(ids.iter().filter_map(|id| switch(machine, settings, id)));
    let (file, _) = switches.first().filter(|_| switches.iter().all(|(_, is_on)| !is_on))?;
    Some(file.into())
}

fn is_enabled(machine: &Machine, settings: &AgentSettings, id: &str) -> Option<bool> {
    switch(machine, settings, id).map(|(_, is_on)| is_on)
}

/// The file that decides on a plugin, and whether that is on. The project's shared settings count
/// only when Claude Code was started at the project's top.
fn switch<'a>(
    machine: &Machine,
    settings: &'a AgentSettings,
    id: &str,
) -> Option<(&'a Path, bool)> {
    let start = machine.folder_in(START_VARIABLE).unwrap_or(&machine.locations.cwd);
    let shared = machine.project().join(".claude/settings.json");
    let is_read = |file: &Path| {
        file != shared || start == machine.project() || file.starts_with(&machine.locations.claude)
    };
    let keys = [ENABLED_KEY, id];
    let (layer, value) = settings.each(&keys).find(|(layer, _)| is_read(&layer.file))?;
    Some((&layer.file, *value != false))
}

/// It writes a folder's path with `/`, on Windows too.
pub(super) fn is_trusted(machine: &Machine) -> bool {
    let state = extras::read_json(&state_file(machine));
    let mut folders = machine.locations.cwd.ancestors();
    folders.any(|it| {
        state["projects"][savoir_skill::files::slashed(it)]["hasTrustDialogAccepted"] == true
    })
}

/// The plugins that lie in a root.
fn plugins_in(root: &Path) -> Vec<Plugin> {
    let entries = std::fs::read_dir(root).into_iter().flatten().flatten().take(LARGEST_ROOT + 1);
    let mut names: Vec<String> =
        entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    if names.len() > LARGEST_ROOT {
        return Vec::new();
    }
    names.retain(|name| root.join(name).join(MANIFEST).is_file());
    names.sort_unstable();
    names.iter().map(|name| Plugin::read(name, root.join(name))).collect()
}

/// What Claude Code has recorded of its marketplaces and of the plugins that it installed.
struct Store {
    installed: Value,
    marketplaces: Value,
    /// The `marketplace.json` of each marketplace that was needed so far.
    catalogs: HashMap<String, Value>,
}

impl Store {
    fn read(folder: &Path) -> Self {
        Self {
            installed: extras::read_json(&folder.join("installed_plugins.json")),
            marketplaces: extras::read_json(&folder.join("known_marketplaces.json")),
            catalogs: HashMap::new(),
        }
    }

    fn plugin(&mut self, id: &str, machine: &Machine) -> Option<Plugin> {
        let (name, marketplace) = id.rsplit_once('@')?;
        if let Some(plugin) = self.plugin_in_folder(name, marketplace) {
            return Some(plugin);
        }
        let install = install_for(&self.installed["plugins"][id], machine.project())?;
        let mut plugin = Plugin::read(name, install["installPath"].as_str()?.into());
        plugin.listing = install["entryDeclarations"].clone();
        // Older versions recorded none of that. A catalog is large and seldom adds to a manifest.
        if plugin.listing.is_null() && plugin.manifest.is_null() {
            plugin.listing = self.listing(name, marketplace).unwrap_or_default();
        }
        Some(plugin)
    }

    /// A marketplace that is a folder is read in place, and not from the installed copy.
    fn plugin_in_folder(&mut self, name: &str, marketplace: &str) -> Option<Plugin> {
        let known = &self.marketplaces[marketplace];
        let is_folder = known["source"]["source"] == "directory";
        let top = PathBuf::from(known["installLocation"].as_str().filter(|_| is_folder)?);
        let listing = self.listing(name, marketplace)?;
        let folder = extras::declared_paths(&top, &listing["source"]).pop()?;
        Some(Plugin { listing, ..Plugin::read(name, folder) })
    }

    fn listing(&mut self, name: &str, marketplace: &str) -> Option<Value> {
        let top = Path::new(self.marketplaces[marketplace]["installLocation"].as_str()?);
        let catalog = self.catalogs.entry(marketplace.into());
        let catalog = catalog.or_insert_with(|| extras::read_json(&top.join(MARKETPLACE)));
        catalog["plugins"].as_array()?.iter().find(|plugin| plugin["name"] == name).cloned()
    }
}

/// A plugin may be installed for several projects and for the user, each in its own version.
fn install_for<'a>(installs: &'a Value, project: &Path) -> Option<&'a Value> {
    let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
    installs.iter().min_by_key(|install| match install["projectPath"].as_str() {
        Some(path) if Path::new(path) == project => 0,
        None => 1,
        Some(_) => 2,
    })
}

struct Plugin {
    name: String,
    folder: PathBuf,
    manifest: Value,
    /// What its marketplace says of it, which may declare skills and commands too.
    listing: Value,
}

impl Plugin {
    fn read(listed_name: &str, folder: PathBuf) -> Self {
        let manifest = extras::read_json(&folder.join(MANIFEST));
        let name = manifest["name"].as_str().unwrap_or(listed_name).into();
        Self { name, folder, manifest, listing: Value::Null }
    }

    fn skills(&self, group: &Group) -> Vec<Extra> {
        let skills = self.skill_folders().into_iter().map(|folder| {
            let name = self.skill_name(&folder);
            (folder.join(SKILL_FILE), name)
        });
        let all = self.commands().into_iter().chain(skills);
        all.map(|(file, name)| group.skill(file, ExtraName::Given(format!("{}:{name}", self.name))))
            .collect()
    }

    fn declared(&self, key: &str) -> Vec<PathBuf> {
        let both = [&self.manifest, &self.listing].into_iter();
        both.flat_map(|json| extras::declared_paths(&self.folder, &json[key])).collect()
    }

    /// `skills` adds to the default folder, unless plugins share that at their marketplace's top.
    fn skill_folders(&self) -> Vec<PathBuf> {
        let mut places = self.declared("skills");
        let source = self.listing["source"].as_str().or(self.listing["relativeSource"].as_str());
        let shares_folder = matches!(source, Some("./" | ".")) && !self.listing["skills"].is_null();
        if !shares_folder {
            places.push(self.folder.join("skills"));
        }
        let mut folders: Vec<PathBuf> =
            places.iter().flat_map(|it| extras::skills_at(it)).collect();
        if folders.is_empty() && extras::is_skill(&self.folder) {
            folders.push(self.folder.clone());
        }
        folders.sort();
        folders.dedup();
        folders
    }

    /// That of its folder. The plugin's own folder is named after a version, so it does not serve.
    fn skill_name(&self, folder: &Path) -> String {
        let declared =
            || Some(Document::read(&folder.join(SKILL_FILE)).ok()?.field("name")?.into());
        let name: Option<String> = (folder == self.folder).then(declared).flatten();
        let name = name.unwrap_or_else(|| extras::folder_name(folder));
        name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")
    }

    /// `commands` replaces the default folder. It holds paths, or else maps names to files.
    fn commands(&self) -> Vec<(PathBuf, String)> {
        if let Some(by_name) = self.manifest["commands"].as_object() {
            let files = by_name.iter().filter_map(|(name, command)| {
                Some((
                    extras::declared_paths(&self.folder, &command["source"]).pop()?,
                    name.clone(),
                ))
            });
            return files.filter(|(file, _)| file.is_file()).collect();
        }
        let mut places = self.declared("commands");
        if places.is_empty() {
            places.push(self.folder.join("commands"));
        }
        places.into_iter().flat_map(commands_at).collect()
    }
}

fn commands_at(place: PathBuf) -> Vec<(PathBuf, String)> {
    match extras::folder_name(&place).strip_suffix(".md") {
        Some(name) if place.is_file() => vec![(place, name.into())],
        _ => commands::below(&place),
    }
}
