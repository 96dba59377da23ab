//! Reads TOML files, with errors that name the line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml_edit::{Document, DocumentMut, TomlError};

use crate::fs::TextFile;
use crate::{Error, Result};

/// Parses the `text` of `file`.
pub fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    toml_edit::de::from_str(text)
        .map_err(|error| invalid(text, file, error.message(), error.span()).with_cause(error))
}

/// Reads the part of a file that `T` names. A missing file reads as an empty one.
pub fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    parse(&TextFile::read(file)?.text, file)
}

/// Parses one of savoir's own formats. A file without `version` is version 1.
pub fn parse_versioned<T: DeserializeOwned>(text: &str, file: &Path, newest: i64) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<i64>,
    }
    check_version(parse::<Header>(text, file)?.version, file, newest)?;
    parse(text, file)
}

fn check_version(version: Option<i64>, file: &Path, newest: i64) -> Result<()> {
    let Some(version) = version.filter(|version| *version > newest) else { return Ok(()) };
    let message = format!(
        "`{}` has format version {version}, which is newer than this savoir",
        file.display()
    );
    let hint = format!("upgrade savoir: this one reads up to version {newest}");
    Err(Error::invalid(message).with_hint(hint))
}

/// One of savoir's own files, parsed once, whose top-level keys are then read one by one.
#[derive(Clone, Debug)]
pub struct Keys {
    file: PathBuf,
    document: Document<String>,
}

impl Keys {
    /// A missing file reads as an empty one. A version above `newest` is refused.
    pub fn read(file: &Path, newest: i64) -> Result<Self> {
        let text = TextFile::read(file)?.text;
        let document = Document::parse(text.clone()).map_err(|error| {
            invalid(&text, file, error.message(), error.span()).with_cause(error)
        })?;
        let keys = Self { file: file.into(), document };
        check_version(keys.get("version")?, file, newest)?;
        Ok(keys)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.document.iter().map(|(name, _)| name)
    }

    /// `None` when the file does not have the key.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some((key, item)) = self.document.get_key_value(name) else { return Ok(None) };
        let Ok(value) = item.clone().into_value() else { return Ok(None) };
        T::deserialize(value.into_deserializer()).map(Some).map_err(|error| {
            invalid(self.document.raw(), &self.file, error.message(), error.span().or(key.span()))
                .with_cause(error)
        })
    }
}

const BACKSLASH_HINT: &str =
    r"correct that line; a Windows path goes between single quotes, as in 'C:\skills'";

/// Parses a file to edit it, keeping its comments and layout.
pub fn document(text: &str, file: &Path) -> Result<DocumentMut> {
    text.parse().map_err(|error: TomlError| {
        invalid(text, file, error.message(), error.span()).with_cause(error)
    })
}

fn invalid(text: &str, file: &Path, cause: &str, span: Option<Range<usize>>) -> Error {
    if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return Error::invalid(format!(
            "`{}` has git conflict markers at line {}",
            file.display(),
            line + 1
        ))
        .with_hint("resolve the conflict, keeping one entry for each skill, and try again");
    }
    let offset = text.floor_char_boundary(span.map_or(0, |span| span.start));
    let line = text[..offset].matches('\n').count() + 1;
    let has_backslash = text.lines().nth(line - 1).is_some_and(|it| it.contains('\\'));
    let hint = if has_backslash { BACKSLASH_HINT } else { "correct that line" };
    Error::invalid(format!("`{}`, line {line}: {}", file.display(), cause.trim())).with_hint(hint)
}
