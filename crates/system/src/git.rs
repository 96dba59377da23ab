//! Runs the user's own git, so that their keys, credential helpers and proxies work.
//!
//! Files are read from objects and never from a checkout, so that no hook, filter or line-ending
//! setting can change them.

use std::collections::HashMap;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use crate::process::{self, Ending};
use crate::{Error, ErrorKind, Result, fs};

/// The oldest git that works: the first whose `rev-parse` has `--end-of-options`.
pub const OLDEST: (u32, u32) = (2, 30);
const OUTPUT_BYTES: usize = 1 << 30;
/// Set inside a git hook, these would point every command at the user's own repository.
pub const REPOSITORY_VARIABLES: [&str; 6] = [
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

    /// `MODE TYPE ID`, a tab, and the path.
    fn parse(line: &str) -> Option<Self> {
        let (details, path) = line.split_once('\t')?;
        let mode = u32::from_str_radix(details.split(' ').next()?, 8).ok()?;
        Some(Self { path: path.into(), mode, id: details.rsplit(' ').next()?.into() })
    }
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

/// Fails if the user's git is older than `least`. One that does not tell its version is let try.
pub fn require(least: (u32, u32)) -> Result<()> {
    static VERSION: LazyLock<Option<(u32, u32)>> = LazyLock::new(|| {
        version(&fs::decode(&Git::at(".".as_ref()).output(&["--version"], "").ok()?).text)
    });
    let Some((major, minor)) = VERSION.filter(|version| *version < least) else { return Ok(()) };
    let message =
        format!("git {major}.{minor} is too old: savoir needs {}.{} or later", least.0, least.1);
    Err(Error::new(ErrorKind::Io, message).with_hint("upgrade git"))
}

/// From a line such as `git version 2.39.3 (Apple Git-146)`.
fn version(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.strip_prefix("git version ")?.trim().split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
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
        // An old git's own words, such as "unknown option", would not name the cause.
        self.output(arguments, input).or_else(|error| require(OLDEST).and(Err(error)))
    }

    fn output(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        // The settings are left out, since one may hold a token.
        tracing::debug!("running `git {}` in {}", loggable(arguments), self.folder.display());
        let output = self
            .command(arguments, input)
            .and_then(|command| process::run_in_foreground(command, self.timeout, OUTPUT_BYTES))
            .map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot run git: {error}"))
                    .with_hint("install git")
                    .with_cause(error)
            })?;
        let cause = match output.ending {
            Ending::Exited(0) if output.dropped == 0 => return Ok(output.stdout),
            // A crash on Windows gives a negative code.
            Ending::Exited(code) if code != 0 => {
                fs::decode(&output.stderr).text.split_whitespace().collect::<Vec<_>>().join(" ")
            }
            Ending::TimedOut => format!("no answer within {} s", self.timeout.as_secs()),
            _ => format!("it gave more than {}", fs::human_size(OUTPUT_BYTES as u64)),
        };
        tracing::debug!("git failed: {:?}", output.ending);
        Err(Error::new(ErrorKind::Io, format!("git: {}", cause.trim_start_matches("fatal: "))))
    }

    fn command(&self, arguments: &[&str], input: &str) -> io::Result<Command> {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).stdin(stdin(input)?);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        // Callers read git's messages, and a file's name may hold `*`.
        command.env("LC_ALL", "C").env("GIT_LITERAL_PATHSPECS", "1");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        if !self.interactive {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        Ok(command)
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

    /// The files below this value's folder that git ignores, relative to that folder.
    pub fn ignored_files(mut self) -> Result<Vec<String>> {
        // The repository may have come in an archive, and this setting names a program to run.
        self.settings.push("core.fsmonitor=".into());
        let listing =
            self.text(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard"])?;
        Ok(listing.split_terminator('\0').map(String::from).collect())
    }

    /// The id of each folder of a commit, by its path. The top's is empty.
    pub fn tree_ids(&self, commit: &str) -> Result<HashMap<String, String>> {
        let top = self.text(&["rev-parse", &format!("{commit}^{{tree}}")])?;
        let below = self.list(&["ls-tree", "-r", "-d", "-z", commit])?;
        Ok(below.into_iter().map(|it| (it.path, it.id)).chain([(String::new(), top)]).collect())
    }

    fn list(&self, arguments: &[&str]) -> Result<Vec<TreeEntry>> {
        let listing = fs::decode(&self.run(arguments, "")?).text;
        Ok(listing.split('\0').filter_map(TreeEntry::parse).collect())
    }

    /// The content of each object, or `None` for one that the repository lacks.
    pub fn objects(&self, ids: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        let input: String = ids.iter().flat_map(|id| [*id, "\n"]).collect();
        let output = self.run(&["cat-file", "--batch", "--buffer"], &input)?;
        let mut rest = &output[..];
        Ok(ids.iter().map(|_| take_object(&mut rest)).collect())
    }
}

/// Takes one answer of `cat-file --batch` from the front: a line `ID TYPE SIZE`, the content and a
/// newline, or only a line `ID missing`.
fn take_object(output: &mut &[u8]) -> Option<Vec<u8>> {
    let (header, after) = output.split_at(output.iter().position(|byte| *byte == b'\n')? + 1);
    *output = after;
    let size: usize = str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
    *output = after.get(size + 1..)?;
    Some(after[..size].to_vec())
}

/// The arguments, without the parts of a URL that may hold a secret: its user, password and query.
fn loggable(arguments: &[&str]) -> String {
    let shown = arguments.iter().map(|argument| match argument.split_once("://") {
        Some((scheme, rest)) => {
            let address = rest.rsplit('@').next().unwrap_or_default();
            // An `@` after the `?` belongs to the query, and what follows it is no address.
            let is_query = rest[..rest.len() - address.len()].contains('?');
            let address = if is_query { "" } else { address.split('?').next().unwrap_or_default() };
            format!("{scheme}://{address}")
        }
        None => (*argument).to_owned(),
    });
    shown.collect::<Vec<_>>().join(" ")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_shows_no_secret_of_a_url() {
        for (url, shown) in [
            ("https://me:p@ss/word@a.example/r.git", "https://a.example/r.git"),
            ("https://a.example/r.git?token=secret", "https://a.example/r.git"),
            ("https://a.example/r.git?token=a@secret", "https://"),
            ("git@a.example:r.git", "git@a.example:r.git"),
        ] {
            assert_eq!(loggable(&["fetch", url]), format!("fetch {shown}"));
        }
    }
}
