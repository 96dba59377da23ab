//! Paths as people write them, and as they are on disk.

use std::path::{Path, PathBuf};

use crate::fs;

/// A path as a user wrote it: `~` is the `home` folder, and a relative one starts from `base`.
pub fn expand(written: impl AsRef<Path>, base: &Path, home: &Path) -> PathBuf {
    let written = written.as_ref();
    native(written.strip_prefix("~").map_or_else(|_| base.join(written), |rest| home.join(rest)))
}

/// `path` with the system's own separator throughout, to show it or to give it to another program.
pub fn native(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    if cfg!(windows) { path.components().collect() } else { path }
}

/// `path` with the links followed in the part of it that exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .find_map(|above| Some((fs::canonicalize(above).ok()?, path.strip_prefix(above).ok()?)));
    resolved
        .map_or(path.into(), |(above, rest)| above.components().chain(rest.components()).collect())
}

/// The path from the folder `from` to `to`. Both are absolute, and so is the result if they are on
/// two drives.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let is_same_drive = from.components().next() == to.components().next();
    pathdiff::diff_paths(to, from).filter(|_| is_same_drive).unwrap_or_else(|| to.into())
}
