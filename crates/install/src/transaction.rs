//! Applies changes so that each skill is wholly old or wholly new, whenever the process dies.
//!
//! Everything new is first written beside its place. Then the journal is marked committed, and
//! each place is swapped in one rename. The next command finishes a committed journal, and clears
//! away any other.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;
use savoir_skill::files::STAGING_PREFIX;
use savoir_skill::tree::Tree;
use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result, platform};
use serde::{Deserialize, Serialize};
use tracing::debug;

use crate::disk::{self, Found};
use crate::patch::Patch;

const JOURNAL: &str = "journal.json";
const VERSION: u32 = 1;

#[derive(Debug)]
pub(crate) enum Content {
    Nothing,
    Folder(Arc<Tree>),
    /// The folder that is there, with these changes.
    Patched(Patch),
    /// All that another folder holds.
    Mirror(PathBuf),
    /// Where links are unavailable, the copy is written instead.
    Link {
        target: PathBuf,
        copy: Option<Arc<Tree>>,
    },
    Text(String),
}

/// What becomes of the content that is replaced.
#[derive(Debug)]
pub(crate) enum Old {
    /// It is destroyed if it still has this fingerprint. If somebody has changed it since the plan
    /// was made, it goes to a backup.
    DiscardIf(String),
    BackUp,
}

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) path: PathBuf,
    pub(crate) content: Content,
    pub(crate) old: Old,
}

/// An operation as the journal stores it. A later savoir may read these keys.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    place: PathBuf,
    /// Holds the new content before the swap, and the old one after.
    staged: PathBuf,
    /// The file system's id of the new content, which tells whether it is still staged. `None` for
    /// a removal.
    identity: Option<u64>,
    /// The fingerprint of what may be destroyed. When it is empty, nothing may.
    disposable: String,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// All is staged, and the swaps must happen. Otherwise what is staged is only cleared away.
    committed: bool,
    backups: PathBuf,
    steps: Vec<Step>,
}

/// Returns what the user should be told.
pub(crate) fn apply(state: &Path, backups: &Path, operations: &[Operation]) -> Result<Vec<String>> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let steps = operations.iter().enumerate().map(|(number, operation)| {
        let staging = operation.staging_parent().unwrap_or(state);
        Step::new(
            operation,
            staging.join(format!("{STAGING_PREFIX}{now}")).join(number.to_string()),
        )
    });
    let mut journal = Journal {
        version: VERSION,
        committed: false,
        backups: backups.join(now.to_string()),
        steps: steps.collect(),
    };
    // Written before anything is staged, so that the next command knows what to clear away.
    journal.write(state)?;
    if let Err(error) = journal.stage_and_commit(operations, state) {
        // The journal on disk decides, in case only the end of writing it failed.
        let _ = recover(state);
        return Err(error);
    }
    debug!(steps = journal.steps.len(), "committed the journal");
    journal.swap()?;
    // The change is made, so what fails from here on is only told.
    Ok(journal.tidy(state).unwrap_or_else(|error| {
        vec![format!("the change is made, and the next command tidies up after it: {error}")]
    }))
}

/// Finishes or clears away what an interrupted command left. The caller holds the workspace's lock.
pub(crate) fn recover(state: &Path) -> Result<Vec<String>> {
    let Some(journal) = Journal::read(state)? else { return Ok(Vec::new()) };
    debug!(committed = journal.committed, steps = journal.steps.len(), "recovering a journal");
    if journal.committed {
        journal.swap()?;
    }
    let mut notes = journal.tidy(state)?;
    if journal.committed {
        notes.push("finished a command that was interrupted".into());
    }
    Ok(notes)
}

/// For a command that only reads, and so cannot [`recover`].
pub(crate) fn warn_if_unfinished(state: &Path) -> Result<Option<String>> {
    let warning = "another command is running or was interrupted; `savoir sync` finishes it";
    Ok(TextFile::read(&state.join(JOURNAL))?.exists.then(|| warning.into()))
}

impl Operation {
    /// A folder on the same file system as the path, so that a rename works, and outside the folder
    /// of skills, so that no agent reads half a skill.
    fn staging_parent(&self) -> Option<&Path> {
        match self.content {
            Content::Text(_) => self.path.parent(),
            _ => self.path.parent()?.parent(),
        }
    }
}

impl Journal {
    fn read(state: &Path) -> Result<Option<Self>> {
        let path = state.join(JOURNAL);
        let file = TextFile::read(&path)?;
        if !file.exists {
            return Ok(None);
        }
        let unreadable =
            Error::invalid(format!("`{}` is damaged, or from a newer savoir", path.display()))
                .with_hint("upgrade savoir, or delete that file and run `savoir sync`");
        match serde_json::from_str::<Self>(&file.text) {
            Ok(journal) if journal.version <= VERSION => Ok(Some(journal)),
            Ok(_) => Err(unreadable),
            Err(cause) => Err(unreadable.with_cause(cause)),
        }
    }

    fn write(&self, state: &Path) -> Result<()> {
        let path = state.join(JOURNAL);
        let json = serde_json::to_vec(self).map_err(io::Error::from);
        json.and_then(|json| fs::write_cache(&path, &json))
            .map_err(|error| Error::io("write", &path, error))
    }

    fn stage_and_commit(&mut self, operations: &[Operation], state: &Path) -> Result<()> {
        self.steps.par_iter_mut().zip(operations).try_for_each(|(step, operation)| {
            step.stage(&operation.content).map_err(|error| Error::io("write", &step.place, error))
        })?;
        self.committed = true;
        self.write(state)
    }

