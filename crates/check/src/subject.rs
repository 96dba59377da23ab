//! The skill that a rule looks at.

use std::ops::Range;
use std::path::{Path, PathBuf};

use savoir_skill::text::lines;
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, limits, properties};
use savoir_system::fs;

use crate::{Diagnostic, finding};

#[derive(Debug)]
pub(crate) struct Subject {
    pub(crate) folder: PathBuf,
    /// Its `SKILL.md`, in whatever letter case.
    pub(crate) file: PathBuf,
    pub(crate) document: Document,
}

impl Subject {
    pub(crate) fn read(folder: &Path) -> Result<Self, Box<Diagnostic>> {
        let file = properties::locate(folder).unwrap_or_else(|| folder.join(SKILL_FILE));
        let bytes = fs::read_limited(&file, limits::SKILL_FILE_BYTES)
            .map_err(|error| Diagnostic::from_fault(file.clone(), &error.into()))?;
        match Document::parse(&bytes) {
            Ok(document) => Ok(Self { folder: folder.into(), file, document }),
            Err(fault) => {
                let mut diagnostic = Diagnostic::from_fault(file, &fault);
                let text = fs::decode(&bytes).text;
                diagnostic.excerpt = lines(&text).nth(diagnostic.line - 1).and_then(|(_, line)| {
                    let at = line.char_indices().nth(diagnostic.column - 1).map_or(0, |(at, _)| at);
                    finding::excerpt(line, at..at)
                });
                Err(diagnostic.into())
            }
        }
    }

    /// The name of its folder, even when that was given as `.`.
    pub(crate) fn folder_name(&self) -> String {
        let real = || fs::canonicalize(&self.folder).ok()?.file_name().map(ToOwned::to_owned);
        let name = self.folder.file_name().map(ToOwned::to_owned).or_else(real);
        name.unwrap_or_default().to_string_lossy().into()
    }

    pub(crate) fn key(&self, key: &str) -> Option<&Node> {
        self.document.frontmatter.get(key)
    }

    /// Where a key's value is; for a missing value its key, and for a missing key the opening `---`.
    pub(crate) fn span_of(&self, key: &str) -> Range<usize> {
        match self.document.frontmatter.entry(key) {
            Some((key, value)) => {
                if value.span.is_empty() { &key.span } else { &value.span }.clone()
            }
            None => self.document.text.find("---").map_or(0..0, |at| at..at + 3),
        }
    }

    pub(crate) fn text_of(&self, file: &str) -> Option<&str> {
        (file == SKILL_FILE).then_some(&self.document.text)
    }

    pub(crate) fn path_of(&self, file: &str) -> PathBuf {
        if file == SKILL_FILE { self.file.clone() } else { self.folder.join(file) }
    }
}
