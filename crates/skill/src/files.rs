//! The files of a skill, and the rule that no path leads outside it.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use savoir_system::{Error, ErrorKind, Result, fs, platform};
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::limits;

/// One file of a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkillFile {
    /// Relative to the skill's folder, with `/` between parts.
    pub path: String,
    pub size: u64,
    pub executable: bool,
}

#[derive(Debug, Default)]
pub struct Listing {
    /// Sorted by path, `SKILL.md` included. A link within the skill counts as what it points to.
    pub files: Vec<SkillFile>,
    /// Links that lead outside the skill or nowhere, by path.
    pub escaping: Vec<String>,
    /// What could not be listed, and why.
    pub problems: Vec<Error>,
}

impl Listing {
    /// As [`list`], with a folder that cannot be opened among the problems.
    pub fn of(folder: &Path) -> Self {
        list(folder).unwrap_or_else(|error| Self { problems: vec![error], ..Self::default() })
    }

    /// A link to nowhere cannot be followed either, but is no failure of the listing.
    fn add_failure(&mut self, folder: &Path, error: walkdir::Error) {
        let path = error.path().unwrap_or(folder).to_owned();
        match path.strip_prefix(folder) {
            Ok(link) if path.is_symlink() && !path.exists() => self.escaping.push(slashed(link)),
            _ => self.problems.push(Error::io("list", &path, error.into())),
        }
    }
}

/// Whether a folder of this name holds what a package manager installed.
pub fn is_package_folder(name: &str) -> bool {
    matches!(name, "node_modules" | ".venv")
}

/// Folders and files that tools leave behind. They hold no skill and are no part of one.
pub fn is_litter(name: &str) -> bool {
    matches!(
        name,
        ".git"
            | ".hg"
            | ".jj"
            | ".svn"
            | "__pycache__"
            | ".mypy_cache"
            | ".pytest_cache"
            | ".ruff_cache"
            | "__MACOSX"
            | ".DS_Store"
            | "Thumbs.db"
    ) || is_package_folder(name)
        || name.ends_with(".pyc")
        || name.starts_with(STAGING_PREFIX)
}

/// Starts the name of a folder in which an install prepares its files.
pub const STAGING_PREFIX: &str = ".savoir-staging-";

/// Files that usually hold secrets. They are never packed, published or served to others.
pub fn is_secret(path: &str) -> bool {
    path.to_ascii_lowercase().split('/').any(is_secret_name)
}

fn is_secret_name(name: &str) -> bool {
    let is_sample = [".example", ".sample", ".template"].iter().any(|it| name.ends_with(it));
    let is_environment = name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc";
    let is_key = [".p12", ".pfx", ".pem", ".key"].iter().any(|it| name.ends_with(it))
        || matches!(name, "id_rsa" | "id_ecdsa" | "id_ed25519");
    let is_login =
        matches!(name, ".netrc" | ".npmrc" | ".pypirc" | ".git-credentials" | ".ssh" | ".aws");
    (is_environment && !is_sample) || is_key || is_login
}

/// Two files or folders that a file system may take for one: on macOS and Windows case does not
/// count, and on macOS neither does the way an accent is encoded.
pub fn same_but_for_case<'a>(paths: impl Iterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let mut seen: HashMap<String, &str> = HashMap::new();
    for path in paths {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        for name in folders.chain([path]) {
            let first = *seen.entry(name.to_lowercase().nfc().collect()).or_insert(name);
            if first != name {
                return Some([first, name]);
            }
        }
    }
    None
}

