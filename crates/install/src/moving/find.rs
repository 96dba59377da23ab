//! Finds the skill to move and every location that it has, and plans its departure.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use savoir_clients::folders;
use savoir_runtime::Runtime;
use savoir_skill::{SKILL_FILE, name};
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};

use super::{Place, Workspaces};
use crate::Workspace;
use crate::disk::Found;
use crate::location::{self, Expected, Location};
use crate::lockfile::{Locked, Placement};
use crate::planner::Planner;

/// A skill that is about to move.
pub(super) struct Mover<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) place: Place,
    /// That of its folder.
    pub(super) name: String,
    /// The one that goes first, then its links and copies.
    locations: Vec<Location>,
}

/// A skill that is only at the place `to` is found too, so that the user can be told.
pub(super) fn find<'a>(workspaces: &'a Workspaces, typed: &str, to: Place) -> Result<Mover<'a>> {
    let mut movers = by_folder_name(workspaces, typed)?;
    if movers.is_empty() {
        return by_listed_name(workspaces, typed);
    } else if movers.len() > 1 {
        movers.retain(|mover| mover.place != to);
    }
    if let [first, second, ..] = &movers[..] {
        return Err(Error::new(ErrorKind::Ambiguous, format!("two skills are named `{typed}`"))
            .with_hint(format!(
                "pick one: `{}:{typed}` or `{}:{typed}`",
                first.place, second.place
            )));
    }
    Ok(movers.remove(0))
}

fn by_folder_name<'a>(workspaces: &'a Workspaces, typed: &str) -> Result<Vec<Mover<'a>>> {
    let mut movers = Vec::new();
    for place in Place::ALL {
        let name = typed.strip_prefix(&format!("{place}:")).unwrap_or(typed);
        if let Some(workspace) = workspaces.of(place).filter(|_| name::fault(name).is_none()) {
            movers.extend(Mover::at(workspace, place, name, None)?);
        }
    }
    Ok(movers)
}

/// For a path, a skill in a subfolder, and one whose folder has another name.
fn by_listed_name<'a>(workspaces: &'a Workspaces, typed: &str) -> Result<Mover<'a>> {
    let runtime = Runtime::load(&workspaces.user.machine.options()?);
    let folder = runtime.find_to_switch(typed, false)?.folder();
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let folder = real(&folder.with_file_name("")).join(&*name);
    for place in Place::ALL {
        if let Some(workspace) = workspaces.of(place)
            && skills_folders(workspace, place)
                .iter()
                .any(|it| folder.starts_with(it) && folder != *it)
            && let Some(mover) = Mover::at(workspace, place, &name, Some(&folder))?
        {
            return Ok(mover);
        }
    }
    Err(Error::refused(format!("`{typed}` is in `{}`, which is not yours", folder.display()))
        .with_hint("only a skill of the project, the user or the library moves; `add` copies one"))
}

/// The folders of skills at a place, the shared one first.
fn skills_folders(workspace: &Workspace, place: Place) -> Vec<PathBuf> {
    let library = place == Place::Library;
    let agents = folders::all().filter(|it| !library && it.is_hidden());
    let agents = agents.map(|it| it.path(workspace.level, &workspace.root, &workspace.machine));
    let agents: BTreeSet<_> = agents.filter_map(|path| workspace.confined(&path).ok()).collect();
    let main = workspace.main_folder("", &Placement { library, ..Placement::default() }).ok();
    let others = agents.into_iter().filter(|path| Some(path) != main.as_ref());
    main.clone().into_iter().chain(others).collect()
}

impl<'a> Mover<'a> {
    /// `folder` is where the skill is known to be.
    fn at(
        workspace: &'a Workspace,
        place: Place,
        name: &str,
        folder: Option<&Path>,
    ) -> Result<Option<Self>> {
        let mut mover = Self { workspace, place, name: name.into(), locations: Vec::new() };
        mover.locations = match mover.entry() {
            Some(entry) => installed_locations(workspace, name, entry)?,
            None => own_locations(workspace, place, name, folder)?,
        };
        Ok((!mover.locations.is_empty()).then_some(mover))
    }

