//! Bounded reads, and all else that savoir does with files.

mod folder;
mod lock;
mod text;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use dunce::canonicalize;
pub use memmap2::Mmap;

pub use self::folder::{mirror, remove_folder};
pub use self::lock::Lock;
pub use self::text::{Decoded, Edit, TextFile, decode};
pub use self::write::{rename, replace, write_atomic, write_cache, write_private};
use crate::platform;

/// Reads a regular file of at most `limit` bytes. A FIFO or a device is refused without waiting.
pub fn read_limited(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open_regular(path)?;
    if size > limit {
        return Err(too_large(limit));
    }
    read_into(file, limit, Vec::with_capacity(size as usize + 1))
}

/// Reads a stream of at most `limit` bytes.
pub fn read_up_to(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    read_into(stream, limit, Vec::new())
}

fn read_into(stream: impl Read, limit: u64, mut bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    stream.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("the file is larger than the limit of {}", human_size(limit)),
    )
}

/// Opens a regular file and returns its size.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let file = platform::open_without_waiting(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(platform::not_regular());
    }
    Ok((file, metadata.len()))
}

/// Maps a file that is only ever replaced by a rename.
#[allow(unsafe_code)]
pub fn map(path: &Path) -> io::Result<Mmap> {
    let (file, _) = open_regular(path)?;
    // SAFETY: savoir never writes to a mapped file in place.
    unsafe { memmap2::MmapOptions::new().populate().map(&file) }
}

/// As [`map`], for a large file of which only parts are read.
pub fn map_lazily(path: &Path) -> io::Result<Mmap> {
    map_open(&open_regular(path)?.0)
}

/// As [`map_lazily`], for a file that is open already.
#[allow(unsafe_code)]
pub fn map_open(file: &File) -> io::Result<Mmap> {
    // SAFETY: as in `map`.
    unsafe { Mmap::map(file) }
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// `1.5 MiB`, `12 KiB`, `80 B`.
pub fn human_size(bytes: u64) -> String {
    let (unit, name) = match bytes {
        0..1024 => (1, "B"),
        1024..1_048_576 => (1 << 10, "KiB"),
        _ => (1 << 20, "MiB"),
    };
    format!("{} {name}", (bytes as f64 * 10.0 / f64::from(unit)).round() / 10.0)
}
