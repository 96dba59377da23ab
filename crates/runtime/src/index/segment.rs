//! One immutable index file: some skills' records, and which of them hold each term.

use std::io::Read;
use std::path::Path;

use rkyv::rend::u32_le;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Serialize, rancor};
use savoir_system::{fs, sealed};

use crate::language::profile::Strength;
use crate::language::{self, Term};

/// Raise this when the layout changes, or what `savoir-skill` makes of a file.
const FORMAT: u64 = 3;
/// The checksum's seed, so that another version's file reads as a damaged one.
pub const SEED: u64 = FORMAT
    ^ language::FINGERPRINT
    ^ xxhash_rust::const_xxh3::xxh3_64(env!("CARGO_PKG_VERSION").as_bytes());

/// What is known of a skill without opening it.
#[derive(Archive, Serialize, Default)]
pub(crate) struct Record {
    pub(crate) folder: String,
    /// `None` matches no file, so the skill is read again next time.
    pub(crate) fingerprint: Option<u64>,
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) implicit: bool,
    pub(crate) name_words: u8,
    pub(crate) body_bytes: u32,
    /// Of its whole `SKILL.md`.
    pub(crate) text_hash: u64,
    /// Why the skill cannot load.
    pub(crate) fault: Option<String>,
    /// Why its `agents/openai.yaml` cannot.
    pub(crate) policy_fault: Option<String>,
}

#[derive(Archive, Serialize, Default)]
pub(crate) struct Contents {
    /// Sorted by folder.
    pub(crate) records: Vec<Record>,
    /// Sorted. Term `i` has the postings from `ends[i - 1]` to `ends[i]`.
    pub(crate) terms: Vec<u64>,
    pub(crate) ends: Vec<u32>,
    pub(crate) postings: Vec<u32>,
}

/// A record's number and its strength for a term, in 32 bits that sort by record.
#[derive(Clone, Copy)]
pub(crate) struct Posting(pub(crate) u32);

impl Posting {
    pub(crate) fn new(record: usize, strength: Strength) -> Self {
        Self(
            (record as u32) << 9 | u32::from(strength.in_summary) << 8 | u32::from(strength.impact),
        )
    }

    pub(crate) fn record(self) -> usize {
        (self.0 >> 9) as usize
    }

    pub(crate) fn strength(self) -> Strength {
        Strength { impact: self.0 as u8, in_summary: self.0 & 256 != 0 }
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
        let segment = Self(if mapped {
            Bytes::Mapped(fs::map(path).ok()?)
        } else {
            let (mut file, size) = fs::open_regular(path).ok()?;
            let mut bytes = AlignedVec::new();
            bytes.resize(i32::try_from(size).ok()? as usize, 0);
            file.read_exact(&mut bytes).ok()?;
            Bytes::Owned(bytes)
        });
        let contents = sealed::unseal(segment.bytes(), SEED)?;
        let sound = rkyv::access::<ArchivedContents, rancor::Failure>(contents).is_ok();
        sound.then_some(segment)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.0 {
            Bytes::Mapped(bytes) => bytes,
            Bytes::Owned(bytes) => bytes,
        }
    }

    #[allow(unsafe_code)]
    fn contents(&self) -> &ArchivedContents {
        let bytes = self.bytes();
        // SAFETY: `new` serialised these bytes or `open` validated them, and they never change.
        unsafe { rkyv::access_unchecked(&bytes[..bytes.len() - size_of::<u64>()]) }
    }

    pub(crate) fn records(&self) -> &[ArchivedRecord] {
        &self.contents().records
    }

    /// The postings of a term, by rising record.
    pub(crate) fn postings(&self, term: Term) -> &[u32_le] {
        let ArchivedContents { terms, ends, postings, .. } = self.contents();
        let end = |index: usize| ends.get(index).map_or(0, |end| end.to_native() as usize);
        let Ok(index) = terms.binary_search_by_key(&term.0, |term| term.to_native()) else {
            return &[];
        };
        postings.get(index.checked_sub(1).map_or(0, end)..end(index)).unwrap_or_default()
    }

    /// How strongly one record holds a term.
    pub(crate) fn strength(&self, term: Term, record: usize) -> Option<Strength> {
        let postings = self.postings(term);
        let index =
            postings.binary_search_by_key(&record, |it| Posting(it.to_native()).record()).ok()?;
        Some(Posting(postings[index].to_native()).strength())
    }
}
