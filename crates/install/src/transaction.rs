//! Applies changes so that each skill is wholly old or wholly new, whenever the process dies.
//!
//! Everything new is first written beside its place. Then the journal is marked committed, and
//! each place is swapped in one rename. The next command finishes a committed journal, and clears
//! away any other.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;
use savoir_skill::tree::Tree;
use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result, platform};
use serde::{Deserialize, Serialize};

use crate::disk::Found;

const JOURNAL: &str = "journal.json";
const VERSION: u32 = 1;

#[derive(Debug)]
pub(crate) enum Content {
    Nothing,
    Folder(Arc<Tree>),
    /// Where links are unavailable, the copy is written instead.
    Link {
        target: PathBuf,
        copy: Option<Arc<Tree>>,
    },
    Text(String),
}

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) place: PathBuf,
    pub(crate) content: Content,
    /// The mark of what may be destroyed there. Anything else is kept as a backup.
    pub(crate) disposable: String,
}

#[derive(Serialize, Deserialize)]
struct Step {
    place: PathBuf,
    /// Holds the new content before the swap, and the old one after.
    staged: PathBuf,
    /// The identity of the new content; `None` for a removal.
    identity: Option<u64>,
    disposable: String,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    committed: bool,
    backups: PathBuf,
    steps: Vec<Step>,
}

/// Returns what the user should be told.
pub(crate) fn apply(state: &Path, backups: &Path, operations: &[Operation]) -> Result<Vec<String>> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let step = |(number, operation): (usize, &Operation)| {
        // On the same file system as its place, and outside the folder that agents read.
        let levels = if matches!(operation.content, Content::Text(_)) { 1 } else { 2 };
        let staging = operation
            .place
            .ancestors()
            .nth(levels)
            .unwrap_or(state)
            .join(format!(".savoir-staging-{now}"));
        Step {
            place: operation.place.clone(),
            staged: staging.join(number.to_string()),
            identity: None,
            disposable: operation.disposable.clone(),
        }
    };
    let steps = operations.iter().enumerate().map(step).collect();
    let mut journal = Journal {
        version: VERSION,
        committed: false,
        backups: backups.join(now.to_string()),
        steps,
    };
    journal.write(state)?;
    let staged = journal.steps.par_iter_mut().zip(operations).try_for_each(|(step, operation)| {
        step.stage(&operation.content).map_err(|error| Error::io("write", &step.place, error))
    });
    journal.committed = true;
    if let Err(error) = staged.and_then(|()| journal.write(state)) {
        // The journal on disk decides, in case only the end of writing it failed.
        let _ = recover(state, true);
        return Err(error);
    }
    journal.finish(state)
}

pub(crate) fn recover(state: &Path, writing: bool) -> Result<Vec<String>> {
    let path = state.join(JOURNAL);
    let file = TextFile::read(&path)?;
    if !file.exists {
        return Ok(Vec::new());
    } else if !writing {
        return Ok(vec![
            "another command is running or was interrupted; `savoir sync` finishes it".into(),
        ]);
    }
    let journal = serde_json::from_str(&file.text)
        .ok()
        .filter(|it: &Journal| it.version <= VERSION)
        .ok_or_else(|| {
            Error::invalid(format!("`{}` is damaged, or from a newer savoir", path.display()))
                .with_hint("upgrade savoir, or delete that file and run `savoir sync`")
        })?;
    let mut notes = journal.finish(state)?;
    notes.extend(journal.committed.then(|| "finished a command that was interrupted".into()));
    Ok(notes)
}

impl Journal {
    fn write(&self, state: &Path) -> Result<()> {
        let path = state.join(JOURNAL);
        let json = serde_json::to_vec(self).map_err(io::Error::from);
        json.and_then(|json| fs::write_cache(&path, &json))
            .map_err(|error| Error::io("write", &path, error))
    }

