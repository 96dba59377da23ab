//! One immutable index file: some skills' records, and which of them hold each term.

use std::io::{Read, Seek};
use std::path::Path;

use rkyv::util::AlignedVec;
use rkyv::{Archive, Serialize, rancor};
use savoir_system::{fs, sealed};

use crate::discover::Candidate;
use crate::language::outline::Outline;
use crate::language::profile::Strength;
use crate::language::{self, Term};

/// Raise this when the layout changes, or what `savoir-skill` makes of a file.
const FORMAT: u64 = 7;
/// The checksum's seed, so that another version's file reads as a damaged one.
pub const SEED: u64 = FORMAT
    ^ language::FINGERPRINT
    ^ xxhash_rust::const_xxh3::xxh3_64(env!("CARGO_PKG_VERSION").as_bytes());

/// Checking the seal in memory is faster, and keeps every page there though a prompt needs few. So
/// a larger file is checked block by block.
const CHECKED_IN_MEMORY: u64 = 16 << 20;

/// What is known of a skill without opening it.
#[derive(Archive, Serialize, Default)]
pub(crate) struct Record {
    pub(crate) folder: String,
    /// `None` matches no file, so the skill is read again next time.
    pub(crate) fingerprint: Option<u64>,
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) implicit: bool,
    /// The patterns of the files that call for it.
    pub(crate) paths: Vec<String>,
    pub(crate) outline: Outline,
    pub(crate) body_bytes: u32,
    /// Of its whole `SKILL.md`.
    pub(crate) text_hash: u64,
    /// Why the skill cannot load.
    pub(crate) fault: Option<String>,
    /// Why its `agents/openai.yaml` cannot.
    pub(crate) policy_fault: Option<String>,
}

impl ArchivedRecord {
    pub(super) fn is_current_for(&self, candidate: &Candidate) -> bool {
        let fingerprint = self.fingerprint.as_ref().map(|stored| stored.to_native());
        fingerprint.is_some()
            && fingerprint == candidate.fingerprint
            && self.folder == candidate.folder
    }
}

#[derive(Archive, Serialize, Default)]
pub(crate) struct Contents {
    /// Sorted by folder.
    pub(crate) records: Vec<Record>,
    /// Sorted. Term `i` has the postings from `ends[i - 1]` to `ends[i]`.
    pub(crate) terms: Vec<u64>,
    pub(crate) ends: Vec<u32>,
    pub(crate) postings: Vec<Posting>,
}

/// That a record holds a term, and how strongly: the record's number in the high 23 bits, then
/// `in_summary`, then the impact.
///
/// rkyv lays out all the rest. These fields are packed because a plain struct takes 8 bytes, and
/// every prompt reads the whole file, 7 MB for 1,168 public skills, to check its seal.
#[derive(Archive, Serialize, Clone, Copy)]
pub(crate) struct Posting(u32);

impl Posting {
    const RECORD_SHIFT: u32 = 9;
    const IN_SUMMARY: u32 = 1 << 8;

    pub(crate) fn new(record: usize, strength: Strength) -> Self {
        let in_summary = if strength.in_summary { Self::IN_SUMMARY } else { 0 };
        Self((record as u32) << Self::RECORD_SHIFT | in_summary | u32::from(strength.impact))
    }
}

impl ArchivedPosting {
    pub(crate) fn record(&self) -> usize {
        (self.0.to_native() >> Posting::RECORD_SHIFT) as usize
    }

    pub(crate) fn strength(&self) -> Strength {
        let bits = self.0.to_native();
        Strength { impact: bits as u8, in_summary: bits & Posting::IN_SUMMARY != 0 }
    }
}

enum Bytes {
    Mapped(fs::Mmap),
    Owned(AlignedVec),
}

/// Serialised [`Contents`], then their checksum.
pub(crate) struct Segment(Bytes);

impl Segment {
    pub(crate) fn new(contents: &Contents) -> Self {
        let mut bytes =
            rkyv::to_bytes::<rancor::Panic>(contents).unwrap_or_else(|never| match never {});
        let seal = sealed::seal(&bytes, SEED);
        bytes.extend_from_slice(&seal);
        Self(Bytes::Owned(bytes))
    }

    /// `None` if the file is missing, damaged or from another version.
    pub(crate) fn open(path: &Path, mapped: bool) -> Option<Self> {
        let (mut file, size) = fs::open_regular(path).ok()?;
        let is_large = size > CHECKED_IN_MEMORY;
        if is_large && !sealed::holds(&mut file, size, SEED).ok()? {
            return None;
        }
        let segment = Self(if !mapped {
            let mut bytes = AlignedVec::new();
            bytes.resize(i32::try_from(size).ok()? as usize, 0);
            file.rewind().and_then(|()| file.read_exact(&mut bytes)).ok()?;
            Bytes::Owned(bytes)
        } else if is_large {
            Bytes::Mapped(fs::map_open(&file).ok()?)
        } else {
            Bytes::Mapped(fs::map(path).ok()?)
        });
        if !is_large {
            sealed::unseal(segment.bytes(), SEED)?;
        }
        let contents = segment.without_seal();
        let sound = rkyv::access::<ArchivedContents, rancor::Failure>(contents).is_ok();
        sound.then_some(segment)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.0 {
            Bytes::Mapped(bytes) => bytes,
            Bytes::Owned(bytes) => bytes,
        }
    }

    fn without_seal(&self) -> &[u8] {
        let bytes = self.bytes();
        &bytes[..bytes.len() - size_of::<u64>()]
    }

    #[allow(unsafe_code)]
    fn contents(&self) -> &ArchivedContents {
        // SAFETY: `new` serialised these bytes or `open` validated them, and they never change.
        unsafe { rkyv::access_unchecked(self.without_seal()) }
    }

    pub(crate) fn records(&self) -> &[ArchivedRecord] {
        &self.contents().records
    }

    /// The postings of a term, by rising record.
    pub(crate) fn postings(&self, term: Term) -> &[ArchivedPosting] {
        self.find_postings(term).unwrap_or_default()
    }

    fn find_postings(&self, term: Term) -> Option<&[ArchivedPosting]> {
        let ArchivedContents { terms, ends, postings, .. } = self.contents();
        let index = terms.binary_search_by_key(&term.0, |term| term.to_native()).ok()?;
        let start = if index == 0 { 0 } else { ends.get(index - 1)?.to_native() };
        postings.get(start as usize..ends.get(index)?.to_native() as usize)
    }

    /// How strongly one record holds a term.
    pub(crate) fn strength(&self, term: Term, record: usize) -> Option<Strength> {
        let postings = self.postings(term);
        let index = postings.binary_search_by_key(&record, ArchivedPosting::record).ok()?;
        Some(postings[index].strength())
    }
}
