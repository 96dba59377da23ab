//! Finds the skill folders below each root.

mod scan;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use savoir_system::fs;

pub(crate) use self::scan::Depth;
use crate::Problem;
use crate::options::Root;

/// A folder that holds a `SKILL.md`.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Candidate {
    /// Relative to the root, with `/` between parts.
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
}

impl Candidate {
    pub(crate) fn real_folder(&self, real_root: &Path) -> PathBuf {
        self.linked.clone().unwrap_or_else(|| join(real_root, &self.folder))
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
    pub(crate) fn search(&mut self, root: Root, depth: Depth) {
        let scanned = fs::canonicalize(&root.path).and_then(|real_root| {
            if depth == Depth::Any && self.found.iter().any(|it| it.real_root == real_root) {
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
