//! Runs the user's own git, so that their keys, credential helpers and proxies work.
//!
//! Files are read from objects and never from a checkout, so that no hook, filter or line-ending
//! setting can change them.

use std::collections::HashMap;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::process::{self, Ending};
use crate::{Error, ErrorKind, Result, fs};

const OUTPUT_BYTES: usize = 1 << 30;
/// Set inside a git hook, these would point every command at the user's own repository.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
];

#[derive(Clone, Debug)]
pub struct Git {
    folder: PathBuf,
    /// `key=value`, for each command.
    pub settings: Vec<String>,
    pub timeout: Duration,
    /// Whether git may ask for a password.
    pub interactive: bool,
}

/// One line of `git ls-tree`.
#[derive(Clone, Debug)]
pub struct TreeEntry {
    pub path: String,
    pub mode: u32,
    pub id: String,
}

impl TreeEntry {
    pub const EXECUTABLE: u32 = 0o100_755;
    pub const LINK: u32 = 0o120_000;
    pub const SUBMODULE: u32 = 0o160_000;
}

/// The top of the repository or worktree that holds `folder`.
pub fn root(folder: &Path) -> Option<&Path> {
    // In a worktree or a submodule, `.git` is a file.
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// `folder`, then each parent up to the git root if there is one.
pub fn up_to_root(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = root(folder).unwrap_or(folder);
    folder.ancestors().take_while(move |above| above.starts_with(top))
}

impl Git {
    /// For the repository that holds `folder`.
    pub fn at(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            settings: Vec::new(),
            timeout: Duration::from_secs(600),
            interactive: false,
        }
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let cannot_start = |error: io::Error| {
            Error::new(ErrorKind::Io, format!("cannot run git: {error}")).with_hint("install git")
        };
        let mut command = Command::new("git");
        command
            .current_dir(&self.folder)
            .args(self.settings.iter().flat_map(|it| ["-c", it]))
            .args(arguments);
        command
            .stdin(stdin(input).map_err(cannot_start)?)
            .env("LC_ALL", "C")
            .env("GIT_LITERAL_PATHSPECS", "1");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        if !self.interactive {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        let output = process::run_in_foreground(command, self.timeout, OUTPUT_BYTES)
            .map_err(cannot_start)?;
        let cause = match output.ending {
            Ending::Exited(0) if output.dropped == 0 => return Ok(output.stdout),
            Ending::Exited(1..) => {
                fs::decode(&output.stderr).text.split_whitespace().collect::<Vec<_>>().join(" ")
            }
            Ending::TimedOut => format!("no answer within {} s", self.timeout.as_secs()),
            _ => format!("it gave more than {}", fs::human_size(OUTPUT_BYTES as u64)),
        };
        Err(Error::new(ErrorKind::Io, format!("git: {}", cause.trim_start_matches("fatal: "))))
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(fs::decode(&self.run(arguments, "")?).text.trim_end().into())
    }

    /// The commit that a revision stands for.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.text(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// The files of a commit that are below this value's folder, relative to that folder.
    pub fn files(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        self.list(&["ls-tree", "-r", "-z", commit])
    }

    /// The id of each folder of a commit, by its path. The top's is empty.
    pub fn tree_ids(&self, commit: &str) -> Result<HashMap<String, String>> {
        let top = self.text(&["rev-parse", &format!("{commit}^{{tree}}")])?;
        let below = self.list(&["ls-tree", "-r", "-d", "-z", commit])?;
        Ok(below.into_iter().map(|it| (it.path, it.id)).chain([(String::new(), top)]).collect())
    }

    fn list(&self, arguments: &[&str]) -> Result<Vec<TreeEntry>> {
        let listing = fs::decode(&self.run(arguments, "")?).text;
        let entry = |line: &str| {
            let (details, path) = line.split_once('\t')?;
            let mode = u32::from_str_radix(details.split(' ').next()?, 8).ok()?;
            Some(TreeEntry { path: path.into(), mode, id: details.rsplit(' ').next()?.into() })
        };
        Ok(listing.split('\0').filter_map(entry).collect())
    }

    /// The content of each object, or `None` for one that the repository lacks.
    pub fn objects(&self, ids: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        let output = self.run(
            &["cat-file", "--batch", "--buffer"],
            &ids.iter().flat_map(|id| [*id, "\n"]).collect::<String>(),
        )?;
        let mut rest = &output[..];
        let mut next = || {
            let (header, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            rest = after;
            let size: usize =
                str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
            rest = after.get(size + 1..)?;
            Some(after[..size].to_vec())
        };
        Ok(ids.iter().map(|_| next()).collect())
    }
}

/// A file rather than a pipe, so that nothing has to feed it while git runs.
fn stdin(input: &str) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}
