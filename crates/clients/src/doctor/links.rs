//! Links to skills that lead nowhere, and links that git checked out as files.

use std::path::{Path, PathBuf};

use savoir_runtime::Scope;
use savoir_skill::SKILL_FILE;
use savoir_system::{fs, path};

use super::Repair;
use crate::view::View;
use crate::{Machine, Problem};

/// No system takes a longer target.
const TARGET_BYTES: u64 = 4096;

#[derive(Debug)]
pub(super) struct BadLink {
    path: PathBuf,
    target: PathBuf,
    flaw: Flaw,
}

#[derive(Debug, PartialEq, Eq)]
enum Flaw {
    Dangling,
    /// Without `core.symlinks`, git writes a file that holds the link's target.
    CheckedOutAsFile,
}

/// Those in the place of an agent's root, of a skill's folder, or of its `SKILL.md`.
pub(super) fn find(view: &View) -> Vec<BadLink> {
    let mut found = Vec::new();
    for root in view.roots.iter().filter(|root| root.scope != Scope::Builtin) {
        found.extend(root.path.parent().and_then(BadLink::at));
        search(&root.path, view.agent.search_depth(), &mut found);
    }
    found
}

fn search(place: &Path, depth: usize, found: &mut Vec<BadLink>) {
    let skill_file = place.join(SKILL_FILE);
    if !place.is_dir() {
        found.extend(BadLink::at(place));
    } else if skill_file.symlink_metadata().is_ok() {
        found.extend(BadLink::at(&skill_file));
    } else if depth > 0 {
        let entries = std::fs::read_dir(place).into_iter().flatten().flatten();
        let mut below = Vec::from_iter(entries.map(|entry| entry.path()));
        below.retain(|it| !it.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
        below.sort();
        for inner in below {
            // Links that cross would multiply the paths to each folder.
            search(&inner, if inner.is_symlink() { 0 } else { depth - 1 }, found);
        }
    }
}

impl BadLink {
    fn at(path: &Path) -> Option<Self> {
        let (target, flaw) = match path.read_link() {
            Ok(_) if path.exists() => return None,
            Ok(target) => (target, Flaw::Dangling),
            Err(_) => (written_target(path)?, Flaw::CheckedOutAsFile),
        };
        Some(Self { path: path.into(), target, flaw })
    }

    /// Whether it stands where this file would be, or on the way there.
    pub(super) fn hides(&self, file: &Path) -> bool {
        file.starts_with(&self.path)
    }

    /// Whether it stands for the skill of this name.
    pub(super) fn is_for(&self, name: &str) -> bool {
        self.path.ends_with(name) || self.path.ends_with(Path::new(name).join(SKILL_FILE))
    }

    pub(super) fn problem(&self) -> Problem {
        let (path, target) = (self.path.display(), self.target.display());
        match self.flaw {
            Flaw::Dangling => Problem::new(
                Problem::DANGLING_LINK,
                format!("`{path}` is a dangling link: `{target}` does not exist"),
                "restore its target (`savoir sync`, if savoir installed it), or remove the link",
            ),
            Flaw::CheckedOutAsFile => Problem::new(
                Problem::LINK_AS_FILE,
                format!("`{path}` is a link to `{target}` that git checked out as a file"),
                "run `git config core.symlinks true`, then delete the file and `git restore` it",
            ),
        }
    }

    /// A dangling link has none: its target may be on a disk that is not mounted now.
    pub(super) fn repair(&self, machine: &Machine) -> Option<Repair> {
        let folder = fs::canonicalize(self.path.parent()?.join(&self.target)).ok()?;
        let home = &machine.locations.home;
        // A cloned project's file must not become a link that leaves it.
        let is_in_project = self.path.starts_with(machine.project()) && machine.project() != home;
        let is_confined = !is_in_project || folder.starts_with(path::real(machine.project()));
        (self.flaw == Flaw::CheckedOutAsFile && folder.is_dir() && is_confined)
            .then(|| Repair::link(self.path.clone(), self.target.clone()))
    }
}

/// The path that a file holds, if that is all it holds and it can be told from a note.
fn written_target(file: &Path) -> Option<PathBuf> {
    let text = String::from_utf8(fs::read_limited(file, TARGET_BYTES).ok()?).ok()?;
    let text = text.trim();
    if text.is_empty() || text.contains('\n') {
        return None;
    }
    let target = file.parent()?.join(text);
    let is_path = text.starts_with("../")
        || (text.contains('/') && target.exists())
        || target.join(SKILL_FILE).is_file();
    is_path.then(|| text.into())
}
