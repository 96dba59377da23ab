//! Compares a skill with a git revision, and gives it its next version.

mod classify;
mod revision;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_skill::tree::Tree;
use savoir_skill::version::{self, Step, Version};
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::git::{self, Git};
use savoir_system::{Error, Result, fs};

pub use self::classify::Verdict;
use self::revision::Revision;
use crate::shareable::Shareable;

#[derive(Debug)]
pub struct Comparison {
    pub file: PathBuf,
    pub version: Option<String>,
    /// Its repository has the revision.
    pub has_base: bool,
    /// The skill was there at the revision.
    pub existed: bool,
    pub old_version: Option<String>,
    /// The weightiest change, and the reason in words.
    pub change: Option<(Verdict, String)>,
}

/// The commit that `revision` stands for; without one, the last commit if there is any.
pub fn base(folder: &Path, revision: Option<&str>) -> Result<Option<String>> {
    let (git, hint) = (
        Git::at(folder),
        "name a commit, a branch or a tag of the skill's repository; in CI, fetch its history",
    );
    match revision {
        Some(revision) => git.commit(revision).map(Some).map_err(|error| {
            Error::invalid(format!("cannot find `{revision}`: {error}")).with_hint(hint)
        }),
        None => Ok(git.commit("HEAD").ok()),
    }
}

/// Where this branch left `commit`. A shallow clone may hold no common commit.
fn fork_point(folder: &Path, commit: String) -> String {
    Git::at(folder).text(&["merge-base", &commit, "HEAD"]).unwrap_or(commit)
}

/// Skills whose old files come from one git command.
const BATCH: usize = 64;

/// Compares each skill with `revision` of its own repository. Among several skills, those that git
/// ignores are left out.
pub fn compare(folders: &[PathBuf], revision: Option<&str>) -> Result<Vec<Comparison>> {
    let shareable = Shareable::default();
    let mut repositories: BTreeMap<Option<PathBuf>, Vec<(&Path, PathBuf)>> = BTreeMap::new();
    for folder in folders.iter().filter(|it| folders.len() == 1 || !shareable.hides(it)) {
        let real = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        let top = git::root(&real).map(PathBuf::from);
        repositories.entry(top).or_default().push((folder, real));
    }
    let mut comparisons = Vec::new();
    for skills in repositories.values() {
        let folder = &skills[0].1;
        let commit = base(folder, revision)?
            .map(|it| if revision.is_some() { fork_point(folder, it) } else { it });
        let old = Revision::list(
            &Vec::from_iter(skills.iter().map(|(_, real)| &**real)),
            commit.as_deref(),
        )?;
        let compare_batch = |batch: &[(&Path, PathBuf)]| {
            let trees = old.read(batch.iter().map(|(_, real)| &**real), &shareable)?;
            let compare = |((folder, real), then): (&(&Path, PathBuf), Tree)| {
                let mut now = shareable.read(folder)?;
                old.drop_links(real, &mut now);
                Comparison::of(folder, commit.is_some(), &then, &now)
            };
            batch.iter().zip(trees).map(compare).collect::<Result<Vec<_>>>()
        };
        let batches: Vec<_> = skills.par_chunks(BATCH).map(compare_batch).collect::<Result<_>>()?;
        comparisons.extend(batches.into_iter().flatten());
    }
    Ok(comparisons)
}

impl Comparison {
    fn of(folder: &Path, has_base: bool, then: &Tree, now: &Tree) -> Result<Self> {
        let file = folder.join(SKILL_FILE);
        let version = Document::read(&file).map_err(|fault| fault.in_file(&file))?.version_text();
        let existed = then.0.contains_key(SKILL_FILE);
        let change = existed.then(|| classify::classify(then, now)).flatten();
        Ok(Self { file, version, has_base, existed, old_version: then.version(), change })
    }

    /// The step that its version has already taken since the revision.
    pub fn step_taken(&self) -> Option<Step> {
        let is_first = self.existed && self.old_version.is_none() && self.version.is_some();
        version::step(self.old_version.as_deref(), self.version.as_deref())
            .or(is_first.then_some(Step::Evolution))
    }

    /// The version one step after the revision's.
    pub fn next(&self, step: Step) -> Result<String> {
        let Some(from) = self.old_version.as_ref().or(self.version.as_ref()) else {
            return Ok(Version::FIRST.into());
        };
        let unreadable = || {
            Error::refused(format!(
                "`{}` has the version `{from}`, which is not a number",
                self.file.display()
            ))
            .with_hint("write it as `2.1` or `1.4.0`")
        };
        Version::parse(from).and_then(|it| it.bumped(step)).ok_or_else(unreadable)
    }

    /// Its `SKILL.md` with another version.
    pub fn with_version(&self, version: &str) -> Result<Vec<u8>> {
        Document::read(&self.file)
            .and_then(|it| it.with_version(version))
            .map_err(|fault| fault.in_file(&self.file))
    }
}
