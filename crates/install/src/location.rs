//! The locations at which a skill belongs, and what is at each.
//!
//! A skill has a main location, and one more for each agent that does not read that one.

use std::path::{Path, PathBuf};

use savoir_skill::tree::{Kind, Tree};
use savoir_system::path::{real, relative};
use savoir_system::{Error, Result, platform};

use crate::disk::{self, Found};
use crate::lockfile::Locked;
use crate::source::Origin;
use crate::{Workspace, line_ends};

/// What belongs at a location.
#[derive(PartialEq, Eq)]
pub(crate) enum Expected {
    Folder,
    Link(PathBuf),
}

pub(crate) struct Location {
    pub(crate) path: PathBuf,
    pub(crate) expected: Expected,
    pub(crate) found: Found,
}

/// Reads each location of a skill. The main one is always there, and first.
pub(crate) fn read_all(
    workspace: &Workspace,
    name: &str,
    locked: &Locked,
) -> Result<Vec<Location>> {
    layout(workspace, name, locked)?
        .into_iter()
        .map(|(path, expected)| Ok(Location { found: Found::at(&path)?, path, expected }))
        .collect()
}

/// Whether each location plainly is as locked. This keeps no file in memory, so that a `sync` with
/// nothing to do is quick. After a `false`, [`read_all`] tells more.
pub(crate) fn all_in_place(workspace: &Workspace, name: &str, locked: &Locked) -> bool {
    let Ok(layout) = layout(workspace, name, locked) else { return false };
    layout.into_iter().all(|(path, expected)| match expected {
        Expected::Link(target) => path.read_link().is_ok_and(|found| found == target),
        Expected::Folder => disk::holds(&path, locked),
    })
}

fn layout(workspace: &Workspace, name: &str, locked: &Locked) -> Result<Vec<(PathBuf, Expected)>> {
    let placement = &locked.placement;
    let main = workspace.main_folder(name, placement)?;
    let expected = if placement.link {
        Expected::Link(link_to_source(workspace, name, locked, &main)?)
    } else {
        Expected::Folder
    };
    let mut layout = vec![(main.clone(), expected)];
    for path in workspace.agent_folders(name, placement)? {
        // A linked skill has no files of its own to copy.
        let expected = if placement.copy && !placement.link {
            Expected::Folder
        } else {
            Expected::Link(relative_target(&path, &main))
        };
        layout.push((path, expected));
    }
    Ok(layout)
}

/// The target of the link at `main`, for a skill that was added with `--link`.
fn link_to_source(
    workspace: &Workspace,
    name: &str,
    locked: &Locked,
    main: &Path,
) -> Result<PathBuf> {
    let Origin::Local(folder) = workspace.parse_source(&locked.source)?.origin else {
        return Err(Error::invalid(format!("`{name}` is linked, but its source is no folder"))
            .with_hint("remove `link` from its entry"));
    };
    if workspace.lockfile.contains_key(name) {
        // The lockfile may come from a clone, which must not link to the user's other files.
        Ok(relative_target(main, &workspace.confined(&folder)?))
    } else if folder.starts_with(&workspace.root) {
        Ok(relative_target(main, &folder))
    } else {
        Ok(folder)
    }
}

/// A relative target keeps a link working in another clone of the project.
pub(crate) fn relative_target(link: &Path, target: &Path) -> PathBuf {
    relative(&link.with_file_name(""), target)
}

impl Location {
    /// Whether it needs no change to be as `locked` says. `previous` is the entry that it was
    /// installed from.
    pub(crate) fn is_up_to_date(&self, locked: &Locked, previous: Option<&Locked>) -> bool {
        match (&self.found, &self.expected) {
            (Found::Link(found), Expected::Link(target)) => found == target,
            _ if self.is_copy_to_link(previous) => false,
            (Found::Folder { tree, hash }, _) => *hash == locked.hash && has_modes(tree, locked),
            _ => false,
        }
    }

    /// A copy stands in for a link where links are unavailable. But one that `--copy` asked for is
    /// to become a link again.
    pub(crate) fn is_copy_to_link(&self, previous: Option<&Locked>) -> bool {
        self.expected != Expected::Folder && previous.is_some_and(|it| it.placement.copy)
    }

    /// Whether replacing what is here would lose nobody's work. `known` holds the entries that it
    /// may have been installed from.
    pub(crate) fn is_replaceable(&self, known: &[&Locked], workspace: &Workspace) -> bool {
        match (&self.found, &self.expected) {
            (Found::Nothing, _) => true,
            (Found::Link(found), Expected::Link(target)) if found == target => true,
            (Found::Link(found), _) => known
                .iter()
                .any(|entry| entry.placement.link || self.links_to_main(found, entry, workspace)),
            // Git checks a link out as a file where it cannot make one.
            (Found::File(bytes), Expected::Link(target)) => {
                savoir_skill::files::slashed(target).as_bytes() == bytes
            }
            (Found::File(_), Expected::Folder) => false,
            (Found::Folder { tree, hash }, _) => {
                tree.0.is_empty() || is_known_version(tree, hash, known, workspace)
            }
        }
    }

    /// Whether the link here, to `target`, leads to the main location of `entry`.
    fn links_to_main(&self, target: &Path, entry: &Locked, workspace: &Workspace) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let Ok(main) = workspace.main_folder(&name, &entry.placement) else { return false };
        main != self.path
            && (real(&self.path) == main || target == relative_target(&self.path, &main))
    }
}

pub(crate) fn has_modes(tree: &Tree, locked: &Locked) -> bool {
    let mut kinds = locked.executable.iter().map(|path| tree.0.get(path).map(|file| file.kind));
    !platform::HAS_MODES || kinds.all(|kind| kind == Some(Kind::Executable))
}

/// Whether `tree` is one of the `known` versions, but for line ends. The cheapest test is first.
fn is_known_version(tree: &Tree, hash: &str, known: &[&Locked], workspace: &Workspace) -> bool {
    let is_known = |hash: &str| known.iter().any(|entry| entry.hash == hash);
    let mut stored = known.iter().filter_map(|entry| workspace.store.get(entry));
    is_known(hash)
        || known.iter().any(|entry| line_ends::original(tree, &entry.hash).is_some())
        || stored.any(|version| line_ends::is_checkout_of(&version, tree))
}
