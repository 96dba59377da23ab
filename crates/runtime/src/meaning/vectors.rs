//! The vectors of one model, by the hash of what they stand for, at one byte a dimension.
//!
//! The file holds the similarity of unrelated texts, the rows sorted by key, and a seal. A row is
//! its key, its scale and its values.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use savoir_system::{fs, sealed};

/// Raise this when the layout changes, or the text that a skill's vector is made from.
const FORMAT: u64 = 1;
const ROW_HEADER: usize = 12;
/// Vectors that are kept for other projects and older descriptions.
const SPARE_ROWS: usize = 20_000;

#[derive(Default)]
pub(super) struct Vectors {
    pub(super) unrelated: f32,
    dimensions: usize,
    keys: Vec<u64>,
    rows: Vec<u8>,
}

pub(super) struct Row<'a>(&'a [u8]);

impl Row<'_> {
    /// `other` has length 1.
    pub(super) fn cosine(&self, other: &[f32]) -> f32 {
        let scale = self.0[8..].first_chunk().map_or(0.0, |it| f32::from_le_bytes(*it));
        scale
            * self.0[ROW_HEADER..]
                .iter()
                .zip(other)
                .map(|(a, b)| f32::from(a.cast_signed()) * b)
                .sum::<f32>()
    }
}

fn row(key: u64, vector: &[f32]) -> Vec<u8> {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, it| most.max(it.abs())) / 127.0;
    let values = vector.iter().map(|it| ((it / scale).round() as i8).cast_unsigned());
    key.to_le_bytes().into_iter().chain(scale.to_le_bytes()).chain(values).collect()
}

impl Vectors {
    /// Empty if the file is missing or damaged.
    pub(super) fn read(file: Option<&Path>, dimensions: usize) -> Self {
        let bytes = file.and_then(|it| fs::read_limited(it, 4 << 30).ok()).unwrap_or_default();
        let contents = sealed::unseal(&bytes, FORMAT).and_then(<[u8]>::split_first_chunk);
        let (unrelated, rows) = contents.unwrap_or((&[0; 4], &[]));
        Self::new(f32::from_le_bytes(*unrelated), dimensions, rows.into())
    }

    fn new(unrelated: f32, dimensions: usize, rows: Vec<u8>) -> Self {
        let keys = rows
            .chunks_exact(ROW_HEADER + dimensions)
            .filter_map(|it| Some(u64::from_le_bytes(*it.first_chunk()?)));
        Self { unrelated, dimensions, keys: keys.collect(), rows }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(super) fn get(&self, key: u64) -> Option<Row<'_>> {
        self.rows
            .chunks_exact(ROW_HEADER + self.dimensions)
            .nth(self.keys.binary_search(&key).ok()?)
            .map(Row)
    }

    /// Adds vectors and saves them, along with what other processes saved meanwhile. A failure to
    /// save only costs time.
    pub(super) fn add(
        &mut self,
        new: impl Iterator<Item = (u64, Vec<f32>)>,
        in_use: &[u64],
        file: Option<&Path>,
    ) {
        let (saved, new): (_, Vec<_>) = (
            Self::read(file, self.dimensions),
            new.map(|(key, it)| (key, row(key, &it))).collect(),
        );
        let old = [&saved, &*self].into_iter().flat_map(|it| {
            it.keys.iter().copied().zip(it.rows.chunks_exact(ROW_HEADER + it.dimensions))
        });
        let mut all: BTreeMap<u64, &[u8]> =
            old.chain(new.iter().map(|(key, row)| (*key, &row[..]))).collect();
        if all.len() > in_use.len() + SPARE_ROWS {
            let in_use: HashSet<&u64> = in_use.iter().collect();
            all.retain(|key, _| in_use.contains(key));
        }
        *self = Self::new(
            self.unrelated,
            self.dimensions,
            all.into_values().collect::<Vec<_>>().concat(),
        );
        let mut bytes = [&self.unrelated.to_le_bytes()[..], &self.rows].concat();
        bytes.extend(sealed::seal(&bytes, FORMAT));
        let _ = file.map(|file| fs::write_cache(file, &bytes));
    }
}
