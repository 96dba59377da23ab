//! A source that has been opened.

use savoir_system::Result;

use super::site::Site;
use super::snapshot::Snapshot;
use super::{Fetched, Offer, in_parallel, offers};

/// A source at one revision.
pub(crate) enum Remote {
    /// One whose files can be listed, which is all that finding and checking its skills needs.
    Files(Snapshot),
    /// A site lists its skills, and serves each one apart.
    Site(Site),
}

impl Remote {
    /// The skills in the folder `under`. With `names`, others may be missing.
    pub(crate) fn offers(&self, under: &str, names: &[String]) -> Result<Vec<Offer>> {
        match self {
            Self::Files(snapshot) => offers::read(snapshot, under, names),
            Self::Site(site) => Ok(site.offers()),
        }
    }

    /// The folder of each named skill, among those in `under`.
    pub(super) fn find(&self, under: &str, names: &[String]) -> Result<Vec<Option<String>>> {
        let offers = self.offers(under, names)?;
        // `under` may be the skill's own folder, whatever it is called.
        let own = offers.iter().find(|offer| !under.is_empty() && offer.path == under);
        let found = names.iter().map(|name| offers::named(&offers, name).or(own));
        Ok(found.map(|offer| Some(offer?.path.clone())).collect())
    }

    /// The git submodules at or below `under`.
    pub(crate) fn submodules(&self, under: &str) -> Vec<&str> {
        match self {
            Self::Files(snapshot) => snapshot.submodules(under),
            Self::Site(_) => Vec::new(),
        }
    }

    /// The skill at each path. The outer error is the source's, and each inner one a skill's.
    pub(crate) fn skills(&self, paths: &[&str]) -> Result<Vec<Result<Fetched>>> {
        match self {
            Self::Files(snapshot) => snapshot.skills(paths),
            Self::Site(site) => Ok(in_parallel(paths, |path| site.skill(path))),
        }
    }
}
