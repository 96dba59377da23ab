//! Compares a skill with a git revision, and gives it its next version.

mod classify;
mod decide;
mod revision;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_skill::tree::Tree;
use savoir_skill::version::{self, Step, Version};
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::git::{self, Git};
use savoir_system::{Error, Result, fs};

use self::classify::Change;
pub use self::decide::{Mode, Outcome, Plan};
use self::revision::Revision;
use crate::shareable::Shareable;

/// A skill as it is now, beside what it was at the revision.
#[derive(Debug)]
struct Comparison {
    file: PathBuf,
    version: Option<String>,
    /// Its repository has the revision.
    has_base: bool,
    /// The skill was there at the revision.
    existed: bool,
    old_version: Option<String>,
    /// The change that matters most.
    change: Option<Change>,
}

/// The commit that `revision` stands for; without one, the last commit if there is any.
pub fn base(folder: &Path, revision: Option<&str>) -> Result<Option<String>> {
    let git = Git::at(folder);
    let Some(revision) = revision else { return Ok(git.commit("HEAD").ok()) };
    git.commit(revision).map(Some).map_err(|error| {
        let hint = "name a commit, a branch or a tag of the skill's repository; \
            in CI, fetch its history";
        Error::invalid(format!("cannot find `{revision}`: {error}"))
            .with_hint(hint)
            .with_cause(error)
    })
}

/// The shareable files that the skill in `folder` had at `revision`; none if it was not there.
pub fn files_at(folder: &Path, revision: &str) -> Result<Tree> {
    let real = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
    let old = Revision::list(&[&real], base(&real, Some(revision))?.as_deref())?;
    Ok(old.read([&*real].into_iter(), &Shareable::default())?.pop().unwrap_or_default())
}

/// Where this branch left `commit`. A shallow clone may hold no common commit.
fn fork_point(folder: &Path, commit: String) -> String {
    Git::at(folder).text(&["merge-base", &commit, "HEAD"]).unwrap_or(commit)
}

/// Skills whose old files come from one git command.
const BATCH: usize = 64;

/// A skill's folder.
struct Folder<'a> {
    /// As the user wrote it, for messages.
    given: &'a Path,
    /// Without links, as git knows it.
    real: PathBuf,
}

/// Compares each skill with `revision` of its own repository. Among several skills, those that git
/// ignores are left out.
fn compare(folders: &[PathBuf], revision: Option<&str>) -> Result<Vec<Comparison>> {
    let shareable = Shareable::default();
    let mut by_repository: BTreeMap<Option<PathBuf>, Vec<Folder>> = BTreeMap::new();
    for given in folders.iter().filter(|it| folders.len() == 1 || !shareable.hides(it)) {
        let real = fs::canonicalize(given).map_err(|error| Error::io("open", given, error))?;
        let root = git::root(&real).map(PathBuf::from);
        by_repository.entry(root).or_default().push(Folder { given, real });
    }
    let mut comparisons = Vec::new();
    for folders in by_repository.values() {
        comparisons.extend(compare_in_repository(folders, revision, &shareable)?);
    }
    Ok(comparisons)
}

/// `folders` is not empty.
fn compare_in_repository(
    folders: &[Folder],
    revision: Option<&str>,
    shareable: &Shareable,
) -> Result<Vec<Comparison>> {
    let any_folder = &folders[0].real;
    let mut commit = base(any_folder, revision)?;
    if revision.is_some() {
        commit = commit.map(|commit| fork_point(any_folder, commit));
    }
    tracing::debug!(
        "comparing {} skills with {}",
        folders.len(),
        commit.as_deref().unwrap_or("nothing")
    );
    let real_folders: Vec<&Path> = folders.iter().map(|folder| &*folder.real).collect();
    let old = Revision::list(&real_folders, commit.as_deref())?;
    let batches: Vec<Vec<Comparison>> = folders
        .par_chunks(BATCH)
        .map(|batch| compare_batch(batch, &old, commit.is_some(), shareable))
        .collect::<Result<_>>()?;
    Ok(batches.into_iter().flatten().collect())
}

fn compare_batch(
    folders: &[Folder],
    old: &Revision,
    has_base: bool,
    shareable: &Shareable,
) -> Result<Vec<Comparison>> {
    let old_trees = old.read(folders.iter().map(|folder| &*folder.real), shareable)?;
    let mut comparisons = Vec::new();
    for (folder, then) in folders.iter().zip(old_trees) {
        let mut now = shareable.read(folder.given)?;
        old.drop_links(&folder.real, &mut now);
        comparisons.push(Comparison::of(folder.given, has_base, &then, &now)?);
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
    fn step_taken(&self) -> Option<Step> {
        let is_first = self.existed && self.old_version.is_none() && self.version.is_some();
        version::step(self.old_version.as_deref(), self.version.as_deref())
            .or(is_first.then_some(Step::Evolution))
    }

    /// The version one step after the revision's.
    fn next(&self, step: Step) -> Result<String> {
        let Some(from) = self.old_version.as_ref().or(self.version.as_ref()) else {
            return Ok(Version::FIRST.into());
        };
        Version::parse(from).and_then(|version| version.bumped(step)).ok_or_else(|| {
            let file = self.file.display();
            Error::refused(format!("`{file}` has the version `{from}`, which is not a number"))
                .with_hint("write it as `2.1` or `1.4.0`")
        })
    }

    /// Its `SKILL.md` with another version.
    fn with_version(&self, version: &str) -> Result<Vec<u8>> {
        Document::read(&self.file)
            .and_then(|it| it.with_version(version))
            .map_err(|fault| fault.in_file(&self.file))
    }
}
