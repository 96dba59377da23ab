//! What is at a location of an installed skill, links and all.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use savoir_skill::tree::{self, File, Kind, Tree};
use savoir_skill::{files, limits};
use savoir_system::{Error, Result, digest, fs, platform};
use walkdir::{DirEntry, WalkDir};

use crate::lockfile::Locked;

/// Starts the bytes that stand for a file that was not read: a FIFO, a file that is unreadable, or
/// one past the limit on a skill's size. They compare as a binary file's, and are never written.
const UNREAD: &[u8] = b"\0savoir: unread\0";

#[derive(Debug)]
pub(crate) enum Found {
    Nothing,
    Link(PathBuf),
    File(Vec<u8>),
    Folder { tree: Tree, hash: String },
}

impl Found {
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::io("read", path, error);
        match path.symlink_metadata() {
            Err(error) if fs::is_absent(&error) => Ok(Self::Nothing),
            Err(error) => Err(unreadable(error)),
            Ok(it) if it.is_symlink() => path.read_link().map(Self::Link).map_err(unreadable),
            Ok(it) if it.is_dir() => {
                let tree = read_folder(path);
                Ok(Self::Folder { hash: tree.hash(), tree })
            }
            Ok(it) => Ok(Self::File(
                fs::read_limited(path, limits::SKILL_BYTES).unwrap_or_else(|_| unread(Some(&it))),
            )),
        }
    }

    /// Differs whenever the content does. Journals store it, so its form must not change.
    pub(crate) fn fingerprint(&self) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::Link(target) => format!("link:{}", target.display()),
            Self::File(bytes) => digest::sha256(bytes),
            Self::Folder { hash, .. } => hash.clone(),
        }
    }
}

/// Caches that running a script leaves behind are no edit. A repository is somebody's work.
fn is_disposable(name: &str) -> bool {
    files::is_litter(name) && ![".git", ".hg", ".jj", ".svn"].contains(&name)
}

fn entries(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    walk.filter_entry(|it| !it.file_name().to_str().is_some_and(is_disposable))
}

/// Whether a real folder is at `path`, with installed packages in it.
pub(crate) fn has_packages(path: &Path) -> bool {
    let mut entries =
        WalkDir::new(path).follow_root_links(false).min_depth(1).into_iter().flatten();
    entries.any(|it| it.file_name().to_str().is_some_and(files::is_package_folder))
}

/// Moves the packages and caches that only `old` has into `new`, the folder that replaced it. No
/// fingerprint covers them, and they may have come after `new` was staged.
pub(crate) fn carry_over_packages(old: &Path, new: &Path) -> io::Result<()> {
    let mut walk = WalkDir::new(old).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let place = new.join(entry.path().strip_prefix(old).unwrap_or(entry.path()));
        let is_package = entry.file_name().to_str().is_some_and(is_disposable);
        let there = place.symlink_metadata().ok();
        if entry.file_type().is_dir()
            && (is_package || !there.as_ref().is_some_and(Metadata::is_dir))
        {
            walk.skip_current_dir();
        }
        if is_package && there.is_none() {
            fs::rename(entry.path(), place)?;
        }
    }
    Ok(())
}

/// Whether a folder plainly holds the locked files. Most do, and this costs less than
/// [`Found::at`].
pub(crate) fn holds(folder: &Path, locked: &Locked) -> bool {
    !folder.is_symlink()
        && plain_file_sizes(folder, locked).is_some_and(|sizes| {
            tree::hash_on_disk(folder, &sizes).is_ok_and(|hash| hash == locked.hash)
        })
}

/// The size of each file by its path. `None` if the listing alone shows that the folder is not as
/// locked: it holds a link, has lost an executable bit, or is too large.
fn plain_file_sizes(folder: &Path, locked: &Locked) -> Option<BTreeMap<String, u64>> {
    let mut sizes = BTreeMap::new();
    for entry in entries(folder) {
        let entry = entry.ok()?;
        if entry.file_type().is_dir() {
            continue;
        }
        let metadata = entry.metadata().ok().filter(|it| it.is_file())?;
        let path = files::slashed(entry.path().strip_prefix(folder).ok()?);
        let needs_bit = platform::HAS_MODES && locked.executable.contains(&path);
        if needs_bit && !platform::is_executable(&metadata) {
            return None;
        }
        sizes.insert(path, metadata.len());
    }
    tree::check_size("", sizes.len(), sizes.values().sum()).ok()?;
    Some(sizes)
}

