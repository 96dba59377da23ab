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
pub struct Shareable(Mutex<HashMap<PathBuf, Arc<Folder>>>);

struct Folder {
    rules: Gitignore,
    /// The search for rules ends here.
    is_git_root: bool,
}

impl Shareable {
    /// Without secrets, caches, editors' backups, evals and what git ignores.
    pub fn read(&self, folder: &Path) -> Result<Tree> {
        let real = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        Tree::read(folder, |path| {
            // A link must not carry a private file in under another name.
            self.keeps(&real, path)
                && link_target(&real, path).is_none_or(|target| self.keeps(&real, &target))
        })
    }

    /// `folder` is a real path.
    pub fn keeps(&self, folder: &Path, path: &str) -> bool {
        path == SKILL_FILE
            || !(is_private(path)
                || self.ignores(&folder.join(path), Some(&folder.join(SKILL_FILE))))
    }

    /// Whether git ignores a whole skill.
    pub fn hides(&self, folder: &Path) -> bool {
        fs::canonicalize(folder).is_ok_and(|real| self.ignores(&real.join(SKILL_FILE), None))
    }

    /// The nearest `.gitignore` that says anything of the file decides. One that hides the skill as
    /// a whole still says which of its files are private, so it is asked about the file's own name.
    pub fn ignores(&self, file: &Path, skill_file: Option<&Path>) -> bool {
        for above in file.ancestors().skip(1) {
            let Folder { rules, is_git_root } = &*self.folder(above);
            let hidden_skill = skill_file.filter(|it| {
                it.starts_with(above) && rules.matched_path_or_any_parents(it, false).is_ignore()
            });
            let verdict = match hidden_skill {
                // A rule such as `*` hides every file, and so tells nothing of this one.
                Some(skill_file) if rules.matched(skill_file, false).is_ignore() => {
                    ignore::Match::None
                }
                Some(_) => rules.matched(file, false),
                None => rules.matched_path_or_any_parents(file, false),
            };
            if !verdict.is_none() || *is_git_root {
                return verdict.is_ignore();
            }
        }
        false
    }

    fn folder(&self, path: &Path) -> Arc<Folder> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = known.entry(path.into()).or_insert_with(|| {
            let (rules, _invalid_lines) = Gitignore::new(path.join(".gitignore"));
            Arc::new(Folder { rules, is_git_root: path.join(".git").exists() })
        });
        Arc::clone(folder)
    }
}

/// The other file of the skill that `path` leads to, if it does.
fn link_target(real_folder: &Path, path: &str) -> Option<String> {
    let real = fs::canonicalize(real_folder.join(path)).ok()?;
    Some(files::slashed(real.strip_prefix(real_folder).ok()?)).filter(|target| target != path)
}

fn is_private(path: &str) -> bool {
    files::is_secret(path)
        || path.split('/').any(files::is_litter)
        || path.starts_with("evals/")
        || [".gitignore", "~", ".swp"].iter().any(|ending| path.ends_with(ending))
        // The lock file of an open Office document.
        || path.split('/').any(|name| name.starts_with("~$"))
}
