//! The files of a skill that may leave its author's machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::Gitignore;
use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, files};
use savoir_system::{Error, Result, fs};

/// Reads each `.gitignore` once. Git's settings and global ignore file are left out, so that
/// every machine gives the same files.
#[derive(Default)]
pub struct Shareable(Mutex<HashMap<PathBuf, (Arc<Gitignore>, bool)>>);

impl Shareable {
    /// Without secrets, caches, editors' backups, evals and what git ignores.
    pub fn read(&self, folder: &Path) -> Result<Tree> {
        let real = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        // A link must not carry such a file in under another name.
        let target = |path: &str| {
            Some(files::slashed(fs::canonicalize(real.join(path)).ok()?.strip_prefix(&real).ok()?))
        };
        Tree::read(folder, |path| {
            self.keeps(&real, path)
                && target(path).is_none_or(|it| it == path || self.keeps(&real, &it))
        })
    }

    /// `folder` is a real path.
    pub(crate) fn keeps(&self, folder: &Path, path: &str) -> bool {
        let is_private = files::is_secret(path)
            || path.split('/').any(files::is_litter)
            || path.starts_with("evals/")
            || [".gitignore", "~", ".swp"].iter().any(|it| path.ends_with(it))
            || path.split('/').any(|it| it.starts_with("~$"));
        path == SKILL_FILE
            || !(is_private || self.ignores(&folder.join(path), Some(&folder.join(SKILL_FILE))))
    }

    /// Whether git ignores a whole skill.
    pub fn hides(&self, folder: &Path) -> bool {
        fs::canonicalize(folder).is_ok_and(|real| self.ignores(&real.join(SKILL_FILE), None))
    }

    /// A `.gitignore` that hides the skill as a whole still says which of its files are private,
    /// so it is asked about the file's own name.
    fn ignores(&self, file: &Path, skill_file: Option<&Path>) -> bool {
        for above in file.ancestors().skip(1) {
            let load = || {
                (Arc::new(Gitignore::new(above.join(".gitignore")).0), above.join(".git").exists())
            };
            let (rules, is_top) = self
                .0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(above.into())
                .or_insert_with(load)
                .clone();
            let hidden_skill = skill_file.filter(|it| {
                it.starts_with(above) && rules.matched_path_or_any_parents(it, false).is_ignore()
            });
            let verdict = match hidden_skill {
                Some(skill_file) if rules.matched(skill_file, false).is_ignore() => {
                    ignore::Match::None
                }
                Some(_) => rules.matched(file, false),
                None => rules.matched_path_or_any_parents(file, false),
            };
            if !verdict.is_none() || is_top {
                return verdict.is_ignore();
            }
        }
        false
    }
}
