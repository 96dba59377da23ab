//! Decides what happens at each location of a skill, and refuses whatever would lose somebody's
//! work. Nothing here changes the plan.

use std::path::Path;
use std::sync::Arc;

use savoir_skill::tree::Tree;
use savoir_system::{Error, Result};
use tracing::debug;

use super::edited::{self, Base, Replacement};
use crate::disk::{self, Found};
use crate::entry::Incoming;
use crate::fetch::Fetcher;
use crate::location::{Expected, Location};
use crate::lockfile::Locked;
use crate::merge::{Merge, merge};
use crate::patch::Patch;
use crate::{Workspace, line_ends, pinned};

const NO_BASE: &str = "it was edited, and the version that was edited is no longer to be had";

/// What to do where a location holds the user's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnEdit {
    /// Leave it, with a warning.
    Keep,
    /// Merge it with the new version, or refuse.
    Merge,
    /// Merge it, and settle each conflict for the user's side.
    MergeKeepingMine,
    /// Replace it, with a backup.
    BackUp,
}

/// What is at a location, compared with what savoir last put there.
enum Occupant<'a> {
    /// Nothing, or only what savoir put there.
    Replaceable,
    /// savoir installed a skill here, and these files are not just that.
    Changed(&'a Tree),
    /// savoir did not put it there.
    Foreign,
}

/// What happens at a location that is not up to date.
pub(super) enum Step {
    /// All that is there gives way.
    Write,
    BackUpAndWrite,
    /// Only the skill's own files change.
    Patch(Patch),
    BackUpAndPatch(Patch),
    KeepEdits {
        /// The version that they stand on, if it is known.
        base: Option<Base>,
    },
    Merge {
        patch: Patch,
        /// The conflicts that were settled for the user's side.
        warning: Option<String>,
    },
}

/// What happens at the locations that a skill leaves.
pub(super) enum Departure {
    Remove {
        unedited: Vec<Location>,
        to_back_up: Vec<Location>,
    },
    /// All stay, so that the links to this edited copy go on working.
    Stay {
        edited: Location,
    },
}

/// The decisions on one skill.
pub(super) struct Decider<'a> {
    workspace: &'a Workspace,
    /// To get the base of a merge, if it is not on this machine.
    fetcher: Option<&'a Fetcher>,
    name: &'a str,
    on_edit: OnEdit,
    known: Vec<&'a Locked>,
}

