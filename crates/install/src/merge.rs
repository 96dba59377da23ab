//! Merges a user's edits with a new version, three ways.

use std::collections::BTreeSet;

use savoir_skill::tree::{File, Kind, Tree};
use similar::{MergeResolution, TextMerge};

use crate::{inner_path, line_ends};

pub(crate) enum Merge {
    Clean(Tree),
    Conflict {
        files: Vec<String>,
        /// The merge with the user's side of each conflict, if that makes a folder.
        keeping_ours: Option<Tree>,
    },
}

/// `ours` is the user's edit of `base`, and `theirs` the source's new version of it.
pub(crate) fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> Merge {
    let ours = line_ends::restored(base, &with_executables_of(base, ours));
    let sides = [base, &ours, theirs];
    match merge_trees(sides, Conflicts::Report) {
        Ok(tree) => Merge::Clean(tree),
        Err(files) => {
            Merge::Conflict { files, keeping_ours: merge_trees(sides, Conflicts::KeepOurs).ok() }
        }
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

fn merge_lines(base: &str, ours: &str, theirs: &str, conflicts: Conflicts) -> Option<String> {
    let merge = TextMerge::from_lines(base, ours, theirs);
    if merge.is_conflicted() && conflicts == Conflicts::Report {
        return None;
    }
    let mut merged = String::new();
    for region in merge.regions() {
        if region.resolution() == MergeResolution::Theirs {
            merged.extend(region.theirs_range().filter_map(|line| merge.theirs_line(line)));
        } else {
            merged.extend(region.ours_range().filter_map(|line| merge.ours_line(line)));
        }
    }
    Some(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "a\nb\nc\nd\ne";

    #[test]
    fn edits_that_are_apart_merge_and_those_that_touch_conflict() {
        let ours = "A\nb\nc\nd\ne";
        let merged = merge_lines(BASE, ours, "a\nb\nd\nE", Conflicts::Report);
        assert_eq!(merged.as_deref(), Some("A\nb\nd\nE"));
        assert_eq!(merge_lines(BASE, ours, "a\nB\nc\nd\ne", Conflicts::Report), None);
    }

    #[test]
    fn keeping_ours_still_takes_the_rest_of_theirs() {
        let merged = merge_lines(BASE, "a\nb\nc\nd\nmine", "A\nb\nc\nd\nE", Conflicts::KeepOurs);
        assert_eq!(merged.as_deref(), Some("A\nb\nc\nd\nmine"));
    }
}
