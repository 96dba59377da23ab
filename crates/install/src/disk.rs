//! What is at the place of an installed skill, links and all.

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

    /// Differs whenever the content does.
    pub(crate) fn mark(&self) -> String {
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

/// Whether a folder plainly holds the locked files. Most do, and this costs less than [`Found::at`].
pub(crate) fn holds(folder: &Path, locked: &Locked) -> bool {
    let hash = || {
        let mut sizes = BTreeMap::new();
        for entry in
            entries(folder).filter(|it| !it.as_ref().is_ok_and(|it| it.file_type().is_dir()))
        {
            let entry = entry.ok()?;
            let details = entry.metadata().ok().filter(|it| it.is_file())?;
            let path = files::slashed(entry.path().strip_prefix(folder).ok()?);
            if locked.executable.contains(&path) && !platform::is_executable(&details) {
                return None;
            }
            sizes.insert(path, details.len());
        }
        tree::check_size("", sizes.len(), sizes.values().sum()).ok()?;
        tree::hash_on_disk(folder, &sizes).ok()
    };
    !folder.is_symlink() && hash().as_ref() == Some(&locked.hash)
}

fn read_folder(folder: &Path) -> Result<Tree> {
    let (mut tree, mut size) = (Tree::default(), 0);
    for entry in entries(folder) {
        let entry = entry.map_err(|error| Error::io("list", folder, error.into()))?;
        let read = || -> io::Result<File> {
            entry
                .path()
                .strip_prefix(folder)
                .ok()
                .and_then(Path::to_str)
                .ok_or(io::Error::other("its name is not UTF-8"))?;
            Ok(match entry.path_is_symlink() {
                true => File {
                    bytes: entry.path().read_link()?.as_os_str().as_encoded_bytes().into(),
                    kind: Kind::Link,
                },
                false => File::new(
                    fs::read_limited(entry.path(), limits::SKILL_BYTES)?,
                    platform::is_executable(&entry.metadata()?),
                ),
            })
        };
        if !entry.file_type().is_dir() {
            let file = read().map_err(|error| Error::io("read", entry.path(), error))?;
            size += file.bytes.len() as u64;
            tree.0.insert(
                files::slashed(entry.path().strip_prefix(folder).unwrap_or(entry.path())),
                file,
            );
            tree::check_size(&folder.to_string_lossy(), tree.0.len(), size)?;
        }
    }
    Ok(tree)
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
