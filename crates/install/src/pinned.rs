//! The exact files of a locked skill, from the nearest place that has them.

use savoir_skill::tree::{Kind, Tree};
use savoir_system::{Error, Result};
use tracing::debug;

use crate::disk::{self, Found};
use crate::fetch::{Fetched, Fetcher};
use crate::lockfile::Locked;
use crate::source::Source;
use crate::{Workspace, entry, line_ends};

/// The locked files, from this machine or else from the source.
pub(crate) fn tree(
    workspace: &Workspace,
    fetcher: &Fetcher,
    name: &str,
    locked: &Locked,
) -> Result<Tree> {
    if let Some(tree) = on_machine(workspace, name, locked) {
        return Ok(tree);
    }
    Ok(from_sources(workspace, fetcher, &[(name, locked)])?.remove(0))
}

/// The locked files of several skills, which are fetched together.
pub(crate) fn from_sources(
    workspace: &Workspace,
    fetcher: &Fetcher,
    skills: &[(&str, &Locked)],
) -> Result<Vec<Tree>> {
    let sources = skills.iter().map(|(_, locked)| source(workspace, locked));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let mut trees = Vec::new();
    for ((&(name, locked), source), latest) in
        skills.iter().zip(&sources).zip(fetcher.skills(&sources))
    {
        let tree = latest.and_then(|latest| verify(name, locked, latest));
        trees.push(tree.or_else(|error| {
            verify(name, locked, fetcher.earlier(source, locked).ok_or(error)?)
        })?);
    }
    Ok(trees)
}

/// The locked files, from the store or from a folder that was committed with the project.
pub(crate) fn on_machine(workspace: &Workspace, name: &str, locked: &Locked) -> Option<Tree> {
    let tree = workspace.store.get(locked).or_else(|| in_main_folder(workspace, name, locked));
    debug!(name, found = tree.is_some(), "looked for the locked files on this machine");
    tree
}

fn in_main_folder(workspace: &Workspace, name: &str, locked: &Locked) -> Option<Tree> {
    let folder = workspace.main_folder(name, &locked.placement).ok()?;
    let Found::Folder { tree, .. } = Found::at(&folder).ok()? else { return None };
    let tree = line_ends::original(&tree, &locked.hash)
        .or_else(|| line_ends::original(&disk::without_local_files(&tree), &locked.hash))?;
    // savoir installs no link inside a skill, and the hash cannot tell one from a file.
    if tree.0.values().any(|file| file.kind == Kind::Link) {
        return None;
    }
    Some(with_locked_modes(tree, locked))
}

/// Where the locked files are. Without a commit, that is only where they once were.
pub(crate) fn source(workspace: &Workspace, locked: &Locked) -> Result<Source> {
    workspace.require_consent_to(&locked.source)?;
    Ok(Source {
        reference: locked.commit.clone().or_else(|| locked.reference.clone()),
        path: locked.path.clone(),
        ..workspace.parse_source(&locked.source)?
    })
}

/// The files that were fetched, if they are the locked ones.
fn verify(name: &str, locked: &Locked, fetched: Fetched) -> Result<Tree> {
    let (mut found, mut tree) = entry::complete(name, locked.clone(), fetched.clone())?;
    // savoir 0.1 also locked what git ignores in a working folder.
    if found.hash != locked.hash && !fetched.ignored.is_empty() {
        (found, tree) = entry::complete(name, locked.clone(), fetched.with_ignored_files())?;
    }
    if found.hash != locked.hash {
        return Err(Error::refused(format!(
            "`{}` does not give the locked content of `{name}`: its hash differs",
            locked.source
        ))
        .with_hint(format!(
            "nothing was changed; `savoir update {name}` takes what the source has now. \
             Only git, and a site that savoir built from git, keep old versions: \
             for other sources, commit the installed folders"
        )));
    }
    Ok(with_locked_modes(tree, locked))
}

/// The hash leaves modes out, so the lockfile's list decides them.
fn with_locked_modes(mut tree: Tree, locked: &Locked) -> Tree {
    for (path, file) in &mut tree.0 {
        file.kind = if locked.executable.contains(path) { Kind::Executable } else { Kind::Plain };
    }
    tree
}
