//! Finds a skill that is no longer at its path in its source.

use std::collections::BTreeMap;
use std::rc::Rc;

use savoir_skill::text::{one_line, some_of};
use savoir_system::{Error, Result};

use crate::fetch::offers::NAMESAKE;
use crate::fetch::{Extent, Fetcher, Offer, Revision};
use crate::inner_path::last_part;
use crate::lockfile::Locked;
use crate::source::Source;
use crate::{Workspace, pinned};

pub(super) struct Finder<'a> {
    workspace: &'a Workspace,
    fetcher: &'a Fetcher,
    /// Read once, since skills tend to move together.
    offers: BTreeMap<Revision, Option<Rc<[Offer]>>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(workspace: &'a Workspace, fetcher: &'a Fetcher) -> Self {
        Self { workspace, fetcher, offers: BTreeMap::new() }
    }

    /// Its new path, if that is sure. Otherwise `missing`, the error of its old one.
    pub(super) fn new_path(
        &mut self,
        name: &str,
        locked: &Locked,
        missing: &Error,
    ) -> Result<String> {
        let then = pinned::source(self.workspace, locked)?;
        let now = Source { reference: locked.reference.clone(), ..then.clone() };
        let offers = self.offers(&now).ok_or_else(|| missing.clone())?;
        let earlier = locked.commit.as_ref().and_then(|_| self.offers(&then));
        let old = earlier.iter().flat_map(|it| it.iter()).find(|it| it.path == locked.path);

        let own_name = old.map_or(name, |old| &old.name);
        let namesakes = offers.iter().filter(|offer| {
            offer.name == own_name || last_part(&offer.path) == last_part(&locked.path)
        });
        let namesakes: Vec<&Offer> = namesakes.collect();
        // A copy among the examples is no new home, and neither is another skill of that name.
        let mut likely = namesakes.clone();
        likely.retain(|offer| {
            [None, Some(NAMESAKE), old.and_then(|it| it.left_out)].contains(&offer.left_out)
        });
        if let Some(earlier) = &earlier {
            likely.retain(|offer| earlier.iter().all(|it| it.path != offer.path));
        } else {
            let description = self.installed_description(name, locked);
            likely.retain(|offer| Some(&offer.description) == description.as_ref());
        }
        match likely[..] {
            [only] => Ok(only.path.clone()),
            _ if namesakes.is_empty() => Err(missing.clone()),
            _ => {
                let paths: Vec<&str> = namesakes.iter().map(|it| it.path.as_str()).collect();
                Err(missing.clone().with_hint(format!(
                    "if it is now at {}, correct its `path` in savoir.toml; \
                     if it is gone, delete that entry",
                    some_of(&paths)
                )))
            }
        }
    }

    fn offers(&mut self, source: &Source) -> Option<Rc<[Offer]>> {
        let read = || {
            let remote = self.fetcher.open(source, Extent::OnDemand).ok()?;
            Some(remote.offers("", &[]).ok()?.into())
        };
        let revision = (source.origin.clone(), source.reference.clone());
        self.offers.entry(revision).or_insert_with(read).clone()
    }

    fn installed_description(&self, name: &str, locked: &Locked) -> Option<String> {
        let document = pinned::on_machine(self.workspace, name, locked)?.document().ok()?;
        Some(one_line(&document.description().ok()?))
    }
}
