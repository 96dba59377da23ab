//! A checksum at the end of a cache file. Its seed stands for the file's format and inputs, so that
//! a stale file reads as a damaged one.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The bytes to write after `contents`.
pub fn seal(contents: &[u8], seed: u64) -> [u8; 8] {
    xxh3_64_with_seed(contents, seed).to_le_bytes()
}

/// The contents of a file, if its seal holds.
pub fn unseal(file: &[u8], seed: u64) -> Option<&[u8]> {
    let (contents, written) = file.split_last_chunk()?;
    (seal(contents, seed) == *written).then_some(contents)
}
