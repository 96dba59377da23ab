//! What earlier runs found in each source. It changes the speed, and never the answer.

use std::collections::HashMap;
use std::path::PathBuf;

use savoir_system::{fs, sealed};
use tracing::debug;
use xxhash_rust::const_xxh3::xxh3_64;

use super::source::{Reading, Source};
use crate::Machine;

/// Raise the number whenever a row comes to mean something else.
const SEED: u64 = xxh3_64(concat!("history 1 ", env!("CARGO_PKG_VERSION")).as_bytes());
const FILE_BYTES: u64 = 1 << 30;

pub(super) struct Cache {
    file: PathBuf,
    /// By [`Source::key`].
    readings: HashMap<u64, Reading>,
    count_at_first: usize,
}

impl Cache {
    pub(super) fn read(machine: &Machine) -> Self {
        let file = machine.locations.cache.join("history");
        let bytes = fs::read_limited(&file, FILE_BYTES).unwrap_or_default();
        let readings: HashMap<u64, Reading> = sealed::unseal(&bytes, SEED)
            .and_then(|json| serde_json::from_slice(json).ok())
            .unwrap_or_default();
        Self { file, count_at_first: readings.len(), readings }
    }

    pub(super) fn take(&mut self, source: &Source) -> Option<Reading> {
        self.readings.remove(&source.key)
    }

    /// Keeps these readings alone, so that nothing outlives the transcript that it came from.
    pub(super) fn write<'a>(self, readings: impl Iterator<Item = (&'a Source, &'a Reading)>) {
        let readings: HashMap<u64, &Reading> = readings.map(|(it, read)| (it.key, read)).collect();
        if readings.len() == self.count_at_first && readings.values().all(|it| !it.is_new) {
            return;
        }
        let Ok(mut bytes) = serde_json::to_vec(&readings) else { return };
        bytes.extend(sealed::seal(&bytes, SEED));
        // It holds some prompts.
        if let Err(error) = fs::write_private(&self.file, &bytes) {
            debug!(file = ?self.file, %error, "cannot keep the history");
        }
    }
}