impl<'a> Decider<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        fetcher: Option<&'a Fetcher>,
        name: &'a str,
        on_edit: OnEdit,
    ) -> Self {
        Self { workspace, fetcher, name, on_edit, known: workspace.known_entries(name) }
    }

    /// The entry that the skill on disk most likely came from.
    pub(super) fn previous(&self) -> Option<&'a Locked> {
        self.known.first().copied()
    }

    pub(super) fn arrival(&self, location: &Location, incoming: &Incoming) -> Result<Step> {
        let step = match (self.inspect(location, incoming), self.on_edit, &incoming.tree) {
            (Occupant::Replaceable, ..) => self.over_unedited(location, incoming),
            (Occupant::Changed(_), OnEdit::BackUp, _) if location.expected != Expected::Folder => {
                Step::BackUpAndWrite
            }
            (Occupant::Changed(files), _, Some(new)) => {
                let base = self.base(files, &incoming.locked, new);
                self.over_changed(&location.path, files, base, new)?
            }
            (_, OnEdit::BackUp, _) => Step::BackUpAndWrite,
            (_, OnEdit::Keep, _) => Step::KeepEdits { base: None },
            // A link has no files to merge with.
            (Occupant::Changed(_), _, None) | (Occupant::Foreign, ..) => {
                let path = location.path.display();
                let message = format!("`{path}` already exists, and savoir did not put it there");
                return Err(Error::refused(message)
                    .with_hint("install under another name with `--as NAME`"));
            }
        };
        debug!(path = ?location.path, step = step.name(), on_edit = ?self.on_edit, "decided");
        Ok(step)
    }

    fn inspect<'l>(&'l self, location: &'l Location, incoming: &Incoming) -> Occupant<'l> {
        let versions = [&self.known[..], &[&incoming.locked]].concat();
        if self.is_unedited(location, incoming)
            || location.is_replaceable(&versions, self.workspace)
        {
            return Occupant::Replaceable;
        }
        match (&location.found, self.previous()) {
            (Found::Folder { tree, .. }, Some(base))
                if self.was_copied_to(&location.path, base) =>
            {
                Occupant::Changed(tree)
            }
            _ => Occupant::Foreign,
        }
    }

    /// Whether a skill that savoir manages holds the new version, or any that was ever installed on
    /// this machine, as it may after a switch of git branch.
    fn is_unedited(&self, location: &Location, incoming: &Incoming) -> bool {
        let Found::Folder { hash, tree } = &location.found else { return false };
        !self.known.is_empty()
            && (self.workspace.store.has(hash)
                || incoming.tree.as_ref().is_some_and(|new| line_ends::is_checkout_of(new, tree)))
    }

    /// Whether installing `entry` may have put its files at `path`.
    fn was_copied_to(&self, path: &Path, entry: &Locked) -> bool {
        let main = self.workspace.main_folder(self.name, &entry.placement);
        let others = self.workspace.agent_folders(self.name, &entry.placement).unwrap_or_default();
        !entry.placement.link && main.iter().chain(&others).any(|folder| folder == path)
    }

    /// Even a folder that is not edited may hold packages, empty folders and the user's modes.
    fn over_unedited(&self, location: &Location, incoming: &Incoming) -> Step {
        match (&location.found, &location.expected, &incoming.tree) {
            (Found::Folder { tree, hash }, Expected::Folder, Some(new)) => {
                // Line ends that git changed are left as git wants them, unless the user insists.
                let is_exact = self.known.iter().any(|entry| entry.hash == *hash);
                let new = if is_exact || self.on_edit == OnEdit::BackUp {
                    &**new
                } else {
                    &line_ends::keeping_those_of(tree, new)
                };
                Step::Patch(edited::replace(tree, tree, self.previous(), new).patch)
            }
            _ => Step::Write,
        }
    }

    fn over_changed(
        &self,
        folder: &Path,
        files: &Tree,
        base: Result<Base>,
        new: &Tree,
    ) -> Result<Step> {
        let mut files = disk::with_files_of(new, folder, files.clone());
        let Replacement { patch, loses_work } = match &base {
            Ok(Base { entry, tree }) => {
                files = disk::with_files_of(tree, folder, files);
                edited::replace(&files, tree, Some(entry), new)
            }
            // Any file may then be an edited one of the skill's.
            Err(_) => Replacement {
                loses_work: true,
                ..edited::replace(&files, &disk::without_local_files(&files), self.previous(), new)
            },
        };
        match self.on_edit {
            _ if !loses_work => Ok(Step::Patch(patch)),
            OnEdit::BackUp => Ok(Step::BackUpAndPatch(patch)),
            OnEdit::Keep => Ok(Step::KeepEdits { base: base.ok() }),
            OnEdit::Merge | OnEdit::MergeKeepingMine => self.merge(&base?.tree, &files, new),
        }
    }

    /// The version that `files` stand on. It is an error if one that it may be cannot be had: a
    /// merge from the wrong one would take the source's lines for the user's.
    fn base(&self, files: &Tree, next: &Locked, new: &Arc<Tree>) -> Result<Base> {
        let mut entries = self.known.clone();
        entries.retain(|entry| !entry.placement.link);
        entries.dedup_by_key(|entry| entry.hash.clone());
        let mut bases = Vec::new();
        let mut failure = None;
        let version = files.version();
        for entry in entries {
            let tree = if entry.hash == next.hash && entry.executable == next.executable {
                Ok(Arc::clone(new))
            } else {
                self.files_of(entry)
            };
            match tree {
                Ok(tree) => bases.push(Base { entry: entry.clone(), tree }),
                // The version in the folder's own `SKILL.md` rules this one out.
                Err(_) if entry.version != version && self.has_known_version(&version) => {}
                Err(error) => failure = Some(error),
            }
        }
        match (edited::nearest(bases, files), failure) {
            (Some(base), None) => Ok(base),
            (Some(base), _) if line_ends::holds(&base.tree, files) => Ok(base),
            (_, failure) => Err(failure.unwrap_or_else(|| self.refusal(NO_BASE, ""))),
        }
    }

    fn has_known_version(&self, version: &Option<String>) -> bool {
        self.known.iter().any(|entry| entry.version == *version)
    }

    fn merge(&self, base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Step> {
        let (patch, warning) = match merge(base, ours, theirs) {
            Merge::Clean(patch) => (patch, None),
            Merge::Conflict { files, keeping_ours } => {
                let conflict =
                    format!("your edits conflict with the new version in `{}`", files.join("`, `"));
                let Some(patch) = keeping_ours else { return Err(self.refusal(&conflict, "")) };
                if self.on_edit != OnEdit::MergeKeepingMine {
                    let other_way = "`--diff --dry-run --keep-mine` shows the new lines; \
                                     `--keep-mine` takes all but those that conflict. ";
                    return Err(self.refusal(&conflict, other_way));
                }
                (patch, Some(format!("`{}`: {conflict}, and your side is kept", self.name)))
            }
        };
        Ok(Step::Merge { patch, warning })
    }

    fn files_of(&self, base: &Locked) -> Result<Arc<Tree>> {
        let Some(fetcher) = self.fetcher else { return Err(self.refusal(NO_BASE, "")) };
        pinned::tree(self.workspace, fetcher, self.name, base)
            .map(Arc::new)
            .map_err(|cause| self.refusal(NO_BASE, "").with_cause(cause))
    }

    fn refusal(&self, reason: &str, other_way: &str) -> Error {
        Error::refused(format!("cannot update `{}`: {reason}", self.name)).with_hint(format!(
            "nothing was changed. {other_way}`--force` takes the new version, with a backup of \
             yours. Other skills can be updated by name"
        ))
    }

    /// Only what savoir put at these locations is ever removed.
    pub(super) fn departure(&self, locations: Vec<Location>) -> Result<Departure> {
        let mut unedited = Vec::new();
        let mut edited = Vec::new();
        for location in locations {
            match (&location.found, &location.expected) {
                (Found::Nothing, _) => {}
                _ if location.is_replaceable(&self.known, self.workspace) => {
                    unedited.push(location)
                }
                (Found::Folder { .. }, Expected::Folder) => edited.push(location),
                // Such as a folder where savoir put a link.
                _ => debug!(path = ?location.path, "left alone: savoir did not put it there"),
            }
        }
        if edited.is_empty() {
            return Ok(Departure::Remove { unedited, to_back_up: edited });
        }
        match self.on_edit {
            OnEdit::BackUp => Ok(Departure::Remove { unedited, to_back_up: edited }),
            OnEdit::Keep => Ok(Departure::Stay { edited: edited.remove(0) }),
            OnEdit::Merge | OnEdit::MergeKeepingMine => {
                Err(Error::refused(format!("`{}` holds edits of yours", edited[0].path.display()))
                    .with_hint("nothing was changed; add `--force` to go on and keep a backup"))
            }
        }
    }
}

impl Step {
    /// Whether the user's edits are still at the location afterwards.
    pub(super) fn leaves_edits(&self) -> bool {
        matches!(self, Self::KeepEdits { .. } | Self::Merge { .. })
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::BackUpAndWrite => "back up and write",
            Self::Patch(_) => "patch",
            Self::BackUpAndPatch(_) => "back up and patch",
            Self::KeepEdits { .. } => "keep the edits",
            Self::Merge { .. } => "merge",
        }
    }
}