    /// This and [`Self::tidy`] are safe to run again after they were stopped at any point.
    fn swap(&self) -> Result<()> {
        self.steps.iter().try_for_each(|step| step.swap().map_err(|error| step.failure(error)))
    }

    /// Keeps what must be kept of the old content, and clears away the rest.
    fn tidy(&self, state: &Path) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        if self.committed {
            for (number, step) in self.steps.iter().enumerate() {
                let backups = self.backups.join(number.to_string());
                notes.extend(step.back_up_old(&backups).map_err(|error| step.failure(error))?);
            }
            // Only the clearing away is left. Without this, old content that is half deleted would
            // look like an edit to the next command.
            let steps = self.steps.clone();
            Self { version: VERSION, committed: false, backups: PathBuf::new(), steps }
                .write(state)?;
        }
        notes.extend(self.clear_away());
        let journal = state.join(JOURNAL);
        std::fs::remove_file(&journal).map_err(|error| Error::io("remove", &journal, error))?;
        Ok(notes)
    }

    /// A folder that cannot be removed is told once, and is in no later command's way.
    fn clear_away(&self) -> Vec<String> {
        let folders: BTreeSet<&Path> =
            self.steps.iter().filter_map(|step| step.staged.parent()).collect();
        let failures = folders.into_iter().filter(|it| exists(it)).filter_map(|folder| {
            let error = Error::io("remove", folder, fs::remove_folder(folder).err()?);
            Some(format!("{error}; nothing in it is needed, so delete it when you can"))
        });
        failures.collect()
    }
}

impl Step {
    fn new(operation: &Operation, staged: PathBuf) -> Self {
        let disposable = match &operation.old {
            Old::DiscardIf(fingerprint) => fingerprint.clone(),
            Old::BackUp => String::new(),
        };
        Self { place: operation.path.clone(), staged, identity: None, disposable }
    }

    fn stage(&mut self, content: &Content) -> io::Result<()> {
        for folder in [self.place.parent(), self.staged.parent()].into_iter().flatten() {
            std::fs::create_dir_all(folder)?;
        }
        match content {
            Content::Nothing => return Ok(()),
            Content::Folder(tree) => tree.write(&self.staged)?,
            Content::Patched(patch) => patch.stage(&self.place, &self.staged)?,
            Content::Mirror(folder) => fs::mirror(folder, &self.staged, &|_| false)?,
            Content::Text(text) => {
                fs::write_atomic(&self.staged, text.as_bytes()).map_err(io::Error::other)?
            }
            Content::Link { target, copy } => match (platform::link(target, &self.staged), copy) {
                (Err(error), Some(copy)) if error.kind() != io::ErrorKind::StorageFull => {
                    debug!(place = ?self.place, %error, "cannot link, so copying");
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
        match self.identity {
            Some(identity) => self.put_in_place(identity),
            None => self.remove(),
        }
    }

    fn put_in_place(&self, identity: u64) -> io::Result<()> {
        let is_still_staged = platform::identity(&self.staged).ok() == Some(identity);
        if !is_still_staged {
            return Ok(());
        }
        if exists(&self.place) {
            match platform::exchange(&self.staged, &self.place) {
                Ok(()) => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::StorageFull => return Err(error),
                // This system has no atomic exchange, so it takes two renames.
                Err(_) => fs::rename(&self.place, self.aside())?,
            }
        }
        fs::rename(&self.staged, &self.place)
    }

    fn remove(&self) -> io::Result<()> {
        let is_done = exists(&self.aside()) || !self.staged.parent().is_some_and(exists);
        if !is_done && exists(&self.place) {
            fs::rename(&self.place, self.aside())?;
        }
        Ok(())
    }

    /// After the swap, keeps the old content if it is not what the plan agreed to destroy.
    fn back_up_old(&self, backups: &Path) -> io::Result<Option<String>> {
        let Some(old) = [self.aside(), self.staged.clone()].into_iter().find(|it| exists(it))
        else {
            return Ok(None);
        };
        let found = Found::at(&old);
        if found.as_ref().is_ok_and(|found| found.fingerprint() == self.disposable) {
            if is_folder(&old) && is_folder(&self.place) {
                disk::carry_over_packages(&old, &self.place)?;
            }
            return Ok(None);
        }
        let backup = backups.join(self.place.file_name().unwrap_or_default());
        // An interrupted command may have left half a backup.
        let _ = fs::remove_folder(backups);
        std::fs::create_dir_all(backups)?;
        // The backups may be on another file system.
        fs::rename(&old, &backup).or_else(|error| match found {
            Ok(Found::Folder { .. }) => fs::mirror(&old, &backup, &|_| false),
            Ok(Found::Link(target)) => platform::link(&target, &backup),
            _ if old.is_file() => std::fs::copy(&old, &backup).map(drop),
            _ => Err(error),
        })?;
        Ok(Some(format!("kept a backup of `{}` in `{}`", self.place.display(), backup.display())))
    }

    fn failure(&self, cause: io::Error) -> Error {
        let remedy = match platform::is_in_use(&cause) {
            true => "close the editor, the terminal or the agent that has it open",
            false => "mend that",
        };
        Error::io("replace", &self.place, cause)
            .with_hint(format!("{remedy}; `savoir sync` then finishes the change"))
    }
}

/// A broken link exists too.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A link to a folder is none.
fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}
