//! Which skills compete with those under test.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use savoir_runtime::Runtime;
use savoir_skill::SKILL_FILE;
use savoir_system::path;

/// The skills in these real folders take the place of their namesakes, which are installed copies.
/// Those that their repository excludes do not compete.
pub(crate) fn replace_copies(
    runtime: &mut Runtime,
    folders: &HashSet<PathBuf>,
    excluded: &[PathBuf],
) {
    let excluded: HashSet<PathBuf> = excluded.iter().map(|folder| path::real(folder)).collect();
    let chosen = runtime.skills().filter(|skill| folders.contains(&skill.real_folder()));
    let names: HashSet<String> = chosen.map(|skill| skill.name().into()).collect();
    runtime.offer_only(|skill| {
        let is_excluded = !excluded.is_empty() && excluded.contains(&skill.real_folder());
        !is_excluded && (!names.contains(skill.name()) || folders.contains(&skill.real_folder()))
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
