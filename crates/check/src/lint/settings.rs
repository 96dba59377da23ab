//! The `[lint]` table of a project's `savoir.toml`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use savoir_skill::{Document, SKILL_FILE};
use savoir_system::{Result, git};
use serde::Deserialize;

use crate::defaults::{self, Defaults};
use crate::{Severity, rules, walk};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    ignore: Vec<String>,
    /// [`Defaults`] reads it, for every command.
    #[serde(rename = "exclude")]
    _exclude: Vec<String>,
    severity: BTreeMap<String, Severity>,
    per_skill_ignore: BTreeMap<String, Vec<String>>,
}

impl Table {
    fn read(defaults: &Defaults) -> Result<Self> {
        let lint: Self = defaults.get("lint")?;
        let per_skill = lint.per_skill_ignore.values().flatten();
        for name in lint.ignore.iter().chain(lint.severity.keys()).chain(per_skill) {
            rules::named(name).map_err(|error| {
                let hint = error.hint().unwrap_or_default();
                defaults.fault(&error.to_string()).with_hint(hint).with_cause(error)
            })?;
        }
        Ok(lint)
    }
}

/// The project of each folder seen so far, so that what many skills share is read once.
#[derive(Default)]
pub(super) struct Projects(Mutex<HashMap<PathBuf, Arc<Project>>>);

impl Projects {
    /// `skill` is a real path.
    pub(super) fn of_skill(&self, skill: &Path) -> Result<Arc<Project>> {
        // A skill may be a repository of its own.
        let parent = skill.parent().filter(|_| !skill.join(defaults::FILE).is_file());
        self.of_folder(parent.unwrap_or(skill))
    }

    fn of_folder(&self, folder: &Path) -> Result<Arc<Project>> {
        if let Some(project) = self.lock().get(folder) {
            return Ok(Arc::clone(project));
        }
        // No lock is held while reading: two threads may read one project, with the same result.
        let adds_nothing = [defaults::FILE, ".git"].iter().all(|name| !folder.join(name).exists());
        let project = match folder.parent().filter(|_| adds_nothing) {
            Some(parent) => self.of_folder(parent)?,
            None => Arc::new(Project::read(folder)?),
        };
        self.lock().insert(folder.into(), Arc::clone(&project));
        Ok(project)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Project>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What applies to the skills in one folder.
#[derive(Debug, Default)]
pub(crate) struct Project {
    defaults: Defaults,
    table: Table,
    /// The top of its git repository, if it has one.
    pub(crate) repository: Option<PathBuf>,
    /// The names of the skills in that repository, read when a rule first asks.
    skills: OnceLock<HashSet<String>>,
}

impl Project {
    fn read(folder: &Path) -> Result<Self> {
        let defaults = Defaults::around(folder)?;
        let (table, repository) = (Table::read(&defaults)?, git::root(folder).map(PathBuf::from));
        Ok(Self { defaults, table, repository, skills: OnceLock::new() })
    }

    pub(crate) fn has_skill(&self, name: &str) -> bool {
        self.skills.get_or_init(|| skill_names(self.repository.as_slice())).contains(name)
    }

    pub(super) fn ignored(&self, skill: &Path) -> Vec<&str> {
        let own = self
            .table
            .per_skill_ignore
            .iter()
            .filter(|(pattern, _)| self.defaults.covers(pattern, skill))
            .flat_map(|(_, rules)| rules);
        own.chain(&self.table.ignore).map(String::as_str).collect()
    }

    pub(super) fn severity(&self, rule: &str) -> Option<Severity> {
        self.table.severity.get(rule).copied()
    }
}

/// Each skill below `paths`, by its folder's name and by its own.
fn skill_names(paths: &[PathBuf]) -> HashSet<String> {
    let mut names = HashSet::new();
    for folder in walk::skills(paths).unwrap_or_default() {
        names.insert(walk::folder_name(&folder));
        if let Ok(document) = Document::read(&folder.join(SKILL_FILE)) {
            names.extend(document.field("name").map(String::from));
        }
    }
    names
}
