//! A skill with its trigger tests, and the same with its description at an older revision.

use std::path::{Path, PathBuf};

use savoir_check::{bump, walk};
use savoir_skill::text::{one_line, yaml_quoted};
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::git::Git;
use savoir_system::project::Confinement;
use savoir_system::{Error, Result, fs, path};

use super::{Case, cases, overfitting};

#[derive(Clone, Debug)]
pub struct Suite {
    pub folder: PathBuf,
    pub real_folder: PathBuf,
    pub cases: Vec<Case>,
    /// Why its tests cannot be run, which fails this skill alone.
    pub fault: Option<Error>,
    pub(super) name: String,
    /// How many of its requests the description copies.
    pub(super) copied: usize,
}

impl Suite {
    /// `held_out` is the share of the requests to hold out.
    pub(super) fn read(folder: &Path, held_out: f64, confinement: &Confinement) -> Self {
        let mut suite = Self {
            folder: folder.into(),
            real_folder: path::real(folder),
            cases: Vec::new(),
            fault: None,
            name: walk::folder_name(folder),
            copied: 0,
        };
        suite.fault = suite.fill(held_out, confinement).err();
        suite
    }

    fn fill(&mut self, held_out: f64, confinement: &Confinement) -> Result<()> {
        let document = document(&self.folder);
        if let Some(name) = document.as_ref().ok().and_then(|it| it.field("name")) {
            self.name = one_line(&name);
        }
        let mut cases = cases::read(&self.folder, confinement)?;
        if cases.is_empty() {
            return Ok(());
        }
        let document = document?;
        let description = document.description().unwrap_or_default();
        let rest = format!("{} {}", self.name, document.body());
        self.copied = overfitting::count_copied(&description, &rest, &cases);
        overfitting::hold_out(&mut cases, held_out);
        self.cases = cases;
        Ok(())
    }
}

fn document(folder: &Path) -> Result<Document> {
    let file = folder.join(SKILL_FILE);
    let document = Document::read(&file).and_then(Document::described);
    document.map_err(|fault| fault.in_file(&file))
}

/// The suites again, each for a copy below `scratch` that has the description of `revision`. One
/// that had none then stays as it is.
pub(super) fn with_old_descriptions(
    suites: &[Suite],
    revision: &str,
    scratch: &Path,
) -> Result<Vec<Suite>> {
    let mut older = suites.to_vec();
    for (number, suite) in older.iter_mut().enumerate().filter(|(_, it)| !it.cases.is_empty()) {
        let Some(description) = description_at(&suite.folder, revision)? else { continue };
        let copy = scratch.join(number.to_string()).join(walk::folder_name(&suite.folder));
        let text = document(&suite.folder)?.with_key("description", &yaml_quoted(&description));
        fs::write_atomic(&copy.join(SKILL_FILE), &text)?;
        suite.real_folder = path::real(&copy);
        suite.copied = 0;
    }
    Ok(older)
}

fn description_at(folder: &Path, revision: &str) -> Result<Option<String>> {
    let commit = bump::base(folder, Some(revision))?.unwrap_or_default();
    let bytes = Git::at(folder).objects(&[&format!("{commit}:./{SKILL_FILE}")])?.pop().flatten();
    let document = bytes.and_then(|bytes| Document::parse(&bytes).ok());
    Ok(document.and_then(|it| Some(it.description().ok()?.into_owned())))
}
