//! Finds the skill folders below each root.

mod scan;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use savoir_skill::{Document, Fault, SKILL_FILE};
use savoir_system::{fs, path};

pub(crate) use self::scan::Depth;
use crate::extra::Extra;
use crate::options::Root;
use crate::{Options, Problem};

/// A folder that holds a `SKILL.md`.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Candidate {
    /// Relative to the root, with `/` between parts. For an extra, the whole path of its location.
    pub(crate) folder: String,
    /// The real path, when a link below the root leads to it.
    pub(crate) linked: Option<PathBuf>,
    /// Changes when `SKILL.md` or `agents/openai.yaml` does. `None` while they are too fresh
    /// for their times to be trusted.
    pub(crate) fingerprint: Option<u64>,
    /// The identity of the `SKILL.md` on disk.
    pub(crate) identity: u64,
    /// The text of a built-in skill.
    pub(crate) embedded: Option<&'static str>,
    pub(crate) extra: Option<Arc<Extra>>,
}

impl Candidate {
    pub(crate) fn folder_in(&self, root: &Path) -> PathBuf {
        match &self.extra {
            Some(extra) => extra.file.parent().unwrap_or(root).into(),
            None => join(root, &self.folder),
        }
    }

    pub(crate) fn file_in(&self, root: &Path) -> PathBuf {
        match &self.extra {
            Some(extra) => extra.file.clone(),
            None => join(root, &self.folder).join(SKILL_FILE),
        }
    }

    pub(crate) fn document(&self, root: &Path) -> Result<Document, Fault> {
        match (self.embedded, &self.extra) {
            (Some(text), _) => Document::parse(text.as_bytes()),
            (None, Some(extra)) => extra.document(),
            (None, None) => Document::read(&self.file_in(root)),
        }
    }

    pub(crate) fn real_folder(&self, real_root: &Path) -> PathBuf {
        match &self.extra {
            Some(extra) => path::real(extra.location()),
            None => self.linked.clone().unwrap_or_else(|| join(real_root, &self.folder)),
        }
    }
}

/// `root` itself for an empty `folder`, where `Path::join` would add a slash.
pub(crate) fn join(root: &Path, folder: &str) -> PathBuf {
    let mut path = root.to_owned();
    path.extend(folder.split('/').filter(|part| !part.is_empty()));
    path
}

/// The skills of one root, sorted by folder.
#[derive(Debug, Hash)]
pub(crate) struct Found {
    pub(crate) root: Root,
    pub(crate) real_root: PathBuf,
    pub(crate) candidates: Vec<Candidate>,
}

impl Found {
    /// Whether it is a group of extras, and no root that was searched.
    pub(crate) fn has_extras(&self) -> bool {
        self.candidates.first().is_some_and(|candidate| candidate.extra.is_some())
    }
}

/// The roots searched so far. One real folder reached by two paths is one skill.
#[derive(Default)]
pub(crate) struct Discovery {
    pub(crate) found: Vec<Found>,
    pub(crate) problems: Vec<Problem>,
    /// The first folder, as indices in `found`, whose `SKILL.md` has each identity.
    first: FxHashMap<u64, (usize, usize)>,
    /// The real folders whose `SKILL.md` was met more than once.
    shared: FxHashSet<PathBuf>,
}

impl Discovery {
    /// Of two paths to one skill, the first is kept. So a plugin that lies in a root comes before
    /// that root, to go by the plugin's name, and a skill that is linked into one keeps its own.
    pub(crate) fn of(options: &Options) -> Self {
        let groups = options.extras.chunk_by(|a, b| a.group == b.group && a.scope == b.scope);
        let (in_a_root, elsewhere): (Vec<_>, Vec<_>) = groups.partition(|group| {
            options.roots.iter().any(|root| group[0].group.starts_with(&root.path))
        });
        let mut discovery = Self::default();
        in_a_root.into_iter().for_each(|group| discovery.add_extras(group));
        options.roots.iter().for_each(|root| discovery.search(root.clone(), Depth::Any));
        elsewhere.into_iter().for_each(|group| discovery.add_extras(group));
        discovery
    }

    fn add_extras(&mut self, group: &[Arc<Extra>]) {
        let root = Root { path: group[0].group.clone(), scope: group[0].scope, required: false };
        match scan::stamp_extras(&root.path, group, &mut self.problems) {
            Ok(candidates) => {
                let real_root = path::real(&root.path);
                self.add(root, real_root, candidates);
            }
            Err(error) => self.problems.push(scan::unreadable(&root.path, &error)),
        }
    }

    pub(crate) fn search(&mut self, root: Root, depth: Depth) {
        let scanned = fs::canonicalize(&root.path).and_then(|real_root| {
            let is_this_root = |it: &Found| it.real_root == real_root && !it.has_extras();
            if depth == Depth::Any && self.found.iter().any(is_this_root) {
                return Ok((real_root, Vec::new()));
            }
            let candidates = scan::scan(&root.path, &real_root, depth, &mut self.problems)?;
            Ok((real_root, candidates))
        });
        match scanned {
            Ok((real_root, candidates)) => self.add(root, real_root, candidates),
            Err(error) if fs::is_absent(&error) && !root.required && !root.path.is_symlink() => {}
            Err(error) => self.problems.push(scan::unreadable(&root.path, &error)),
        }
    }

    fn add(&mut self, root: Root, real_root: PathBuf, candidates: Vec<Candidate>) {
        let index = self.found.len();
        self.first.reserve(candidates.len());
        self.found.push(Found {
            root,
            real_root,
            candidates: Vec::with_capacity(candidates.len()),
        });
        for candidate in candidates {
            match self.first.entry(candidate.identity) {
                Entry::Vacant(slot) => {
                    slot.insert((index, self.found[index].candidates.len()));
                }
                // Two folders may share one file through a link, so the folders decide.
                Entry::Occupied(slot) => {
                    let (found, position) = (&self.found[slot.get().0], slot.get().1);
                    self.shared.insert(found.candidates[position].real_folder(&found.real_root));
                    if !self.shared.insert(candidate.real_folder(&self.found[index].real_root)) {
                        continue;
                    }
                }
            }
            self.found[index].candidates.push(candidate);
        }
    }
}
