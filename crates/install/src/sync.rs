//! Makes the lockfile match the manifest, and the disk match the lockfile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use savoir_skill::tree::{Kind, Tree};
use savoir_system::{Error, ErrorKind, Result};

use crate::disk::Found;
use crate::fetch::{Appetite, Fetched, Fetcher, in_parallel};
use crate::lockfile::Locked;
use crate::manifest::Wanted;
use crate::planner::{OnEdit, Planner, Spot};
use crate::source::Source;
use crate::{Plan, Workspace, add};

/// Where an entry of the manifest points.
fn wanted_source(workspace: &Workspace, wanted: &Wanted) -> Result<Source> {
    let source = workspace.parse_source(&wanted.source)?;
    Ok(Source {
        reference: wanted.reference.clone().or(source.reference),
        path: wanted.path.clone().unwrap_or(source.path),
        ..source
    })
}

/// The lockfile's entry for a wanted skill, if it still has the wanted source, with the wanted placement.
pub(crate) fn still_locked(
    workspace: &Workspace,
    name: &str,
    wanted: &Wanted,
) -> Result<Option<Locked>> {
    let source = wanted_source(workspace, wanted)?;
    let placement = workspace.manifest.placement(wanted);
    let entry = workspace.lockfile.get(name).filter(|locked| {
        let same_path = if wanted.path.is_some() {
            locked.path == source.path
        } else {
            locked.path.starts_with(&source.path)
        };
        same_path
            && locked.source == workspace.written(&source.origin)
            && locked.reference == source.reference
            && locked.placement.link == placement.link
    });
    Ok(entry.map(|locked| Locked { placement, ..locked.clone() }))
}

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
        is_recorded
            && Spot::all(workspace, name, locked)
                .is_ok_and(|spots| spots.iter().all(|spot| spot.is_right(locked, false)))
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

pub(crate) type Resolved = Result<(Locked, Option<Arc<Tree>>)>;

/// Fetches wanted skills as their sources have them now.
pub(crate) fn resolve<'a>(
    workspace: &Workspace,
    fetcher: &Fetcher,
    wanted: &[(&'a String, &Wanted)],
) -> BTreeMap<&'a String, Resolved> {
    let located = in_parallel(wanted, |(name, wanted)| locate(workspace, fetcher, name, wanted));
    let sources: Vec<Source> = located
        .iter()
        .flatten()
        .filter(|it| !it.1.placement.link)
        .map(|(source, _)| source.clone())
        .collect();
    let mut fetched = fetcher.skills(&sources).into_iter();
    let complete = |((name, _), located): (&(&'a String, &Wanted), Result<(Source, Locked)>)| {
        let resolved = located.and_then(|(_, entry)| {
            match (!entry.placement.link).then(|| fetched.next()).flatten() {
                Some(fetched) => add::lock(name, entry, fetched?)
                    .map(|(locked, tree)| (locked, Some(Arc::new(tree)))),
                None => Ok((entry, None)),
            }
        });
        (*name, resolved)
    };
    wanted.iter().zip(located).map(complete).collect()
}

/// The exact source of a wanted skill, and the start of its entry.
fn locate(
    workspace: &Workspace,
    fetcher: &Fetcher,
    name: &str,
    wanted: &Wanted,
) -> Result<(Source, Locked)> {
    let mut source = wanted_source(workspace, wanted)?;
    let placement = workspace.manifest.placement(wanted);
    if let Some(locked) = still_locked(workspace, name, wanted)? {
        source.path = locked.path;
    } else if let (true, crate::source::Origin::Local(folder)) = (placement.link, &source.origin) {
        workspace.confined(folder)?;
    } else if wanted.path.is_none() {
        let own = [source.skill.clone().unwrap_or(name.into())];
        let offers = fetcher
            .open(&source.origin, source.reference.as_deref(), Appetite::Some)?
            .offers(&source.path, &own)?;
        let offer = offers
            .iter()
            .find(|it| it.is_named(&own[0]) || (!source.path.is_empty() && it.path == source.path));
        let missing = || {
            Error::new(
                ErrorKind::NotFound,
                format!("`{}` has no skill named `{}`", source.origin, own[0]),
            )
            .with_hint("give its `path` in savoir.toml")
        };
        source.path = offer.ok_or_else(missing)?.path.clone();
    }
    let entry = Locked {
        source: workspace.written(&source.origin),
        path: source.path.clone(),
        reference: source.reference.clone(),
        placement,
        ..Locked::default()
    };
    Ok((source, entry))
}

/// The locked files, from the cache or from a folder that was committed with the project.
fn at_hand(workspace: &Workspace, name: &str, locked: &Locked) -> Option<Tree> {
    let committed =
        || match Found::at(&workspace.main_folder(name, &locked.placement).ok()?).ok()? {
            Found::Folder { tree, .. } if tree.0.values().all(|file| file.kind != Kind::Link) => {
                [crate::merge::without_crlf(&tree, |_| true), tree]
                    .into_iter()
                    .find(|tree| tree.hash() == locked.hash)
                    .map(|tree| with_modes(tree, locked))
            }
            _ => None,
        };
    workspace.store.get(locked).or_else(committed)
}

fn with_modes(mut tree: Tree, locked: &Locked) -> Tree {
    tree.0.iter_mut().for_each(|(path, file)| {
        file.kind = if locked.executable.contains(path) { Kind::Executable } else { Kind::Plain }
    });
    tree
}

fn pinned_source(workspace: &Workspace, locked: &Locked) -> Result<Source> {
    let latest = workspace.latest(locked)?;
    Ok(Source { reference: locked.commit.clone().or(latest.reference), ..latest })
}

fn verified(name: &str, locked: &Locked, fetched: Fetched) -> Result<Tree> {
    let (found, tree) = add::lock(name, locked.clone(), fetched)?;
    if found.hash != locked.hash {
        return Err(Error::refused(format!(
            "`{}` does not give the locked content of `{name}`: its hash differs",
            locked.source
        ))
        .with_hint(format!(
            "nothing was changed; `savoir update {name}` takes what the source has now"
        )));
    }
    Ok(with_modes(tree, locked))
}

/// The exact files of a locked skill.
pub(crate) fn locked_tree(
    workspace: &Workspace,
    fetcher: &Fetcher,
    name: &str,
    locked: &Locked,
) -> Result<Tree> {
    match at_hand(workspace, name, locked) {
        Some(tree) => Ok(tree),
        None => {
            verified(name, locked, fetcher.skills(&[pinned_source(workspace, locked)?]).remove(0)?)
        }
    }
}
