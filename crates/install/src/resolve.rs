//! Finds what the manifest's entries stand for: in the lockfile, or else in their sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use savoir_skill::tree::Tree;
use savoir_system::{Error, ErrorKind, Result};

use crate::Workspace;
use crate::entry::lock;
use crate::fetch::Fetcher;
use crate::lockfile::Locked;
use crate::manifest::Wanted;
use crate::source::{Origin, Source};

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

pub(crate) type Resolved = Result<(Locked, Option<Arc<Tree>>)>;

/// Fetches wanted skills as their sources have them now.
pub(crate) fn resolve<'a>(
    workspace: &Workspace,
    fetcher: &Fetcher,
    wanted: &[(&'a String, &Wanted)],
) -> BTreeMap<&'a String, Resolved> {
    let located = locate(workspace, fetcher, wanted);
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
                Some(fetched) => {
                    lock(name, entry, fetched?).map(|(locked, tree)| (locked, Some(Arc::new(tree))))
                }
                None => Ok((entry, None)),
            }
        });
        (*name, resolved)
    };
    wanted.iter().zip(located).map(complete).collect()
}

/// The exact source of each wanted skill, and the start of its entry.
fn locate(
    workspace: &Workspace,
    fetcher: &Fetcher,
    wanted: &[(&String, &Wanted)],
) -> Vec<Result<(Source, Locked)>> {
    let sources: Vec<_> = wanted.iter().map(|(name, it)| to_search(workspace, name, it)).collect();
    let mut paths = fetcher.paths(&Vec::from_iter(sources.iter().flatten().cloned())).into_iter();
    let complete = |((_, wanted), source): (&(&String, &Wanted), Result<Source>)| {
        let mut source = source?;
        source.path = paths.next().transpose()?.flatten().ok_or_else(|| {
            let name = source.skill.as_deref().unwrap_or_default();
            Error::new(
                ErrorKind::NotFound,
                format!("`{}` has no skill named `{name}`", source.origin),
            )
            .with_hint("give its `path` in savoir.toml")
        })?;
        let entry = Locked {
            source: workspace.written(&source.origin),
            path: source.path.clone(),
            reference: source.reference.clone(),
            placement: workspace.manifest.placement(wanted),
            ..Locked::default()
        };
        Ok((source, entry))
    };
    wanted.iter().zip(sources).map(complete).collect()
}

/// The source of a wanted skill. It names the `skill` only if the exact path is not known yet.
fn to_search(workspace: &Workspace, name: &str, wanted: &Wanted) -> Result<Source> {
    let mut source = wanted_source(workspace, wanted)?;
    let own_name = source.skill.take().unwrap_or(name.into());
    if let Some(locked) = still_locked(workspace, name, wanted)? {
        source.path = locked.path;
    } else if let (Some(true), Origin::Local(folder)) = (wanted.link, &source.origin) {
        workspace.confined(folder)?;
    } else if wanted.path.is_none() {
        source.skill = Some(own_name);
    }
    Ok(source)
}
