//! Merges a user's edits with a new version, three ways.

mod lines;

use std::collections::BTreeSet;

use savoir_skill::tree::{File, Kind, Tree};

use self::lines::merge_lines;
use crate::patch::Patch;
use crate::{inner_path, line_ends};

/// Each patch is to the user's files.
pub(crate) enum Merge {
    Clean(Patch),
    Conflict {
        files: Vec<String>,
        /// The merge with the user's side of each conflict, if that makes a folder.
        keeping_ours: Option<Patch>,
    },
}

/// `ours` is the user's edit of `base`, and `theirs` the source's new version of it.
pub(crate) fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> Merge {
    let ours = line_ends::restored(base, &with_executables_of(base, ours));
    let sides = [base, &ours, theirs];
    let patch = |conflicts| merge_trees(sides, conflicts).map(|it| Patch::between(&ours, &it));
    match patch(Conflicts::Report) {
        Ok(patch) => Merge::Clean(patch),
        Err(files) => Merge::Conflict { files, keeping_ours: patch(Conflicts::KeepOurs).ok() },
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Conflicts {
    Report,
    KeepOurs,
}

/// A lost executable bit is no edit.
fn with_executables_of(base: &Tree, ours: &Tree) -> Tree {
    let mut ours = ours.clone();
    for path in base.executables() {
        if let Some(file) = ours.0.get_mut(&path).filter(|file| file.kind == Kind::Plain) {
            file.kind = Kind::Executable;
        }
    }
    ours
}

/// The sides are the base, ours and theirs. The error lists the files in conflict.
fn merge_trees(sides: [&Tree; 3], conflicts: Conflicts) -> Result<Tree, Vec<String>> {
    let paths: BTreeSet<&String> = sides.into_iter().flat_map(|tree| tree.0.keys()).collect();
    let mut merged = Tree::default();
    let mut in_conflict = Vec::new();
    for path in paths {
        // A side that deleted the file, or never had it, is `None`.
        let [base, ours, theirs] = sides.map(|tree| tree.0.get(path));
        let file = if let Some(changed) = changed_side(base, ours, theirs) {
            changed.cloned()
        } else if let (Some(base), Some(ours), Some(theirs)) = (base, ours, theirs)
            && let Some(file) = merge_files(base, ours, theirs, conflicts)
        {
            Some(file)
        } else if conflicts == Conflicts::KeepOurs {
            ours.cloned()
        } else {
            in_conflict.push(path.clone());
            None
        };
        if let Some(file) = file {
            merged.0.insert(path.clone(), file);
        }
    }
    in_conflict.extend(files_that_are_also_folders(&merged));
    if in_conflict.is_empty() { Ok(merged) } else { Err(in_conflict) }
}

/// One side may have made a file where the other made a folder.
fn files_that_are_also_folders(tree: &Tree) -> Vec<String> {
    let folders = tree.0.keys().flat_map(|path| inner_path::parents(path));
    folders.filter(|folder| tree.0.contains_key(*folder)).map(String::from).collect()
}

/// The side that changed, unless both did and differ.
fn changed_side<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge_files(base: &File, ours: &File, theirs: &File, conflicts: Conflicts) -> Option<File> {
    let kind = changed_side(base.kind, ours.kind, theirs.kind).filter(|it| *it != Kind::Link)?;
    let bytes = match changed_side(&base.bytes, &ours.bytes, &theirs.bytes) {
        Some(bytes) => bytes.clone(),
        None => {
            merge_lines(base.text()?, ours.text()?, theirs.text()?, conflicts)?.as_bytes().into()
        }
    };
    Some(File { bytes, kind })
}
