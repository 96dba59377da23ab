//! Gets skills from their sources. Nothing from a source is run, or written outside a scratch folder.

mod archive;
mod folder;
mod layout;
pub(crate) mod repository;
mod site;
pub(crate) mod snapshot;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rayon::prelude::*;
use savoir_skill::tree::Tree;
use savoir_system::{Error, ErrorKind, Result};

pub use self::layout::Offer;
use self::repository::Repository;
use self::site::Site;
use self::snapshot::Snapshot;
use crate::http::Downloader;
use crate::source::{Origin, Source};

/// Sources fetched at once. They wait on the network, not on the processor.
const AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Network {
    pub offline: bool,
    /// Whether git may ask for a password.
    pub interactive: bool,
    /// How long a server may stay silent. A whole transfer gets twenty times as long.
    pub patience: Duration,
}

impl Network {
    pub(crate) fn transfer_limit(self) -> Duration {
        self.patience.saturating_mul(20)
    }
}

/// How much of a repository is wanted, which decides how much of it is downloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Appetite {
    Some,
    All,
}

/// A skill as its source has it.
#[derive(Clone, Debug)]
pub(crate) struct Fetched {
    pub(crate) tree: Tree,
    pub(crate) commit: Option<String>,
    pub(crate) digest: Option<String>,
}

/// A source at one revision.
pub(crate) enum Remote {
    Files(Snapshot),
    Site(Site),
}

impl Remote {
    /// The skills in the folder `under`. With `names`, others may be left out.
    pub(crate) fn offers(&self, under: &str, names: &[String]) -> Result<Vec<Offer>> {
        match self {
            Self::Files(snapshot) => layout::offers(snapshot, under, names),
            Self::Site(site) => Ok(site.offers()),
        }
    }

    /// The folder of each named skill, among those in `under`.
    fn find(&self, under: &str, names: &[String]) -> Result<Vec<Option<String>>> {
        let mut paths = match self {
            Self::Files(snapshot) => layout::folders(snapshot, under)?,
            Self::Site(_) => HashMap::new(),
        };
        if !names.iter().all(|name| paths.contains_key(name)) {
            for offer in self.offers(under, names)? {
                for name in offer.names() {
                    paths.entry(name).or_insert_with(|| offer.path.clone());
                }
            }
        }
        // `under` may be the skill's own folder, whatever it is called.
        let own = paths.get(under).filter(|path| !under.is_empty() && *path == under);
        let path =
            |name: &String| paths.get(name).or(paths.get(&name.to_ascii_lowercase())).or(own);
        Ok(names.iter().map(|name| path(name).cloned()).collect())
    }

    pub(crate) fn skills(&self, paths: &[&str]) -> Result<Vec<Result<Fetched>>> {
        match self {
            Self::Files(snapshot) => snapshot.skills(paths),
            Self::Site(site) => Ok(in_parallel(paths, |path| site.skill(path))),
        }
    }
}

type Opened = Arc<OnceLock<Result<Arc<Remote>>>>;

/// Opens each source once.
pub struct Fetcher {
    pub(crate) network: Network,
    downloader: Arc<Downloader>,
    opened: Mutex<BTreeMap<(Origin, Option<String>), Opened>>,
}

impl Fetcher {
    pub fn new(network: Network) -> Self {
        Self { network, downloader: Arc::new(Downloader::new(network)), opened: Mutex::default() }
    }

    pub(crate) fn open(
        &self,
        origin: &Origin,
        reference: Option<&str>,
        appetite: Appetite,
    ) -> Result<Arc<Remote>> {
        let key = (origin.clone(), reference.map(String::from));
        let slot = Arc::clone(
            self.opened.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default(),
        );
        slot.get_or_init(|| self.open_anew(origin, reference, appetite).map(Arc::new)).clone()
    }

