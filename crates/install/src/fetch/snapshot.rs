//! The files of a source at one revision, read only as they are needed.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use savoir_skill::tree::{self, File, Kind, Tree};
use savoir_skill::{SKILL_FILE, files, limits};
use savoir_system::{Error, ErrorKind, Result, fs};

use super::Fetched;
use super::repository::Repository;
use crate::source::is_inner_path;

/// Links followed in one path, as many as Linux allows.
const HOPS: usize = 40;

pub(crate) enum Content {
    Bytes(Arc<[u8]>),
    Object(String),
    Disk(PathBuf),
    /// Why it cannot be installed.
    Unusable(&'static str),
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) content: Content,
}

#[derive(Default)]
pub(crate) struct Snapshot {
    /// The source, for messages.
    pub(crate) name: String,
    pub(crate) entries: BTreeMap<String, Entry>,
    pub(crate) commit: Option<String>,
    pub(crate) digest: Option<String>,
    pub(crate) repository: Option<Arc<Repository>>,
    pub(crate) objects: Mutex<HashMap<String, Arc<[u8]>>>,
    pub(crate) tree_ids: OnceLock<Result<HashMap<String, String>>>,
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() {
        format!("{folder}{name}")
    } else {
        format!("{folder}/{name}")
    }
}

impl Snapshot {
    /// The entries below a folder: each path from that folder, then its whole path.
    pub(crate) fn below(
        &self,
        folder: &str,
    ) -> impl Iterator<Item = (&str, &str, &Entry)> + use<'_> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.entries.range(prefix.clone()..).map_while(move |(path, entry)| {
            Some((path.strip_prefix(&prefix)?, path.as_str(), entry))
        })
    }

    /// Gets many files in one request, so that reading them needs no other.
    pub(crate) fn prefetch<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let mut objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let id = |path| match &self.entries.get(path)?.content {
            Content::Object(id) if !objects.contains_key(id) => Some(id.as_str()),
            _ => None,
        };
        let mut ids: Vec<&str> = paths.into_iter().filter_map(id).collect();
        ids.sort_unstable();
        ids.dedup();
        if let Some(repository) = self.repository.as_ref().filter(|_| !ids.is_empty()) {
            objects.extend(
                ids.iter()
                    .map(|id| id.to_string())
                    .zip(repository.read(&ids)?.into_iter().map(Arc::from)),
            );
        }
        Ok(())
    }

    pub(crate) fn read(&self, path: &str) -> Result<Arc<[u8]>> {
        self.prefetch([path])?;
        let missing =
            || Error::new(ErrorKind::NotFound, format!("`{}` has no file `{path}`", self.name));
        match &self.entries.get(path).ok_or_else(missing)?.content {
            Content::Bytes(bytes) => Ok(Arc::clone(bytes)),
            Content::Object(id) => self
                .objects
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get(id)
                .cloned()
                .ok_or_else(missing),
            Content::Disk(file) => fs::read_limited(file, limits::SKILL_BYTES)
                .map(Arc::from)
                .map_err(|error| Error::io("read", file, error)),
            Content::Unusable(cause) => Err(self.refuse(path, cause)),
        }
    }

    /// The id that git gives a folder.
    pub(crate) fn tree_id(&self, folder: &str) -> Result<Option<&str>> {
        let Some((repository, commit)) = self.repository.as_ref().zip(self.commit.as_ref()) else {
            return Ok(None);
        };
        let ids = self.tree_ids.get_or_init(|| repository.local.tree_ids(commit));
        Ok(ids.as_ref().map_err(Error::clone)?.get(folder).map(String::as_str))
    }

    pub(crate) fn refuse(&self, path: &str, cause: &str) -> Error {
        Error::refused(format!("`{path}` in `{}` {cause}", self.name))
            .with_hint("nothing was installed; ask the source's author to correct it")
    }

    /// `path` with every link in it followed, without ever leaving the source.
    pub(crate) fn resolve(&self, path: &str) -> Result<String> {
        let mut waiting: Vec<String> = path.rsplit('/').map(String::from).collect();
        let (mut done, mut hops) = (Vec::new(), 0);
        let outside = || self.refuse(path, "is a link that points outside the source");
        while let Some(part) = waiting.pop() {
            match part.as_str() {
                "" | "." => continue,
                ".." => drop(done.pop().ok_or_else(outside)?),
                _ => done.push(part),
            }
            let here = done.join("/");
            if self.entries.get(&here).is_some_and(|entry| entry.kind == Kind::Link) {
                let target = fs::decode(&self.read(&here)?).text;
                hops += 1;
                if target.starts_with(['/', '\\']) || target.contains(':') {
                    return Err(outside());
                } else if hops > HOPS {
                    return Err(self.refuse(path, "is a link that goes round in a loop"));
                }
                done.pop();
                waiting.extend(target.rsplit('/').map(String::from));
            }
        }
        Ok(done.join("/"))
    }

    /// The skills in these folders. A link becomes a copy of its target, the same on every system.
    pub(crate) fn skills(&self, folders: &[&str]) -> Result<Vec<Result<Fetched>>> {
        self.prefetch(
            folders.iter().flat_map(|folder| self.below(folder)).map(|(_, path, _)| path),
        )?;
        Ok(folders
            .iter()
            .map(|folder| {
                Ok(Fetched {
                    tree: self.tree(folder)?,
                    commit: self.commit.clone(),
                    digest: self.digest.clone(),
                })
            })
            .collect())
    }

    fn tree(&self, folder: &str) -> Result<Tree> {
        let mut sources: Vec<(String, String)> = Vec::new();
        let (mut waiting, mut visits) = (vec![(String::new(), self.resolve(folder)?)], 0);
        while let Some((place, real_folder)) = waiting.pop() {
            for (inner, path, entry) in
                self.below(&real_folder).filter(|(inner, ..)| !inner.split('/').any(is_litter))
            {
                let place = join(&place, inner);
                visits += 1;
                tree::check_size(folder, visits, 0)?;
                if !is_inner_path(&place) || place.split('/').count() > limits::FOLDER_DEPTH {
                    return Err(self.refuse(path, "has a path that is unsafe or too deep"));
                }
                let real = if entry.kind == Kind::Link { self.resolve(path)? } else { path.into() };
                if real.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
                    return Err(self.refuse(path, "is a link that points outside the source"));
                } else if self.entries.contains_key(&real) {
                    sources.push((place, real));
                } else if real.is_empty() || path.starts_with(&format!("{real}/")) {
                    return Err(self.refuse(path, "is a link that goes round in a loop"));
                } else if self.below(&real).next().is_some() {
                    waiting.push((place, real));
                } else {
                    return Err(self.refuse(path, "is a link to a file that is missing"));
                }
            }
        }
        self.prefetch(sources.iter().map(|(_, real)| real.as_str()))?;
        let (mut tree, mut size) = (Tree::default(), 0);
        for (place, real) in sources {
            let file = File { bytes: self.read(&real)?, kind: self.entries[&real].kind };
            size += file.bytes.len() as u64;
            tree::check_size(folder, 0, size)?;
            tree.0.insert(place, file);
        }
        if !tree.0.contains_key(SKILL_FILE) {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("`{}` has no `{}`", self.name, join(folder, SKILL_FILE)),
            )
            .with_hint("if the skill moved, correct its `path` in savoir.toml; if it is gone, delete that entry"));
        }
        Ok(tree)
    }
}

/// Some file systems take `.GIT` for `.git`.
fn is_litter(name: &str) -> bool {
    files::is_litter(name) || name.eq_ignore_ascii_case(".git")
}