/// Whatever the user keeps in the folder, this neither fails nor holds more than a skill's size.
fn read_folder(folder: &Path) -> Tree {
    let mut listing: Vec<(PathBuf, Option<Metadata>)> = Vec::new();
    for entry in entries(folder) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => listing.push((entry.path().into(), entry.metadata().ok())),
            Err(error) => listing.push((error.path().unwrap_or(folder).into(), None)),
        }
    }
    // The smallest first, since what does not fit is seldom the skill's own.
    listing.sort_by_cached_key(|(path, it)| (it.as_ref().map(Metadata::len), path.clone()));
    let mut room = limits::SKILL_BYTES;
    let mut tree = Tree::default();
    for (path, metadata) in listing {
        let file = read_file(&path, room);
        room = room.saturating_sub(file.as_ref().map_or(0, |it| it.bytes.len() as u64));
        tree.0.insert(
            files::slashed(path.strip_prefix(folder).unwrap_or(&path)),
            file.unwrap_or_else(|_| File::new(unread(metadata.as_ref()), false)),
        );
    }
    tree
}

/// A link is not followed, and a FIFO is not opened, which would wake its writer.
fn read_file(path: &Path, limit: u64) -> io::Result<File> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        let target = path.read_link()?;
        Ok(File { bytes: target.as_os_str().as_encoded_bytes().into(), kind: Kind::Link })
    } else if metadata.is_file() {
        Ok(File::new(fs::read_limited(path, limit)?, platform::is_executable(&metadata)))
    } else {
        Err(io::ErrorKind::InvalidInput.into())
    }
}

/// Differs whenever a regular file is written to.
fn unread(metadata: Option<&Metadata>) -> Vec<u8> {
    let regular = metadata.filter(|it| it.is_file());
    let time =
        regular.and_then(|it| it.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok());
    let numbers = [regular.map_or(0, Metadata::len).into(), time.unwrap_or_default().as_nanos()];
    [UNREAD, numbers.map(u128::to_le_bytes).as_flattened()].concat()
}

fn is_unread(file: &File) -> bool {
    file.bytes.starts_with(UNREAD)
}

/// `found`, the files of `folder`, with those of `version` read even if the user's own left no room
/// for them.
pub(crate) fn with_files_of(version: &Tree, folder: &Path, mut found: Tree) -> Tree {
    for (path, file) in &mut found.0 {
        if is_unread(file)
            && version.0.contains_key(path)
            && let Ok(read) = read_file(&folder.join(path), limits::SKILL_BYTES)
        {
            *file = read;
        }
    }
    found
}

/// Whether a file looks like one that only this machine has, such as `.env` or a model's weights.
pub(crate) fn is_local(path: &str, file: &File) -> bool {
    files::is_secret(path) || is_unread(file)
}

/// The files of a folder that may have come from a source.
pub(crate) fn without_local_files(found: &Tree) -> Tree {
    let mut tree = found.clone();
    tree.0.retain(|path, file| !is_local(path, file));
    tree
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_holds_what_a_full_read_would_hash() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("skill");
        let files = [("SKILL.md", "a"), ("a-b", ""), ("a/b", "é"), ("a.md", "c")];
        let tree =
            Tree(files.map(|(path, text)| (path.into(), File::new(text.as_bytes(), false))).into());
        tree.write(&folder).unwrap();
        let locked = Locked { hash: tree.hash(), ..Locked::default() };
        assert!(holds(&folder, &locked));
        let with_script = Locked { executable: vec!["a.md".into()], ..locked.clone() };
        assert_eq!(holds(&folder, &with_script), !platform::HAS_MODES);
        std::fs::write(folder.join("a/b"), "è").unwrap();
        assert!(!holds(&folder, &locked));
    }
}
