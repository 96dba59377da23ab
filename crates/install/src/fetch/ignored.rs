//! The files of a working folder that git ignores. They are their owner's, and no part of a skill.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use savoir_check::shareable::Shareable;
use savoir_skill::SKILL_FILE;
use savoir_system::git::{self, Git};

pub(crate) struct Ignored {
    /// The real path of the source.
    root: PathBuf,
    /// Git's answer for each repository, since the source may hold several.
    answers: Mutex<HashMap<PathBuf, Option<Arc<HashSet<PathBuf>>>>>,
    ignore_files: Shareable,
}

impl Ignored {
    pub(super) fn new(root: PathBuf) -> Self {
        Self { root, answers: Mutex::default(), ignore_files: Shareable::default() }
    }

    /// Tells whether a file of the skill in `folder` is ignored. Paths start at the source's top.
    pub(super) fn in_skill(&self, folder: &str) -> impl Fn(&str) -> bool + use<'_> {
        let folder = self.root.join(folder);
        let skill_file = folder.join(SKILL_FILE);
        // Where git ignores the whole skill, it cannot say which of its files are private.
        let by_git = self.ask_git(folder).filter(|ignored| !ignored.contains(&skill_file));
        move |path| {
            let file = self.root.join(path);
            match &by_git {
                Some(ignored) => ignored.contains(&file),
                None => file != skill_file && self.ignore_files.ignores(&file, Some(&skill_file)),
            }
        }
    }

    /// Git also knows the user's own rules, and what is tracked in spite of a rule.
    fn ask_git(&self, folder: PathBuf) -> Option<Arc<HashSet<PathBuf>>> {
        let repository = git::root(&folder)?;
        let top = if repository.starts_with(&self.root) { repository } else { &self.root };
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = answers.entry(top.into()).or_insert_with(|| {
            let paths = Git::at(top).ignored_files().ok()?;
            Some(Arc::new(paths.iter().map(|path| top.join(path)).collect()))
        });
        answer.clone()
    }
}
