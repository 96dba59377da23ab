//! A skill's files, in memory.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use savoir_system::{Error, Result, fs, platform};

use crate::{Document, Fault, SKILL_FILE, files, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Executable,
    /// Its bytes are its target. Only a user's own edits hold links.
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Arc<[u8]>,
    pub kind: Kind,
}

impl File {
    pub fn new(bytes: impl Into<Arc<[u8]>>, executable: bool) -> Self {
        Self { bytes: bytes.into(), kind: if executable { Kind::Executable } else { Kind::Plain } }
    }

    /// Its content, unless it is binary.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'))
    }
}

/// Files by their path, which is relative and has `/` between its parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree(pub BTreeMap<String, File>);

impl Tree {
    /// Reads the files of the skill in `folder` whose path `keep` accepts.
    pub fn read(folder: &Path, keep: impl Fn(&str) -> bool) -> Result<Self> {
        let mut listing = files::list(folder)?;
        listing.files.retain(|file| keep(&file.path));
        if let Some(problem) = listing.problems.pop() {
            return Err(problem);
        } else if let Some(link) = listing.escaping.iter().find(|link| keep(link)) {
            return Err(Error::refused(format!(
                "`{}` is a link that leads outside the skill, or nowhere",
                folder.join(link).display()
            ))
            .with_hint("replace the link with a copy of the file"));
        }
        check_size(
            &folder.to_string_lossy(),
            listing.files.len(),
            listing.files.iter().map(|file| file.size).sum(),
        )?;
        let mut tree = Self::default();
        for file in listing.files {
            let path = folder.join(&file.path);
            let bytes = fs::read_limited(&path, limits::SKILL_BYTES)
                .map_err(|error| Error::io("read", &path, error))?;
            let executable = file.executable || files::is_executable_elsewhere(&path);
            tree.0.insert(file.path, File::new(bytes, executable));
        }
        Ok(tree)
    }

    /// Writes the files into a folder that does not exist yet.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        tracing::debug!("writing {} files in {}", self.0.len(), folder.display());
        std::fs::create_dir(folder)?;
        let mut made = "";
        // Links come last, so that no file is ever written through one.
        let (links, regular): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, file)| file.kind == Kind::Link);
        for (path, file) in regular.into_iter().chain(links) {
            if let Some((parent, _)) = path.rsplit_once('/').filter(|(parent, _)| *parent != made) {
                std::fs::create_dir_all(folder.join(parent))?;
                made = parent;
            }
            match file.kind {
                Kind::Link => {
                    platform::link(fs::decode(&file.bytes).text.as_ref(), &folder.join(path))?
                }
                kind => platform::create_file(&folder.join(path), kind == Kind::Executable)?
                    .write_all(&file.bytes)?,
            }
        }
        Ok(())
    }

    pub fn hash(&self) -> String {
        let mut hash = TreeHash::default();
        for (path, file) in &self.0 {
            hash.file(path, file.bytes.len() as u64).update(&file.bytes);
        }
        hash.finish()
    }

    pub fn document(&self) -> Result<Document, Fault> {
        Document::parse(self.0.get(SKILL_FILE).map_or(&[], |file| &file.bytes))
    }

    pub fn version(&self) -> Option<String> {
        self.document().ok()?.version_text()
    }

    pub fn executables(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|(_, file)| file.kind == Kind::Executable)
            .map(|(path, _)| path.clone())
            .collect()
    }

    pub fn size(&self) -> u64 {
        self.0.values().map(|file| file.bytes.len() as u64).sum()
    }

    /// Each path that differs in `newer`, with its old and its new file.
    pub fn changes<'a>(
        &'a self,
        newer: &'a Self,
    ) -> Vec<(&'a str, Option<&'a File>, Option<&'a File>)> {
        let paths: std::collections::BTreeSet<&String> =
            self.0.keys().chain(newer.0.keys()).collect();
        paths
            .into_iter()
            .map(|path| (path.as_str(), self.0.get(path), newer.0.get(path)))
            .filter(|(_, old, new)| old != new)
            .collect()
    }
}

/// BLAKE3 over each path and content, in order, each preceded by its length. Modes are left out,
/// since not every system keeps them.
#[derive(Default)]
struct TreeHash(blake3::Hasher);

impl TreeHash {
    /// Starts a file, and returns what takes its content.
    fn file(&mut self, path: &str, size: u64) -> &mut blake3::Hasher {
        self.0.update(&(path.len() as u64).to_le_bytes()).update(path.as_bytes());
        self.0.update(&size.to_le_bytes())
    }

    fn finish(self) -> String {
        format!("blake3:{}", self.0.finalize())
    }
}

/// [`Tree::hash`] of the files in `folder`, given with their sizes, without holding them in memory.
pub fn hash_on_disk(folder: &Path, sizes: &BTreeMap<String, u64>) -> io::Result<String> {
    let mut hash = TreeHash::default();
    for (path, size) in sizes {
        let content = std::fs::File::open(folder.join(path))?.take(*size);
        hash.file(path, *size).update_reader(content)?;
    }
    Ok(hash.finish())
}

/// Refuses a skill past the limits on files and bytes.
pub fn check_size(skill: &str, files: usize, bytes: u64) -> Result<()> {
    if files <= limits::FILES && bytes <= limits::SKILL_BYTES {
        return Ok(());
    }
    let limit = format!("{} files or {}", limits::FILES, fs::human_size(limits::SKILL_BYTES));
    Err(Error::refused(format!("`{skill}` holds more than the limit of {limit}"))
        .with_hint("move what the skill does not need out of its folder"))
}
