//! One place where a skill belongs, and what is there.

use std::path::{Path, PathBuf};

use savoir_skill::tree::Kind;
use savoir_system::path::{real, relative};
use savoir_system::{Error, Result, platform};

use crate::disk::{self, Found};
use crate::lockfile::Locked;
use crate::source::Origin;
use crate::{Workspace, merge};

pub(crate) struct Spot {
    pub(crate) place: PathBuf,
    /// The link that belongs there; without one, a folder does.
    pub(crate) link: Option<PathBuf>,
    pub(crate) found: Found,
}

impl Spot {
    /// The skill's own folder first, then each agent's.
    pub(crate) fn all(workspace: &Workspace, name: &str, locked: &Locked) -> Result<Vec<Self>> {
        let read =
            |(link, place): (_, PathBuf)| Ok(Self { found: Found::at(&place)?, place, link });
        Self::places(workspace, name, locked)?.into_iter().map(read).collect()
    }

    /// Whether each place plainly is as locked. If not, [`Self::all`] tells.
    pub(crate) fn are_in_place(workspace: &Workspace, name: &str, locked: &Locked) -> bool {
        let is_in_place = |(link, place): (Option<PathBuf>, PathBuf)| match link {
            Some(link) => place.read_link().is_ok_and(|target| target == link),
            None => disk::holds(&place, locked),
        };
        Self::places(workspace, name, locked).is_ok_and(|it| it.into_iter().all(is_in_place))
    }

    /// Each place, after the link that belongs there.
    fn places(
        workspace: &Workspace,
        name: &str,
        locked: &Locked,
    ) -> Result<Vec<(Option<PathBuf>, PathBuf)>> {
        let main = workspace.main_folder(name, &locked.placement)?;
        let from = |place: &Path, to: &Path| relative(&place.with_file_name(""), to);
        let source = match locked
            .placement
            .link
            .then(|| workspace.parse_source(&locked.source))
            .transpose()?
            .map(|it| it.origin)
        {
            Some(Origin::Local(folder)) if workspace.lockfile.contains_key(name) => {
                Some(from(&main, &workspace.confined(&folder)?))
            }
            Some(Origin::Local(folder)) => Some(if folder.starts_with(&workspace.root) {
                from(&main, &folder)
            } else {
                folder
            }),
            Some(_) => {
                return Err(Error::invalid(format!(
                    "`{name}` is linked, but its source is no folder"
                ))
                .with_hint("remove `link` from its entry"));
            }
            None => None,
        };
        let is_copied = locked.placement.copy && !locked.placement.link;
        let agents = workspace
            .agent_folders(name, &locked.placement)?
            .into_iter()
            .map(|place| ((!is_copied).then(|| from(&place, &main)), place));
        Ok([(source, main.clone())].into_iter().chain(agents).collect())
    }

    /// `was_copied` says that a copy here was asked for, and is no stand-in for a link.
    pub(crate) fn is_right(&self, locked: &Locked, was_copied: bool) -> bool {
        match (&self.found, &self.link) {
            (Found::Link(target), Some(wanted)) => target == wanted,
            (Found::Folder { tree, hash }, link) if link.is_none() || !was_copied => {
                let is_executable =
                    |path| tree.0.get(path).is_some_and(|file| file.kind == Kind::Executable);
                *hash == locked.hash
                    && (!platform::HAS_MODES || locked.executable.iter().all(is_executable))
            }
            _ => false,
        }
    }

    pub(crate) fn is_other_copy_than(&self, other: &Self) -> bool {
        matches!((&self.found, &other.found), (Found::Folder { hash, .. }, Found::Folder { hash: other, .. }) if hash != other)
    }

    /// Whether what is there is savoir's own, with nobody's work in it.
    pub(crate) fn is_ours(&self, known: &[&Locked], workspace: &Workspace) -> bool {
        let is_known = |hash: &str| known.iter().any(|it| it.hash == hash);
        let is_our_link = |target: &Path| {
            let (real, name) =
                (real(&self.place), self.place.file_name().unwrap_or_default().to_string_lossy());
            let is_main = |it: &&Locked| {
                workspace.main_folder(&name, &it.placement).is_ok_and(|main| {
                    main != self.place
                        && (real == main
                            || target == relative(&self.place.with_file_name(""), &main))
                })
            };
            self.link.as_deref() == Some(target)
                || known.iter().any(|it| it.placement.link || is_main(it))
        };
        match &self.found {
            Found::Nothing => true,
            Found::Link(target) => is_our_link(target),
            // Git checks a link out as a file where it cannot make one.
            Found::File(bytes) => {
                self.link.as_ref().is_some_and(|link| link.as_os_str().as_encoded_bytes() == bytes)
            }
            Found::Folder { tree, hash } => {
                tree.0.is_empty()
                    || is_known(hash)
                    || is_known(&merge::without_crlf(tree, |_| true).hash())
                    || known
                        .iter()
                        .filter_map(|it| workspace.store.get(it))
                        .any(|it| merge::is_checkout_of(&it, tree))
            }
        }
    }
}
