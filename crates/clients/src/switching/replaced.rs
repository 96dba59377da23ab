//! The user's own values that `disable` has replaced, so that `enable` can give them back.

use std::path::{Path, PathBuf};

use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Machine;
use crate::settings_file::SettingsFile;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Replaced {
    version: u32,
    values: Vec<Replacement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Replacement {
    file: PathBuf,
    /// What that file calls the skill.
    skill: String,
    keys: Vec<String>,
    before: Value,
    after: Value,
}

impl Replaced {
    fn file(machine: &Machine) -> PathBuf {
        machine.state.join("replaced.json")
    }

    pub(super) fn read(machine: &Machine) -> Result<Self> {
        let path = Self::file(machine);
        let file = TextFile::read(&path)?;
        if !file.exists {
            return Ok(Self { version: VERSION, values: Vec::new() });
        }
        let record = serde_json::from_str::<Self>(&file.text).ok();
        record.filter(|record| record.version <= VERSION).ok_or_else(|| {
            Error::invalid(format!("`{}` is damaged, or from a newer savoir", path.display()))
                .with_hint("upgrade savoir, or delete that file")
        })
    }

    pub(super) fn write(&self, machine: &Machine) -> Result<()> {
        let path = Self::file(machine);
        let json = serde_json::to_vec_pretty(self)
            .map_err(|error| Error::io("write", &path, error.into()))?;
        fs::write_atomic(&path, &json)
    }

    /// Notes each plain value of `before` that is another in `after`. Both are at `keys`.
    pub(super) fn note(
        &mut self,
        file: &Path,
        skill: &str,
        keys: &[&str],
        [before, after]: [&Value; 2],
    ) {
        match before {
            Value::Object(map) => {
                for (key, value) in map {
                    self.note(file, skill, &[keys, &[key]].concat(), [value, &after[key]]);
                }
            }
            // A list only gains an item, which `enable` removes.
            Value::Array(_) | Value::Null => {}
            _ if before == after => {}
            _ => self.values.push(Replacement {
                file: file.into(),
                skill: skill.into(),
                keys: keys.iter().map(ToString::to_string).collect(),
                before: before.clone(),
                after: after.clone(),
            }),
        }
    }

    /// Forgets what was noted for this skill in this file, and returns it.
    pub(super) fn take(&mut self, file: &Path, skill: &str) -> Vec<Replacement> {
        self.values.extract_if(.., |it| it.file == file && it.skill == skill).collect()
    }
}

impl Replacement {
    /// A value that the user has changed since is left as it is.
    pub(super) fn undo(&self, settings: &mut SettingsFile) -> Result<()> {
        let keys: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        if settings.get(&keys).as_ref() == Some(&self.after) {
            settings.set(&keys, &self.before)?;
        }
        Ok(())
    }
}
