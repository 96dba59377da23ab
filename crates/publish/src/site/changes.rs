//! What each release of a skill changed.

use savoir_skill::text::{one_line, printable};
use savoir_skill::tree::{File, Tree};
use savoir_skill::version::{self, Step};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::versions::Version;
use super::{REGISTRY, address_of, hidden};

/// Older releases only name their files.
const RELEASES_WITH_LINES: usize = 10;
const LINES_OF_A_RELEASE: usize = 200;
/// A comparison may take the square of this.
const LONGEST_COMPARED: usize = 3000;

/// The commits that share a version's number, or else one commit.
#[derive(Serialize)]
pub(super) struct Release {
    number: Option<String>,
    step: Option<Step>,
    /// `None` if it is not committed yet.
    date: Option<String>,
    subjects: Vec<String>,
    /// From the top of the site.
    archive: String,
    /// Empty for the first release.
    files: Vec<ChangedFile>,
    /// Some of the changed lines are not shown.
    is_cut: bool,
}

#[derive(Serialize)]
struct ChangedFile {
    path: String,
    /// `added`, `changed` or `removed`.
    how: &'static str,
    /// Each with `+`, `-` or a space. `…` stands between two passages.
    lines: Vec<(char, String)>,
}

/// `versions` and the result are newest first.
pub(super) fn releases(versions: &[Version<'_>]) -> Vec<Release> {
    let groups =
        Vec::from_iter(versions.chunk_by(|a, b| a.number.is_some() && a.number == b.number));
    let mut releases = Vec::new();
    for (position, group) in groups.iter().enumerate() {
        let (latest, before) = (&group[0], groups.get(position + 1).map(|group| &group[0]));
        let commits = group.iter().filter_map(|version| version.commit);
        let mut release = Release {
            number: latest.number.clone(),
            step: before.and_then(|it| {
                version::step(Some(it.number.as_ref()?), Some(latest.number.as_ref()?))
            }),
            date: commits.clone().next().map(|commit| commit.date.clone()),
            subjects: commits.map(|commit| one_line(&commit.subject)).collect(),
            archive: format!("{REGISTRY}/{}", address_of(&latest.tree)),
            files: Vec::new(),
            is_cut: false,
        };
        if let Some(before) = before {
            let room = if position < RELEASES_WITH_LINES { LINES_OF_A_RELEASE } else { 0 };
            release.compare(&before.tree, &latest.tree, room);
        }
        releases.push(release);
    }
    releases
}

impl Release {
    fn compare(&mut self, old: &Tree, new: &Tree, mut room: usize) {
        for (path, old, new) in old.changes(new) {
            let (how, lines) = match (old, new) {
                (None, _) => ("added", Some(Vec::new())),
                (_, None) => ("removed", Some(Vec::new())),
                (Some(_), Some(_)) if room == 0 => ("changed", None),
                (Some(old), Some(new)) => ("changed", changed_lines(old, new)),
            };
            self.is_cut |= lines.as_ref().is_none_or(|lines| lines.len() > room);
            let lines = Vec::from_iter(lines.into_iter().flatten().take(room));
            room -= lines.len();
            self.files.push(ChangedFile { path: one_line(path), how, lines });
        }
    }
}

/// `None` for a binary or a very long file.
fn changed_lines(old: &File, new: &File) -> Option<Vec<(char, String)>> {
    let [old, new] = [old.text()?, new.text()?].map(|text| Vec::from_iter(text.lines()));
    if old.len().max(new.len()) > LONGEST_COMPARED {
        return None;
    }
    let diff = TextDiff::from_slices(&old, &new);
    let mut lines = Vec::new();
    for passage in diff.grouped_ops(1) {
        if !lines.is_empty() {
            lines.push((' ', "…".into()));
        }
        for change in passage.iter().flat_map(|op| diff.iter_changes(op)) {
            let sign = match change.tag() {
                ChangeTag::Insert => '+',
                ChangeTag::Delete => '-',
                ChangeTag::Equal => ' ',
            };
            lines.push((sign, printable(&hidden::spell_out(change.value())).into()));
        }
    }
    Some(lines)
}
