//! A change that has been worked out, and can be shown before it is applied.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use savoir_skill::tree::Tree;
use savoir_system::Result;
use serde::Serialize;

use crate::Workspace;
use crate::transaction::{self, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// New to the lockfile.
    Add,
    /// Another version than the locked one.
    Update,
    /// The disk is made to match the lockfile.
    Restore,
    Remove,
}

impl Action {
    /// Whether the user has yet to accept the files. What is restored was accepted when it was
    /// locked.
    pub fn brings_new_content(self) -> bool {
        matches!(self, Self::Add | Self::Update)
    }
}

/// What happens to one skill, as the user is told.
#[derive(Debug)]
pub struct Change {
    pub name: String,
    pub action: Action,
    pub source: String,
    pub folder: PathBuf,
    pub old_version: Option<String>,
    pub new_version: Option<String>,
    /// The files as the source had them, and as it has them.
    pub old: Option<Arc<Tree>>,
    pub new: Option<Arc<Tree>>,
    /// The user's edits were carried over.
    pub merged: bool,
    /// The skill that it was brought for.
    pub needed_by: Option<String>,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// What is left differing from the lockfile, and why.
    pub warnings: Vec<String>,
    pub(crate) operations: Vec<Operation>,
    /// The versions to add to the store, each with its hash.
    pub(crate) to_store: Vec<(String, Arc<Tree>)>,
    /// The hashes of the versions that are installed or locked afterwards.
    pub(crate) bases: Vec<String>,
}

impl Plan {
    /// Returns what the user should be told, such as where a backup is.
    pub fn apply(&self, workspace: &Workspace) -> Result<Vec<String>> {
        self.to_store.par_iter().try_for_each(|(hash, tree)| workspace.store.put(hash, tree))?;
        let mut notes = Vec::new();
        if !self.operations.is_empty() {
            let backups = workspace.machine.state.join("backups");
            notes = transaction::apply(&workspace.state, &backups, &self.operations)?;
        }
        workspace.store.keep_bases(&self.bases);
        Ok(notes)
    }
}
