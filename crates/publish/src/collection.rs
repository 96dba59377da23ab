//! The skills that a repository publishes.

use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;
use savoir_check::shareable::Shareable;
use savoir_check::{Report, Severity, lint, rules, validate, walk};
use savoir_skill::requires::{Declared, Requirement};
use savoir_skill::text::{count, one_line};
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::project::Confinement;
use savoir_system::{Error, Result};

use crate::{categories, pack, package};

pub struct Collection {
    /// By name.
    pub skills: Vec<Listed>,
    /// A skill that cannot load has an error. Any lesser fault is a warning.
    pub reports: Vec<Report>,
    /// What [`walk::Held::left_out`] says of the skills that are not published.
    pub left_out: Option<String>,
    pub(crate) root: PathBuf,
    pub(crate) shareable: Shareable,
    pub(crate) confinement: Confinement,
}

#[derive(Debug)]
pub struct Listed {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) version: Option<String>,
    pub(crate) categories: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) folder: PathBuf,
    /// Its folder below the root, with `/` between parts.
    pub(crate) relative: String,
}

impl Collection {
    pub fn read(root: &Path, confinement: Confinement) -> Result<Self> {
        let (shareable, held) = (Shareable::default(), walk::Held::at(&[root.into()])?);
        let (mut folders, left_out) = (held.offered(), held.left_out());
        // A user who names an ignored folder wants its skills all the same.
        if !shareable.hides(root) {
            folders.retain(|folder| !shareable.hides(folder));
        }
        if folders.is_empty() {
            return Err(Error::refused(format!("git ignores every skill in `{}`", root.display()))
                .with_hint("name the folder of skills to publish"));
        }
        folders.par_iter().try_for_each(|folder| confinement.check(&folder.join(SKILL_FILE)))?;
        let (mut skills, broken): (Vec<Listed>, Vec<&PathBuf>) =
            folders.par_iter().partition_map(|folder| {
                match Listed::read(folder, relative(root, folder)) {
                    Some(skill) => Either::Left(skill),
                    None => Either::Right(folder),
                }
            });
        let mut reports = warnings(&skills)?;
        reports.extend(broken.into_iter().map(|folder| errors(folder)));
        skills.sort_by(|a, b| a.name.cmp(&b.name));
        pack::check_distinct(skills.iter().map(|it| (it.name.as_str(), it.folder.as_path())))?;
        categories::complete(&mut skills, root);
        Ok(Self { skills, reports, left_out, root: root.into(), shareable, confinement })
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Listed> {
        let position = self.skills.binary_search_by(|skill| skill.name.as_str().cmp(name));
        Some(&self.skills[position.ok()?])
    }

    /// Refuses a skill that cannot load and, when `strict`, one with any fault.
    pub fn check(&self, strict: bool) -> Result<()> {
        let least = if strict { Severity::Warning } else { Severity::Error };
        let failed: Vec<&Report> = self
            .reports
            .iter()
            .filter(|it| it.diagnostics.iter().any(|it| it.severity >= least))
            .collect();
        let Some(first) = failed.first() else { return Ok(()) };
        let others = if failed.len() > 1 {
            format!(" and {}", count(failed.len() - 1, "other skill"))
        } else {
            String::new()
        };
        Err(Error::refused(format!(
            "`{}`{others} cannot be published, so nothing was written",
            first.path.display()
        ))
        .with_hint("correct what is shown above"))
    }
}

fn relative(root: &Path, folder: &Path) -> String {
    files::slashed(folder.strip_prefix(root).unwrap_or(folder))
}

/// The faults of skills that load, none of which is more than a warning here.
fn warnings(skills: &[Listed]) -> Result<Vec<Report>> {
    let names = rules::STANDARD.iter().map(|rule| rule.name).chain(["template-text"]);
    let options = lint::Options { select: names.map(String::from).collect(), ..Default::default() };
    let folders: Vec<PathBuf> = skills.iter().map(|skill| skill.folder.clone()).collect();
    let (mut reports, _) = lint::lint(&folders, &options)?;
    for diagnostic in reports.iter_mut().flat_map(|report| &mut report.diagnostics) {
        diagnostic.severity = diagnostic.severity.min(Severity::Warning);
    }
    Ok(reports)
}

/// The faults of a skill that does not load.
fn errors(folder: &Path) -> Report {
    let mut report = validate(folder);
    for diagnostic in &mut report.diagnostics {
        diagnostic.severity = Severity::Error;
    }
    report
}

impl Listed {
    fn read(folder: &Path, relative: String) -> Option<Self> {
        let document = Document::read(&folder.join(SKILL_FILE)).ok()?;
        Some(Self {
            name: package::published_name(&document, folder),
            description: one_line(&document.description().ok()?),
            version: document.version_text(),
            categories: categories::own(&document, &relative),
            tags: categories::tags(&document),
            requirements: Declared::by(&document).requirements,
            folder: folder.into(),
            relative,
        })
    }
}
