//! Compares a skill with a git revision, and gives it its next version.

mod classify;

use std::path::{Path, PathBuf};

use savoir_skill::tree::{File, Tree};
use savoir_skill::version::{self, Step, Version};
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::git::{Git, TreeEntry};
use savoir_system::{Error, Result, fs};

pub use self::classify::Verdict;
use crate::shareable::Shareable;

#[derive(Debug)]
pub struct Comparison {
    pub file: PathBuf,
    pub version: Option<String>,
    /// The skill was there at the revision.
    pub existed: bool,
    pub old_version: Option<String>,
    /// The weightiest change, and the reason in words.
    pub change: Option<(Verdict, String)>,
    document: Document,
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

impl Comparison {
    pub fn of(folder: &Path, commit: Option<&str>, shareable: &Shareable) -> Result<Self> {
        let file = folder.join(SKILL_FILE);
        let document = Document::read(&file)
            .map_err(|fault| Error::refused(format!("`{}`: {fault}", file.display())))?;
        let (mut now, git) = (shareable.read(folder)?, Git::at(folder));
        let real = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        let entries = commit.map(|commit| git.files(commit)).transpose()?.unwrap_or_default();
        let kept = entries.into_iter().filter(|it| shareable.keeps(&real, &it.path));
        let (links, entries): (Vec<_>, Vec<_>) =
            kept.partition(|it| matches!(it.mode, TreeEntry::LINK | TreeEntry::SUBMODULE));
        // Git holds no content for these.
        now.0.retain(|path, _| !links.iter().any(|link| Path::new(path).starts_with(&link.path)));
        let ids: Vec<&str> = entries.iter().map(|it| it.id.as_str()).collect();
        let contents = if ids.is_empty() { Vec::new() } else { git.objects(&ids)? };
        let files = entries.iter().zip(contents).map(|(it, bytes)| {
            (
                it.path.clone(),
                File::new(bytes.unwrap_or_default(), it.mode == TreeEntry::EXECUTABLE),
            )
        });
        let then = Tree(files.collect());
        let existed = then.0.contains_key(SKILL_FILE);
        let change = existed.then(|| classify::classify(&then, &now)).flatten();
        Ok(Self {
            file,
            version: document.version_text(),
            existed,
            old_version: then.version(),
            change,
            document,
        })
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
        self.document
            .with_version(version)
            .map_err(|fault| Error::refused(format!("`{}`: {fault}", self.file.display())))
    }
}
