//! A git source, fetched into a scratch repository that lasts for one command.

use std::sync::Arc;

use savoir_skill::tree::Kind;
use savoir_system::git::{Git, TreeEntry};
use savoir_system::{Error, Result};
use tempfile::TempDir;

use super::snapshot::{Content, Entry, Snapshot};
use super::{Appetite, Network};
use crate::address::Address;

const WANTED: &str = "refs/savoir/wanted";
const NO_BLOBS: &str = "--filter=blob:none";

pub(crate) struct Repository {
    url: Address,
    /// Knows no remote, so that reading a missing object never starts a fetch of its own.
    pub(crate) local: Git,
    online: Git,
    _folder: TempDir,
}

impl Repository {
    pub(crate) fn new(url: &Address, network: Network) -> Result<Arc<Self>> {
        let folder = tempfile::Builder::new()
            .prefix("savoir-")
            .tempdir()
            .map_err(|error| Error::io("create", "a scratch folder".as_ref(), error))?;
        let mut local = Git::at(folder.path());
        local.settings = vec![
            "safe.bareRepository=all".into(),
            format!("core.hooksPath={}", folder.path().join("none").display()),
        ];
        local.text(&["init", "--quiet", "--bare", "--template="])?;
        let mut online = local.clone();
        (online.timeout, online.interactive) = (20 * network.patience, network.interactive);
        // Given here, the URL and any credential in it are never written to disk.
        online.settings.extend([
            format!("remote.origin.url={}", url.full),
            format!("http.lowSpeedTime={}", network.patience.as_secs()),
        ]);
        let fixed = [
            "remote.origin.promisor=true",
            "remote.origin.partialCloneFilter=blob:none",
            "http.lowSpeedLimit=1",
            "fetch.unpackLimit=1",
            "fetch.negotiationAlgorithm=noop",
            "core.fsync=none",
            "gc.auto=0",
            "maintenance.auto=false",
        ];
        online.settings.extend(fixed.map(String::from));
        Ok(Arc::new(Self { url: url.clone(), local, online, _folder: folder }))
    }

    fn fetch(&self, options: &[&str], wanted: &str) -> Result<()> {
        let command = [
            &[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--recurse-submodules=no",
                "--stdin",
            ],
            options,
            &["origin"],
        ];
        self.online
            .run(&command.concat(), &format!("{wanted}\n"))
            .map(drop)
            .map_err(|error| self.url.failure(error))
    }

    pub(crate) fn snapshot(
        self: Arc<Self>,
        reference: Option<&str>,
        appetite: Appetite,
    ) -> Result<Snapshot> {
        let filter = if appetite == Appetite::All { "--no-filter" } else { NO_BLOBS };
        let name = reference.unwrap_or("HEAD");
        let is_commit = name.len() >= 7 && name.chars().all(|c| c.is_ascii_hexdigit());
        let commit = match self.fetch(&["--depth=1", filter], &format!("+{name}:{WANTED}")) {
            Ok(()) => self.local.commit(WANTED)?,
            // Some servers give no commit by its id, and the plainest give no shallow copy.
            Err(error)
                if error.to_string().contains("dumb http")
                    || (is_commit && !error.to_string().contains("unable to access")) =>
            {
                self.fetch(
                    &["--no-filter"],
                    &format!(
                        "+HEAD:{WANTED}\n+refs/heads/*:refs/heads/*\n+refs/tags/*:refs/tags/*"
                    ),
                )?;
                self.local
                    .commit(reference.unwrap_or(WANTED))
                    .map_err(|_| self.url.failure(format!("it has no revision `{name}`")))?
            }
            Err(error) => return Err(error),
        };
        self.at(commit)
    }

    pub(crate) fn at(self: Arc<Self>, commit: String) -> Result<Snapshot> {
        let entry = |file: TreeEntry| {
            let (kind, content) = match file.mode {
                TreeEntry::SUBMODULE => (
                    Kind::Plain,
                    Content::Unusable("is a git submodule, whose files are not in the repository"),
                ),
                TreeEntry::LINK => (Kind::Link, Content::Object(file.id)),
                TreeEntry::EXECUTABLE => (Kind::Executable, Content::Object(file.id)),
                _ => (Kind::Plain, Content::Object(file.id)),
            };
            (file.path, Entry { kind, content })
        };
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
            self.fetch(&[NO_BLOBS], &missing.join("\n")).or_else(|_| {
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
        let changes = self.local.text(&[
            "rev-list",
            &format!("--max-count={limit}"),
            WANTED,
            "--",
            if folder.is_empty() { "." } else { folder },
        ])?;
        Ok([self.local.commit(WANTED)?]
            .into_iter()
            .chain(changes.lines().skip(1).map(String::from))
            .collect())
    }

    /// The names of its branches and tags.
    pub(super) fn references(&self) -> Result<Vec<String>> {
        let listing = self
            .online
            .text(&["ls-remote", "--refs", "--heads", "--tags", "origin"])
            .map_err(|error| self.url.failure(error))?;
        Ok(listing
            .lines()
            .filter_map(|line| line.splitn(3, '/').nth(2))
            .map(String::from)
            .collect())
    }
}
