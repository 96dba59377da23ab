//! The skills that an agent has outside its skill folders: in plugins, as commands, or in the
//! subfolders of a project. Each agent's module finds its own, with the steps that are here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use savoir_runtime::internal::{self, Extra, ExtraName, Origin};
use savoir_runtime::{Options, Scope};
use savoir_skill::{SKILL_FILE, files};
use savoir_system::fs;
use savoir_system::project::Project;
use serde_json::Value;
use tracing::debug;

use crate::client::Namesakes;
use crate::switches::Switches;
use crate::{Agent, Machine};

const MANIFEST_BYTES: u64 = 4 << 20;
/// The folders that one search of a plugin or of commands lists. A prompt is waiting.
pub(crate) const FOLDERS_LISTED: usize = 200;

/// What the skills that an agent finds in one way have in common.
pub(crate) struct Group {
    pub(crate) agent: &'static str,
    pub(crate) origin: Origin,
    pub(crate) scope: Scope,
    pub(crate) folder: PathBuf,
}

impl Group {
    pub(crate) fn skill(&self, file: PathBuf, name: ExtraName) -> Extra {
        let Self { agent, origin, scope, .. } = *self;
        Extra { agent, origin, scope, group: self.folder.clone(), file, name, extension: None }
    }
}

/// Adds those of `agents` to savoir's own skills.
pub fn add_to(
    options: Options,
    agents: impl IntoIterator<Item = Agent>,
    machine: &Machine,
) -> Options {
    internal::with_extras(options, agents.into_iter().flat_map(|agent| usable(agent, machine)))
}

/// Those that the agent loads, and that savoir may give to a model.
fn usable(agent: Agent, machine: &Machine) -> Vec<Extra> {
    let settings = || Switches::read(agent, machine).settings;
    let mut extras = agent.client().extra_skills(machine, &settings);
    if extras.is_empty() {
        return extras;
    }
    // A command needs no frontmatter, so a link in a cloned project could make one of any file.
    let project = Project::at(machine.project());
    extras.retain(|extra| extra.scope != Scope::Project || project.contains(&extra.file));
    if agent.facts().search.namesakes == Namesakes::Strongest {
        drop_shadowed(&mut extras, agent, machine);
    }
    debug!(?agent, skills = extras.len(), "found its plugins' skills and its commands");
    extras
}

/// This goes by the names of folders, so as to read no file.
fn drop_shadowed(extras: &mut Vec<Extra>, agent: Agent, machine: &Machine) {
    let mut roots = agent.client().roots(machine);
    roots.retain(|root| root.path.is_dir());
    let mut names = HashSet::new();
    extras.retain(|extra| {
        let name = extra.full_name(&folder_name(extra.location()));
        let is_in_a_root =
            !extra.has_plugin_name() && roots.iter().any(|root| is_skill(&root.path.join(&name)));
        !is_in_a_root && names.insert(name)
    });
}

/// Null if the file is absent or broken: an agent then does without the plugin too.
pub(crate) fn read_json(file: &Path) -> Value {
    let bytes = fs::read_limited(file, MANIFEST_BYTES).unwrap_or_default();
    serde_json::from_str(&fs::decode(&bytes).text).unwrap_or_default()
}

/// The paths that a manifest gives as one text or as a list, but for those that leave the plugin.
pub(crate) fn declared_paths(plugin: &Path, declared: &Value) -> Vec<PathBuf> {
    let written = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
    let paths = written.iter().filter_map(Value::as_str).map(Path::new);
    let inside = paths.filter(|path| files::stays_below(path));
    // Collecting the components drops each `./`.
    inside.map(|path| plugin.join(path).components().collect()).collect()
}

/// The folders in `folder`, and the links to folders, sorted.
pub(crate) fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries
        .filter(|entry| {
            let kind = entry.file_type();
            kind.is_ok_and(|it| it.is_dir() || (it.is_symlink() && entry.path().is_dir()))
        })
        .map(|entry| entry.path())
        .collect();
    folders.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    folders
}

/// `folder` if it is a skill, or else the skills directly in it.
pub(crate) fn skills_at(folder: &Path) -> Vec<PathBuf> {
    if is_skill(folder) {
        return vec![folder.into()];
    }
    subfolders(folder).into_iter().filter(|folder| is_skill(folder)).collect()
}

pub(crate) fn is_skill(folder: &Path) -> bool {
    folder.join(SKILL_FILE).is_file()
}

pub(crate) fn is_hidden(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(crate) fn folder_name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into()
}