    /// The entry that it was installed from. `None` for a skill of the user's own.
    pub(super) fn entry(&self) -> Option<&'a Locked> {
        let entry = self.workspace.known_entries(&self.name).into_iter().next();
        entry.filter(|entry| entry.placement.library == (self.place == Place::Library))
    }

    pub(super) fn main(&self) -> &Location {
        &self.locations[0]
    }

    /// The agents that have it in a folder of their own.
    pub(super) fn agents(&self) -> Vec<String> {
        if let Some(entry) = self.entry() {
            return entry.placement.agents.clone();
        }
        let Workspace { level, root, machine, .. } = self.workspace;
        let agents = folders::all().filter(|agent| {
            let skills_folder = real(&agent.path(*level, root, machine));
            agent.project != folders::SHARED
                && self.locations.iter().any(|location| location.path.starts_with(&skills_folder))
        });
        agents.map(|agent| agent.id.into()).collect()
    }

    pub(super) fn leave(&self, planner: &mut Planner<'_>, to: Place) -> Result<()> {
        let known = self.workspace.known_entries(&self.name);
        for location in &self.locations {
            let is_spare = location.found.fingerprint() == self.main().found.fingerprint()
                || real(&location.path) == real(&self.main().path)
                || location.is_replaceable(&known, self.workspace);
            if !is_spare {
                let (main, other) = (self.main().path.display(), location.path.display());
                return Err(Error::refused(format!("`{main}` and `{other}` differ"))
                    .with_hint("nothing was changed; make them the same, or remove one"));
            }
            // Only the main folder's packages go along.
            if location.path == self.main().path {
                planner.clear(location);
            } else {
                planner.take_skill_from(location);
            }
        }
        if self.entry().is_some() && self.place.level() != to.level() {
            planner.forget(&self.name);
        }
        Ok(())
    }
}

fn installed_locations(workspace: &Workspace, name: &str, entry: &Locked) -> Result<Vec<Location>> {
    let mut locations = location::read_all(workspace, name, entry)?;
    let is_in_place = match locations[0].found {
        Found::Folder { .. } => !entry.placement.link,
        Found::Link(_) => entry.placement.link,
        Found::Nothing | Found::File(_) => false,
    };
    if !is_in_place {
        let path = locations[0].path.display();
        return Err(Error::refused(format!("`{path}` is not as the lockfile says"))
            .with_hint("run `savoir sync` first, with `--global` for the user's skills"));
    }
    // Links to it that the user made by hand would be left dangling.
    let main = real(&locations[0].path);
    let place = Place::ALL.into_iter().find(|place| place.level() == workspace.level);
    for path in place.iter().flat_map(|it| skills_folders(workspace, *it)).map(|it| it.join(name)) {
        if path.is_symlink() && real(&path) == main && locations.iter().all(|it| it.path != path) {
            locations.push(read(path)?);
        }
    }
    locations.retain(|location| !matches!(location.found, Found::Nothing));
    Ok(locations)
}

/// Every folder of that name at the place, a real one first.
fn own_locations(
    workspace: &Workspace,
    place: Place,
    name: &str,
    folder: Option<&Path>,
) -> Result<Vec<Location>> {
    let mut paths: Vec<_> =
        skills_folders(workspace, place).iter().map(|it| it.join(name)).collect();
    if let Some(folder) = folder {
        paths.retain(|path| path != folder && real(path) == real(folder));
        paths.insert(0, folder.into());
    }
    paths.retain(|path| path.join(SKILL_FILE).is_file());
    paths.sort_by_key(|path| path.is_symlink());
    paths.into_iter().map(read).collect()
}

fn read(path: PathBuf) -> Result<Location> {
    Ok(Location { found: Found::at(&path)?, path, expected: Expected::Folder })
}