/// `path` with `/` between its parts.
pub fn slashed(path: &Path) -> String {
    let tidy: PathBuf = path.components().collect();
    tidy.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Lists the files in `folder` without reading them.
pub fn list(folder: &Path) -> Result<Listing> {
    // Few skills hold a link, and only a link needs this.
    let real_root = LazyCell::new(|| savoir_system::path::real(folder));
    let mut listing = Listing::default();
    let mut walk =
        WalkDir::new(folder).follow_links(true).min_depth(1).sort_by_file_name().into_iter();
    let mut folders = 0;
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.path() == Some(folder) => {
                return Err(Error::io("open", folder, error.into()));
            }
            Err(error) => {
                listing.add_failure(folder, error);
                continue;
            }
        };
        let path = slashed(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        let is_folder = entry.file_type().is_dir();
        let litter = entry.file_name().to_str().is_some_and(is_litter);
        let escapes = entry.path_is_symlink()
            && !fs::canonicalize(entry.path()).is_ok_and(|target| target.starts_with(&*real_root));
        let too_deep = is_folder && entry.depth() > limits::FOLDER_DEPTH;
        // The walk follows links, so it must be stopped before it enters one that leads outside.
        if is_folder && (litter || escapes || too_deep) {
            walk.skip_current_dir();
        }
        if litter {
            continue;
        } else if escapes {
            listing.escaping.push(path);
        } else if too_deep {
            listing.problems.push(past_limit(folder, limits::FOLDER_DEPTH, "levels of folders"));
        } else if listing.files.len().max(folders) >= limits::FILES {
            listing.problems.push(past_limit(folder, limits::FILES, "files"));
            break;
        } else if is_folder {
            folders += 1;
        } else if let Some(metadata) = entry.metadata().ok().filter(std::fs::Metadata::is_file) {
            let executable = platform::is_executable(&metadata);
            listing.files.push(SkillFile { path, size: metadata.len(), executable });
        }
    }
    listing.files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(listing)
}

fn past_limit(folder: &Path, limit: usize, what: &str) -> Error {
    Error::refused(format!("`{}` holds more than {limit} {what}", folder.display()))
        .with_hint("move what the skill does not need out of its folder")
}

/// The real path of `file`, which must exist inside `folder` once every link is followed.
pub fn resolve(folder: &Path, file: &Path) -> Result<PathBuf> {
    let root = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
    let relative = file.strip_prefix(folder).or(file.strip_prefix(&root)).unwrap_or(file);
    // Checked before the disk is asked, so that the answer says nothing of files outside.
    if !stays_below(relative) {
        return Err(leads_outside(file));
    }
    match fs::canonicalize(root.join(relative)) {
        Ok(real) if real.starts_with(&root) => Ok(real),
        Ok(_) => Err(leads_outside(file)),
        Err(error) if fs::is_absent(&error) => {
            let message = format!("`{}` has no file `{}`", folder.display(), file.display());
            Err(Error::new(ErrorKind::NotFound, message).with_cause(error))
        }
        Err(error) => Err(Error::io("open", &root.join(relative), error)),
    }
}

fn leads_outside(file: &Path) -> Error {
    Error::refused(format!("`{}` leads outside the skill", file.display()))
        .with_hint("name a file inside the skill's folder, relative to that folder")
}

/// Whether a path is relative and never climbs above its start, links aside.
pub fn stays_below(path: &Path) -> bool {
    let mut depth = 0_usize;
    for part in path.components() {
        match part {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return false,
        }
    }
    true
}

/// The command that runs a script with this extension.
pub fn interpreter(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "py" => platform::PYTHON,
        "sh" | "bash" => "bash",
        "js" | "mjs" | "cjs" | "ts" | "mts" => "node",
        "rb" => "ruby",
        "pl" => "perl",
        "php" => "php",
        "r" => "Rscript",
        "ps1" => platform::POWERSHELL,
        _ => return None,
    })
}

/// Whether a Python script names the packages that it needs, as PEP 723 has it.
pub fn has_inline_dependencies(script: &str) -> bool {
    let block = script.lines().map(str::trim_end).skip_while(|line| *line != "# /// script");
    let block = block.take_while(|line| line.starts_with('#') && *line != "# ///");
    let mut lines = block.map(|line| line.replace([' ', '#'], ""));
    lines.any(|line| line.starts_with("dependencies=") && line != "dependencies=[]")
}

/// Whether a file is a program to run, by its `#!` line or its extension.
pub fn is_script(path: &str, bytes: &[u8]) -> bool {
    bytes.starts_with(b"#!") || interpreter(Path::new(path)).is_some()
}

/// Whether a file that leaves a system with no executable bit should get one: it has a `#!` line.
pub fn is_executable_elsewhere(path: &Path) -> bool {
    let mut start = [0; 2];
    !platform::HAS_MODES
        && fs::open_regular(path).and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok()
        && start == *b"#!"
}

/// A path as part of a URL.
pub fn url_encoded(path: &str) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ENCODED).to_string()
}

/// Whether this is the short text that git holds in place of a file in Git LFS.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    // By its specification, a pointer is shorter than this.
    bytes.len() < 1024
        && bytes.starts_with(b"version https://git-lfs.github.com/spec/")
        && str::from_utf8(bytes).is_ok_and(|text| text.contains("\noid sha256:"))
}
