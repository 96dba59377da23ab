//! Text files, written back as they were saved.

use std::fs;
use std::path::{Path, PathBuf};

use super::{is_absent, read_limited, write_atomic};
use crate::{Error, Result};

const SETTINGS_BYTES: u64 = 64 << 20;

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
        tracing::debug!("read {}", path.display());
        if decoded.damaged {
            return Err(not_utf8(path));
        }
        Ok(Self {
            exists: true,
            bom: decoded.bom == Some("UTF-8"),
            crlf: decoded.text.contains("\r\n"),
            text: decoded.text.replace("\r\n", "\n"),
        })
    }

    /// As [`Self::read`], with its byte order mark and line ends left in `text`. So a file that
    /// mixes line ends is written back as it was.
    pub fn read_verbatim(path: &Path) -> Result<Self> {
        let bytes = match read_limited(path, SETTINGS_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(&error) => return Ok(Self::default()),
            Err(error) => return Err(Error::io("read", path, error)),
        };
        let text = String::from_utf8(bytes).map_err(|_| not_utf8(path))?;
        Ok(Self { text, exists: true, bom: false, crlf: false })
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

fn not_utf8(path: &Path) -> Error {
    Error::invalid(format!("`{}` is not valid UTF-8", path.display())).with_hint("save it as UTF-8")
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
                tracing::debug!("removing {}", self.path.display());
                fs::remove_file(&self.path).map_err(|error| Error::io("remove", &self.path, error))
            }
        }
    }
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
}
