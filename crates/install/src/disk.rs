//! What is at a location of an installed skill, links and all.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use savoir_skill::tree::{self, File, Kind, Tree};
use savoir_skill::{files, limits};
use savoir_system::{Error, Result, digest, fs, platform};
use walkdir::{DirEntry, WalkDir};

use crate::lockfile::Locked;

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
                read_folder(path).map(|tree| Self::Folder { hash: tree.hash(), tree })
            }
            Ok(_) => {
                fs::read_limited(path, limits::SKILL_BYTES).map(Self::File).map_err(unreadable)
            }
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
        if locked.executable.contains(&path) && !platform::is_executable(&metadata) {
            return None;
        }
        sizes.insert(path, metadata.len());
    }
    tree::check_size("", sizes.len(), sizes.values().sum()).ok()?;
    Some(sizes)
}

fn read_folder(folder: &Path) -> Result<Tree> {
    let mut tree = Tree::default();
    let mut size = 0;
    for entry in entries(folder) {
        let entry = entry.map_err(|error| Error::io("list", folder, error.into()))?;
        if entry.file_type().is_dir() {
            continue;
        }
        let (path, file) =
            read_file(folder, &entry).map_err(|error| Error::io("read", entry.path(), error))?;
        size += file.bytes.len() as u64;
        tree.0.insert(path, file);
        tree::check_size(&folder.to_string_lossy(), tree.0.len(), size)?;
    }
    Ok(tree)
}

/// A file and its path in `folder`. A link is not followed.
fn read_file(folder: &Path, entry: &DirEntry) -> io::Result<(String, File)> {
    let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
    if path.to_str().is_none() {
        return Err(io::Error::other("its name is not UTF-8"));
    }
    let file = if entry.path_is_symlink() {
        let target = entry.path().read_link()?;
        File { bytes: target.as_os_str().as_encoded_bytes().into(), kind: Kind::Link }
    } else {
        let bytes = fs::read_limited(entry.path(), limits::SKILL_BYTES)?;
        File::new(bytes, platform::is_executable(&entry.metadata()?))
    };
    Ok((files::slashed(path), file))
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
        assert!(!holds(&folder, &Locked { executable: vec!["a.md".into()], ..locked.clone() }));
        std::fs::write(folder.join("a/b"), "è").unwrap();
        assert!(!holds(&folder, &locked));
    }
}
