//! Plans a moving skill's arrival: its folder, the links of its agents, and its entries.

use std::path::PathBuf;
use std::sync::Arc;

use savoir_skill::text::some_of;
use savoir_skill::tree::Tree;
use savoir_system::path::real;
use savoir_system::{Error, Result};

use super::Place;
use super::find::Mover;
use crate::disk::{self, Found};
use crate::location::{self, Expected, Location};
use crate::lockfile::{Locked, Placement};
use crate::manifest::Wanted;
use crate::planner::Planner;
use crate::transaction::Content;
use crate::{Workspace, pinned};

/// Returns its new folder.
pub(super) fn plan(planner: &mut Planner<'_>, mover: &Mover<'_>, to: Place) -> Result<PathBuf> {
    let (destination, name) = (planner.workspace, &mover.name);
    check_name_is_free(destination, mover, to)?;
    let placement = placement(destination, mover, to);
    // The main location is a folder here even for a link, whose target `content` decides.
    let layout =
        Locked { placement: Placement { link: false, ..placement.clone() }, ..Locked::default() };
    let locations = location::read_all(destination, name, &layout)?;
    for location in &locations {
        let content = match &location.expected {
            Expected::Link(target) => {
                Content::Link { target: target.clone(), copy: copy_of(mover) }
            }
            Expected::Folder => content(destination, mover, location, to)?,
        };
        if !is_free(location, &content, mover) {
            return Err(occupied(location, mover));
        }
        if disk::has_packages(&location.path) {
            planner.replace_with_backup(location, content);
        } else {
            planner.put(location, content);
        }
    }
    if let Some(entry) = mover.entry() {
        record(planner, mover, entry, placement)?;
    }
    Ok(locations[0].path.clone())
}

/// What another agent gets where no link can be made.
fn copy_of(mover: &Mover<'_>) -> Option<Arc<Tree>> {
    let Found::Folder { tree, .. } = &mover.main().found else { return None };
    Some(disk::without_local_files(tree).into())
}

fn occupied(location: &Location, mover: &Mover<'_>) -> Error {
    let fault = match (&location.found, &mover.main().found) {
        (Found::Folder { tree: there, .. }, Found::Folder { tree: here, .. }) => {
            let files = Vec::from_iter(here.changes(there).into_iter().map(|(path, ..)| path));
            format!("holds another skill, which differs in {}", some_of(&files))
        }
        _ => "is in the way".into(),
    };
    Error::refused(format!("`{}` {fault}", location.path.display()))
        .with_hint("nothing was changed; remove or rename that one first")
}

fn check_name_is_free(destination: &Workspace, mover: &Mover<'_>, to: Place) -> Result<()> {
    let Some(there) = destination.current_entry(&mover.name) else { return Ok(()) };
    let is_same = match mover.entry() {
        Some(_) if mover.place.level() == to.level() => true,
        Some(entry) => {
            let is_at_destination = there.placement.library == (to == Place::Library);
            is_at_destination && (&entry.hash, &entry.path) == (&there.hash, &there.path)
        }
        None => false,
    };
    if is_same {
        return Ok(());
    }
    let message = format!("another `{}` is installed there, {}", mover.name, there.described());
    Err(Error::refused(message).with_hint("nothing was changed; remove that one first"))
}

/// It stays with the agents that had it. One that comes from the library goes to those that `add`
/// would choose.
fn placement(destination: &Workspace, mover: &Mover<'_>, to: Place) -> Placement {
    let before = mover.entry().map(|entry| entry.placement.clone()).unwrap_or_default();
    let mut agents = match (mover.place, to) {
        (_, Place::Library) => Vec::new(),
        (Place::Library, _) => {
            let own = mover.workspace.manifest.skills.get(&mover.name);
            let named =
                own.and_then(|it| it.agents.clone()).or(destination.manifest.agents.clone());
            named.unwrap_or_else(|| destination.agents_on_machine())
        }
        _ => mover.agents(),
    };
    agents.sort();
    Placement { agents, dirs: Vec::new(), library: to == Place::Library, ..before }
}

/// A link to a working folder stays a link.
fn content(
    destination: &Workspace,
    mover: &Mover<'_>,
    location: &Location,
    to: Place,
) -> Result<Content> {
    let main = mover.main();
    let Found::Link(_) = main.found else { return Ok(Content::Mirror(main.path.clone())) };
    // A clone's link must not make the user's other files a skill everywhere.
    let is_personal = mover.entry().is_some() && !mover.workspace.is_locked(&mover.name);
    let folder =
        if is_personal { real(&main.path) } else { mover.workspace.confined(&main.path)? };
    let target = if to == Place::Project && folder.starts_with(&destination.root) {
        location::relative_target(&location.path, &folder)
    } else {
        folder
    };
    Ok(Content::Link { target, copy: None })
}

/// An identical copy gives way, as after an interrupted move.
fn is_free(location: &Location, content: &Content, mover: &Mover<'_>) -> bool {
    match (&location.found, content) {
        (Found::Nothing, _) => true,
        (Found::Link(found), Content::Link { target, .. }) => found == target,
        (Found::Folder { hash, .. }, _) => *hash == mover.main().found.fingerprint(),
        _ => false,
    }
}

/// Carries over the three records, and the versions that a later merge needs.
fn record(
    planner: &mut Planner<'_>,
    mover: &Mover<'_>,
    installed: &Locked,
    placement: Placement,
) -> Result<()> {
    let (from, to, name) = (mover.workspace, planner.workspace, &mover.name);
    let locked = from.lockfile.get(name).unwrap_or(installed);
    if from.is_locked(name) {
        // At the user's level no consent is asked, so a clone's source must have it by now.
        from.require_consent_to(&locked.source)?;
    }
    let origin = from.parse_source(&locked.source)?.origin;
    let moved = |entry: &Locked| Locked {
        source: to.written(&origin),
        placement: placement.clone(),
        ..entry.clone()
    };
    if !installed.placement.dirs.is_empty() {
        planner.warn(format!("`{name}` is no longer in {}", some_of(&installed.placement.dirs)));
    }
    if !to.is_personal_link(&moved(locked)) {
        let wanted = manifest_entry(to, &moved(locked), from.manifest.skills.get(name));
        planner.manifest.set(name, wanted)?;
        planner.give_consent(&origin);
    }
    for entry in [installed, locked] {
        if let Some(tree) = pinned::on_machine(from, name, entry) {
            planner.store(&entry.hash, &tree.into());
        }
    }
    planner.record(name, moved(locked), moved(installed));
    Ok(())
}

/// It says only what differs from the manifest's own settings. In the library it keeps its agents,
/// for the way back.
fn manifest_entry(destination: &Workspace, locked: &Locked, before: Option<&Wanted>) -> Wanted {
    let Placement { agents, copy, library, .. } = &locked.placement;
    let mut wanted = Wanted::of(locked, None);
    let usual = destination.manifest.placement(&wanted);
    wanted.copy = (usual.copy != *copy).then_some(*copy);
    wanted.agents = if *library {
        before.and_then(|it| it.agents.clone())
    } else {
        (usual.agents != *agents).then(|| agents.clone())
    };
    wanted
}
