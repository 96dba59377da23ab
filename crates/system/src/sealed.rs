//! A checksum at the end of a cache file. Its seed stands for the file's format and inputs, so that
//! a stale file reads as a damaged one.

use std::io::{self, Read};

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

/// Small enough to stay in the processor's cache.
const BLOCK_BYTES: usize = 64 << 10;

/// The bytes to write after `contents`.
pub fn seal(contents: &[u8], seed: u64) -> [u8; 8] {
    xxh3_64_with_seed(contents, seed).to_le_bytes()
}

/// The contents of a file, if its seal holds.
pub fn unseal(file: &[u8], seed: u64) -> Option<&[u8]> {
    let (contents, written) = file.split_last_chunk()?;
    (seal(contents, seed) == *written).then_some(contents)
}

/// Whether the seal of a file of `size` bytes holds. It keeps one block in memory at a time.
pub fn holds(file: &mut impl Read, size: u64, seed: u64) -> io::Result<bool> {
    let mut written = [0; 8];
    let Some(mut left) = size.checked_sub(written.len() as u64) else { return Ok(false) };
    let (mut hasher, mut buffer) = (Xxh3::with_seed(seed), vec![0; BLOCK_BYTES]);
    while left > 0 {
        let block = &mut buffer[..left.min(BLOCK_BYTES as u64) as usize];
        file.read_exact(block)?;
        hasher.update(block);
        left -= block.len() as u64;
    }
    file.read_exact(&mut written)?;
    Ok(hasher.digest().to_le_bytes() == written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_holds_block_by_block_until_a_byte_changes() {
        for length in [0, 5, 300, BLOCK_BYTES, 3 * BLOCK_BYTES + 1] {
            let mut file = vec![7; length];
            file.extend(seal(&file, 1));
            let check = |file: &[u8]| holds(&mut &*file, file.len() as u64, 1).unwrap();
            assert!(check(&file) && !check(&file[1..]));
            file[length / 2] ^= 1;
            assert!(!check(&file));
        }
    }
}
