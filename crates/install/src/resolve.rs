//! Finds what the manifest's entries stand for: in the lockfile, or else in their sources.

use std::collections::BTreeMap;

use savoir_system::{Error, ErrorKind, Result};

use crate::Workspace;
use crate::entry::Incoming;
use crate::fetch::Fetcher;
use crate::lockfile::Locked;
use crate::manifest::Wanted;
use crate::source::{Origin, Source};

/// The lockfile's entry for a wanted skill, if it still has the wanted source. It is given the
/// wanted placement, since moving a skill is no reason to take a new version.
pub(crate) fn still_locked(
    workspace: &Workspace,
    name: &str,
    wanted: &Wanted,
) -> Result<Option<Locked>> {
    let source = wanted_source(workspace, wanted)?;
    let placement = workspace.manifest.placement(wanted);
    let Some(locked) = workspace.lockfile.get(name) else { return Ok(None) };
    let has_wanted_path = match wanted.path {
        Some(_) => locked.path == source.path,
        // It was found by its name, somewhere below.
        None => crate::inner_path::is_within(&locked.path, &source.path),
    };
    let is_as_wanted = has_wanted_path
        && locked.source == workspace.written(&source.origin)
        && locked.reference == source.reference
        && locked.placement.link == placement.link;
    Ok(is_as_wanted.then(|| Locked { placement, ..locked.clone() }))
}

/// Fetches wanted skills as their sources have them now. Each succeeds or fails by itself.
///
/// All are located and then all are fetched, so that the skills of one source share its requests.
pub(crate) fn latest<'a>(
    workspace: &Workspace,
    fetcher: &Fetcher,
    wanted: &[(&'a String, &Wanted)],
) -> BTreeMap<&'a String, Result<Incoming>> {
    let mut results = BTreeMap::new();

    let mut to_locate = Vec::new();
    for &(name, wanted) in wanted {
        match source_to_search(workspace, name, wanted) {
            Ok(source) => to_locate.push(((name, wanted), source)),
            Err(error) => results.extend([(name, Err(error))]),
        }
    }
    let (skills, sources): (Vec<_>, Vec<_>) = to_locate.into_iter().unzip();
    let paths = fetcher.paths(&sources);

    let mut to_fetch = Vec::new();
    for (((name, wanted), source), path) in skills.into_iter().zip(sources).zip(paths) {
        let source = match path.and_then(|path| at_path(source, path)) {
            Ok(source) => source,
            Err(error) => {
                results.insert(name, Err(error));
                continue;
            }
        };
        let entry = workspace.new_entry(&source, workspace.manifest.placement(wanted));
        if entry.placement.link {
            results.insert(name, Incoming::new(name, entry, None));
        } else {
            to_fetch.push(((name, entry), source));
        }
    }
    let (skills, sources): (Vec<_>, Vec<_>) = to_fetch.into_iter().unzip();

    for ((name, entry), fetched) in skills.into_iter().zip(fetcher.skills(&sources)) {
        results.insert(name, fetched.and_then(|it| Incoming::new(name, entry, Some(it))));
    }
    results
}

/// Where an entry of the manifest points.
fn wanted_source(workspace: &Workspace, wanted: &Wanted) -> Result<Source> {
    let source = workspace.parse_source(&wanted.source)?;
    Ok(Source {
        reference: wanted.reference.clone().or(source.reference),
        path: wanted.path.clone().unwrap_or(source.path),
        ..source
    })
}

/// The source of a wanted skill. It names the `skill` only if the exact path is not known yet.
fn source_to_search(workspace: &Workspace, name: &str, wanted: &Wanted) -> Result<Source> {
    workspace.require_consent_to(&wanted.source)?;
    let mut source = wanted_source(workspace, wanted)?;
    let name_in_source = source.skill.take().unwrap_or(name.into());
    if let Some(locked) = still_locked(workspace, name, wanted)? {
        source.path = locked.path;
    } else if let (Some(true), Origin::Local(folder)) = (wanted.link, &source.origin) {
        // The manifest may come from a clone, which must not link to the user's other files.
        workspace.confined(folder)?;
    } else if wanted.path.is_none() {
        source.skill = Some(name_in_source);
    }
    Ok(source)
}

/// `path` is what the search of `source` found.
fn at_path(source: Source, path: Option<String>) -> Result<Source> {
    let Some(path) = path else {
        let name = source.skill.as_deref().unwrap_or_default();
        let message = format!("`{}` has no skill named `{name}`", source.origin);
        return Err(
            Error::new(ErrorKind::NotFound, message).with_hint("give its `path` in savoir.toml")
        );
    };
    Ok(Source { path, ..source })
}
