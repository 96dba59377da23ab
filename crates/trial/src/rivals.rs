//! Which skills compete with those under test.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use savoir_runtime::Runtime;
use savoir_skill::SKILL_FILE;

/// The skills in these real folders take the place of their namesakes, which are installed copies.
pub(crate) fn replace_copies(runtime: &mut Runtime, folders: &HashSet<PathBuf>) {
    let chosen = runtime.skills().filter(|skill| folders.contains(&skill.real_folder()));
    let names: HashSet<String> = chosen.map(|skill| skill.name().into()).collect();
    runtime.offer_only(|skill| {
        !names.contains(skill.name()) || folders.contains(&skill.real_folder())
    });
}

/// Whether a folder is mostly skills, which are then installed together.
pub(crate) fn is_collection(folder: &Path) -> bool {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| {
        !entry.file_name().to_string_lossy().starts_with('.') && entry.path().is_dir()
    });
    let (skills, others): (Vec<_>, Vec<_>) =
        folders.partition(|entry| entry.path().join(SKILL_FILE).exists());
    skills.len() > 1 && skills.len() >= others.len()
}
