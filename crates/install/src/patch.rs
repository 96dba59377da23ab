//! The files to write and to delete in an installed skill. All else in its folder stays as it is.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use savoir_skill::tree::{Kind, Tree};
use savoir_system::{fs, platform};

use crate::inner_path::parents;

#[derive(Debug, Default)]
pub(crate) struct Patch {
    written: Tree,
    deleted: Vec<String>,
}

impl Patch {
    pub(crate) fn between(before: &Tree, after: &Tree) -> Self {
        let mut patch = Self::default();
        for (path, _, new) in before.changes(after) {
            if let Some(file) = new {
                patch.written.0.insert(path.into(), file.clone());
            } else {
                patch.deleted.push(path.into());
            }
        }
        patch
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.written.0.is_empty() && self.deleted.is_empty()
    }

    /// Makes `staged` what `folder` is to become, so that one rename makes the whole change.
    pub(crate) fn stage(&self, folder: &Path, staged: &Path) -> io::Result<()> {
        // First, so that nothing is written through a link of the user's.
        self.written.write(staged)?;
        self.keep_modes(folder, staged);
        let changed = self.written.0.keys().chain(&self.deleted);
        let changed: HashSet<PathBuf> = changed.map(|path| folder.join(path)).collect();
        fs::mirror(folder, staged, &|path| changed.contains(path))?;

        // A folder goes with its last file. From the end, the inner ones come first.
        let folders: BTreeSet<&str> = self.deleted.iter().flat_map(|it| parents(it)).collect();
        for folder in folders.into_iter().rev() {
            let _ = std::fs::remove_dir(staged.join(folder));
        }
        Ok(())
    }

    /// A file that the user made private stays so in its new version.
    fn keep_modes(&self, folder: &Path, staged: &Path) {
        for (path, file) in &self.written.0 {
            if let Some(old) = folder.join(path).symlink_metadata().ok().filter(|it| it.is_file()) {
                let mode =
                    platform::with_executable(old.permissions(), file.kind == Kind::Executable);
                // Some file systems have no modes to set.
                let _ = std::fs::set_permissions(staged.join(path), mode);
            }
        }
    }
}
