//! Finds the skills that a list of paths stands for.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use savoir_skill::{SKILL_FILE, files, limits, properties};
use savoir_system::{Error, Result, fs};

/// The folders of the skills at or below each path, which may also be a `SKILL.md`. The
/// subfolders of a skill are its resources, and are not searched.
pub fn skills(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for path in paths {
        let metadata = path.metadata().map_err(|error| Error::io("open", path, error))?;
        let before = folders.len();
        if metadata.is_dir() {
            search(path, &mut folders)?;
            // Packed copies count only where there is nothing else.
            let (packed, own): (Vec<_>, Vec<_>) =
                folders.drain(before..).partition(|it| is_packed(it));
            folders.extend(if own.is_empty() { packed } else { own });
        } else if properties::locate(path).is_some() {
            folders.push(or_current(path.parent().unwrap_or(Path::new(""))).into());
        }
        if folders.len() == before {
            return Err(Error::refused(format!("`{}` holds no {SKILL_FILE}", path.display()))
                .with_hint(format!(
                    "name a skill's folder, its {SKILL_FILE}, or a folder of skills"
                )));
        }
    }
    tracing::debug!("found {} skills in {} paths", folders.len(), paths.len());
    if paths.len() > 1 {
        let mut seen = HashSet::new();
        folders.retain(|folder| seen.insert(folder.clone()));
    }
    Ok(folders)
}

/// The file that marks a plugin as the output of `savoir pack`.
pub const PLUGIN_MARKER: &str = ".savoir-plugin";

/// Such a copy is not its author's source.
fn is_packed(skill: &Path) -> bool {
    skill
        .parent()
        .is_some_and(|it| it.ends_with("skills") && it.with_file_name(PLUGIN_MARKER).exists())
}

/// A skill's own folder is never opened, which a generic walk would do for each.
fn search(root: &Path, folders: &mut Vec<PathBuf>) -> Result<()> {
    let mut real_folders = HashSet::new();
    // Links come last, so that a skill that is also linked goes by its own path.
    let mut links = VecDeque::from([root.to_owned()]);
    while let Some(start) = links.pop_front() {
        let real_start =
            fs::canonicalize(&start).map_err(|error| Error::io("open", &start, error))?;
        let mut waiting = vec![(start, real_start, 0)];
        while let Some((path, real, depth)) = waiting.pop() {
            if depth > limits::FOLDER_DEPTH
                || real_folders.len() > limits::PLAIN_FOLDERS + folders.len()
            {
                let message = format!("`{}` is too deep or too large to search", root.display());
                return Err(Error::refused(message).with_hint("name a narrower folder"));
            } else if !real_folders.insert(real.clone()) {
                continue;
            } else if properties::locate(&path).is_some() {
                folders.push(or_current(path.strip_prefix(".").unwrap_or(&path)).into());
                continue;
            }
            let first_child = waiting.len();
            for (name, kind) in entries(&path).map_err(|error| Error::io("list", &path, error))? {
                if kind.is_dir() {
                    waiting.push((path.join(&name), real.join(name), depth + 1));
                } else if kind.is_symlink() && path.join(&name).is_dir() {
                    links.push_back(path.join(name));
                }
            }
            // They are taken from the end, and must come in the order of their names.
            waiting[first_child..].reverse();
        }
    }
    Ok(())
}

/// `.` for the empty path, which cannot be opened.
fn or_current(path: &Path) -> &Path {
    if path == Path::new("") { Path::new(".") } else { path }
}

/// Sorted by name, without what tools leave behind.
fn entries(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries =
        folder.read_dir()?.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|(name, _)| !name.to_str().is_some_and(files::is_litter));
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// The name of a folder, even when it was given as `.`.
pub fn folder_name(folder: &Path) -> String {
    match folder.file_name() {
        Some(name) => name.to_string_lossy().into(),
        None => {
            let real = fs::canonicalize(folder).unwrap_or_default();
            real.file_name().unwrap_or_default().to_string_lossy().into()
        }
    }
}

/// As [`skills`], but any file of a skill stands for that skill, as pre-commit hooks need.
pub fn owners(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    skills(&paths.iter().map(|path| owner(path).to_owned()).collect::<Vec<_>>())
}

/// The folder of the skill that a file belongs to. Any other path stands for itself.
pub fn owner(path: &Path) -> &Path {
    if !path.is_file() {
        return path;
    }
    let mut above = path.ancestors().skip(1).map(or_current);
    above.find(|folder| properties::locate(folder).is_some()).unwrap_or(path)
}
