//! Whole folders, whatever their owner keeps in them.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::platform;

/// Gives the folder `to` all that `from` holds, except the paths below `from` that `skip` accepts.
///
/// Files become hard links, so they keep their mode, owner and times, and cost no space. Where that
/// is impossible they are copied. No link is followed, and no file in `to` is overwritten.
pub fn mirror(from: &Path, to: &Path, skip: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if !to.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        fs::create_dir(to)?;
    }
    // Set first, so that a private folder's files are never open to others. Some file systems have
    // no modes to set.
    let _ = fs::set_permissions(to, platform::open_to_owner(metadata.permissions()));
    for entry in from.read_dir().map_err(|error| naming(from, error))? {
        let entry = entry?;
        let (old, new) = (entry.path(), to.join(entry.file_name()));
        if skip(&old) {
            continue;
        } else if entry.file_type()?.is_dir() {
            mirror(&old, &new, skip)?;
        } else {
            link_or_copy(&old, &new).map_err(|error| naming(&old, error))?;
        }
    }
    let _ = fs::set_permissions(to, metadata.permissions());
    Ok(())
}

fn link_or_copy(old: &Path, new: &Path) -> io::Result<()> {
    match fs::hard_link(old, new) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => copy(old, new),
        linked => linked,
    }
}

fn copy(old: &Path, new: &Path) -> io::Result<()> {
    let metadata = old.symlink_metadata()?;
    if metadata.is_symlink() {
        return platform::link(&old.read_link()?, new);
    }
    // A FIFO or a socket holds no data.
    if metadata.is_file() {
        let file = File::create_new(new)?;
        fs::copy(old, new)?;
        file.set_modified(metadata.modified()?)?;
    }
    Ok(())
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("`{}`: {error}", path.display()))
}

/// Removes a folder and all in it, read-only folders included.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        open_to_owner(folder)?;
        fs::remove_dir_all(folder)
    })
}

/// Files are left as they are: each may be a hard link to one that stays.
fn open_to_owner(path: &Path) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    if !metadata.is_dir() {
        return Ok(());
    }
    fs::set_permissions(path, platform::open_to_owner(metadata.permissions()))?;
    path.read_dir()?.try_for_each(|entry| open_to_owner(&entry?.path()))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_copy_keeps_the_mode_the_time_and_a_links_target() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name| scratch.path().join(name);
        fs::write(at("key"), "secret").unwrap();
        fs::set_permissions(at("key"), fs::Permissions::from_mode(0o400)).unwrap();
        symlink("nowhere", at("link")).unwrap();
        copy(&at("key"), &at("key2")).unwrap();
        copy(&at("link"), &at("link2")).unwrap();
        let [old, new] = ["key", "key2"].map(|name| at(name).metadata().unwrap());
        assert_eq!(old.permissions(), new.permissions());
        assert_eq!(old.modified().unwrap(), new.modified().unwrap());
        assert_eq!(fs::read(at("key2")).unwrap(), b"secret");
        assert_eq!(at("link2").read_link().unwrap(), Path::new("nowhere"));
    }
}
