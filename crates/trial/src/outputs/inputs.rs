//! The files that a case hands to its runs.

use std::path::Path;

use savoir_skill::tree::{File, Tree};
use savoir_skill::{files, limits};
use savoir_system::{Error, ErrorKind, Result, fs, platform};
use serde_json::Value;

use super::case;

/// The folders that authors keep inputs in. A run gets the files without them.
const STORES: [&str; 4] = ["evals/files/", "evals/fixtures/", "evals/inputs/", "evals/"];

/// Each of `listed` is the path of a file or a folder, from the skill or else from `evals/`.
pub(super) fn read(skill: &Path, listed: &[Value], prompt: &str) -> Result<Tree> {
    let root = fs::canonicalize(skill).map_err(|error| Error::io("open", skill, error))?;
    let mut inputs = Tree::default();
    for written in listed {
        let written = written.as_str().ok_or_else(|| {
            Error::invalid("`files` holds something other than a path")
                .with_hint("list paths from the skill's folder, such as `evals/files/a.csv`")
        })?;
        let real = locate(&root, &written.replace('\\', "/"))?;
        let path = files::slashed(real.strip_prefix(&root).unwrap_or(&real));
        let place = place_of(&path, prompt);
        for (below, file) in files_at(&real)? {
            check_may_be_shown(&joined(&path, &below))?;
            let place = joined(place, &below);
            if inputs.0.insert(place.clone(), file.clone()).is_some_and(|other| other != file) {
                return Err(Error::invalid(format!("two of its files would both be `{place}`"))
                    .with_hint("rename one"));
            }
        }
    }
    Ok(inputs)
}

fn locate(root: &Path, written: &str) -> Result<std::path::PathBuf> {
    files::resolve(root, Path::new(written)).or_else(|error| match error.kind() {
        ErrorKind::NotFound => files::resolve(root, &Path::new("evals").join(written))
            .map_err(|_| error.with_hint("list paths from the skill's folder")),
        _ => Err(error),
    })
}

/// A prompt that gives the whole path finds the file there.
fn place_of<'a>(path: &'a str, prompt: &str) -> &'a str {
    if prompt.contains(path) {
        return path;
    }
    let is_store = STORES.iter().any(|store| store.trim_end_matches('/') == path);
    let below_store = STORES.iter().find_map(|store| path.strip_prefix(store));
    if is_store { "" } else { below_store.unwrap_or(path) }
}

/// The files of a folder by their path in it, or one file with an empty path.
fn files_at(real: &Path) -> Result<Vec<(String, File)>> {
    let metadata = real.metadata().map_err(|error| Error::io("read", real, error))?;
    if metadata.is_dir() {
        return Ok(Tree::read(real, |_| true)?.0.into_iter().collect());
    }
    let bytes = fs::read_limited(real, limits::RESOURCE_BYTES)
        .map_err(|error| Error::io("read", real, error))?;
    Ok(vec![(String::new(), File::new(bytes, platform::is_executable(&metadata)))])
}

fn joined(folder: &str, below: &str) -> String {
    format!("{folder}/{below}").trim_matches('/').into()
}

/// `path` starts from the skill.
fn check_may_be_shown(path: &str) -> Result<()> {
    let why = if path.eq_ignore_ascii_case(case::FILE) {
        "holds the answers"
    } else if path.eq_ignore_ascii_case(savoir_skill::SKILL_FILE) {
        "would give the skill to the runs without it"
    } else if files::is_secret(path) && !path.starts_with("evals/") {
        "may hold a secret"
    } else if path.to_lowercase().split('/').any(files::is_litter) {
        "belongs to a tool"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("its `files` include `{path}`, which {why}"))
        .with_hint("keep a case's inputs in `evals/files/`, and list only those"))
}
