//! Builds output beside its place, and moves it in once it is whole.

use std::io;
use std::path::{Path, PathBuf};

use savoir_system::fs::Lock;
use savoir_system::{Error, Result, platform};
use tempfile::TempDir;

pub(crate) const DRAFT_PREFIX: &str = ".savoir-draft-";

/// Dropped before [`Staging::replace`], it leaves the output folder as it was.
pub(crate) struct Staging {
    draft: TempDir,
    out: PathBuf,
    /// Dropped after the draft.
    _made: RemovedIfEmpty,
    /// Two builds into one folder take turns.
    _lock: Lock,
}

struct RemovedIfEmpty(Option<PathBuf>);

impl Drop for RemovedIfEmpty {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(std::fs::remove_dir);
    }
}

impl Staging {
    pub(crate) fn inside(out: &Path) -> Result<Self> {
        let made = RemovedIfEmpty((!out.exists()).then(|| out.into()));
        let failure = |error| Error::io("write to", out, error);
        std::fs::create_dir_all(out).map_err(failure)?;
        let lock = Lock::of_folder(out)?;
        remove_drafts(out)?;
        let draft =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(out).map_err(failure)?;
        Ok(Self { draft, out: out.into(), _made: made, _lock: lock })
    }

    /// Gives a written entry a second name.
    pub(crate) fn copy(&self, from: &str, entry: &str) -> Result<()> {
        let (from, to) = (self.draft.path().join(from), self.path(entry)?);
        let linked = std::fs::hard_link(&from, &to);
        linked
            .or_else(|_| std::fs::copy(&from, &to).map(drop))
            .map_err(|it| self.failure(entry, it))
    }

    /// Where to write an entry of the output. Its parent exists.
    pub(crate) fn path(&self, entry: &str) -> Result<PathBuf> {
        let path = self.draft.path().join(entry);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))
            .map_err(|error| self.failure(entry, error))?;
        Ok(path)
    }

    pub(crate) fn write(&self, entry: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        std::fs::write(self.path(entry)?, bytes).map_err(|error| self.failure(entry, error))
    }

    pub(crate) fn failure(&self, entry: &str, error: io::Error) -> Error {
        Error::io("write", &self.out.join(entry), error)
    }

    /// Puts these entries in place of the old ones. Any other stays.
    pub(crate) fn replace(self, entries: &[&str]) -> Result<()> {
        for (number, entry) in entries.iter().enumerate() {
            tracing::debug!("replacing {}", self.out.join(entry).display());
            self.swap(entry, number).map_err(|error| self.failure(entry, error))?;
        }
        Ok(())
    }

    /// The old entry ends up in the draft, and is removed with it.
    fn swap(&self, entry: &str, number: usize) -> io::Result<()> {
        let (new, place) = (self.draft.path().join(entry), self.out.join(entry));
        std::fs::create_dir_all(place.parent().unwrap_or(&place))?;
        if place.symlink_metadata().is_ok() {
            if platform::exchange(&new, &place).is_ok() {
                return Ok(());
            }
            savoir_system::fs::rename(&place, self.draft.path().join(format!("old-{number}")))?;
        }
        savoir_system::fs::rename(&new, &place)
    }
}

/// Under the lock, any draft is what an interrupted build left.
fn remove_drafts(out: &Path) -> Result<()> {
    let entries = std::fs::read_dir(out).into_iter().flatten().flatten();
    let mut drafts =
        entries.filter(|it| it.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
    drafts.try_for_each(|it| {
        std::fs::remove_dir_all(it.path()).map_err(|error| Error::io("remove", &it.path(), error))
    })
}
