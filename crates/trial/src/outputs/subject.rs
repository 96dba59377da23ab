//! A skill under test: its cases, and the versions of it that are compared.

use std::path::{Path, PathBuf};

use savoir_check::bump;
use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, files};
use savoir_system::{Result, path};
use serde::Serialize;

use super::case::{self, Case};
use crate::installed::{self, AsInstalled};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Variant {
    #[serde(rename = "with_skill")]
    With,
    #[serde(rename = "without_skill")]
    Without,
    /// As it was at a revision.
    #[serde(rename = "old_skill")]
    Old,
}

pub(super) struct Subject {
    pub(super) name: String,
    pub(super) real_folder: PathBuf,
    pub(super) cases: Vec<Case>,
    /// The files that a run gets, which never include `evals/`.
    pub(super) variants: Vec<(Variant, Option<Tree>)>,
    pub(super) notes: Vec<String>,
}

impl Subject {
    /// `None` for a skill with no case.
    pub(super) fn read(folder: &Path, revision: Option<&str>) -> Result<Option<Self>> {
        let cases = case::read_all(folder)?;
        if cases.is_empty() {
            return Ok(None);
        }
        let AsInstalled { name, files } = installed::all_files(folder)?;
        let mut variants = vec![(Variant::With, Some(files)), (Variant::Without, None)];
        let mut notes = Vec::new();
        if let Some(revision) = revision {
            match bump::files_at(folder, revision)? {
                old if old.0.contains_key(SKILL_FILE) => variants.push((Variant::Old, Some(old))),
                _ => notes.push(format!("it is new since {revision}")),
            }
        }
        Ok(Some(Self { name, real_folder: path::real(folder), cases, variants, notes }))
    }

    pub(super) fn has_scripts(&self) -> bool {
        let mut all = self.variants.iter().flat_map(|(_, files)| files).flat_map(|tree| &tree.0);
        all.any(|(path, file)| files::is_script(path, &file.bytes))
    }
}
