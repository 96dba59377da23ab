//! The folders and archives outside a project that its user lets it install from.
//!
//! The record is in savoir's state, one for each project, so a clone can neither bring one nor use
//! another project's.

use std::collections::BTreeSet;
use std::path::Path;

use savoir_system::fs::TextFile;
use savoir_system::project::follow;
use savoir_system::{Error, Result, toml};
use serde::{Deserialize, Serialize};

pub(crate) const FILE: &str = "consent.toml";
const VERSION: i64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Consent {
    /// Real paths, so that a link that is turned elsewhere loses the consent.
    #[serde(default)]
    sources: BTreeSet<String>,
}

impl Consent {
    /// `None` if there is no record yet.
    pub(crate) fn read(file: &Path) -> Result<Option<Self>> {
        let TextFile { exists, text, .. } = TextFile::read(file)?;
        exists.then(|| toml::parse_versioned(&text, file, VERSION)).transpose()
    }

    pub(crate) fn give(&mut self, source: &Path) {
        self.sources.insert(real(source));
    }

    pub(crate) fn require(&self, source: &Path) -> Result<()> {
        let real = real(source);
        if self.sources.iter().any(|given| Path::new(given) == Path::new(&real)) {
            return Ok(());
        }
        let message = format!("this project asks for skills from `{real}`, which is outside it");
        Err(Error::refused(message).with_hint(
            "if its files may be copied into the project, give that path to \
             `savoir sync --allow-source`, or to `savoir import --allow-source`",
        ))
    }

    pub(crate) fn render(&self) -> Result<String> {
        let sources = toml_edit::ser::to_string_pretty(self)
            .map_err(|error| Error::invalid(error.to_string()).with_cause(error))?;
        Ok(format!("version = {VERSION}\n{sources}"))
    }
}

fn real(path: &Path) -> String {
    follow(path).as_deref().unwrap_or(path).to_string_lossy().into()
}