    fn finish(&self, state: &Path) -> Result<Vec<String>> {
        let failed = |step: &Step, error| {
            Error::io("replace", &step.place, error)
                .with_hint("mend that; the next savoir command finishes the change")
        };
        let mut notes = Vec::new();
        if self.committed {
            self.steps
                .iter()
                .try_for_each(|step| step.swap().map_err(|error| failed(step, error)))?;
            for (number, step) in self.steps.iter().enumerate() {
                notes.extend(
                    step.save_old(&self.backups.join(number.to_string()))
                        .map_err(|error| failed(step, error))?,
                );
            }
        }
        // From here on, what is staged is only in the way: half of it gone must not look like an edit.
        if self.committed {
            let steps = self.steps.iter().map(|step| Step {
                place: step.place.clone(),
                staged: step.staged.clone(),
                identity: None,
                disposable: String::new(),
            });
            Self {
                committed: false,
                steps: steps.collect(),
                backups: PathBuf::new(),
                version: VERSION,
            }
            .write(state)?;
        }
        for staging in
            self.steps.iter().filter_map(|step| step.staged.parent()).filter(|it| it.exists())
        {
            std::fs::remove_dir_all(staging)
                .map_err(|error| Error::io("remove", staging, error))?;
        }
        std::fs::remove_file(state.join(JOURNAL))
            .map_err(|error| Error::io("remove", &state.join(JOURNAL), error))?;
        Ok(notes)
    }
}

impl Step {
    fn stage(&mut self, content: &Content) -> io::Result<()> {
        [&self.place, &self.staged]
            .into_iter()
            .filter_map(|it| it.parent())
            .try_for_each(std::fs::create_dir_all)?;
        match content {
            Content::Nothing => return Ok(()),
            Content::Folder(tree) => tree.write(&self.staged)?,
            Content::Text(text) => {
                fs::write_atomic(&self.staged, text.as_bytes()).map_err(io::Error::other)?
            }
            Content::Link { target, copy } => match (platform::link(target, &self.staged), copy) {
                (Err(error), Some(copy)) if error.kind() != io::ErrorKind::StorageFull => {
                    copy.write(&self.staged)?
                }
                (linked, _) => linked?,
            },
        }
        self.identity = Some(platform::identity(&self.staged)?);
        Ok(())
    }

    /// Where the old content goes when there is nothing to swap it with, or no way to swap.
    fn aside(&self) -> PathBuf {
        self.staged.with_extension("old")
    }

    /// Does nothing when it is already done.
    fn swap(&self) -> io::Result<()> {
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let is_waiting = match self.identity {
            Some(identity) => platform::identity(&self.staged).ok() == Some(identity),
            None => !exists(&self.aside()) && self.staged.parent().is_some_and(exists),
        };
        if !is_waiting {
            return Ok(());
        } else if exists(&self.place) {
            match self.identity.map(|_| platform::exchange(&self.staged, &self.place)) {
                Some(Ok(())) => return Ok(()),
                Some(Err(error)) if error.kind() == io::ErrorKind::StorageFull => {
                    return Err(error);
                }
                _ => std::fs::rename(&self.place, self.aside())?,
            }
        }
        self.identity.map_or(Ok(()), |_| std::fs::rename(&self.staged, &self.place))
    }

    /// Keeps the old content if it is not what the plan agreed to destroy.
    fn save_old(&self, backups: &Path) -> io::Result<Option<String>> {
        let old = [self.aside(), self.staged.clone()]
            .into_iter()
            .find(|it| it.symlink_metadata().is_ok());
        let Some((found, old)) = old.map(|old| (Found::at(&old), old)) else { return Ok(None) };
        if found.as_ref().is_ok_and(|found| found.mark() == self.disposable) {
            return Ok(None);
        }
        let backup = backups.join(self.place.file_name().unwrap_or_default());
        let _ = std::fs::remove_dir_all(backups);
        std::fs::create_dir_all(backups)?;
        // The backups may be on another file system.
        std::fs::rename(&old, &backup).or_else(|error| match found {
            Ok(Found::Folder { tree, .. }) => tree.write(&backup),
            Ok(Found::File(bytes)) => std::fs::write(&backup, bytes),
            Ok(Found::Link(target)) => platform::link(&target, &backup),
            _ => Err(error),
        })?;
        Ok(Some(format!("kept a backup of `{}` in `{}`", self.place.display(), backup.display())))
    }
}
