//! Writes that a reader sees whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

use super::canonicalize;
use crate::{Error, Result, platform};

/// On Windows, an antivirus or an indexer holds each new file for a moment.
const PAUSES_MILLIS: [u64; 6] = [10, 30, 60, 150, 250, 500];

/// Renames a file or a folder, waiting up to a second for another program to let go of it.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    for pause in PAUSES_MILLIS {
        match fs::rename(&from, &to) {
            Err(error) if platform::is_in_use(&error) => {
                std::thread::sleep(Duration::from_millis(pause));
            }
            done => return done,
        }
    }
    fs::rename(from, to)
}

/// On Windows, tempfile's own `persist` fails whenever anyone is reading the old file.
fn put_in_place(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut draft = draft.into_temp_path();
    rename(&draft, path)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Replaces a file durably and in one step. A link is followed, and permissions are kept.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = canonicalize(path).unwrap_or_else(|_| path.to_owned());
    replace(&target, |file| {
        if let Ok(existing) = fs::metadata(&target) {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    })
    .map_err(|error| Error::io("write", path, error))
}

/// Replaces a file in one step, without waiting for the disk: for data that can be made again.
pub fn write_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, |file| file.write_all(bytes))
}

/// As [`write_cache`], for a file that only its owner may read.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().prefix(".savoir-").tempfile_in(folder)?;
    draft.write_all(bytes)?;
    put_in_place(draft, path)
}

/// Replaces a file in one step with what `fill` writes.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    tracing::debug!("writing {}", path.display());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // `File::create_new` applies the umask; tempfile's own mode would be 0600.
    let mut draft =
        tempfile::Builder::new().prefix(".savoir-").make_in(folder, |at| File::create_new(at))?;
    fill(draft.as_file_mut())?;
    put_in_place(draft, path)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_atomic_write_keeps_the_link_and_the_mode() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, &link).unwrap();
        write_atomic(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
