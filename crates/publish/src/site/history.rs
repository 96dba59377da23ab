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

impl History {
    /// Empty outside a repository.
    pub(super) fn read(collection: &Collection) -> Self {
        let versioned = collection.skills.iter().filter(|it| it.version.is_some());
        let file_of = |it: &Listed| {
            format!("{}/{SKILL_FILE}", it.relative).trim_start_matches('/').to_owned()
        };
        let mut followed: HashMap<String, &str> =
            versioned.map(|it| (file_of(it), it.name.as_str())).collect();
        let git = Git::at(&collection.root);
        let arguments = "log --first-parent -m --raw -z --no-abbrev -M --root --relative --no-show-signature --format=%cs%x20%s -- .";
        let Some(Ok(log)) =
            (!followed.is_empty()).then(|| git.run(&arguments.split(' ').collect::<Vec<_>>(), ""))
        else {
            return Self::default();
        };
        let log = fs::decode(&log).text;
        let (mut fields, mut commit, mut changes) = (log.split('\0'), "", Vec::new());
        while let Some(field) = fields.next().map(str::trim_start) {
            // `:old-mode new-mode old-blob new-blob status`, then one path, or two for a rename.
            let parts: Vec<&str> = field.strip_prefix(':').unwrap_or_default().split(' ').collect();
            let [_, _, _, blob, status] = parts[..] else {
                commit = field;
                continue;
            };
            let from = fields.next().unwrap_or_default();
            let to = if status.starts_with('R') { fields.next().unwrap_or_default() } else { from };
            if let Some(name) = followed.remove(to) {
                changes.push((name, commit, blob));
                followed.insert(from.into(), name);
            }
        }
        let mut history = Self::default();
        for part in changes.chunks(2000) {
            let contents = git
                .objects(&part.iter().map(|(.., blob)| *blob).collect::<Vec<_>>())
                .unwrap_or_default();
            for ((name, commit, _), bytes) in part.iter().zip(contents) {
                let version = bytes.and_then(|it| Document::parse(&it).ok()?.version_text());
                let (date, subject) = commit.split_once(' ').unwrap_or((commit, ""));
                let release = version.map(|version| Release {
                    version,
                    date: date.into(),
                    subject: subject.into(),
                    step: None,
                });
                history.0.entry((*name).into()).or_default().extend(release);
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
