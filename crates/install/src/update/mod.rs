//! Compares installed skills with their sources, and takes the new versions.

mod moved;
mod news;

use std::collections::BTreeMap;

use savoir_skill::version::{self, Step};
use savoir_system::{Error, ErrorKind, Result};
use tracing::debug;

pub use self::news::News;
use crate::dependencies::{self, Need, unmet};
use crate::entry::Incoming;
use crate::fetch::{Extent, Fetcher, Remote};
use crate::lockfile::Locked;
use crate::manifest::Wanted;
use crate::neighbours::Neighbours;
use crate::planner::{OnEdit, Planner};
use crate::source::Source;
use crate::{Change, Plan, Workspace, location, resolve};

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

/// Skills as their sources have them now.
struct Latest<'a> {
    skills: BTreeMap<&'a String, Result<Incoming>>,
    /// The manifest's new entry for each skill that moved.
    moved: BTreeMap<&'a String, Wanted>,
}

/// The named skills, or all. A link is always up to date.
fn latest<'a>(workspace: &'a Workspace, fetcher: &Fetcher, names: &[String]) -> Result<Latest<'a>> {
    if let Some(name) = names.iter().find(|name| !workspace.manifest.skills.contains_key(*name)) {
        return Err(workspace.not_installed(name));
    }
    let chosen = workspace.manifest.skills.iter().filter(|(name, wanted)| {
        wanted.link != Some(true) && (names.is_empty() || names.contains(name))
    });
    let mut skills = resolve::latest(workspace, fetcher, &chosen.collect::<Vec<_>>());

    let mut finder = moved::Finder::new(workspace, fetcher);
    let mut moved = BTreeMap::new();
    for (name, skill) in &mut skills {
        let wanted = &workspace.manifest.skills[*name];
        if let Err(error) = skill
            && error.kind() == ErrorKind::NotFound
            && let Ok(Some(locked)) = resolve::still_locked(workspace, name, wanted)
        {
            match finder.new_path(name, &locked, error) {
                Ok(path) => moved.extend([(*name, Wanted { path: Some(path), ..wanted.clone() })]),
                Err(explained) => *error = explained,
            }
        }
    }
    let at_new_paths: Vec<_> = moved.iter().map(|(name, wanted)| (*name, wanted)).collect();
    skills.extend(resolve::latest(workspace, fetcher, &at_new_paths));
    Ok(Latest { skills, moved })
}

#[derive(Debug, Default)]
pub struct Compared {
    pub skills: Vec<Comparison>,
    pub news: Vec<News>,
    pub errors: Vec<Error>,
}

/// One source that fails does not hide the news from the others.
pub fn compare(workspace: &Workspace, fetcher: &Fetcher, names: &[String]) -> Result<Compared> {
    let Latest { skills, moved } = latest(workspace, fetcher, names)?;
    let mut compared = Compared::default();
    for (name, latest) in skills {
        match (latest, workspace.lockfile.get(name)) {
            (Ok(Incoming { locked: latest, .. }), Some(locked)) => {
                if moved.contains_key(name) {
                    compared
                        .news
                        .push(News::Moved { skill: name.clone(), path: latest.path.clone() });
                }
                compared.skills.push(Comparison {
                    name: name.clone(),
                    drift: Drift::between(locked, &latest),
                    is_edited: is_edited(workspace, name, locked)?,
                    locked: locked.clone(),
                    latest,
                });
            }
            // The skills of one source all fail with the same error.
            (Err(error), _) if !compared.errors.contains(&error) => compared.errors.push(error),
            _ => {}
        }
    }
    let mut news = news::releases(workspace, fetcher, compared.skills.iter().map(|it| &it.latest));
    if names.is_empty() {
        news.extend(news::new_skills(workspace, fetcher));
    }
    for item in news {
        match item {
            Ok(item) => compared.news.push(item),
            Err(error) => compared.errors.push(error),
        }
    }
    Ok(compared)
}

fn is_edited(workspace: &Workspace, name: &str, locked: &Locked) -> Result<bool> {
    let known = workspace.known_entries(name);
    let locations = location::read_all(workspace, name, locked)?;
    Ok(locations.iter().any(|location| !location.is_replaceable(&known, workspace)))
}

/// What to do when the user's edits conflict with a new version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Refuse,
    KeepMine,
    /// The user's version goes to a backup.
    TakeTheirs,
}

#[derive(Debug)]
pub struct Options {
    /// Anything more than a correction is held back.
    pub corrections_only: bool,
    pub on_conflict: OnConflict,
}

#[derive(Debug)]
pub struct Update {
    pub plan: Plan,
    /// The skills that [`Options::corrections_only`] left as they are.
    pub held_back: Vec<String>,
    /// The sources that failed. The plan holds the skills of the others.
    pub errors: Vec<Error>,
}

