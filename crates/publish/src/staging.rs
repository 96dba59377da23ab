//! Builds output beside its place, and moves it in once it is whole.

use std::io;
use std::path::{Path, PathBuf};

use savoir_system::{Error, Result, platform};
use tempfile::TempDir;

pub(crate) const DRAFT_PREFIX: &str = ".savoir-draft-";

/// Dropped before [`Staging::replace`], it leaves the output folder as it was.
pub(crate) struct Staging {
    draft: TempDir,
    out: PathBuf,
    /// Dropped after the draft.
    _made: RemovedIfEmpty,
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
        let draft = std::fs::create_dir_all(out)
            .and_then(|()| tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(out));
        Ok(Self {
            draft: draft.map_err(|error| Error::io("write to", out, error))?,
            out: out.into(),
            _made: made,
        })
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
            std::fs::rename(&place, self.draft.path().join(format!("old-{number}")))?;
        }
        std::fs::rename(&new, &place)
    }
}
