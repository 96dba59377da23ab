//! Turns skills and requests into weighted terms. `docs/ranking.md` gives the method.

pub(crate) mod cues;
mod description;
mod french;
pub(crate) mod intent;
pub(crate) mod outline;
pub(crate) mod portable;
pub(crate) mod profile;
pub(crate) mod prompt;
pub(crate) mod request;
pub(crate) mod words;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) use self::description::claimed;

/// What the index looks up: the hash of a stem, or of something made from stems.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(pub(crate) u64);

impl Term {
    pub(crate) fn stem(stem: &str) -> Self {
        Self(xxh3_64_with_seed(stem.as_bytes(), 0))
    }

    /// The first five letters, which link `analyse`, `analysis` and `analyzer`.
    fn prefix(word: &str) -> Option<Self> {
        let prefix = word.get(..5).filter(|prefix| prefix.is_ascii())?;
        Some(Self(xxh3_64_with_seed(prefix.as_bytes(), 1)))
    }

    /// Two neighbouring words, in either order.
    fn pair(self, other: Self) -> Self {
        Self::join(self.0.min(other.0), self.0.max(other.0), 2)
    }

    /// This phrase with one more word.
    fn followed_by(self, word: Self) -> Self {
        Self::join(self.0, word.0, 3)
    }

    /// This word inside a "do not use for…" clause.
    pub(crate) fn excluded(self) -> Self {
        Self::join(self.0, 0, 4)
    }

    /// Some skill has this word in its name or its description.
    fn in_summary(self) -> Self {
        Self::join(self.0, 0, 5)
    }

    /// Sixteen bits of it, never 0. That tells apart the few words of a line or of a request.
    pub(crate) fn short(self) -> u16 {
        (self.0 as u16).max(1)
    }

    fn join(first: u64, second: u64, kind: u64) -> Self {
        Self(xxh3_64_with_seed(&(u128::from(first) << 64 | u128::from(second)).to_le_bytes(), kind))
    }
}

/// The lengths of a quoted trigger phrase that is matched word for word.
const PHRASE_WORDS: std::ops::RangeInclusive<usize> = 2..=8;

/// Changes with anything that shapes a skill's terms, which retires older indexes.
pub(crate) const FINGERPRINT: u64 = {
    use xxhash_rust::const_xxh3::xxh3_64 as hash;
    hash(include_bytes!("mod.rs"))
        ^ hash(include_bytes!("description.rs"))
        ^ hash(include_bytes!("french.rs"))
        ^ hash(include_bytes!("cues.rs"))
        ^ hash(include_bytes!("outline.rs"))
        ^ hash(include_bytes!("../technology.rs"))
        ^ hash(crate::technology::TABLE.as_bytes())
        ^ hash(include_bytes!("profile.rs"))
        ^ hash(include_bytes!("words.rs"))
        ^ hash(cues::SKILL_FILES[0].as_bytes())
        ^ hash(cues::SKILL_FILES[1].as_bytes())
        ^ hash(french::GLOSSARY.as_bytes())
        ^ hash(words::ENGLISH_STOP_WORDS.as_bytes())
        ^ hash(words::FRENCH_STOP_WORDS.as_bytes())
};
