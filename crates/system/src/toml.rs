//! Reads TOML files, with errors that name the line.

use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml_edit::{DocumentMut, TomlError};

use crate::fs::TextFile;
use crate::{Error, Result};

/// Parses the `text` of `file`.
pub fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    toml_edit::de::from_str(text)
        .map_err(|error| invalid(text, file, error.message(), error.span()))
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
    if let Some(version) = parse::<Header>(text, file)?.version.filter(|it| *it > newest) {
        return Err(Error::invalid(format!(
            "`{}` has format version {version}, which is newer than this savoir",
            file.display()
        ))
        .with_hint(format!("upgrade savoir: this one reads up to version {newest}")));
    }
    parse(text, file)
}

/// Parses a file to edit it, keeping its comments and layout.
pub fn document(text: &str, file: &Path) -> Result<DocumentMut> {
    text.parse().map_err(|error: TomlError| invalid(text, file, error.message(), error.span()))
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
    let line =
        text[..text.floor_char_boundary(span.map_or(0, |span| span.start))].matches('\n').count()
            + 1;
    Error::invalid(format!("`{}`, line {line}: {}", file.display(), cause.trim()))
        .with_hint("correct that line")
}
