//! A tokenizer's pieces, sorted, in a cache file that is searched without being parsed.

use std::path::Path;

use savoir_system::{fs, sealed};

/// Raise this when the layout changes.
const FORMAT: u64 = 1;

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) text: String,
    pub(crate) score: f64,
    pub(crate) id: u32,
}

/// The start and the end of its text in the file, its id, and the two halves of its score.
type Row = [[u8; 4]; 5];

/// The number of rows, the length of the note, the rows, the note, the texts, and a seal.
pub(crate) struct Vocabulary(Box<dyn AsRef<[u8]> + Send + Sync>);

impl Vocabulary {
    /// `note` is kept beside the pieces. A `cache` that cannot be written only costs time.
    pub(crate) fn new(mut pieces: Vec<Piece>, note: &[u8], cache: Option<&Path>) -> Self {
        pieces.sort_by(|a, b| a.text.cmp(&b.text));
        let mut bytes: Vec<u8> =
            [pieces.len(), note.len()].iter().flat_map(|it| (*it as u32).to_le_bytes()).collect();
        let mut start = bytes.len() + pieces.len() * size_of::<Row>() + note.len();
        for piece in &pieces {
            bytes.extend(
                [start as u32, (start + piece.text.len()) as u32, piece.id]
                    .iter()
                    .flat_map(|it| it.to_le_bytes()),
            );
            bytes.extend(piece.score.to_le_bytes());
            start += piece.text.len();
        }
        bytes.extend(note.iter().chain(pieces.iter().flat_map(|it| it.text.as_bytes())));
        bytes.extend(sealed::seal(&bytes, FORMAT));
        let _ = cache.map(|path| fs::write_cache(path, &bytes));
        Self(Box::new(bytes))
    }

    pub(crate) fn open(cache: &Path) -> Option<Self> {
        let file = fs::map(cache).ok()?;
        sealed::unseal(&file, FORMAT).is_some().then(|| Self(Box::new(file)))
    }

    fn bytes(&self, start: usize, end: usize) -> &[u8] {
        (*self.0).as_ref().get(start..end).unwrap_or_default()
    }

    fn number(&self, at: usize) -> usize {
        self.bytes(at, at + 4).try_into().map_or(0, u32::from_le_bytes) as usize
    }

    fn rows_end(&self) -> usize {
        8 + self.number(0) * size_of::<Row>()
    }

    pub(crate) fn note(&self) -> &[u8] {
        self.bytes(self.rows_end(), self.rows_end() + self.number(4))
    }

    /// The pieces that `text` starts with.
    pub(crate) fn starting(&self, text: &str) -> Vec<Piece> {
        let mut rows: &[Row] = self.bytes(8, self.rows_end()).as_chunks().0.as_chunks().0;
        let text_of = |row: &Row| {
            self.bytes(u32::from_le_bytes(row[0]) as usize, u32::from_le_bytes(row[1]) as usize)
        };
        let mut pieces = Vec::new();
        // The rows are sorted, so each longer prefix narrows those of the one before.
        for prefix in text.char_indices().map(|(at, c)| &text[..at + c.len_utf8()]) {
            rows = &rows[rows.partition_point(|it| text_of(it) < prefix.as_bytes())..];
            rows = &rows[..rows.partition_point(|it| text_of(it).starts_with(prefix.as_bytes()))];
            let Some(row) = rows.first() else { break };
            if text_of(row) == prefix.as_bytes() {
                let score = f64::from_le_bytes(bytemuck::cast([row[3], row[4]]));
                pieces.push(Piece { text: prefix.into(), score, id: u32::from_le_bytes(row[2]) });
            }
        }
        pieces
    }
}
