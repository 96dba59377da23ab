//! The versions that each skill has had, from git.

use std::collections::HashMap;

use savoir_skill::version::{self, Step};
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::fs;
use savoir_system::git::Git;
use serde::Serialize;

use crate::Collection;
use crate::collection::Listed;

#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Release {
    version: String,
    /// Empty, like the subject, for a version that is not committed yet.
    date: String,
    subject: String,
    step: Option<Step>,
}

/// By skill, each commit that changed its `SKILL.md`, newest first.
#[derive(Default)]
pub(super) struct History(HashMap<String, Vec<Release>>);

/// Files whose old content comes from one git command.
const BATCH: usize = 2000;

/// For each commit `DATE SUBJECT`, then each file that it changed, all ended by NUL.
const LOG: &str = "log --first-parent -m --raw -z --no-abbrev -M --root --relative \
    --no-show-signature --format=%cs%x20%s -- .";

/// One commit's change to one skill's `SKILL.md`.
struct Change<'a> {
    skill: &'a str,
    /// `DATE SUBJECT`.
    commit: &'a str,
    /// The id of the file's new content.
    blob: &'a str,
}

/// `followed` holds each skill's name by the path of its file. The log goes back in time, so at a
/// rename the old path takes the place of the new one.
fn changes<'a>(log: &'a str, mut followed: HashMap<String, &'a str>) -> Vec<Change<'a>> {
    let mut fields = log.split('\0');
    let mut commit = "";
    let mut changes = Vec::new();
    while let Some(field) = fields.next().map(str::trim_start) {
        // `:old-mode new-mode old-blob new-blob status`, then one path, or two for a rename.
        let parts: Vec<&str> = field.strip_prefix(':').unwrap_or_default().split(' ').collect();
        let [_, _, _, blob, status] = parts[..] else {
            commit = field;
            continue;
        };
        let from = fields.next().unwrap_or_default();
        let to = if status.starts_with('R') { fields.next().unwrap_or_default() } else { from };
        if let Some(skill) = followed.remove(to) {
            changes.push(Change { skill, commit, blob });
            followed.insert(from.into(), skill);
        }
    }
    changes
}

impl Change<'_> {
    /// `None` if the file had no version then.
    fn release(&self, content: &[u8]) -> Option<Release> {
        let version = Document::parse(content).ok()?.version_text()?;
        let (date, subject) = self.commit.split_once(' ').unwrap_or((self.commit, ""));
        Some(Release { version, date: date.into(), subject: subject.into(), step: None })
    }
}

/// Relative to the collection's root, which may be the skill itself.
fn skill_file(skill: &Listed) -> String {
    format!("{}/{SKILL_FILE}", skill.relative).trim_start_matches('/').to_owned()
}

impl History {
    /// Empty outside a repository.
    pub(super) fn read(collection: &Collection) -> Self {
        let mut history = Self::default();
        let versioned = collection.skills.iter().filter(|skill| skill.version.is_some());
        let followed: HashMap<String, &str> =
            versioned.map(|skill| (skill_file(skill), skill.name.as_str())).collect();
        if followed.is_empty() {
            return history;
        }
        let git = Git::at(&collection.root);
        let Ok(log) = git.run(&LOG.split(' ').collect::<Vec<_>>(), "") else { return history };
        let log = fs::decode(&log).text;
        for batch in changes(&log, followed).chunks(BATCH) {
            let blobs: Vec<&str> = batch.iter().map(|change| change.blob).collect();
            for (change, content) in batch.iter().zip(git.objects(&blobs).unwrap_or_default()) {
                let release = content.and_then(|content| change.release(&content));
                history.0.entry(change.skill.into()).or_default().extend(release);
            }
        }
        history
    }

    /// Newest first, each with the commit that brought it.
    pub(super) fn of(&self, skill: &Listed) -> Vec<Release> {
        let current =
            skill.version.clone().map(|version| Release { version, ..Release::default() });
        let mut releases: Vec<Release> =
            self.0.get(&skill.name).into_iter().flatten().rev().cloned().chain(current).collect();
        releases.dedup_by(|later, earlier| later.version == earlier.version);
        for at in 1..releases.len() {
            releases[at].step =
                version::step(Some(&releases[at - 1].version), Some(&releases[at].version));
        }
        releases.reverse();
        releases
    }
}
