//! Finds the skill that a requirement stands for.
//!
//! A requirement is a stranger's text. So it never reaches a folder of this machine that the user
//! did not name, other than a skill beside one that they did.

use std::path::Path;

use savoir_skill::SKILL_FILE;
use savoir_skill::requires::Requirement;
use savoir_system::path::real;
use savoir_system::{Error, ErrorKind, Result};

use crate::Workspace;
use crate::fetch::{Extent, Fetcher, Offer, offers};
use crate::inner_path::{self, last_part, parents};
use crate::lockfile::Locked;
use crate::source::{Origin, Source};

pub(super) struct Located {
    /// With the exact path.
    pub(super) source: Source,
    pub(super) offer: Offer,
}

/// Where to look for a requirement of the skill that was installed from `dependent`.
pub(super) fn source(
    workspace: &Workspace,
    requirement: &Requirement,
    dependent: &Locked,
) -> Result<Source> {
    let name = requirement.name();
    let Requirement::Source(text) = requirement else {
        let origin = workspace.parse_source(&dependent.source)?.origin;
        if let Some(folder) = folder_beside(&origin, dependent, requirement.as_str()) {
            return Ok(Source::whole(folder));
        }
        let (reference, skill) = (dependent.reference.clone(), name.map(String::from));
        return Ok(Source { reference, skill, ..Source::whole(origin) });
    };
    // In `add`, only GitHub's short form takes `@NAME` with no `#` before it.
    match name.and_then(|name| text.strip_suffix(name)?.strip_suffix('@')) {
        Some(place) if !text.contains('#') => {
            Ok(Source { skill: name.map(String::from), ..workspace.parse_source(place)? })
        }
        _ => workspace.parse_source(text),
    }
}

/// When the source is the dependent's own folder, its siblings are outside it.
fn folder_beside(origin: &Origin, dependent: &Locked, name: &str) -> Option<Origin> {
    let Origin::Local(own) = origin else { return None };
    let folder = own.with_file_name(name);
    let is_beside = dependent.path.is_empty() && own.is_dir() && !folder.is_symlink();
    (is_beside && folder.join(SKILL_FILE).is_file()).then(|| Origin::Local(real(&folder)))
}

/// Whether a skill that came from the origin of `source` is the one that it stands for.
pub(super) fn is_meant(source: &Source, installed_name: &str, entry: &Locked) -> bool {
    match &source.skill {
        Some(name) => {
            (installed_name == name || last_part(&entry.path) == name)
                && inner_path::is_within(&entry.path, &source.path)
        }
        None => entry.path == source.path,
    }
}

/// `None` for a sibling that the source does not have. Some authors list programs there.
pub(super) fn find(
    workspace: &Workspace,
    fetcher: &Fetcher,
    requirement: &Requirement,
    dependent: &Locked,
) -> Result<Option<Located>> {
    let mut source = source(workspace, requirement, dependent)?;
    let own = workspace.parse_source(&dependent.source)?.origin;
    check_reach(workspace, requirement, &own, &source.origin)?;
    let remote = fetcher.open_typed(&mut source, Extent::OnDemand)?;
    let held = remote.offers(&source.path, source.skill.as_slice())?;
    let offer = match (&source.skill, requirement) {
        (Some(name), Requirement::Sibling(_)) => nearest(&held, name, &dependent.path),
        (Some(name), Requirement::Source(_)) => {
            Some(offers::named(&held, name).ok_or_else(|| not_found("has no such skill"))?)
        }
        (None, _) => Some(only_offer(&held)?),
    };
    Ok(offer.map(|offer| Located {
        source: Source { path: offer.path.clone(), skill: None, ..source.clone() },
        offer: offer.clone(),
    }))
}

/// Of several with the name, the one in the dependent's own folder of skills.
fn nearest<'a>(held: &'a [Offer], name: &str, dependent_path: &str) -> Option<&'a Offer> {
    let skills_folder = parents(dependent_path).last();
    let beside =
        held.iter().find(|it| it.is_named(name) && parents(&it.path).last() == skills_folder);
    beside.or_else(|| offers::named(held, name))
}

fn only_offer(held: &[Offer]) -> Result<&Offer> {
    match Vec::from_iter(held.iter().filter(|offer| offer.left_out.is_none()))[..] {
        [only] => Ok(only),
        [] => Err(not_found("offers no skill")),
        _ => Err(not_found("has several skills, and no `@NAME` says which")),
    }
}

fn not_found(fault: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("that source {fault}"))
}

/// `own` is the dependent's origin.
fn check_reach(
    workspace: &Workspace,
    requirement: &Requirement,
    own: &Origin,
    needed: &Origin,
) -> Result<()> {
    let is_allowed = match (needed, requirement) {
        _ if needed == own => true,
        // Beside a folder that has the user's consent, or in the project.
        (Origin::Local(_), Requirement::Sibling(_)) => {
            workspace.outside_path(needed).is_none() || workspace.outside_path(own).is_some()
        }
        (Origin::Local(folder), Requirement::Source(_)) => has_consent(workspace, folder),
        _ => !is_on_this_machine(needed) || is_on_this_machine(own),
    };
    if is_allowed {
        return Ok(());
    }
    Err(Error::refused("a skill cannot ask for files of this machine"))
}

fn has_consent(workspace: &Workspace, folder: &Path) -> bool {
    workspace.consent.require(folder).is_ok()
}

fn is_on_this_machine(origin: &Origin) -> bool {
    match origin {
        Origin::Local(_) => true,
        Origin::Git(url) => url.public.to_ascii_lowercase().starts_with("file:"),
        Origin::Download(_) | Origin::Site(_) => false,
    }
}
