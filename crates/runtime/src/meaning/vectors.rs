//! The vectors of one model, by the hash of what they stand for, at one byte a dimension.

use std::collections::HashSet;
use std::path::Path;

use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize, rancor};
use savoir_system::{fs, sealed};

/// Raise this when the layout changes, or the text that a skill's vector is made from.
const FORMAT: u64 = 2;
const LARGEST_FILE: u64 = 1 << 30;
/// Vectors that are kept for other projects and older descriptions.
const SPARE_ROWS: usize = 20_000;

#[derive(Archive, Serialize, Deserialize, Default)]
pub(super) struct Vectors {
    /// How alike the model finds two texts that have nothing in common.
    pub(super) unrelated: f32,
    /// Sorted by key.
    rows: Vec<Row>,
}

#[derive(Archive, Serialize, Deserialize)]
pub(super) struct Row {
    key: u64,
    /// What one step of a value is worth.
    scale: f32,
    values: Vec<i8>,
}

impl Row {
    pub(super) fn new(key: u64, vector: &[f32]) -> Self {
        let largest = vector.iter().map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
        let scale = largest / f32::from(i8::MAX);
        let values = vector.iter().map(|value| (value / scale).round() as i8).collect();
        Self { key, scale, values }
    }

    /// `other` has length 1.
    pub(super) fn cosine(&self, other: &[f32]) -> f32 {
        let products = self.values.iter().zip(other).map(|(own, other)| f32::from(*own) * other);
        self.scale * products.sum::<f32>()
    }
}

impl Vectors {
    /// Empty if the file is missing or damaged.
    pub(super) fn read(file: Option<&Path>) -> Self {
        file.and_then(Self::try_read).unwrap_or_default()
    }

    fn try_read(file: &Path) -> Option<Self> {
        let bytes = fs::read_limited(file, LARGEST_FILE).ok()?;
        let mut aligned: AlignedVec = AlignedVec::new();
        aligned.extend_from_slice(sealed::unseal(&bytes, FORMAT)?);
        rkyv::from_bytes::<Self, rancor::Failure>(&aligned).ok()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn get(&self, key: u64) -> Option<&Row> {
        let position = self.rows.binary_search_by_key(&key, |row| row.key).ok()?;
        Some(&self.rows[position])
    }

    /// Adds vectors and saves them, along with what other processes saved meanwhile. A failure to
    /// save only costs time.
    pub(super) fn add(&mut self, new: Vec<Row>, in_use: &[u64], file: Option<&Path>) {
        self.rows.extend(new);
        self.rows.extend(Self::read(file).rows);
        self.rows.sort_by_key(|row| row.key);
        self.rows.dedup_by_key(|row| row.key);
        if self.rows.len() > in_use.len() + SPARE_ROWS {
            let in_use: HashSet<&u64> = in_use.iter().collect();
            self.rows.retain(|row| in_use.contains(&row.key));
        }
        if let Some(file) = file
            && let Ok(mut bytes) = rkyv::to_bytes::<rancor::Failure>(self)
        {
            bytes.extend_from_slice(&sealed::seal(&bytes, FORMAT));
            let _ = fs::write_cache(file, &bytes);
        }
    }
}