    fn open_anew(
        &self,
        origin: &Origin,
        reference: Option<&str>,
        appetite: Appetite,
    ) -> Result<Remote> {
        let snapshot = match origin {
            Origin::Local(path) if path.is_dir() => folder::read(path)?,
            Origin::Local(path) => archive::read_file(path)?,
            _ if self.network.offline => {
                let message =
                    format!("`{origin}` is needed, and what it holds is not in the cache");
                return Err(
                    Error::new(ErrorKind::Io, message).with_hint("run once without `--offline`")
                );
            }
            Origin::Git(url) => {
                Repository::new(url, self.network)?.snapshot(reference, appetite)?
            }
            Origin::Download(url) => {
                archive::read(&url.to_string(), &self.downloader.require(url)?)?
            }
            Origin::Site(url) => return Site::open(url, &self.downloader).map(Remote::Site),
        };
        Ok(Remote::Files(snapshot))
    }

    /// Opens what a user typed, settling what its text alone could not tell.
    pub(crate) fn open_typed(
        &self,
        source: &mut Source,
        appetite: Appetite,
    ) -> Result<Arc<Remote>> {
        let error = match self.open(&source.origin, source.reference.as_deref(), appetite) {
            Err(error) if !self.network.offline => error,
            opened => return opened,
        };
        match &source.origin {
            Origin::Site(url)
                if error.kind() != ErrorKind::Io && error.kind() != ErrorKind::Invalid =>
            {
                source.origin = Origin::Git(url.clone())
            }
            Origin::Git(url) if source.reference_may_go_on => {
                let whole =
                    format!("{}/{}/", source.reference.as_deref().unwrap_or_default(), source.path);
                let names = Repository::new(url, self.network)?.references()?;
                let name = names
                    .into_iter()
                    .filter(|it| whole.starts_with(&format!("{it}/")))
                    .max_by_key(String::len)
                    .ok_or(error.clone())?;
                source.path = whole[name.len()..].trim_matches('/').into();
                source.reference = Some(name);
            }
            _ => return Err(error),
        }
        self.open(&source.origin, source.reference.as_deref(), appetite).map_err(|_| error)
    }

    /// The exact path of each skill. A source that names its `skill` is searched for it, below its path.
    pub(crate) fn paths(&self, sources: &[Source]) -> Vec<Result<Option<String>>> {
        let searched = |source: &Source| source.skill.as_ref().map(|_| source.path.clone());
        self.by_source(sources, searched, |open, group| {
            let names: Vec<String> = group.iter().filter_map(|it| it.skill.clone()).collect();
            let paths = match names.is_empty() {
                true => group.iter().map(|it| Some(it.path.clone())).collect(),
                false => open()?.find(&group[0].path, &names)?,
            };
            Ok(paths.into_iter().map(Ok).collect())
        })
    }

    /// Each skill, named by its source and its exact path.
    pub(crate) fn skills(&self, sources: &[Source]) -> Vec<Result<Fetched>> {
        self.by_source(
            sources,
            |_| None,
            |open, group| {
                open()?.skills(&group.iter().map(|it| it.path.as_str()).collect::<Vec<_>>())
            },
        )
    }

    /// Gives `work` the sources of one revision and one `key` together, so that they cost one
    /// request and one search. The results are in the order of `sources`.
    fn by_source<T: Clone + Send>(
        &self,
        sources: &[Source],
        key: impl Fn(&Source) -> Option<String>,
        work: impl Fn(&dyn Fn() -> Result<Arc<Remote>>, &[&Source]) -> Result<Vec<Result<T>>> + Sync,
    ) -> Vec<Result<T>> {
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, it) in sources.iter().enumerate() {
            groups.entry((&it.origin, it.reference.as_deref(), key(it))).or_default().push(index);
        }
        let groups: Vec<_> = groups.into_iter().collect();
        let results = in_parallel(&groups, |((origin, reference, _), indices)| {
            let group: Vec<&Source> = indices.iter().map(|index| &sources[*index]).collect();
            let results = work(&|| self.open(origin, *reference, Appetite::Some), &group)
                .unwrap_or_else(|error| vec![Err(error); group.len()]);
            indices.iter().copied().zip(results).collect::<Vec<_>>()
        });
        results.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

pub(crate) fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let pool = (items.len() > 1).then(|| {
        rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE.min(items.len())).build().ok()
    });
    match pool.flatten() {
        Some(pool) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        None => items.iter().map(work).collect(),
    }
}
