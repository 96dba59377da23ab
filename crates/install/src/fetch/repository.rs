//! A git source, fetched into a scratch repository that lasts for one command.

use std::collections::BTreeMap;
use std::sync::Arc;

use savoir_skill::tree::Kind;
use savoir_system::git::{self, Git, TreeEntry};
use savoir_system::{Error, Result};
use tempfile::TempDir;
use tracing::debug;

use super::snapshot::{Content, Entry, Snapshot};
use super::{Extent, Network};
use crate::address::Address;

/// Where the revision that was asked for is kept.
const WANTED: &str = "refs/savoir/wanted";
const NO_BLOBS: &str = "--filter=blob:none";
const SHA256_DIGITS: usize = 64;
/// The first git with `fetch --refetch`.
const REFETCHING_GIT: (u32, u32) = (2, 36);
const ONLINE_SETTINGS: [&str; 8] = [
    // A partial clone, whose files can be asked for later.
    "remote.origin.promisor=true",
    "remote.origin.partialCloneFilter=blob:none",
    "fetch.negotiationAlgorithm=noop",
    // With `http.lowSpeedTime`, the limit on silence.
    "http.lowSpeedLimit=1",
    // The repository is thrown away, so it needs no upkeep.
    "fetch.unpackLimit=1",
    "core.fsync=none",
    "gc.auto=0",
    "maintenance.auto=false",
];

pub(crate) struct Tag {
    pub(crate) name: String,
    pub(crate) commit: String,
}

pub(crate) struct Repository {
    url: Address,
    /// Knows no remote, so that reading a missing object never starts a fetch of its own.
    pub(super) local: Git,
    online: Git,
    folder: TempDir,
}

/// On Windows, every git reads `file://C:/a`, and only some read the standard `file:///C:/a`.
fn for_git(url: &str) -> String {
    match url.strip_prefix("file:///") {
        Some(path) if cfg!(windows) && path.get(1..2) == Some(":") => format!("file://{path}"),
        _ => url.into(),
    }
}

impl Repository {
    pub(crate) fn new(url: &Address, network: Network) -> Result<Arc<Self>> {
        git::require(git::OLDEST)?;
        let folder = tempfile::Builder::new()
            .prefix("savoir-")
            .tempdir()
            .map_err(|error| Error::io("create", "a scratch folder".as_ref(), error))?;
        let mut local = Git::at(folder.path());
        local.settings = vec![
            "safe.bareRepository=all".into(),
            format!("core.hooksPath={}", folder.path().join("none").display()),
        ];
        init(&local, "sha1")?;
        let mut online = local.clone();
        online.timeout = network.transfer_limit();
        online.interactive = network.interactive;
        // Given here, the URL and any credential in it are never written to disk.
        online.settings.extend([
            format!("remote.origin.url={}", for_git(&url.full)),
            format!("http.lowSpeedTime={}", network.silence_limit.as_secs()),
        ]);
        online.settings.extend(ONLINE_SETTINGS.map(String::from));
        Ok(Arc::new(Self { url: url.clone(), local, online, folder }))
    }

    /// `wanted` holds one refspec or object id a line.
    fn fetch(&self, options: &[&str], wanted: &str) -> Result<()> {
        debug!(url = %self.url, ?options, wanted = wanted.lines().count(), "fetching with git");
        let mut command = vec!["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
        command.extend(["--recurse-submodules=no", "--stdin"]);
        command.extend(options);
        command.push("origin");
        let input = format!("{wanted}\n");
        let fetched = match self.online.run(&command, &input) {
            Err(error) if is_of_another_format(&error) => {
                self.switch_to_sha256()?;
                self.online.run(&command, &input)
            }
            fetched => fetched,
        };
        fetched.map(drop).map_err(|error| self.url.failure(error))
    }

    /// Git fetches only into a repository with the same kind of ids. This one is still empty.
    fn switch_to_sha256(&self) -> Result<()> {
        for name in ["config", "HEAD"] {
            let file = self.folder.path().join(name);
            std::fs::remove_file(&file).map_err(|error| Error::io("remove", &file, error))?;
        }
        init(&self.local, "sha256")
    }

    pub(super) fn snapshot(
        self: Arc<Self>,
        reference: Option<&str>,
        extent: Extent,
    ) -> Result<Snapshot> {
        let filter = match extent {
            Extent::OnDemand => NO_BLOBS,
            Extent::Whole => "--no-filter",
        };
        let name = reference.unwrap_or("HEAD");
        if name.len() == SHA256_DIGITS && is_commit(name) {
            self.switch_to_sha256()?;
        }
        let commit = match self.fetch(&["--depth=1", filter], &format!("+{name}:{WANTED}")) {
            Ok(()) => self.local.commit(WANTED)?,
            Err(error) if needs_full_fetch(&error, name) => {
                let all = "+refs/heads/*:refs/heads/*\n+refs/tags/*:refs/tags/*";
                self.fetch(&["--no-filter"], &format!("+HEAD:{WANTED}\n{all}"))?;
                self.local.commit(reference.unwrap_or(WANTED)).map_err(|cause| {
                    self.url.failure(format!("it has no revision `{name}`")).with_cause(cause)
                })?
            }
            Err(error) => return Err(error),
        };
        debug!(url = %self.url, reference = name, commit, "resolved");
        self.at(commit)
    }

    /// The files of a commit that has been fetched.
    pub(crate) fn at(self: Arc<Self>, commit: String) -> Result<Snapshot> {
        let entries = self.local.files(&commit)?.into_iter().map(entry).collect();
        Ok(Snapshot {
            name: self.url.to_string(),
            entries,
            commit: Some(commit),
            repository: Some(self),
            ..Snapshot::default()
        })
    }

    /// The content of each object. Those that the first fetch left out come in one more.
    pub(super) fn read(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        let mut objects = self.local.objects(ids)?;
        let missing: Vec<&str> =
            ids.iter().zip(&objects).filter(|(_, it)| it.is_none()).map(|(id, _)| *id).collect();
        if !missing.is_empty() {
            // Some servers give no object by its id. Then the whole commit is fetched again.
            self.fetch(&[NO_BLOBS], &missing.join("\n")).or_else(|error| {
                git::require(REFETCHING_GIT).map_err(|old| error.with_hint(old.one_line()))?;
                self.fetch(&["--refetch", "--depth=1", "--no-filter"], &self.local.commit(WANTED)?)
            })?;
            objects = self.local.objects(ids)?;
        }
        objects
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| self.url.failure("the server left out a file"))
    }

