//! The index of one root: a cache that changes the speed of loading and never the result.
//!
//! A root has up to four segments, in tiers of growing size. A record counts only while its
//! fingerprint matches the files on disk, so any mix of old and new segments is correct, and
//! processes need no lock. New and changed skills go to the smallest tier that has room, which
//! keeps the cost of an edit independent of the number of skills.

mod build;
pub(crate) mod segment;
mod store;

use self::segment::Segment;
use self::store::Store;
use crate::Options;
use crate::discover::{Candidate, Found};

/// How many skills each tier holds at most.
const TIER_CAPACITY: [usize; 4] = [8, 128, 2048, usize::MAX];
const LARGEST_TIER: usize = TIER_CAPACITY.len() - 1;
/// After the tiers comes a segment that is never stored, for the skills that none of them holds.
const UNSTORED: usize = LARGEST_TIER + 1;
/// Stale records that are never worth a rewrite, however small the root.
const STALE_ALLOWANCE: usize = 128;

/// Where a skill's record is.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) segment: usize,
    pub(crate) record: usize,
}

/// Adds the root's segments to `segments`, and returns the place of each candidate.
pub(crate) fn load(found: &Found, options: &Options, segments: &mut Vec<Segment>) -> Vec<Place> {
    if found.candidates.is_empty() {
        return Vec::new();
    }
    let mut index = RootIndex::empty(found);
    if let Some(cache) = &options.cache {
        let store = Store::new(cache, &found.real_root);
        index.read(&store, options.short_lived);
        if let Some(tier) = index.tier_to_rewrite() {
            store.write(tier, index.rewrite(tier));
        }
    }
    index.read_the_rest();
    index.hand_over(segments)
}

/// One root's segments while they are brought up to date.
struct RootIndex<'a> {
    found: &'a Found,
    /// By tier, then [`UNSTORED`].
    segments: [Option<Segment>; UNSTORED + 1],
    /// One for each candidate; `None` until a segment has a current record of it.
    places: Vec<Option<Place>>,
}

impl<'a> RootIndex<'a> {
    fn empty(found: &'a Found) -> Self {
        Self { found, segments: Default::default(), places: vec![None; found.candidates.len()] }
    }

    /// The largest tier comes first: a skill that it holds need not move when a smaller one does.
    fn read(&mut self, store: &Store<'_>, is_mapped: bool) {
        for tier in (0..=LARGEST_TIER).rev() {
            if let Some(segment) = store.read(tier, is_mapped) {
                self.place_current_records(&segment, tier);
                self.segments[tier] = Some(segment);
            }
        }
    }

    /// Candidates and records are both sorted by folder, so one pass pairs them.
    fn place_current_records(&mut self, segment: &Segment, tier: usize) {
        let mut records = segment.records().iter().enumerate().peekable();
        for (candidate, place) in self.found.candidates.iter().zip(&mut self.places) {
            let folder = candidate.folder.as_str();
            while records.next_if(|(_, record)| record.folder.as_str() < folder).is_some() {}
            let Some(&(number, record)) = records.peek() else { return };
            if record.is_current_for(candidate) {
                place.get_or_insert(Place { segment: tier, record: number });
            }
        }
    }

    /// `None` when the stored tiers hold all that they can.
    fn tier_to_rewrite(&self) -> Option<usize> {
        let stored: usize = self.segments.iter().flatten().map(|it| it.records().len()).sum();
        let is_mostly_stale = stored > 2 * self.places.len() + STALE_ALLOWANCE;
        if is_mostly_stale {
            return Some(LARGEST_TIER);
        }
        self.unplaced().find(|candidate| self.can_be_stored(*candidate))?;
        (0..=LARGEST_TIER).find(|tier| self.members_of(*tier).len() <= TIER_CAPACITY[*tier])
    }

    /// What a new segment in `tier` would hold: the new skills, and those of the tiers up to it.
    fn members_of(&self, tier: usize) -> Vec<usize> {
        (0..self.places.len())
            .filter(|candidate| self.places[*candidate].is_none_or(|place| place.segment <= tier))
            .filter(|candidate| self.can_be_stored(*candidate))
            .collect()
    }

    /// A skill with no fingerprint is read each time, and must not push the others up the tiers.
    fn can_be_stored(&self, candidate: usize) -> bool {
        self.found.candidates[candidate].fingerprint.is_some()
    }

    fn unplaced(&self) -> impl Iterator<Item = usize> {
        (0..self.places.len()).filter(|candidate| self.places[*candidate].is_none())
    }

    /// The new segment replaces those of the smaller tiers too.
    fn rewrite(&mut self, tier: usize) -> &Segment {
        let members = self.members_of(tier);
        self.segments[..tier].fill_with(|| None);
        self.build(tier, &members)
    }

    fn read_the_rest(&mut self) {
        let rest: Vec<usize> = self.unplaced().collect();
        if !rest.is_empty() {
            self.build(UNSTORED, &rest);
        }
    }

    /// Reads these candidates from disk, into the segment with this number.
    fn build(&mut self, segment: usize, members: &[usize]) -> &Segment {
        let root = &self.found.root.path;
        tracing::debug!(?root, skills = members.len(), "reading skills that the index lacks");
        let mut candidates: Vec<&Candidate> = Vec::with_capacity(members.len());
        for (record, &member) in members.iter().enumerate() {
            candidates.push(&self.found.candidates[member]);
            self.places[member] = Some(Place { segment, record });
        }
        self.segments[segment].insert(build::build(root, &candidates))
    }

    /// Moves the segments to the list of all roots, and numbers the places by that list.
    fn hand_over(self, all: &mut Vec<Segment>) -> Vec<Place> {
        let mut numbers = Vec::new();
        for segment in self.segments {
            numbers.push(all.len());
            all.extend(segment);
        }
        let places = self.places.into_iter().flatten();
        places.map(|place| Place { segment: numbers[place.segment], ..place }).collect()
    }
}
