//! SHA-256, for what others check and for names that must last.

use sha2::{Digest, Sha256};

/// `sha256:` and the digest of `bytes`, as a well-known index writes it.
pub fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// The first hexadecimal digits of the digest, for a file's name.
pub fn short(bytes: &[u8], digits: usize) -> String {
    hex::encode(Sha256::digest(bytes)).chars().take(digits).collect()
}
