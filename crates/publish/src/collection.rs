//! The skills that a repository publishes.

use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;
use savoir_check::shareable::Shareable;
use savoir_check::{Report, Severity, lint, rules, validate, walk};
use savoir_skill::text::{count, one_line};
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::{Error, Result};

use crate::{pack, package};

pub struct Collection {
    /// By name.
    pub skills: Vec<Listed>,
    /// A skill that cannot load has an error. Any lesser fault is a warning.
    pub reports: Vec<Report>,
    /// The folders of the skills that are not published, because they are under a hidden one.
    pub left_out: Vec<String>,
    pub(crate) root: PathBuf,
    pub(crate) shareable: Shareable,
}

#[derive(Debug)]
pub struct Listed {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) version: Option<String>,
    pub(crate) category: Option<String>,
    pub(crate) folder: PathBuf,
    /// Its folder below the root, with `/` between parts.
    pub(crate) relative: String,
}

impl Collection {
    pub fn read(root: &Path) -> Result<Self> {
        let (shareable, mut folders) = (Shareable::default(), walk::skills(&[root.into()])?);
        let relative = |folder: &Path| files::slashed(folder.strip_prefix(root).unwrap_or(folder));
        // What a repository has installed for its own agents is not what it offers.
        let is_own = |folder: &PathBuf| !relative(folder).starts_with('.');
        let mut left_out = Vec::new();
        if folders.iter().any(is_own) {
            left_out.extend(folders.extract_if(.., |it| !is_own(it)).map(|it| relative(&it)));
        }
        let is_root_hidden = shareable.hides(root);
        folders.retain(|it| is_root_hidden || !shareable.hides(it));
        if folders.is_empty() {
            return Err(Error::refused(format!("git ignores every skill in `{}`", root.display()))
                .with_hint("name the folder of skills to publish"));
        }
        let read = |folder: &PathBuf| Listed::read(folder, relative(folder));
        let (mut skills, broken): (Vec<Listed>, Vec<PathBuf>) = folders
            .par_iter()
            .partition_map(|it| read(it).map_or_else(|| Either::Right(it.clone()), Either::Left));
        let select = rules::STANDARD
            .iter()
            .map(|it| it.name)
            .chain(["template-text"])
            .map(String::from)
            .collect();
        let loaded: Vec<PathBuf> = skills.iter().map(|it| it.folder.clone()).collect();
        let (mut reports, _) =
            lint::lint(&loaded, &lint::Options { select, ..lint::Options::default() })?;
        reports
            .iter_mut()
            .flat_map(|it| &mut it.diagnostics)
            .for_each(|it| it.severity = it.severity.min(Severity::Warning));
        for mut report in broken.iter().map(|it| validate(it)) {
            report.diagnostics.iter_mut().for_each(|it| it.severity = Severity::Error);
            reports.push(report);
        }
        skills.sort_by(|a, b| a.name.cmp(&b.name));
        pack::check_distinct(skills.iter().map(|it| (it.name.as_str(), it.folder.as_path())))?;
        Ok(Self { skills, reports, left_out, root: root.into(), shareable })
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

impl Listed {
    fn read(folder: &Path, relative: String) -> Option<Self> {
        let document = Document::read(&folder.join(SKILL_FILE)).ok()?;
        let metadata = document.frontmatter.get("metadata");
        let stated = metadata
            .and_then(|it| it.get("category"))
            .or(document.frontmatter.get("category"))
            .and_then(|it| it.text());
        let parent = relative
            .rsplit('/')
            .skip(1)
            .find(|it| *it != "skills")
            .filter(|it| !matches!(*it, ".agents" | ".claude"));
        Some(Self {
            name: package::published_name(&document, folder),
            description: one_line(&document.description().ok()?),
            version: document.version_text(),
            category: stated
                .or(parent)
                .map(|it| one_line(it.trim_start_matches('.')))
                .filter(|it| !it.is_empty()),
            folder: folder.into(),
            relative,
        })
    }
}
