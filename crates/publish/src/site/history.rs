//! The files that each skill had at each commit that changed it, from one `git log`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use savoir_skill::SKILL_FILE;
use savoir_system::fs;
use savoir_system::git::Git;

use crate::Collection;
use crate::collection::Listed;

/// For each commit `DATE SUBJECT`, then each file that it changed, all ended by NUL.
const LOG: &str = "log --first-parent -m --raw -z --no-abbrev -M --root --relative \
    --no-show-signature --format=%cs%x20%s -- .";

#[derive(Clone, Debug)]
pub(super) struct Blob {
    pub(super) mode: u32,
    pub(super) id: Arc<str>,
}

/// A skill as one commit left it.
pub(super) struct Snapshot {
    pub(super) date: String,
    pub(super) subject: String,
    /// By their path in the skill.
    pub(super) files: BTreeMap<String, Blob>,
}

/// By the name of each skill, newest first.
#[derive(Default)]
pub(super) struct History(HashMap<String, Vec<Snapshot>>);

struct Commit<'a> {
    /// `DATE SUBJECT`.
    header: &'a str,
    changes: Vec<Change<'a>>,
}

struct Change<'a> {
    /// They differ for a rename.
    from: &'a str,
    to: &'a str,
    /// `None` for a new file.
    before: Option<Blob>,
}

fn commits(log: &str) -> Vec<Commit<'_>> {
    let mut fields = log.split('\0');
    let mut commits: Vec<Commit<'_>> = Vec::new();
    while let Some(field) = fields.next().map(str::trim_start) {
        // `:old-mode new-mode old-blob new-blob status`, then one path, or two for a rename.
        let parts: Vec<&str> = field.strip_prefix(':').unwrap_or_default().split(' ').collect();
        let ([mode, _, id, _, status], Some(commit)) = (&parts[..], commits.last_mut()) else {
            commits.push(Commit { header: field, changes: Vec::new() });
            continue;
        };
        let from = fields.next().unwrap_or_default();
        let to = if status.starts_with('R') { fields.next().unwrap_or_default() } else { from };
        let mode = u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0);
        let before = mode.map(|mode| Blob { mode, id: (*id).into() });
        commit.changes.push(Change { from, to, before });
    }
    commits
}

/// The repository as it was, while the commits are undone one by one.
struct Past<'a> {
    files: BTreeMap<String, Blob>,
    /// The name of each skill, by its folder with a final slash. The top's is empty.
    skills: HashMap<String, &'a str>,
}

impl<'a> Past<'a> {
    /// The folders of the skills that a commit changed.
    fn touched_by<'c>(&self, commit: &Commit<'c>) -> BTreeSet<&'c str> {
        let paths = commit.changes.iter().flat_map(|change| [change.from, change.to]);
        let above =
            |path: &'c str| path.match_indices('/').map(move |(at, _)| &path[..=at]).chain([""]);
        paths.flat_map(above).filter(|folder| self.skills.contains_key(*folder)).collect()
    }

    fn files_in(&self, folder: &str) -> BTreeMap<String, Blob> {
        let from = self.files.range(folder.to_owned()..);
        from.map_while(|(path, it)| Some((path.strip_prefix(folder)?.into(), it.clone()))).collect()
    }

    /// A skill follows its `SKILL.md` through a rename, and has no past before that file's.
    fn undo(&mut self, commit: &Commit<'_>) {
        let mut moved = Vec::new();
        for Change { from, to, before } in &commit.changes {
            self.files.remove(*to);
            let skill = to.strip_suffix(SKILL_FILE).and_then(|folder| self.skills.remove(folder));
            let folder = from.strip_suffix(SKILL_FILE).filter(|_| before.is_some());
            moved.extend(folder.map(String::from).zip(skill));
        }
        self.skills.extend(moved);
        let restored =
            commit.changes.iter().filter_map(|it| Some((it.from.into(), it.before.clone()?)));
        self.files.extend(restored);
    }
}

impl History {
    /// The last commit of each skill, and up to `most` before it. Empty outside a repository.
    pub(super) fn read(collection: &Collection, most: usize) -> Self {
        let git = Git::at(&collection.root);
        let log = git.run(&Vec::from_iter(LOG.split(' ')), "");
        let (Ok(log), Ok(files)) = (log, git.files("HEAD")) else { return Self::default() };
        let files = files.into_iter().map(|it| (it.path, Blob { mode: it.mode, id: it.id.into() }));
        let folder_of =
            |skill: &Listed| format!("{}/", skill.relative).trim_start_matches('/').into();
        let skills = collection.skills.iter().map(|skill| (folder_of(skill), skill.name.as_str()));
        let mut past = Past { files: files.collect(), skills: skills.collect() };

        let mut history = Self::default();
        for commit in commits(&fs::decode(&log).text) {
            let (date, subject) = commit.header.split_once(' ').unwrap_or((commit.header, ""));
            for folder in past.touched_by(&commit) {
                let snapshots = history.0.entry(past.skills[folder].into()).or_default();
                if snapshots.len() <= most {
                    let files = past.files_in(folder);
                    snapshots.push(Snapshot { date: date.into(), subject: subject.into(), files });
                }
            }
            past.undo(&commit);
        }
        history
    }

    pub(super) fn of(&self, skill: &Listed) -> &[Snapshot] {
        self.0.get(&skill.name).map_or(&[], Vec::as_slice)
    }
}
