//! The `[lint]` table of a project's `savoir.toml`, and the project's notes for agents.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use savoir_skill::files::slashed;
use savoir_skill::{Document, MANIFEST_VERSION, SKILL_FILE};
use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result, toml};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::subject::plain_line;
use crate::{Severity, rules, walk};

const MANIFEST: &str = "savoir.toml";
const NOTES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const NOTES_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    ignore: Vec<String>,
    exclude: Vec<String>,
    severity: BTreeMap<String, Severity>,
    per_skill_ignore: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    lint: Table,
}

impl Table {
    fn read(file: &Path) -> Result<Self> {
        let Manifest { lint } =
            toml::parse_versioned(&TextFile::read(file)?.text, file, MANIFEST_VERSION)?;
        let per_skill = lint.per_skill_ignore.values().flatten();
        for name in lint.ignore.iter().chain(lint.severity.keys()).chain(per_skill) {
            rules::named(name).map_err(|error| {
                Error::invalid(format!("`{}`: {error}", file.display()))
                    .with_hint(error.hint().unwrap_or_default())
                    .with_cause(error)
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
        let parent = skill.parent().filter(|_| !skill.join(MANIFEST).is_file());
        self.of_folder(parent.unwrap_or(skill))
    }

    fn of_folder(&self, folder: &Path) -> Result<Arc<Project>> {
        if let Some(project) = self.lock().get(folder) {
            return Ok(Arc::clone(project));
        }
        // No lock is held while reading: two threads may read one project, with the same result.
        let adds_nothing =
            NOTES.iter().chain(&[MANIFEST, ".git"]).all(|name| !folder.join(name).exists());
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
    /// The folder of the `savoir.toml`, which patterns start from. Empty without one.
    root: PathBuf,
    table: Table,
    /// The lines of its `AGENTS.md` and `CLAUDE.md`, as [`plain_line`] gives them.
    pub(crate) notes: HashSet<String>,
    /// The top of its git repository, if it has one.
    repository: Option<PathBuf>,
    /// The names of the skills in that repository, read when a rule first asks.
    skills: OnceLock<HashSet<String>>,
}

impl Project {
    /// Looks in `folder` and above it, up to the git root. The nearest `savoir.toml` decides.
    fn read(folder: &Path) -> Result<Self> {
        let mut project = Self::default();
        for above in folder.ancestors() {
            let manifest = above.join(MANIFEST);
            if project.root.as_os_str().is_empty() && manifest.is_file() {
                project.table = Table::read(&manifest)?;
                project.root = above.into();
            }
            for name in NOTES {
                if let Ok(bytes) = fs::read_limited(&above.join(name), NOTES_BYTES) {
                    project.notes.extend(fs::decode(&bytes).text.lines().filter_map(plain_line));
                }
            }
            if above.join(".git").exists() {
                project.repository = Some(above.into());
                break;
            }
        }
        Ok(project)
    }

    pub(crate) fn has_skill(&self, name: &str) -> bool {
        self.skills.get_or_init(|| skill_names(self.repository.as_slice())).contains(name)
    }

    /// A pattern covers a skill by its path in the project, a folder above it, or its name.
    fn covers(&self, pattern: &str, skill: &Path) -> bool {
        let pattern = WildMatch::new(pattern.trim_start_matches("./").trim_end_matches('/'));
        let inside = skill.strip_prefix(&self.root).unwrap_or(skill);
        let mut paths = inside.ancestors().chain(skill.file_name().map(Path::new));
        paths.any(|path| pattern.matches(&slashed(path)))
    }

    pub(super) fn excludes(&self, skill: &Path) -> bool {
        self.table.exclude.iter().any(|pattern| self.covers(pattern, skill))
    }

    pub(super) fn ignored(&self, skill: &Path) -> Vec<&str> {
        let own = self
            .table
            .per_skill_ignore
            .iter()
            .filter(|(pattern, _)| self.covers(pattern, skill))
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
