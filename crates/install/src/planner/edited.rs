//! Tells the user's work from savoir's in a folder that is not as it was installed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use savoir_skill::tree::{File, Kind, Tree};

use crate::inner_path::parents;
use crate::line_ends;
use crate::lockfile::Locked;
use crate::patch::Patch;

/// A version that the user's files may stand on.
#[derive(Clone)]
pub(super) struct Base {
    pub(super) entry: Locked,
    pub(super) tree: Arc<Tree>,
}

/// The version from which the fewest edits lead to `files`; the first, if several are as near.
///
/// After a `git pull`, savoir's record names one version and the lockfile another. The folder came
/// along if the project commits it, and did not if git ignores it.
pub(super) fn nearest(bases: Vec<Base>, files: &Tree) -> Option<Base> {
    bases.into_iter().min_by_key(|base| distance(&base.tree, files))
}

/// The lines that one tree has and the other has not, in any order.
fn distance(base: &Tree, files: &Tree) -> usize {
    let changes = base.changes(files).into_iter();
    changes.map(|(_, old, new)| distance_of_files(old, new)).sum()
}

fn distance_of_files(old: Option<&File>, new: Option<&File>) -> usize {
    let mut surplus: HashMap<&[u8], isize> = HashMap::new();
    for (file, weight) in [(old, 1), (new, -1)] {
        let Some(file) = file else { continue };
        match file.text() {
            Some(text) => {
                for line in text.lines() {
                    *surplus.entry(line.as_bytes()).or_default() += weight;
                }
            }
            None => *surplus.entry(&file.bytes).or_default() += weight,
        }
    }
    surplus.values().map(|it| it.unsigned_abs()).sum()
}

/// A folder with a new version in place of an old one, and the user's own files still there.
pub(super) struct Replacement {
    pub(super) patch: Patch,
    /// An edit is undone, or a file of the user's was in the new version's way.
    pub(super) loses_work: bool,
}

/// `files` is the folder, and `installed` what savoir put in it, from the entry `previous`.
pub(super) fn replace(
    files: &Tree,
    installed: &Tree,
    previous: Option<&Locked>,
    new: &Tree,
) -> Replacement {
    let mut loses_work = !line_ends::holds(installed, files);
    let mut after = new.clone();
    let new_folders: HashSet<&str> = new.0.keys().flat_map(|path| parents(path)).collect();
    for (path, file) in &files.0 {
        let is_own = !installed.0.contains_key(path);
        if let Some(next) = after.0.get_mut(path) {
            loses_work |= is_own && !line_ends::is_same(file, next);
            // Where the source gives a script no executable bit, the user often does.
            if file.kind == Kind::Executable
                && previous.is_some_and(|it| !it.executable.contains(path))
            {
                next.kind = Kind::Executable;
            }
        } else if new_folders.contains(path.as_str())
            || parents(path).any(|folder| new.0.contains_key(folder))
        {
            loses_work |= is_own;
        } else if is_own {
            after.0.insert(path.clone(), file.clone());
        }
    }
    Replacement { patch: Patch::between(files, &after), loses_work }
}
