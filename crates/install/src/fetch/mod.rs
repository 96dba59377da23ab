//! Gets skills from their sources. Nothing from a source is run, or written outside a scratch
//! folder.
//!
//! Each kind of source has a file here, and [`Fetcher::connect`] chooses among them.

mod archive;
mod folder;
mod ignored;
pub(crate) mod offers;
mod remote;
pub(crate) mod repository;
mod site;
pub(crate) mod snapshot;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rayon::prelude::*;
use savoir_skill::limits;
use savoir_skill::tree::{File, Tree};
use savoir_system::{Error, ErrorKind, Result, fs};
use tracing::debug;

pub use self::offers::Offer;
pub(crate) use self::remote::Remote;
use self::repository::Repository;
use self::site::Site;
use crate::http::Downloader;
use crate::lockfile::Locked;
use crate::source::{Origin, Source, is_reference};

/// Sources fetched at once. They wait on the network, not on the processor.
const AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Network {
    pub offline: bool,
    /// Whether git may ask for a password.
    pub interactive: bool,
    /// How long a server may stay silent.
    pub silence_limit: Duration,
}

impl Network {
    /// How long a whole transfer may take.
    pub(crate) fn transfer_limit(self) -> Duration {
        self.silence_limit.saturating_mul(20)
    }
}

/// How much of a repository is downloaded when it is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The list of its files. Their content comes as it is read.
    OnDemand,
    /// Everything, which takes fewer requests when every skill is wanted.
    Whole,
}

/// A skill as its source has it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fetched {
    pub(crate) tree: Tree,
    pub(crate) commit: Option<String>,
    /// Of the archive or the file that it came in.
    pub(crate) digest: Option<String>,
    /// What git ignores in a working folder: each path in the skill, and where the file is, unless
    /// it is a link.
    pub(crate) ignored: BTreeMap<String, Option<PathBuf>>,
}

impl Fetched {
    /// With those that can be read.
    pub(crate) fn with_ignored_files(mut self) -> Self {
        for (path, file) in std::mem::take(&mut self.ignored) {
            let room = limits::SKILL_BYTES.saturating_sub(self.tree.size());
            let bytes = file.and_then(|file| fs::read_limited(&file, room).ok());
            self.tree.0.extend(bytes.map(|bytes| (path, File::new(bytes, false))));
        }
        self
    }
}

/// An origin, and a branch, tag or commit of it.
pub(crate) type Revision = (Origin, Option<String>);

/// Filled by the first thread that needs a revision, while the others that need it wait.
type Opening = Arc<OnceLock<Result<Arc<Remote>>>>;

/// Opens each source once, and remembers a failure too.
pub struct Fetcher {
    pub(crate) network: Network,
    downloader: Arc<Downloader>,
    opened: Mutex<BTreeMap<Revision, Opening>>,
}

impl Fetcher {
    pub fn new(network: Network) -> Self {
        Self { network, downloader: Arc::new(Downloader::new(network)), opened: Mutex::default() }
    }

    pub(crate) fn open(&self, source: &Source, extent: Extent) -> Result<Arc<Remote>> {
        let revision = (source.origin.clone(), source.reference.clone());
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let opening = Arc::clone(opened.entry(revision).or_default());
        // Released before the download, so that other sources open meanwhile.
        drop(opened);
        opening.get_or_init(|| self.connect(source, extent).map(Arc::new)).clone()
    }

    fn connect(&self, source: &Source, extent: Extent) -> Result<Remote> {
        let Source { origin, reference, .. } = source;
        debug!(?origin, reference, ?extent, "opening a source");
        Ok(match origin {
            Origin::Local(path) if path.is_dir() => Remote::Files(folder::read(path)?),
            Origin::Local(path) => Remote::Files(archive::read_file(path)?),
            // Every kind below this arm uses the network.
            _ if self.network.offline => {
                let message =
                    format!("`{origin}` is needed, and what it holds is not in the cache");
                return Err(
                    Error::new(ErrorKind::Io, message).with_hint("run once without `--offline`")
                );
            }
            Origin::Git(url) => {
                let repository = Repository::new(url, self.network)?;
                Remote::Files(repository.snapshot(reference.as_deref(), extent)?)
            }
            Origin::Download(url) => {
                Remote::Files(archive::read(&url.to_string(), &self.downloader.require(url)?)?)
            }
            Origin::Site(url) => Remote::Site(Site::open(url, &self.downloader)?),
        })
    }

    /// Opens what a user typed. Where the text alone was ambiguous, `source` is corrected to the
    /// reading that works.
    pub(crate) fn open_typed(&self, source: &mut Source, extent: Extent) -> Result<Arc<Remote>> {
        let error = match self.open(source, extent) {
            Err(error) if !self.network.offline => error,
            opened => return opened,
        };
        let Some(other) = self.other_reading(source, &error)? else { return Err(error) };
        debug!(%error, "trying another reading of the source");
        *source = other;
        // If that fails too, the likelier reading has the more useful error.
        self.open(source, extent).map_err(|_| error)
    }

