//! Ranks the skills of the catalogues.

use std::collections::HashSet;

use savoir_clients::Machine;
use savoir_runtime::{Options, Runtime, Scope};
use savoir_system::{Error, Result};

use crate::catalogue::{self, Mirror};
use crate::fetch::Fetcher;

/// The catalogues that can be searched.
pub struct Catalogues {
    mirrors: Vec<Mirror>,
    /// Why some are missing or out of date.
    pub errors: Vec<Error>,
}

/// A skill that fits a search.
pub struct Hit {
    pub name: String,
    pub description: String,
    /// What to give to `savoir add`.
    pub source: Option<String>,
    pub score: f32,
    /// A skill of this name is already here.
    pub is_installed: bool,
}

impl Catalogues {
    /// Fetches those that are more than a day old, or with `refresh` all. Fails only if that leaves
    /// none to search.
    pub fn open(machine: &Machine, fetcher: &Fetcher, refresh: bool) -> Result<Self> {
        let mut mirrors = catalogue::mirrors(machine, fetcher, refresh)?;
        let mut errors: Vec<Error> = mirrors.iter().filter_map(|it| it.error.clone()).collect();
        errors.dedup();
        mirrors.retain(|mirror| mirror.folder.exists());
        match errors.pop_if(|_| mirrors.is_empty()) {
            Some(error) => Err(error),
            None => Ok(Self { mirrors, errors }),
        }
    }

    /// The best skills for `words`, best first.
    pub fn search(&self, machine: &Machine, words: &str, limit: usize) -> Result<Vec<Hit>> {
        let mut options = Options::new().cache(&machine.locations.cache);
        for mirror in &self.mirrors {
            options = options.root(&mirror.folder, Scope::Library);
        }
        let offered = Runtime::load(&options);
        let here = Runtime::load(&machine.options()?);
        let installed: HashSet<&str> =
            here.skills().filter(|it| it.scope() != Scope::Builtin).map(|it| it.name()).collect();
        let hits = offered.rank(words, limit).matches.into_iter().map(|found| {
            let mirror = self.mirrors.iter().find(|it| found.skill.path().starts_with(&it.folder));
            Hit {
                name: found.skill.name().into(),
                description: found.skill.description().into(),
                source: mirror.map(|mirror| mirror.source.clone()),
                score: found.score,
                is_installed: installed.contains(found.skill.name()),
            }
        });
        Ok(hits.collect())
    }
}
