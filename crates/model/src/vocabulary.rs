//! A tokenizer's pieces, sorted, in a cache file that is searched without being parsed.

use std::path::Path;

use rkyv::{Archive, Serialize, rancor};
use savoir_system::{fs, sealed};

/// Raise this when the layout changes.
const FORMAT: u64 = 2;

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) text: String,
    pub(crate) score: f64,
    pub(crate) id: u32,
}

#[derive(Archive, Serialize, Default)]
struct Contents {
    /// Sorted by text.
    rows: Vec<Row>,
    /// The rows' texts, end to end. As strings, all 250,000 would be checked for every prompt.
    texts: Vec<u8>,
    note: Vec<u8>,
}

#[derive(Archive, Serialize)]
struct Row {
    /// Where its text is in `texts`.
    start: u32,
    end: u32,
    id: u32,
    score: f64,
}

impl ArchivedContents {
    fn text_of(&self, row: &ArchivedRow) -> &[u8] {
        let range = row.start.to_native() as usize..row.end.to_native() as usize;
        self.texts.get(range).unwrap_or_default()
    }
}

/// Serialised [`Contents`], then their seal.
pub(crate) struct Vocabulary(Box<dyn AsRef<[u8]> + Send + Sync>);

impl Vocabulary {
    /// `note` is kept beside the pieces. A `cache` that cannot be written only costs time.
    pub(crate) fn new(mut pieces: Vec<Piece>, note: &[u8], cache: Option<&Path>) -> Self {
        pieces.sort_by(|a, b| a.text.cmp(&b.text));
        let mut contents = Contents { note: note.into(), ..Contents::default() };
        for Piece { text, score, id } in pieces {
            let start = contents.texts.len() as u32;
            contents.texts.extend(text.as_bytes());
            contents.rows.push(Row { start, end: contents.texts.len() as u32, id, score });
        }
        let mut bytes =
            rkyv::to_bytes::<rancor::Panic>(&contents).unwrap_or_else(|never| match never {});
        bytes.extend_from_slice(&sealed::seal(&bytes, FORMAT));
        if let Some(path) = cache {
            let _ = fs::write_cache(path, &bytes);
        }
        Self(Box::new(bytes))
    }

    /// `None` if the file is missing, damaged or from another version.
    pub(crate) fn open(cache: &Path) -> Option<Self> {
        let file = fs::map(cache).ok()?;
        rkyv::access::<ArchivedContents, rancor::Failure>(sealed::unseal(&file, FORMAT)?).ok()?;
        Some(Self(Box::new(file)))
    }

    #[allow(unsafe_code)]
    fn contents(&self) -> &ArchivedContents {
        let bytes = (*self.0).as_ref();
        // SAFETY: `new` serialised these bytes or `open` validated them, and they never change.
        unsafe { rkyv::access_unchecked(&bytes[..bytes.len() - size_of::<u64>()]) }
    }

    pub(crate) fn note(&self) -> &[u8] {
        &self.contents().note
    }

    /// The pieces that `text` starts with.
    pub(crate) fn starting(&self, text: &str) -> Vec<Piece> {
        let contents = self.contents();
        let mut rows = contents.rows.as_slice();
        let mut pieces = Vec::new();
        // The rows are sorted, so each longer prefix narrows those of the one before.
        for prefix in text.char_indices().map(|(at, c)| &text[..at + c.len_utf8()]) {
            let wanted = prefix.as_bytes();
            rows = &rows[rows.partition_point(|row| contents.text_of(row) < wanted)..];
            rows = &rows[..rows.partition_point(|row| contents.text_of(row).starts_with(wanted))];
            let Some(row) = rows.first() else { break };
            if contents.text_of(row) == wanted {
                let (score, id) = (row.score.to_native(), row.id.to_native());
                pieces.push(Piece { text: prefix.into(), score, id });
            }
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(vocabulary: &Vocabulary, text: &str) -> Vec<u32> {
        vocabulary.starting(text).iter().map(|piece| piece.id).collect()
    }

    #[test]
    fn the_cache_gives_the_same_pieces_unless_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("vocabulary");
        let texts = ["été", "a", "é", "étés", "éta"].into_iter().zip(0..);
        let pieces = texts.map(|(text, id)| Piece { text: text.into(), score: -1.5, id });
        let built = Vocabulary::new(pieces.collect(), b"note", Some(&file));
        for vocabulary in [built, Vocabulary::open(&file).unwrap()] {
            assert_eq!(ids(&vocabulary, "été chaud"), [2, 0]);
            assert!(vocabulary.starting("b").is_empty());
            assert_eq!(vocabulary.starting("a")[0].score, -1.5);
            assert_eq!(vocabulary.note(), b"note");
        }

        let mut bytes = std::fs::read(&file).unwrap();
        bytes[0] ^= 1;
        std::fs::write(&file, bytes).unwrap();
        assert!(Vocabulary::open(&file).is_none());
    }
}
