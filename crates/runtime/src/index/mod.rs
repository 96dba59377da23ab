//! The index of one root: a cache that changes the speed of loading and never the result.
//!
//! A root has up to four segments, in tiers of growing size. A record counts only while its
//! fingerprint matches the files on disk, so any mix of old and new segments is correct, and
//! processes need no lock. New and changed skills go to the smallest tier that has room, which
//! keeps the cost of an edit independent of the number of skills.

mod build;
pub(crate) mod segment;

use std::path::{Path, PathBuf};

use savoir_system::fs;
use xxhash_rust::xxh3::xxh3_64;

use self::segment::Segment;
use crate::Options;
use crate::discover::{Candidate, Found};

const TIER_CAPACITY: [usize; 4] = [8, 128, 2048, usize::MAX];
/// The file in an index folder that names its root.
const ROOT_FILE: &str = "root";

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
    let folder = options.cache.as_ref().map(|cache| folder_for(cache, &found.real_root));
    let mut tiers: [Option<Segment>; 4] = std::array::from_fn(|tier| {
        Segment::open(&folder.as_ref()?.join(tier.to_string()), options.short_lived)
    });
    let mut places = vec![None; found.candidates.len()];
    for (tier, segment) in tiers.iter().enumerate().rev() {
        segment.iter().for_each(|segment| locate(&found.candidates, segment, tier, &mut places));
    }

    // What no segment can keep is read each time, and must not push the others up the tiers.
    let is_lasting = |index: &usize| found.candidates[*index].fingerprint.is_some();
    let up_to = |tier, places: &[Option<Place>]| -> Vec<usize> {
        (0..places.len()).filter(|at| places[*at].is_none_or(|it| it.segment <= tier)).collect()
    };
    let missing = |places: &[Option<Place>]| -> Vec<usize> {
        (0..places.len()).filter(|index| places[*index].is_none()).collect()
    };
    let build = |indices: &[usize]| {
        let candidates: Vec<&Candidate> = indices.iter().map(|at| &found.candidates[*at]).collect();
        build::build(&found.root.path, &candidates)
    };
    let place = |indices: &[usize], segment, places: &mut [Option<Place>]| {
        for (record, index) in indices.iter().enumerate() {
            places[*index] = Some(Place { segment, record });
        }
    };

    let stored: usize = tiers.iter().flatten().map(|segment| segment.records().len()).sum();
    let mostly_stale = stored > 2 * places.len() + TIER_CAPACITY[1];
    if let Some(folder) = &folder
        && (mostly_stale || missing(&places).iter().any(is_lasting))
    {
        let fits = |tier: &usize| {
            up_to(*tier, &places).into_iter().filter(is_lasting).count() <= TIER_CAPACITY[*tier]
        };
        let tier = (0..3).find(fits).filter(|_| !mostly_stale).unwrap_or(3);
        let indices: Vec<usize> = up_to(tier, &places).into_iter().filter(is_lasting).collect();
        let segment = build(&indices);
        store(folder, tier, &segment, &found.real_root);
        place(&indices, tier, &mut places);
        tiers[..tier].fill_with(|| None);
        tiers[tier] = Some(segment);
    }
    let fresh = missing(&places);
    place(&fresh, tiers.len(), &mut places);
    let unstored = (!fresh.is_empty()).then(|| build(&fresh));

    let mut numbers = Vec::new();
    for segment in tiers.into_iter().chain([unstored]) {
        numbers.push(segments.len());
        segments.extend(segment);
    }
    places.into_iter().flatten().map(|it| Place { segment: numbers[it.segment], ..it }).collect()
}

/// Fills in the places of the candidates that `segment` is current for. Both are sorted by folder.
fn locate(candidates: &[Candidate], segment: &Segment, tier: usize, places: &mut [Option<Place>]) {
    let mut records = segment.records().iter().enumerate().peekable();
    for (candidate, place) in candidates.iter().zip(places) {
        while records.next_if(|(_, it)| it.folder.as_str() < candidate.folder.as_str()).is_some() {}
        let Some(&(record, stored)) = records.peek() else { return };
        let fingerprint = stored.fingerprint.as_ref().map(|it| it.to_native());
        if fingerprint.is_some()
            && fingerprint == candidate.fingerprint
            && stored.folder == candidate.folder
        {
            place.get_or_insert(Place { segment: tier, record });
        }
    }
}

fn folder_for(cache: &Path, real_root: &Path) -> PathBuf {
    cache.join("index").join(format!("{:016x}", xxh3_64(real_root.as_os_str().as_encoded_bytes())))
}

/// Failures are ignored: the next load builds the segment again.
fn store(folder: &Path, tier: usize, segment: &Segment, real_root: &Path) {
    if !folder.join(ROOT_FILE).exists() {
        forget_vanished_roots(folder.parent().unwrap_or(folder));
        let _ = fs::write_cache(&folder.join(ROOT_FILE), real_root.to_string_lossy().as_bytes());
    }
    if fs::write_cache(&folder.join(tier.to_string()), segment.bytes()).is_ok() {
        for lower in 0..tier {
            let _ = std::fs::remove_file(folder.join(lower.to_string()));
        }
    }
}

fn forget_vanished_roots(indexes: &Path) {
    for index in std::fs::read_dir(indexes).into_iter().flatten().flatten() {
        let root = fs::read_limited(&index.path().join(ROOT_FILE), 1 << 16);
        if root.is_ok_and(|root| !Path::new(&fs::decode(&root).text).exists()) {
            let _ = std::fs::remove_dir_all(index.path());
        }
    }
}
