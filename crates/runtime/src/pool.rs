//! The skills that compete for requests: enabled, and allowed to fire by themselves.

use std::sync::RwLock;

use rustc_hash::FxHashMap;

use crate::language::Term;
use crate::language::profile::Strength;
use crate::{Runtime, Skill};

/// The slot of a record that is stale, or whose skill does not compete.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Pool {
    /// The number of each one's entry in the runtime, in rising order.
    pub(crate) members: Vec<u32>,
    /// Those of them that have `paths`.
    pub(crate) with_paths: Vec<u32>,
    /// For each segment, each record's position in `members`.
    slots: Vec<Vec<u32>>,
    /// How many of them hold each common term that a request has used.
    pub(crate) common_terms: RwLock<FxHashMap<Term, usize>>,
}

impl Pool {
    /// Where a skill is in `members`, if it competes.
    pub(crate) fn position(&self, skill: Skill<'_>) -> Option<usize> {
        let place = skill.entry().place;
        let slot = self.slots[place.segment][place.record];
        (slot != ABSENT).then_some(slot as usize)
    }
}

impl Runtime {
    /// Limits catalogs and ranking to the skills that `keep` accepts, replacing any earlier limit.
    /// The others can still be named with `$`, and found.
    pub fn offer_only(&mut self, mut keep: impl FnMut(Skill<'_>) -> bool) {
        let slots = self.segments.iter().map(|segment| vec![ABSENT; segment.records().len()]);
        let mut pool = Pool { slots: slots.collect(), ..Pool::default() };
        for (skill, index) in self.skills().zip(0..) {
            let is_on = skill.is_enabled() && skill.withheld_in().is_none();
            if is_on && skill.is_implicit() && keep(skill) {
                let place = skill.entry().place;
                pool.slots[place.segment][place.record] = pool.members.len() as u32;
                pool.members.push(index);
                pool.with_paths.extend((!skill.record().paths.is_empty()).then_some(index));
            }
        }
        self.pool = pool;
    }

    /// The skills that catalogs list and requests are ranked against, nearest scope first.
    pub fn offered(&self) -> impl ExactSizeIterator<Item = Skill<'_>> + Clone {
        self.pool.members.iter().map(|index| Skill::new(self, *index as usize))
    }

    /// Whether any record holds a term, in the pool or not.
    pub(crate) fn is_held(&self, term: Term) -> bool {
        self.segments.iter().any(|segment| !segment.postings(term).is_empty())
    }

    /// Calls `visit` with the position in the pool of each skill that holds a term.
    pub(crate) fn for_each_holder(&self, term: Term, mut visit: impl FnMut(usize, Strength)) {
        for (segment, slots) in self.segments.iter().zip(&self.pool.slots) {
            for posting in segment.postings(term) {
                match slots.get(posting.record()) {
                    None | Some(&ABSENT) => {}
                    Some(&slot) => visit(slot as usize, posting.strength()),
                }
            }
        }
    }
}

impl Skill<'_> {
    pub(crate) fn strength(self, term: Term) -> Option<Strength> {
        let place = self.entry().place;
        self.runtime.segments[place.segment].strength(term, place.record)
    }

    pub(crate) fn is_offered(self) -> bool {
        self.runtime.pool.position(self).is_some()
    }
}