    /// Fetches the history of a revision, without its files.
    pub(crate) fn fetch_history(&self, reference: Option<&str>) -> Result<()> {
        self.fetch(&[NO_BLOBS], &format!("+{}:{WANTED}", reference.unwrap_or("HEAD")))
    }

    /// After [`Self::fetch_history`]: its newest commit, then the last ones that changed a folder.
    pub(crate) fn commits_of(&self, folder: &str, limit: usize) -> Result<Vec<String>> {
        let count = format!("--max-count={limit}");
        let folder = if folder.is_empty() { "." } else { folder };
        let changes = self.local.text(&["rev-list", &count, WANTED, "--", folder])?;
        // At the newest commit, the folder is as its last change left it.
        let mut commits = vec![self.local.commit(WANTED)?];
        commits.extend(changes.lines().skip(1).map(String::from));
        Ok(commits)
    }

    /// The names of its branches and tags.
    pub(super) fn references(&self) -> Result<Vec<String>> {
        let listing = self
            .online
            .text(&["ls-remote", "--refs", "--heads", "--tags", "origin"])
            .map_err(|error| self.url.failure(error))?;
        // A line is `ID\trefs/heads/NAME`.
        let names = listing.lines().filter_map(|line| line.splitn(3, '/').nth(2));
        Ok(names.map(String::from).collect())
    }

    pub(crate) fn tags(&self) -> Result<Vec<Tag>> {
        let listing = self
            .online
            .text(&["ls-remote", "--tags", "origin"])
            .map_err(|error| self.url.failure(error))?;
        // An annotated tag has a second line, `COMMIT\trefs/tags/NAME^{}`, which wins.
        let lines = listing.lines().filter_map(|line| line.split_once("\trefs/tags/"));
        let tags: BTreeMap<_, _> = lines.map(|(id, it)| (it.trim_end_matches("^{}"), id)).collect();
        Ok(tags
            .into_iter()
            .map(|(name, id)| Tag { name: name.into(), commit: id.into() })
            .collect())
    }
}

fn init(git: &Git, object_format: &str) -> Result<()> {
    let format = format!("--object-format={object_format}");
    git.text(&["init", "--quiet", "--bare", "--template=", &format]).map(drop)
}

/// Git's words for it differ with the version of its protocol.
fn is_of_another_format(error: &Error) -> bool {
    let message = error.to_string();
    message.contains("mismatched algorithms") || message.contains("repository's object format")
}

fn is_commit(reference: &str) -> bool {
    reference.len() >= 7 && reference.chars().all(|c| c.is_ascii_hexdigit())
}

/// Whether a shallow fetch failed for a reason that fetching everything gets round: some servers
/// give no commit by its id, and the plainest give no shallow copy.
fn needs_full_fetch(error: &Error, reference: &str) -> bool {
    let message = error.to_string();
    message.contains("dumb http") || (is_commit(reference) && !message.contains("unable to access"))
}

fn entry(file: TreeEntry) -> (String, Entry) {
    let kind = match file.mode {
        TreeEntry::LINK => Kind::Link,
        TreeEntry::EXECUTABLE => Kind::Executable,
        _ => Kind::Plain,
    };
    let content = match file.mode {
        TreeEntry::SUBMODULE => Content::Submodule,
        _ => Content::Object(file.id),
    };
    (file.path, Entry { kind, content })
}
