//! Makes the lockfile match the manifest, and the disk match the lockfile.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use savoir_skill::tree::Tree;
use savoir_system::Result;

use crate::disk::Found;
use crate::fetch::Fetcher;
use crate::lockfile::Locked;
use crate::pinned::{at_hand, pinned_source, verified};
use crate::planner::{OnEdit, Planner};
use crate::resolve::{resolve, still_locked};
use crate::source::Source;
use crate::spot::Spot;
use crate::{Plan, Workspace};

/// The names on which the manifest and the lockfile disagree.
pub fn disagreements(workspace: &Workspace) -> Result<Vec<String>> {
    let mut names: BTreeSet<&String> = workspace
        .lockfile
        .keys()
        .filter(|name| !workspace.manifest.skills.contains_key(*name))
        .collect();
    for (name, wanted) in &workspace.manifest.skills {
        if still_locked(workspace, name, wanted)?
            .is_none_or(|it| workspace.lockfile.get(name) != Some(&it))
        {
            names.insert(name);
        }
    }
    Ok(names.into_iter().cloned().collect())
}

/// Every way in which the disk, the lockfile and the manifest differ. It needs no network.
pub fn differences(workspace: &Workspace) -> Result<Vec<String>> {
    let mut found: Vec<String> = disagreements(workspace)?
        .iter()
        .map(|name| format!("`{name}`: the manifest and the lockfile disagree"))
        .collect();
    for (name, locked) in &workspace.lockfile {
        let was_copied = workspace.installed.get(name).is_some_and(|it| it.placement.copy);
        for spot in Spot::all(workspace, name, locked)?
            .into_iter()
            .filter(|spot| !spot.is_right(locked, was_copied))
        {
            let how = if matches!(spot.found, Found::Nothing) {
                "is missing"
            } else {
                "differs from the lockfile"
            };
            found.push(format!("`{}` {how}", spot.place.display()));
        }
    }
    found.extend(
        leftovers(workspace)
            .filter(|name| !workspace.lockfile.contains_key(*name))
            .map(|name| format!("`{name}` is installed, and no longer locked")),
    );
    Ok(found)
}

/// Skills that are locked or installed, and no longer wanted. Personal links are in no manifest.
fn leftovers(workspace: &Workspace) -> impl Iterator<Item = &String> {
    let is_personal = |it: &Locked| it.placement.link && !it.source.starts_with("./");
    let installed =
        workspace.installed.iter().filter(|(_, it)| !is_personal(it)).map(|(name, _)| name);
    let names: BTreeSet<&String> = workspace.lockfile.keys().chain(installed).collect();
    names.into_iter().filter(|name| !workspace.manifest.skills.contains_key(*name))
}

/// With `force`, edited skills are restored too, and kept as backups.
pub fn plan(workspace: &Workspace, fetcher: &Fetcher, force: bool) -> Result<Plan> {
    let on_edit = if force { OnEdit::Backup } else { OnEdit::Keep };
    let mut planner = Planner::new(workspace, Some(fetcher));
    let (mut pinned, mut unlocked) = (Vec::new(), Vec::new());
    for (name, wanted) in &workspace.manifest.skills {
        match still_locked(workspace, name, wanted)? {
            Some(locked) => pinned.push((name, locked)),
            None => unlocked.push((name, wanted)),
        }
    }
    let is_in_place = |(name, locked): &(&String, Locked)| {
        let is_recorded = [&workspace.installed, &workspace.lockfile]
            .iter()
            .all(|it| it.get(*name) == Some(locked));
        is_recorded && Spot::are_in_place(workspace, name, locked)
    };
    let pending: Vec<_> = pinned.into_par_iter().filter(|it| !is_in_place(it)).collect();
    let mut trees: Vec<Option<Tree>> =
        pending.par_iter().map(|(name, locked)| at_hand(workspace, name, locked)).collect();
    let absent: Vec<usize> = (0..pending.len())
        .filter(|at| trees[*at].is_none() && !pending[*at].1.placement.link)
        .collect();
    let sources: Vec<Source> =
        absent.iter().map(|at| pinned_source(workspace, &pending[*at].1)).collect::<Result<_>>()?;
    for (at, fetched) in absent.into_iter().zip(fetcher.skills(&sources)) {
        trees[at] = Some(verified(pending[at].0, &pending[at].1, fetched?)?);
    }
    for ((name, locked), tree) in pending.into_iter().zip(trees) {
        planner.install(name, locked, tree.map(Arc::new), on_edit)?;
    }
    for (name, resolved) in resolve(workspace, fetcher, &unlocked) {
        let (locked, tree) = resolved?;
        // A skill that is new to the lockfile must not take an existing folder for an edit of itself.
        let is_new =
            !workspace.lockfile.contains_key(name) && !workspace.installed.contains_key(name);
        planner.install(
            name,
            locked,
            tree,
            if is_new && !force { OnEdit::Merge } else { on_edit },
        )?;
    }
    leftovers(workspace).try_for_each(|name| planner.uninstall(name, on_edit))?;
    planner.finish()
}
