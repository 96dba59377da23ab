//! The `[lint]` table of a project's `savoir.toml`, and the project's notes for agents.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use savoir_skill::files::slashed;
use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result, toml};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::subject::plain_line;
use crate::{Severity, rules};

const NOTES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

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

/// What applies to the skills in one folder.
#[derive(Debug, Default)]
pub(super) struct Project {
    root: PathBuf,
    table: Table,
    pub(super) context: HashSet<String>,
}

impl Project {
    /// As [`Self::around`], reading what many folders have in common once.
    pub(super) fn shared(
        folder: &Path,
        known: &Mutex<HashMap<PathBuf, Arc<Self>>>,
    ) -> Result<Arc<Self>> {
        let lock = || known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(project) = lock().get(folder) {
            return Ok(Arc::clone(project));
        }
        let adds_nothing =
            NOTES.iter().chain(&["savoir.toml", ".git"]).all(|it| !folder.join(it).exists());
        let project = match folder.parent().filter(|_| adds_nothing) {
            Some(parent) => Self::shared(parent, known)?,
            None => Arc::new(Self::around(folder)?),
        };
        lock().insert(folder.into(), Arc::clone(&project));
        Ok(project)
    }

    /// Looks in `folder` and above it, up to the git root. The nearest `savoir.toml` decides.
    fn around(folder: &Path) -> Result<Self> {
        let mut project = Self::default();
        for above in folder.ancestors() {
            let file = above.join("savoir.toml");
            if project.root.as_os_str().is_empty() && file.is_file() {
                let Manifest { lint } =
                    toml::parse_versioned(&TextFile::read(&file)?.text, &file, 1)?;
                for name in lint
                    .ignore
                    .iter()
                    .chain(lint.severity.keys())
                    .chain(lint.per_skill_ignore.values().flatten())
                {
                    rules::named(name).map_err(|error| {
                        Error::invalid(format!("`{}`: {error}", file.display()))
                            .with_hint(error.hint().unwrap_or_default())
                    })?;
                }
                (project.root, project.table) = (above.into(), lint);
            }
            for notes in
                NOTES.iter().filter_map(|name| fs::read_limited(&above.join(name), 1 << 20).ok())
            {
                project.context.extend(fs::decode(&notes).text.lines().filter_map(plain_line));
            }
            if above.join(".git").exists() {
                break;
            }
        }
        Ok(project)
    }

    fn covers(&self, pattern: &str, skill: &Path) -> bool {
        let (pattern, inside) = (
            WildMatch::new(pattern.trim_start_matches("./").trim_end_matches('/')),
            skill.strip_prefix(&self.root).unwrap_or(skill),
        );
        inside
            .ancestors()
            .chain(skill.file_name().map(Path::new))
            .any(|it| pattern.matches(&slashed(it)))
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
