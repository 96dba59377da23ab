//! Makes the lockfile match the manifest, and the disk match the lockfile.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use savoir_skill::text::some_of;
use savoir_skill::tree::Tree;
use savoir_system::{Error, Result};
use tracing::debug;

use crate::dependencies::unmet;
use crate::disk::{self, Found};
use crate::entry::Incoming;
use crate::fetch::Fetcher;
use crate::location::{self, Location};
use crate::lockfile::Locked;
use crate::planner::{OnEdit, Planner};
use crate::resolve::{self, still_locked};
use crate::{Plan, Workspace, line_ends, pinned};

/// With `force`, edited skills are restored too, and kept as backups.
pub fn plan(workspace: &Workspace, fetcher: &Fetcher, force: bool) -> Result<Plan> {
    let mut locked = Vec::new();
    let mut unlocked = Vec::new();
    for (name, wanted) in &workspace.manifest.skills {
        match still_locked(workspace, name, wanted)? {
            Some(entry) => locked.push((name, entry)),
            None => unlocked.push((name, wanted)),
        }
    }
    let to_restore: Vec<_> =
        locked.into_par_iter().filter(|(name, it)| !is_in_place(workspace, name, it)).collect();
    debug!(to_restore = to_restore.len(), to_lock = unlocked.len(), "compared with the lockfile");

    let on_edit = if force { OnEdit::BackUp } else { OnEdit::Keep };
    let mut planner = Planner::new(workspace, Some(fetcher));
    for (path, target) in workspace.unmade_links()? {
        planner.make_link(path, target)?;
    }
    for (name, incoming) in with_locked_files(workspace, fetcher, to_restore)? {
        planner.install(name, incoming, on_edit)?;
    }
    for (name, incoming) in resolve::latest(workspace, fetcher, &unlocked) {
        // A new skill must not take an existing folder for an edit of itself. With no earlier
        // version to merge from, `Merge` refuses it.
        let is_new = workspace.known_entries(name).is_empty();
        planner.install(name, incoming?, if is_new && !force { OnEdit::Merge } else { on_edit })?;
    }
    for name in no_longer_wanted(workspace) {
        planner.uninstall(name, on_edit)?;
    }
    let mut plan = planner.finish()?;
    plan.warnings.extend(unmet::after_adding(workspace, &plan.changes));
    Ok(plan)
}

/// Fails unless the manifest and the lockfile agree.
pub fn require_locked(workspace: &Workspace) -> Result<()> {
    let names = disagreements(workspace)?;
    if names.is_empty() {
        return Ok(());
    }
    Err(Error::refused(format!("savoir.toml and savoir.lock disagree on {}", some_of(&names)))
        .with_hint("run `savoir sync` without `--locked`, and commit the lockfile"))
}

/// Every way in which the disk, the lockfile and the manifest differ. It needs no network.
pub fn differences(workspace: &Workspace) -> Result<Vec<String>> {
    let mut differences = Vec::new();
    for name in disagreements(workspace)? {
        differences.push(format!("`{name}`: the manifest and the lockfile disagree"));
    }
    for path in workspace.unmade_links()?.keys() {
        differences.push(format!("`{}` is a file, and stands for a link", path.display()));
    }
    for (name, locked) in &workspace.lockfile {
        for location in location::read_all(workspace, name, locked)? {
            differences.extend(difference(workspace, name, locked, &location));
        }
    }
    for name in no_longer_wanted(workspace) {
        if !workspace.lockfile.contains_key(name) {
            differences.push(format!("`{name}` is installed, and no longer locked"));
        }
    }
    Ok(differences)
}

fn difference(
    workspace: &Workspace,
    name: &str,
    locked: &Locked,
    location: &Location,
) -> Option<String> {
    let previous = workspace.installed.get(name);
    let added = match &location.found {
        _ if location.is_up_to_date(locked, previous) => return None,
        Found::Nothing => return Some(format!("`{}` is missing", location.path.display())),
        Found::Folder { tree, .. } if !location.is_copy_to_link(previous) => {
            pinned::on_machine(workspace, name, locked)
                .and_then(|version| added_files(&location.path, tree, &version, locked))
        }
        _ => None,
    };
    let differs = format!("`{}` differs from the lockfile", location.path.display());
    match added {
        None => Some(differs),
        Some(paths) if paths.is_empty() => None,
        Some(paths) => Some(format!("{differs}: it also holds {}", some_of(&paths))),
    }
}

/// The files that `folder` has beyond the locked `version`, leaving out those that belong to this
/// machine. `None` if it does not hold that version.
fn added_files(
    folder: &Path,
    found: &Tree,
    version: &Tree,
    locked: &Locked,
) -> Option<Vec<String>> {
    let mut files = disk::with_files_of(version, folder, found.clone());
    if !line_ends::holds(version, &files) || !location::has_modes(&files, locked) {
        return None;
    }
    files.0.retain(|path, file| !version.0.contains_key(path) && !disk::is_local(path, file));
    Some(files.0.into_keys().collect())
}

/// The names on which the manifest and the lockfile disagree.
fn disagreements(workspace: &Workspace) -> Result<Vec<String>> {
    let wanted = &workspace.manifest.skills;
    let mut names: BTreeSet<&String> =
        workspace.lockfile.keys().filter(|name| !wanted.contains_key(*name)).collect();
    for (name, wanted) in wanted {
        let entry = still_locked(workspace, name, wanted)?;
        if entry.is_none() || entry.as_ref() != workspace.lockfile.get(name) {
            names.insert(name);
        }
    }
    Ok(names.into_iter().cloned().collect())
}

/// Whether both records, the store and the disk already hold `entry`.
fn is_in_place(workspace: &Workspace, name: &str, entry: &Locked) -> bool {
    workspace.installed.get(name) == Some(entry)
        && workspace.lockfile.get(name) == Some(entry)
        && (entry.placement.link || workspace.store.has_base(&entry.hash))
        && location::all_in_place(workspace, name, entry)
}

/// Gets the files of locked skills. Those that are not on this machine are fetched together.
fn with_locked_files<'a>(
    workspace: &Workspace,
    fetcher: &Fetcher,
    entries: Vec<(&'a String, Locked)>,
) -> Result<Vec<(&'a String, Incoming)>> {
    let mut skills: Vec<_> = entries
        .into_par_iter()
        .map(|(name, locked)| {
            let tree = pinned::on_machine(workspace, name, &locked).map(Arc::new);
            (name, Incoming { locked, tree })
        })
        .collect();
    let missing: Vec<_> = skills
        .iter_mut()
        .filter(|(_, it)| it.tree.is_none() && !it.locked.placement.link)
        .collect();
    let pins = Vec::from_iter(missing.iter().map(|(name, skill)| (name.as_str(), &skill.locked)));
    let trees = pinned::from_sources(workspace, fetcher, &pins)?;
    for ((_, skill), tree) in missing.into_iter().zip(trees) {
        skill.tree = Some(Arc::new(tree));
    }
    Ok(skills)
}

/// Skills that are locked or installed, and not in the manifest. A personal link never is.
fn no_longer_wanted(workspace: &Workspace) -> impl Iterator<Item = &String> {
    let installed =
        workspace.installed.iter().filter(|(_, entry)| !workspace.is_personal_link(entry));
    let names: BTreeSet<&String> =
        workspace.lockfile.keys().chain(installed.map(|(name, _)| name)).collect();
    names.into_iter().filter(|name| !workspace.manifest.skills.contains_key(*name))
}
