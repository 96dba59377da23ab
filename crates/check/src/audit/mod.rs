//! The review before trusting a skill: what it can do, and what looks risky.
//!
//! It reads, and runs nothing. A skill cannot switch a check off.

mod accepted;
mod capabilities;
mod checks;
mod conduct;
mod examine;
mod hidden;
mod identity;
mod secrets;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;
use savoir_skill::text::{one_line, shorten};
use savoir_skill::tree::{File, Tree};
use savoir_skill::{SKILL_FILE, files, limits};
use savoir_system::{Error, Result, fs};
use serde::Serialize;

pub use self::accepted::{Acceptances, AcceptedFinding};
pub use self::capabilities::{Capability, Kind};
pub use self::checks::{CHECKS, Check, check_named};
use self::examine::{Place, examine};
pub use self::secrets::holds_a_secret;
use crate::Report;
use crate::markdown::Markdown;

pub const DISCLAIMER: &str = "This is a static aid: it can miss harm, and flag harmless text. \
    Read a skill before you trust it.";

/// The digits of a finding's id that are shown, and that are enough to accept it.
pub const SHORT_ID: usize = 12;

/// What a file is for, which decides how its text is judged.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Script,
    /// Any other text that a model may be sent to.
    Page,
    /// Schemas and drawings, which are large and which nothing runs.
    Data,
}

/// One text file of a skill.
struct Text<'a> {
    path: &'a str,
    text: &'a str,
    role: Role,
    /// Parsed only for a Markdown file that may hold a comment.
    page: Option<Markdown>,
}

#[derive(Debug, Serialize)]
pub struct Audit {
    /// Severity `error` means high risk.
    #[serde(flatten)]
    pub report: Report,
    pub capabilities: Vec<Capability>,
    /// The findings that [`Acceptances`] took out of the report.
    pub accepted: Vec<AcceptedFinding>,
    /// As its `SKILL.md` gives it.
    #[serde(skip)]
    name: String,
}

impl Audit {
    /// A skill that cannot be read does not stop the others.
    pub fn of_folders(folders: &[PathBuf]) -> (Vec<Self>, Vec<Error>) {
        folders.par_iter().partition_map(|folder| match Self::of_folder(folder) {
            Ok(audit) => Either::Left(audit),
            Err(error) => Either::Right(error),
        })
    }

    pub fn of_folder(folder: &Path) -> Result<Self> {
        let escaping = files::list(folder)?.escaping;
        let mut tree = Tree::read(folder, |path| !escaping.iter().any(|it| it == path))?;
        // Dotfile managers link this one file; it is the skill all the same.
        if let Ok(bytes) = fs::read_limited(&folder.join(SKILL_FILE), limits::SKILL_BYTES) {
            tree.0.insert(SKILL_FILE.into(), File::new(bytes, false));
        }
        let mut audit = Self::of(folder, &tree);
        for link in escaping.iter().filter(|link| !tree.0.contains_key(*link)) {
            let message = "this link leads outside the skill or nowhere, and was not followed";
            let target = folder.join(link).read_link().unwrap_or_default();
            let place = Place { skill: &audit.name, folder, path: link };
            let target = target.as_os_str().as_encoded_bytes();
            audit.report.diagnostics.push(place.warn(checks::OUTSIDE_LINK, message, target));
        }
        Ok(audit)
    }

    /// `folder` is only for the paths in the report.
    pub fn of(folder: &Path, tree: &Tree) -> Self {
        let name = tree.document().ok().and_then(|it| it.field("name").map(String::from));
        let name = name.unwrap_or_default();
        let (diagnostics, capabilities): (Vec<_>, Vec<_>) = tree
            .0
            .par_iter()
            .map(|(path, file)| examine(Place { skill: &name, folder, path }, &file.bytes))
            .unzip();
        let (mut diagnostics, mut capabilities) = (diagnostics.concat(), capabilities.concat());
        diagnostics.sort_by_key(|it| Reverse(it.severity));
        // By kind, then by detail: `summary` and the printed report group neighbours.
        capabilities.sort();
        let report = Report { path: folder.into(), diagnostics };
        Self { report, capabilities, accepted: Vec::new(), name }
    }

    /// Keeps what an older version did not have.
    pub fn since(mut self, older: &Self) -> Self {
        let findings: BTreeSet<_> = older.report.diagnostics.iter().map(|it| &it.id).collect();
        let capabilities: BTreeSet<_> =
            older.capabilities.iter().map(|it| (it.kind, &it.detail)).collect();
        self.report.diagnostics.retain(|it| !findings.contains(&it.id));
        self.capabilities.retain(|it| !capabilities.contains(&(it.kind, &it.detail)));
        self
    }

    /// The distinct details of each kind of capability.
    pub fn summary(&self) -> Vec<(Kind, Vec<String>)> {
        let mut summary = Vec::new();
        for same_kind in self.capabilities.chunk_by(|a, b| a.kind == b.kind) {
            let same_details = same_kind.chunk_by(|a, b| a.detail == b.detail);
            let details = same_details.map(|same| same[0].detail.clone()).collect();
            summary.push((same_kind[0].kind, details));
        }
        summary
    }
}

/// A skill's own text, made short and safe to put in a message.
fn quote(text: &str) -> String {
    shorten(&one_line(&secrets::redact(text)).replace('`', ""), 120).into()
}