    fn other_reading(&self, source: &Source, error: &Error) -> Result<Option<Source>> {
        match &source.origin {
            // The server answers and has no index, so it may serve git.
            Origin::Site(url) if !matches!(error.kind(), ErrorKind::Io | ErrorKind::Invalid) => {
                Ok(Some(Source { origin: Origin::Git(url.clone()), ..source.clone() }))
            }
            Origin::Git(url) if source.reference_may_go_on => {
                let references = Repository::new(url, self.network)?.references()?;
                Ok(with_longest_reference(source, references))
            }
            // What was taken for `REFERENCE@SKILL` may be one tag, such as `core@next`.
            Origin::Git(_) if error.to_string().contains("couldn't find remote ref") => {
                let parts = source.reference.as_ref().zip(source.skill.as_ref());
                let tag = parts.map(|(start, end)| format!("{start}@{end}"));
                let tag = tag.filter(|tag| is_reference(tag));
                Ok(tag.map(|tag| Source { reference: Some(tag), skill: None, ..source.clone() }))
            }
            _ => Ok(None),
        }
    }

    /// The exact path of each skill. A source that names its `skill` is searched for it, below its
    /// path; any other is not even opened.
    pub(crate) fn paths(&self, sources: &[Source]) -> Vec<Result<Option<String>>> {
        in_groups(
            sources,
            |source| source.skill.as_ref().map(|_| source.path.clone()),
            |group| self.paths_of_group(group),
        )
    }

    /// The sources all name a skill to find below one path, or none of them does.
    fn paths_of_group(&self, group: &[&Source]) -> Result<Vec<Result<Option<String>>>> {
        let names: Vec<String> = group.iter().filter_map(|it| it.skill.clone()).collect();
        if names.is_empty() {
            return Ok(group.iter().map(|source| Ok(Some(source.path.clone()))).collect());
        }
        let paths = self.open(group[0], Extent::OnDemand)?.find(&group[0].path, &names)?;
        Ok(paths.into_iter().map(Ok).collect())
    }

    /// Each skill, named by its source and its exact path.
    pub(crate) fn skills(&self, sources: &[Source]) -> Vec<Result<Fetched>> {
        in_groups(sources, |_| None, |group| self.skills_of_group(group))
    }

    /// A version that a site no longer lists as its latest. The caller checks its hash.
    pub(crate) fn earlier(&self, source: &Source, locked: &Locked) -> Option<Fetched> {
        match &*self.open(source, Extent::OnDemand).ok()? {
            Remote::Site(site) => site.earlier(locked),
            Remote::Files(_) => None,
        }
    }

    fn skills_of_group(&self, group: &[&Source]) -> Result<Vec<Result<Fetched>>> {
        let paths: Vec<&str> = group.iter().map(|source| source.path.as_str()).collect();
        self.open(group[0], Extent::OnDemand)?.skills(&paths)
    }
}

/// Splits `REFERENCE/PATH` again, after the longest of `references` that it starts with.
fn with_longest_reference(source: &Source, references: Vec<String>) -> Option<Source> {
    let whole = format!("{}/{}/", source.reference.as_deref().unwrap_or_default(), source.path);
    let candidates = references.into_iter().filter(|it| whole.starts_with(&format!("{it}/")));
    let reference = candidates.max_by_key(String::len)?;
    let path = whole[reference.len()..].trim_matches('/').into();
    Some(Source { reference: Some(reference), path, ..source.clone() })
}

/// Gives `work` the sources of one revision and one `key` together, so that they cost one request
/// and one search. No group is empty. The results are in the order of `sources`, and a group's
/// error is that of each of its sources.
fn in_groups<T: Clone + Send>(
    sources: &[Source],
    key: impl Fn(&Source) -> Option<String>,
    work: impl Fn(&[&Source]) -> Result<Vec<Result<T>>> + Sync,
) -> Vec<Result<T>> {
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (position, source) in sources.iter().enumerate() {
        groups.entry((&source.origin, &source.reference, key(source))).or_default().push(position);
    }
    let groups: Vec<Vec<usize>> = groups.into_values().collect();
    let results = in_parallel(&groups, |positions| {
        let group: Vec<&Source> = positions.iter().map(|at| &sources[*at]).collect();
        work(&group).unwrap_or_else(|error| vec![Err(error); group.len()])
    });
    let by_position: BTreeMap<usize, Result<T>> =
        groups.into_iter().flatten().zip(results.into_iter().flatten()).collect();
    by_position.into_values().collect()
}

/// Maps `items` on threads of their own, since rayon's usual pool has only one for each core.
pub(crate) fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let threads = AT_ONCE.min(items.len());
    if threads > 1
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(threads).build()
    {
        return pool.install(|| items.par_iter().with_max_len(1).map(&work).collect());
    }
    items.iter().map(work).collect()
}
