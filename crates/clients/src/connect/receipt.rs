//! What `connect` found in each file, so that `disconnect` can put it back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Machine;

/// Version 1 has no `rules`, since it added none.
const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The file did not exist.
    pub(super) created: bool,
    /// savoir turned the agent's own list of skills off here.
    pub(super) hid_list: bool,
    /// Values that savoir replaced, and empty ones that it filled, by their keys. Null stands for
    /// a key that was not there. A server that the user wrote is here too, even if unchanged.
    pub(super) previous: Vec<(Vec<String>, Value)>,
    /// The permission rules that savoir added.
    #[serde(default)]
    pub(super) rules: Vec<String>,
}

impl Receipt {
    pub(super) fn note_previous(&mut self, keys: &[&str], value: Value) {
        self.previous.push((keys.iter().map(ToString::to_string).collect(), value));
    }

    /// The latest value that savoir replaced at these keys.
    pub(super) fn previous_value(&self, keys: &[&str]) -> Option<&Value> {
        self.previous.iter().rfind(|(noted, _)| noted == keys).map(|(_, value)| value)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Receipts {
    version: u32,
    pub(super) files: BTreeMap<PathBuf, Receipt>,
}

pub(super) fn file(machine: &Machine) -> PathBuf {
    machine.state.join("connections.json")
}

impl Receipts {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let file = TextFile::read(path)?;
        if !file.exists {
            return Ok(Self { version: VERSION, files: BTreeMap::new() });
        }
        match serde_json::from_str::<Self>(&file.text) {
            Ok(receipts) if receipts.version <= VERSION => {
                Ok(Self { version: VERSION, ..receipts })
            }
            Ok(_) => Err(unreadable(path)),
            Err(error) => Err(unreadable(path).with_cause(error)),
        }
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec_pretty(self)
            .map_err(|error| Error::io("write", path, error.into()))?;
        fs::write_atomic(path, &json)
    }
}

fn unreadable(path: &Path) -> Error {
    Error::invalid(format!("`{}` is damaged, or from a newer savoir", path.display()))
        .with_hint("upgrade savoir, or delete that file")
}
