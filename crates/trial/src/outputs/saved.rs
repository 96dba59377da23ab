//! Keeps each finished run until the whole evaluation has ended well, so that it can resume.

use std::path::{Path, PathBuf};

use savoir_system::{Error, Result, digest, fs};
use serde::{Deserialize, Serialize};

use super::assertion::Grade;
use super::output::Output;

const VERSION: u32 = 1;
const FILE_BYTES: u64 = 128 << 20;

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Record {
    version: u32,
    pub(super) output: Output,
    /// One for each assertion. `None` awaits the judge.
    pub(super) grades: Vec<Option<Grade>>,
    /// Who gave the grades of prose.
    pub(super) judge: String,
}

impl Record {
    pub(super) fn new(output: Output, grades: Vec<Option<Grade>>) -> Self {
        Self { version: VERSION, output, grades, judge: String::new() }
    }
}

/// The file of one run.
pub(super) struct Slot(PathBuf);

impl Slot {
    /// `identity` holds all that could change the run. Each version has files of its own.
    pub(super) fn new(folder: &Path, identity: &str) -> Self {
        let name = digest::short(identity.as_bytes(), 32);
        Self(folder.join(format!("{name}.v{VERSION}.json")))
    }

    /// A run whose file is damaged is done again.
    pub(super) fn read(&self) -> Option<Record> {
        let bytes = fs::read_limited(&self.0, FILE_BYTES).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|it: &Record| it.version == VERSION)
    }

    pub(super) fn write(&self, record: &Record) -> Result<()> {
        let bytes = serde_json::to_vec(record).map_err(std::io::Error::from);
        bytes
            .and_then(|bytes| fs::write_private(&self.0, &bytes))
            .map_err(|error| Error::io("write", &self.0, error))
    }

    pub(super) fn clear(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_saved_at_version_1_is_read() {
        let saved = r#"{"version": 1, "judge": "m",
            "grades": [{"status": "passed", "evidence": "it exists"}, null],
            "output": {"answer": "ok", "files": [{"path": "a", "bytes": 1, "text": "a"}],
                "is_partial": false, "tokens": 11, "seconds": 0.5, "loaded_skill": true}}"#;
        let folder = tempfile::tempdir().unwrap();
        let slot = Slot::new(folder.path(), "a run");
        std::fs::write(&slot.0, saved).unwrap();
        assert_eq!(slot.read().unwrap().output.tokens, Some(11));
        std::fs::write(&slot.0, &saved[..40]).unwrap();
        assert!(slot.read().is_none());
    }
}
