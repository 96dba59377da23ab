//! A source that has been opened.

use std::collections::HashMap;

use savoir_system::Result;

use super::site::Site;
use super::snapshot::Snapshot;
use super::{Fetched, Offer, in_parallel, layout};

/// A source at one revision.
pub(crate) enum Remote {
    /// One whose files can be listed, which is all that finding and checking its skills needs.
    Files(Snapshot),
    /// A site lists its skills, and serves each one apart.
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
    pub(super) fn find(&self, under: &str, names: &[String]) -> Result<Vec<Option<String>>> {
        let mut paths = match self {
            Self::Files(snapshot) => layout::folders(snapshot, under)?,
            Self::Site(_) => HashMap::new(),
        };
        // Only when the names of the folders are not enough is each skill read.
        if !names.iter().all(|name| paths.contains_key(name)) {
            for offer in self.offers(under, names)? {
                for name in offer.names() {
                    paths.entry(name).or_insert_with(|| offer.path.clone());
                }
            }
        }
        // `under` may be the skill's own folder, whatever it is called.
        let own = paths.get(under).filter(|path| !under.is_empty() && *path == under);
        let found = names
            .iter()
            .map(|name| paths.get(name).or(paths.get(&name.to_ascii_lowercase())).or(own).cloned());
        Ok(found.collect())
    }

    /// The skill at each path. The outer error is the source's, and each inner one a skill's.
    pub(crate) fn skills(&self, paths: &[&str]) -> Result<Vec<Result<Fetched>>> {
        match self {
            Self::Files(snapshot) => snapshot.skills(paths),
            Self::Site(site) => Ok(in_parallel(paths, |path| site.skill(path))),
        }
    }
}
