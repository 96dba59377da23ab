//! Bounded reads, atomic writes and locks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub use dunce::canonicalize;
pub use memmap2::Mmap;
use sha2::{Digest, Sha256};

use crate::{Error, Result, platform};

const SETTINGS_BYTES: u64 = 64 << 20;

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
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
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
#[allow(unsafe_code)]
pub fn map_lazily(path: &Path) -> io::Result<Mmap> {
    // SAFETY: as in `map`.
    unsafe { Mmap::map(&open_regular(path)?.0) }
}

/// Text decoded from a file, without its byte order mark.
#[derive(Debug)]
pub struct Decoded {
    pub text: String,
    /// The encoding that a byte order mark announced.
    pub bom: Option<&'static str>,
    /// Some bytes were invalid, and stand as U+FFFD in `text`.
    pub damaged: bool,
}

pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    let bom = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.name());
    Decoded { text: text.into_owned(), bom, damaged }
}

/// A settings file that may not exist yet, and that is written back as it was saved.
#[derive(Debug, Default)]
pub struct TextFile {
    /// The content, with `\n` line ends.
    pub text: String,
    pub exists: bool,
    bom: bool,
    crlf: bool,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self> {
        let decoded = match read_limited(path, SETTINGS_BYTES) {
            Ok(bytes) => decode(&bytes),
            Err(error) if is_absent(&error) => return Ok(Self::default()),
            Err(error) => return Err(Error::io("read", path, error)),
        };
        if decoded.damaged {
            let message = format!("`{}` is not valid UTF-8", path.display());
            return Err(Error::invalid(message).with_hint("save it as UTF-8"));
        }
        Ok(Self {
            exists: true,
            bom: decoded.bom == Some("UTF-8"),
            crlf: decoded.text.contains("\r\n"),
            text: decoded.text.replace("\r\n", "\n"),
        })
    }

    /// Replaces the file with `text`, keeping its byte order mark and line ends.
    pub fn write(&self, path: &Path, text: &str) -> Result<()> {
        write_atomic(path, self.as_saved(text).as_bytes())
    }

    /// `text` with this file's byte order mark and line ends.
    pub fn as_saved(&self, text: &str) -> String {
        let bom = if self.bom { "\u{feff}" } else { "" };
        let text = if self.crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        format!("{bom}{text}")
    }
}

/// A planned change to a text file.
#[derive(Debug)]
pub struct Edit {
    pub path: PathBuf,
    pub before: TextFile,
    /// `None` removes the file.
    pub after: Option<String>,
}

impl Edit {
    pub fn apply(&self) -> Result<()> {
        match &self.after {
            Some(text) => self.before.write(&self.path, text),
            None => {
                fs::remove_file(&self.path).map_err(|error| Error::io("remove", &self.path, error))
            }
        }
    }
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Replaces a file durably and in one step. A link is followed, and permissions are kept.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = canonicalize(path).unwrap_or_else(|_| path.to_owned());
    replace(&target, |file| {
        if let Ok(existing) = fs::metadata(&target) {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    })
    .map_err(|error| Error::io("write", path, error))
}

/// Replaces a file in one step, without waiting for the disk: for data that can be made again.
pub fn write_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, |file| file.write_all(bytes))
}

/// Replaces a file in one step with what `fill` writes.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // `File::create_new` applies the umask; tempfile's own mode would be 0600.
    let mut draft =
        tempfile::Builder::new().prefix(".savoir-").make_in(folder, |at| File::create_new(at))?;
    fill(draft.as_file_mut())?;
    draft.persist(path)?;
    Ok(())
}

/// An exclusive lock between processes, released on drop or when the process dies.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits for the lock.
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = Self::open(path).and_then(|file| file.lock().map(|()| file));
        Ok(Self { _file: file.map_err(|error| Error::io("lock", path, error))? })
    }

    /// `None` while another process holds the lock.
    pub fn try_acquire(path: &Path) -> Option<Self> {
        Self::open(path)
            .ok()
            .filter(|file| file.try_lock().is_ok())
            .map(|file| Self { _file: file })
    }

    fn open(path: &Path) -> io::Result<File> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        File::options().create(true).append(true).open(path)
    }
}

/// `sha256:` and the digest of `bytes`, as a well-known index writes it.
pub fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settings_file_keeps_its_bom_and_line_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        fs::write(&path, "\u{feff}a = 1\r\n").unwrap();
        let file = TextFile::read(&path).unwrap();
        assert_eq!(file.text, "a = 1\n");
        file.write(&path, "a = 1\nb = 2\n").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "\u{feff}a = 1\r\nb = 2\r\n");
    }

    #[cfg(unix)]
    #[test]
    fn an_atomic_write_keeps_the_link_and_the_mode() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, &link).unwrap();
        write_atomic(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
