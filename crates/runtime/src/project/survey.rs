//! A bounded look at a project's folders. It follows no link, so it stays inside the project.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::FileType;
use std::path::Path;

use savoir_skill::{SKILL_FILE, files};
use savoir_system::{fs, git};
use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use crate::technology::Technologies;

const DEPTH: usize = 3;
const FOLDERS: usize = 60;
/// A folder with more entries holds data or generated files, and is left out.
const ENTRIES: usize = 1000;
const MANIFESTS: usize = 12;
const MANIFEST_BYTES: u64 = 256 << 10;
const DEPENDENCIES: usize = 200;
/// Folders of what was built or fetched, and of what is not the project's own work.
const SKIPPED: [&str; 9] = [
    "target",
    "dist",
    "build",
    "vendor",
    "venv",
    "third_party",
    "examples",
    "fixtures",
    "testdata",
];
/// Below the top, a language counts from this share of the source files. One stray script does not
/// make a Python project.
const LEAST_SHARE: f32 = 0.05;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Survey {
    pub(super) technologies: u128,
    pub(super) dependencies: BTreeSet<String>,
    /// The folders listed and the files read, from the working folder. The result depends on
    /// nothing else.
    pub(super) sources: Vec<String>,
}

#[derive(Default)]
struct Walk {
    survey: Survey,
    /// How many files below the top are a sign of each set of technologies.
    signs: BTreeMap<u128, usize>,
    manifests: usize,
}

impl Survey {
    pub(super) fn run(folder: &Path) -> Self {
        let mut walk = Walk::default();
        let mut waiting = VecDeque::from([(".".to_owned(), 0)]);
        for _ in 0..FOLDERS {
            let Some((relative, depth)) = waiting.pop_front() else { break };
            let below = walk.list(folder, &relative, depth);
            waiting.extend(below.into_iter().filter(|_| depth < DEPTH).map(|it| (it, depth + 1)));
        }
        // In a part of a repository, the top still says how it is built and where it runs.
        let levels =
            git::root(folder).map_or(0, |root| folder.iter().count() - root.iter().count());
        if levels > 0 {
            walk.list(folder, &vec![".."; levels].join("/"), 0);
        }
        walk.finish()
    }
}

impl Walk {
    /// Takes in one folder, and returns those in it that are worth a look.
    fn list(&mut self, top: &Path, relative: &str, depth: usize) -> Vec<String> {
        self.survey.sources.push(relative.into());
        let entries = entries(&top.join(relative));
        // A skill's scripts are not what the project is written in.
        if depth > 0 && entries.iter().any(|(name, _)| name == SKILL_FILE) {
            return Vec::new();
        }
        let mut below = Vec::new();
        for (name, kind) in entries {
            self.note_sign(Technologies::of_file(&name), depth);
            let path = format!("{relative}/{name}");
            if kind.is_dir() && is_worth_a_look(&name) {
                below.push(path);
            } else if let Some(manifest) = Manifest::named(&name).filter(|_| kind.is_file()) {
                self.read_manifest(top, path, manifest);
            }
        }
        below
    }

    fn note_sign(&mut self, sign: Technologies, depth: usize) {
        if depth == 0 {
            self.survey.technologies |= sign.0;
        } else if !sign.is_empty() {
            *self.signs.entry(sign.0).or_default() += 1;
        }
    }

    fn read_manifest(&mut self, top: &Path, path: String, manifest: Manifest) {
        if self.manifests == MANIFESTS {
            return;
        }
        self.manifests += 1;
        let bytes = fs::read_limited(&top.join(&path), MANIFEST_BYTES).unwrap_or_default();
        self.survey.sources.push(path);
        for name in manifest.dependencies(&fs::decode(&bytes).text) {
            self.survey.technologies |= Technologies::of_dependency(&name).0;
            if self.survey.dependencies.len() < DEPENDENCIES {
                self.survey.dependencies.insert(name);
            }
        }
    }

    fn finish(mut self) -> Survey {
        let total: usize = self.signs.values().sum();
        for (sign, count) in self.signs {
            if count as f32 >= LEAST_SHARE * total as f32 {
                self.survey.technologies |= sign;
            }
        }
        self.survey
    }
}

/// Sorted, so that the limits cut the same way on every disk.
fn entries(folder: &Path) -> Vec<(String, FileType)> {
    let listing = std::fs::read_dir(folder).into_iter().flatten().flatten().take(ENTRIES + 1);
    let mut entries: Vec<(String, FileType)> = listing
        .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?)))
        .collect();
    if entries.len() > ENTRIES {
        return Vec::new();
    }
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    entries
}

fn is_worth_a_look(folder: &str) -> bool {
    !folder.starts_with('.') && !files::is_litter(folder) && !SKIPPED.contains(&folder)
}
