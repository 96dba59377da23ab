//! Decides what happens at each location of a skill, and refuses whatever would lose somebody's
//! work. Nothing here changes the plan.

use std::path::Path;

use savoir_skill::tree::Tree;
use savoir_system::{Error, Result};
use tracing::debug;

use crate::disk::Found;
use crate::entry::Incoming;
use crate::fetch::Fetcher;
use crate::location::{Expected, Location};
use crate::lockfile::Locked;
use crate::merge::{Merge, merge};
use crate::{Workspace, line_ends, pinned};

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
    /// savoir installed `base` here, and it has changed since.
    Edited { files: &'a Tree, base: &'a Locked },
    /// savoir did not put it there.
    Foreign,
}

/// What happens at a location that is not up to date.
pub(super) enum Step {
    Write,
    BackUpAndWrite,
    KeepEdits,
    Merge {
        /// `None` when the location already holds the result.
        result: Option<Tree>,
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
            (Occupant::Replaceable, ..) => Step::Write,
            (_, OnEdit::BackUp, _) => Step::BackUpAndWrite,
            (_, OnEdit::Keep, _) => Step::KeepEdits,
            (Occupant::Edited { files, base }, _, Some(new)) => self.merge(base, files, new)?,
            // A link has no files to merge with.
            (Occupant::Edited { .. }, _, None) | (Occupant::Foreign, ..) => {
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
                Occupant::Edited { files: tree, base }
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

    fn merge(&self, base: &Locked, ours: &Tree, theirs: &Tree) -> Result<Step> {
        let (merged, warning) = match merge(&self.files_of(base)?, ours, theirs) {
            Merge::Clean(tree) => (tree, None),
            Merge::Conflict { files, keeping_ours } => {
                let conflict =
                    format!("your edits conflict with the new version in `{}`", files.join("`, `"));
                let Some(tree) = keeping_ours else { return Err(self.refusal(&conflict, "")) };
                if self.on_edit != OnEdit::MergeKeepingMine {
                    let other_way = "`--diff --dry-run --keep-mine` shows the new lines; \
                                     `--keep-mine` takes all but those that conflict. ";
                    return Err(self.refusal(&conflict, other_way));
                }
                (tree, Some(format!("`{}`: {conflict}, and your side is kept", self.name)))
            }
        };
        Ok(Step::Merge { result: Some(merged).filter(|merged| merged != ours), warning })
    }

    fn files_of(&self, base: &Locked) -> Result<Tree> {
        let reason = "it was edited, and the version that was edited is no longer to be had";
        let Some(fetcher) = self.fetcher else { return Err(self.refusal(reason, "")) };
        pinned::tree(self.workspace, fetcher, self.name, base)
            .map_err(|cause| self.refusal(reason, "").with_cause(cause))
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
        matches!(self, Self::KeepEdits | Self::Merge { .. })
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::BackUpAndWrite => "back up and write",
            Self::KeepEdits => "keep the edits",
            Self::Merge { .. } => "merge",
        }
    }
}
