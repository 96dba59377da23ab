//! Compares installed skills with their sources, and takes the new versions.

use savoir_skill::version::{self, Step};
use savoir_system::{Error, Result};

use crate::fetch::Fetcher;
use crate::lockfile::Locked;
use crate::planner::{OnEdit, Planner, not_installed};
use crate::resolve::{Resolved, resolve};
use crate::spot::Spot;
use crate::{Plan, Workspace};

/// How a skill's source differs from the locked copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    None,
    Version(Step),
    /// The content changed, and the version is missing, the same or earlier.
    Content,
}

impl Drift {
    fn between(locked: &Locked, latest: &Locked) -> Self {
        if (&locked.hash, &locked.executable) == (&latest.hash, &latest.executable) {
            return Self::None;
        }
        version::step(locked.version.as_deref(), latest.version.as_deref())
            .map_or(Self::Content, Self::Version)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Version(step) => step.as_str(),
            Self::Content => "content",
        }
    }
}

#[derive(Debug)]
pub struct Comparison {
    pub name: String,
    pub locked: Locked,
    pub latest: Locked,
    pub drift: Drift,
    /// The copy on disk holds the user's own edits.
    pub is_edited: bool,
}

fn latest<'a>(
    workspace: &'a Workspace,
    fetcher: &Fetcher,
    names: &[String],
) -> Result<impl Iterator<Item = (&'a String, Resolved)> + use<'a>> {
    if let Some(name) = names.iter().find(|name| !workspace.manifest.skills.contains_key(*name)) {
        return Err(not_installed(workspace, name));
    }
    let chosen = workspace.manifest.skills.iter().filter(|(name, wanted)| {
        wanted.link != Some(true) && (names.is_empty() || names.contains(name))
    });
    Ok(resolve(workspace, fetcher, &chosen.collect::<Vec<_>>()).into_iter())
}

/// One source that fails does not hide the news from the others.
pub fn compare(
    workspace: &Workspace,
    fetcher: &Fetcher,
    names: &[String],
) -> Result<(Vec<Comparison>, Vec<Error>)> {
    let (mut comparisons, mut errors) = (Vec::new(), Vec::new());
    for (name, resolved) in latest(workspace, fetcher, names)? {
        match (resolved, workspace.lockfile.get(name)) {
            (Ok((latest, _)), Some(locked)) => {
                let known: Vec<&Locked> =
                    workspace.installed.get(name).into_iter().chain([locked]).collect();
                let is_edited = Spot::all(workspace, name, locked)?
                    .iter()
                    .any(|spot| !spot.is_ours(&known, workspace));
                comparisons.push(Comparison {
                    name: name.clone(),
                    drift: Drift::between(locked, &latest),
                    locked: locked.clone(),
                    latest,
                    is_edited,
                });
            }
            (Err(error), _) if !errors.contains(&error) => errors.push(error),
            _ => {}
        }
    }
    Ok((comparisons, errors))
}

/// What to do when the user's edits conflict with a new version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Refuse,
    KeepMine,
    /// The user's version goes to a backup.
    TakeTheirs,
}

/// Returns the plan, the skills that `corrections_only` held back, and the sources that failed.
pub fn plan(
    workspace: &Workspace,
    fetcher: &Fetcher,
    names: &[String],
    corrections_only: bool,
    on_conflict: OnConflict,
) -> Result<(Plan, Vec<String>, Vec<Error>)> {
    let mut errors = Vec::new();
    let (mut planner, mut held_back) = (Planner::new(workspace, Some(fetcher)), Vec::new());
    for (name, resolved) in latest(workspace, fetcher, names)? {
        let Ok((mut latest, tree)) = resolved.map_err(|error| errors.push(error)) else { continue };
        match workspace.lockfile.get(name).map(|locked| (Drift::between(locked, &latest), locked)) {
            // A commit that changed only other skills is no reason to touch the lockfile.
            Some((Drift::None, locked))
                if (&locked.source, &locked.reference) == (&latest.source, &latest.reference) =>
            {
                (latest.commit, latest.digest) = (locked.commit.clone(), locked.digest.clone());
            }
            Some((drift, _)) if corrections_only && drift != Drift::Version(Step::Correction) => {
                held_back.push(name.clone());
                continue;
            }
            _ => {}
        }
        // Whichever side wins a conflict, edits that merge are carried over.
        let on_edit =
            if on_conflict == OnConflict::KeepMine { OnEdit::Prefer } else { OnEdit::Merge };
        let operations = planner.plan.operations.len();
        match planner.install(name, latest.clone(), tree.clone(), on_edit) {
            Err(_) if on_conflict == OnConflict::TakeTheirs => {
                planner.plan.operations.truncate(operations);
                planner.install(name, latest, tree, OnEdit::Backup)?;
            }
            planned => planned?,
        }
    }
    errors.dedup();
    Ok((planner.finish()?, held_back, errors))
}