/// Plans the update of the named skills, or of all.
pub fn plan(
    workspace: &Workspace,
    fetcher: &Fetcher,
    names: &[String],
    options: &Options,
) -> Result<Update> {
    let Latest { skills, moved } = latest(workspace, fetcher, names)?;
    let (mut taken, mut held_back, mut errors) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (name, incoming) in skills {
        match incoming.map(|it| to_take(workspace, name, it, options)) {
            Ok(Some(incoming)) => taken.extend([(name, incoming)]),
            Ok(None) => held_back.push(name.clone()),
            Err(error) => errors.push(error),
        }
    }
    errors.dedup();
    // A skill whose new needs cannot be met stays as it is, and the others are planned again.
    let mut plan = loop {
        let mut planner = Planner::new(workspace, Some(fetcher));
        for (name, incoming) in &taken {
            if let Some(wanted) = moved.get(name) {
                planner.manifest.set(name, wanted.clone())?;
            }
            install(&mut planner, name, incoming.clone(), options.on_conflict)?;
        }
        let failures = bring_new_needs(&mut planner, fetcher);
        if failures.is_empty() {
            break planner.finish()?;
        }
        taken.retain(|name, _| !failures.contains_key(*name));
        errors.extend(failures.into_values());
    };
    plan.warnings.extend(unmet::unreadable(&plan.changes));
    plan.warnings.extend(missing_neighbours(workspace, fetcher, &plan.changes, &taken));
    for (name, incoming) in taken.iter().filter(|(name, _)| moved.contains_key(*name)) {
        let news = News::Moved { skill: (*name).clone(), path: incoming.locked.path.clone() };
        plan.warnings.push(news.to_string());
    }
    if names.is_empty() {
        // News that cannot be had is no reason for an update to fail. `outdated` tells why.
        let news = news::new_skills(workspace, fetcher).into_iter().flatten();
        plan.warnings.extend(news.map(|it| it.to_string()));
    }
    Ok(Update { plan, held_back, errors })
}

/// `None` for a skill that is held back.
fn to_take(
    workspace: &Workspace,
    name: &str,
    mut incoming: Incoming,
    options: &Options,
) -> Option<Incoming> {
    let Some(locked) = workspace.lockfile.get(name) else { return Some(incoming) };
    let latest = &mut incoming.locked;
    let drift = Drift::between(locked, latest);
    debug!(name, drift = drift.as_str(), "compared with its source");
    let has_same_source = locked.source == latest.source && locked.reference == latest.reference;
    if drift == Drift::None && has_same_source {
        // A commit that changed only other skills is no reason to touch the lockfile.
        if locked.path == latest.path {
            latest.commit.clone_from(&locked.commit);
            latest.digest.clone_from(&locked.digest);
        }
    } else if options.corrections_only && drift != Drift::Version(Step::Correction) {
        return None;
    }
    Some(incoming)
}

/// Returns the failure of each skill whose new version needs what cannot be had.
fn bring_new_needs(planner: &mut Planner<'_>, fetcher: &Fetcher) -> BTreeMap<String, Error> {
    let changes = planner.changes().iter().filter(|it| it.action.brings_new_content());
    let needs =
        changes.filter_map(|it| Some(Need::added(&it.name, it.old.as_deref(), it.new.as_deref()?)));
    let needs = needs.flatten().collect();
    dependencies::bring(planner, fetcher, needs, &[])
}

fn missing_neighbours(
    workspace: &Workspace,
    fetcher: &Fetcher,
    changes: &[Change],
    taken: &BTreeMap<&String, Incoming>,
) -> Vec<String> {
    let neighbours = Neighbours::after(changes);
    let updated = changes.iter().filter(|it| it.action.brings_new_content());
    let warnings = updated.filter_map(|change| {
        let entry = &taken.get(&change.name)?.locked;
        let reference = entry.reference.clone();
        let source = Source { reference, ..workspace.parse_source(&entry.source).ok()? };
        // The fetcher has it open already.
        match &*fetcher.open(&source, Extent::OnDemand).ok()? {
            Remote::Files(snapshot) => neighbours.warning(change, snapshot, &entry.path),
            Remote::Site(_) => None,
        }
    });
    warnings.collect()
}

fn install(
    planner: &mut Planner<'_>,
    name: &str,
    incoming: Incoming,
    on_conflict: OnConflict,
) -> Result<()> {
    match on_conflict {
        OnConflict::Refuse => planner.install(name, incoming, OnEdit::Merge),
        OnConflict::KeepMine => planner.install(name, incoming, OnEdit::MergeKeepingMine),
        // Even then, edits that merge cleanly are carried over.
        OnConflict::TakeTheirs => planner
            .install(name, incoming.clone(), OnEdit::Merge)
            .or_else(|_| planner.install(name, incoming, OnEdit::BackUp)),
    }
}
