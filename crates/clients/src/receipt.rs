//! What `connect` found in each file, so that `disconnect` can put it back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Machine;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The file did not exist.
    pub(crate) created: bool,
    /// savoir turned the agent's own list of skills off here.
    pub(crate) hid_list: bool,
    /// Values that savoir replaced, and empty ones that it filled, by their keys.
    pub(crate) previous: Vec<(Vec<String>, Value)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Receipts {
    version: u32,
    pub(crate) files: BTreeMap<PathBuf, Receipt>,
}

pub(crate) fn file(machine: &Machine) -> PathBuf {
    machine.state.join("connections.json")
}

impl Receipts {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = TextFile::read(path)?;
        if !file.exists {
            return Ok(Self { version: VERSION, files: BTreeMap::new() });
        }
        serde_json::from_str(&file.text).ok().filter(|it: &Self| it.version <= VERSION).ok_or_else(
            || {
                Error::invalid(format!("`{}` is damaged, or from a newer savoir", path.display()))
                    .with_hint("upgrade savoir, or delete that file")
            },
        )
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec_pretty(self)
            .map_err(|error| Error::io("write", path, error.into()))?;
        fs::write_atomic(path, &json)
    }
}
