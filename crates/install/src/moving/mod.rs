//! Moves skills between a project, the user's folders and the library.
//!
//! The folder goes as it is, with the user's edits and files, and a skill that savoir installed
//! keeps its entry. A project and the user's level each have their own transaction, and the skill
//! arrives before it leaves: a crash between the two leaves it in both, and moving it again
//! finishes the job.

mod arrival;
mod find;
mod warnings;

use std::fmt;
use std::path::PathBuf;

use savoir_clients::{Level, Machine, switching};
use savoir_system::fs::Edit;
use savoir_system::path::real;
use savoir_system::{Error, Result};

use self::find::Mover;
use crate::planner::Planner;
use crate::{Access, Plan, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Project,
    User,
    Library,
}

impl Place {
    const ALL: [Self; 3] = [Self::Project, Self::User, Self::Library];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::User => "user",
            Self::Library => "library",
        }
    }

    fn level(self) -> Level {
        if self == Self::Project { Level::Project } else { Level::User }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The two workspaces that a skill may move between.
pub struct Workspaces {
    /// `None` in the home, which is no project.
    project: Option<Workspace>,
    user: Workspace,
}

/// What happens to one skill, as the user is told.
pub struct Move {
    pub name: String,
    pub from: Place,
    pub folder: PathBuf,
    /// It has an entry, and so can still be updated.
    pub is_installed: bool,
}

pub struct Moves<'a> {
    pub moves: Vec<Move>,
    pub warnings: Vec<String>,
    /// The destination's first.
    plans: Vec<(&'a Workspace, Plan)>,
    /// To the rules that switch one of the skills off by its path.
    edits: Vec<Edit>,
}

impl Workspaces {
    /// The project is always locked first, so that two moves cannot wait for each other.
    pub fn open(machine: &Machine, access: Access) -> Result<Self> {
        let project = Workspace::project_root(machine);
        let project = project.map(|_| Workspace::open(machine, false, access)).transpose()?;
        Ok(Self { project, user: Workspace::open(machine, true, access)? })
    }

    /// What finishing an interrupted command involved.
    pub fn recovery(&self) -> impl Iterator<Item = &String> {
        self.project.iter().chain([&self.user]).flat_map(|workspace| &workspace.recovery)
    }

    fn of(&self, place: Place) -> Option<&Workspace> {
        if place == Place::Project { self.project.as_ref() } else { Some(&self.user) }
    }

    /// Each of `names` is a name, a `scope:name` or a path.
    pub fn plan(&self, names: &[String], to: Place) -> Result<Moves<'_>> {
        let destination = self.of(to).ok_or_else(|| {
            Error::invalid("the home is no project").with_hint("run this in the project's folder")
        })?;
        let (movers, mut warnings) = self.find_all(names, to)?;
        let mut arrivals = Planner::new(destination, None);
        let other = self.project.iter().chain([&self.user]).find(|it| it.level != to.level());
        let mut departures = other.map(|workspace| Planner::new(workspace, None));

        let mut moves = Vec::new();
        for mover in &movers {
            let planner = departures.as_mut().filter(|_| mover.place.level() != to.level());
            mover.leave(planner.unwrap_or(&mut arrivals), to)?;
            moves.push(Move {
                name: mover.name.clone(),
                from: mover.place,
                folder: arrival::plan(&mut arrivals, mover, to)?,
                is_installed: mover.entry().is_some(),
            });
        }
        if let Some(other) = other {
            let crossing: Vec<_> =
                movers.iter().filter(|it| it.place.level() == other.level).collect();
            warnings.extend(warnings::dependencies(other, destination, &crossing));
        }
        let moved = movers.iter().zip(&moves);
        warnings.extend(moved.filter_map(|(it, moved)| warnings::neighbours(it, moved, &moves)));
        if to == Place::Project {
            warnings.extend(movers.iter().filter_map(warnings::secrets));
        }

        let mut plans = Vec::new();
        for planner in [Some(arrivals), departures].into_iter().flatten() {
            let (workspace, mut plan) = (planner.workspace, planner.finish()?);
            warnings.append(&mut plan.warnings);
            plans.push((workspace, plan));
        }
        // A link's real folder stays where it is.
        let folders = movers.iter().zip(&moves).filter(|(it, _)| !it.main().path.is_symlink());
        let folders = folders.map(|(it, moved)| (real(&it.main().path), moved.folder.clone()));
        let edits = switching::follow_moves(&self.user.machine, &folders.collect::<Vec<_>>())?;
        Ok(Moves { moves, warnings, plans, edits })
    }

    /// Those to move, and a word on each that is already there.
    fn find_all(&self, names: &[String], to: Place) -> Result<(Vec<Mover<'_>>, Vec<String>)> {
        let (mut movers, mut warnings) = (Vec::<Mover<'_>>::new(), Vec::new());
        for typed in names {
            let mover = find::find(self, typed, to)?;
            match movers.iter().find(|it| it.name == mover.name) {
                _ if mover.place == to => warnings.push(format!("`{typed}` is already there")),
                None => movers.push(mover),
                Some(same) if same.place == mover.place => {}
                Some(_) => {
                    return Err(Error::refused(format!("two skills are named `{}`", mover.name))
                        .with_hint("move one of them, and rename or remove the other"));
                }
            }
        }
        Ok((movers, warnings))
    }
}

impl Moves<'_> {
    /// Returns what the user should be told.
    pub fn apply(&self) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (workspace, plan) in &self.plans {
            notes.extend(plan.apply(workspace)?);
        }
        self.edits.iter().try_for_each(Edit::apply)?;
        Ok(notes)
    }
}
