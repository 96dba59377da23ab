//! Notices that a skill sends the model to a file beside it, such as `../other/notes.md`, that will
//! not be there once it is installed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use savoir_check::is_markdown;
use savoir_skill::text::some_of;
use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, files};

use crate::Change;
use crate::fetch::snapshot::Snapshot;
use crate::inner_path::{self, join};

pub(crate) struct Neighbours<'a> {
    /// The files that are about to be installed, by their skill's folder.
    planned: HashMap<&'a Path, &'a Tree>,
}

impl<'a> Neighbours<'a> {
    pub(crate) fn after(changes: &'a [Change]) -> Self {
        let planned = changes.iter().filter_map(|it| Some((&*it.folder, it.new.as_deref()?)));
        Self { planned: planned.collect() }
    }

    /// `path` is the skill's folder in the source.
    pub(crate) fn warning(&self, change: &Change, source: &Snapshot, path: &str) -> Option<String> {
        let mut missing = BTreeSet::new();
        let mut skills_to_add = BTreeSet::new();
        // Of those that the old version had, the user was told at the time.
        let known = change.old.as_deref().map(outward_paths).unwrap_or_default();
        for (target, is_link) in &outward_paths(change.new.as_deref()?) - &known {
            if self.will_exist(&path_clean::clean(change.folder.join(&target))) {
                continue;
            }
            // Pages are full of samples such as `../src/app.ts`, which name nothing in the source.
            let in_source = files::slashed(&path_clean::clean(join(path, &target)));
            if has(source, &in_source) && !inner_path::is_within(path, &in_source) {
                skills_to_add.extend(skill_holding(source, &in_source).map(String::from));
                missing.insert(target);
            } else if is_link && in_source.starts_with("../") {
                missing.insert(target);
            }
        }
        let remedy = match Vec::from_iter(skills_to_add).join(",") {
            paths if paths.is_empty() => "only a skill's own folder is installed".into(),
            paths => format!("add `--skill {paths}` too, or update yours"),
        };
        let missing = (!missing.is_empty()).then(|| some_of(&Vec::from_iter(missing)))?;
        Some(format!("`{}` refers to what is not installed: {missing}; {remedy}", change.name))
    }

    fn will_exist(&self, path: &Path) -> bool {
        let planned = path.ancestors().find_map(|it| Some((it, self.planned.get(it)?)));
        let Some((folder, tree)) = planned else { return path.exists() };
        let inside = files::slashed(path.strip_prefix(folder).unwrap_or(path));
        tree.0.keys().any(|file| inner_path::is_within(file, &inside))
    }
}

fn has(source: &Snapshot, path: &str) -> bool {
    source.entries.contains_key(path) || source.below(path).next().is_some()
}

fn skill_holding<'p>(source: &Snapshot, path: &'p str) -> Option<&'p str> {
    let mut folders = inner_path::parents(path).chain([path]);
    folders.find(|folder| source.entries.contains_key(&join(folder, SKILL_FILE)))
}

/// The paths in a skill's pages that lead out of it, from its folder, and whether each is the
/// target of a Markdown link.
pub(crate) fn outward_paths(tree: &Tree) -> BTreeSet<(String, bool)> {
    let mut paths = BTreeSet::new();
    for (page, file) in tree.0.iter().filter(|(page, _)| is_markdown(page)) {
        let Some(text) = file.text().filter(|text| text.contains("../")) else { continue };
        let mut is_link = false;
        for word in text.split_inclusive(ends_a_path) {
            let path = word.trim_end_matches(ends_a_path).trim_end_matches(['.', ':']);
            if path.starts_with("../") || path.starts_with("./../") {
                let path = percent_decode_str(path).decode_utf8_lossy();
                let path: PathBuf = path_clean::clean(Path::new(page).with_file_name(&*path));
                if path.starts_with("..") {
                    paths.insert((files::slashed(&path), is_link));
                }
            }
            is_link = word == "(";
        }
    }
    paths
}

fn ends_a_path(c: char) -> bool {
    c.is_whitespace() || "()[]<>`\"',;#?*|".contains(c)
}
