//! The exact files of a locked skill, from the nearest place that has them.

use savoir_skill::tree::{Kind, Tree};
use savoir_system::{Error, Result};

use crate::Workspace;
use crate::disk::Found;
use crate::entry::lock;
use crate::fetch::{Fetched, Fetcher};
use crate::lockfile::Locked;
use crate::source::Source;

/// The locked files, from the cache or from a folder that was committed with the project.
pub(crate) fn at_hand(workspace: &Workspace, name: &str, locked: &Locked) -> Option<Tree> {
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

pub(crate) fn pinned_source(workspace: &Workspace, locked: &Locked) -> Result<Source> {
    let latest = workspace.latest(locked)?;
    Ok(Source { reference: locked.commit.clone().or(latest.reference), ..latest })
}

pub(crate) fn verified(name: &str, locked: &Locked, fetched: Fetched) -> Result<Tree> {
    let (found, tree) = lock(name, locked.clone(), fetched)?;
    if found.hash != locked.hash {
        return Err(Error::refused(format!(
            "`{}` does not give the locked content of `{name}`: its hash differs",
            locked.source
        ))
        .with_hint(format!(
            "nothing was changed; `savoir update {name}` takes what the source has now. Only git keeps old versions: for other sources, commit the installed folders"
        )));
    }
    Ok(with_modes(tree, locked))
}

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
