//! Edits an agent's settings, in JSON or TOML, keeping every other key, comment and blank.

mod json;
mod toml;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result};
use serde_json::Value;
use tracing::debug;

/// A document that can be changed in place. `None` means that a key on the way has another type.
trait Syntax: ToString {
    fn value(&self) -> Value;
    fn set(&mut self, keys: &[&str], value: &Value) -> Option<()>;
    fn remove(&mut self, keys: &[&str]) -> Option<()>;
    fn push(&mut self, keys: &[&str], value: &Value) -> Option<()>;
    fn set_item(&mut self, keys: &[&str], index: usize, value: &Value) -> Option<()>;
    fn remove_item(&mut self, keys: &[&str], index: usize) -> Option<()>;
}

pub(crate) struct SettingsFile {
    pub(crate) path: PathBuf,
    before: TextFile,
    document: Box<dyn Syntax>,
    changes: usize,
    /// Keys that stay even when they are left empty.
    pub(crate) kept: Vec<Vec<String>>,
}

/// The content of all the settings files of one agent.
#[derive(Clone, Debug, Default)]
pub(crate) struct AgentSettings {
    weakest_first: Vec<Layer>,
}

/// One of an agent's settings files.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) file: PathBuf,
    /// It is the administrator's: it overrides the user's, and savoir never edits it.
    pub(crate) is_managed: bool,
    /// Null if there is no such file.
    pub(crate) content: Value,
}

/// Takes the weakest first.
impl FromIterator<Layer> for AgentSettings {
    fn from_iter<I: IntoIterator<Item = Layer>>(layers: I) -> Self {
        Self { weakest_first: layers.into_iter().collect() }
    }
}

impl AgentSettings {
    pub(crate) fn add_stronger(&mut self, layer: Layer) {
        debug!(file = ?layer.file, layer.is_managed, "added a layer of settings");
        self.weakest_first.push(layer);
    }

    /// The value that the strongest file gives a key.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<&Value> {
        self.each(keys).next().map(|(_, value)| value)
    }

    /// The keys that any file has in the map at `keys`.
    pub(crate) fn keys_of(&self, keys: &[&str]) -> BTreeSet<&str> {
        let maps = self.each(keys).filter_map(|(_, value)| value.as_object());
        maps.flat_map(|map| map.keys().map(String::as_str)).collect()
    }

    /// Each file that gives a key a value, with that value, strongest first.
    pub(crate) fn each(&self, keys: &[&str]) -> impl Iterator<Item = (&Layer, &Value)> {
        self.weakest_first.iter().rev().filter_map(|layer| Some((layer, at(&layer.content, keys)?)))
    }
}

/// The content of a settings file; null if there is none.
pub(crate) fn read(path: &Path) -> Result<Value> {
    Ok(SettingsFile::open(path.into())?.document.value())
}

/// Whether a file has neither a setting nor a comment.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}'))
}

/// In a list, a key stands for the item that has it as its `name`, or else as its position.
pub(crate) fn at<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| match value {
        Value::Array(items) => {
            let named = items.iter().find(|item| item["name"] == *key);
            named.or_else(|| items.get(key.parse::<usize>().ok()?))
        }
        _ => value.get(key),
    })
}

pub(crate) fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(|it| it.is_empty()) || value.as_array().is_some_and(Vec::is_empty)
}

impl SettingsFile {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let before = TextFile::read(&path)?;
        let document = match path.extension().is_some_and(|it| it == "toml") {
            true => toml::parse(&before.text),
            false => json::parse(&before.text),
        };
        let document = document.map_err(|cause| {
            Error::refused(format!("`{}` does not parse: {cause}", path.display()))
                .with_hint("correct it and try again; savoir has left it alone")
        })?;
        Ok(Self { path, before, document, changes: 0, kept: Vec::new() })
    }

    pub(crate) fn exists(&self) -> bool {
        self.before.exists
    }

    /// How many changes it has had since it was opened.
    pub(crate) fn changes(&self) -> usize {
        self.changes
    }

    pub(crate) fn get(&self, keys: &[&str]) -> Option<Value> {
        at(&self.document.value(), keys).cloned()
    }

    pub(crate) fn set(&mut self, keys: &[&str], value: &Value) -> Result<()> {
        if self.get(keys).as_ref() != Some(value) {
            self.changes += 1;
            self.document.set(keys, value).ok_or_else(|| self.wrong_type(keys))?;
        }
        Ok(())
    }

    /// Removes a key, and the keys above it that held nothing else.
    pub(crate) fn remove(&mut self, keys: &[&str]) {
        if self.get(keys).is_some() && self.document.remove(keys).is_some() {
            self.changes += 1;
            self.prune(&keys[..keys.len() - 1]);
        }
    }

    /// As [`Self::remove`], unless the user has given the key another value.
    pub(crate) fn remove_if(&mut self, keys: &[&str], value: &Value) {
        if self.get(keys).as_ref() == Some(value) {
            self.remove(keys);
        }
    }

    fn prune(&mut self, keys: &[&str]) {
        if !keys.is_empty()
            && self.kept.iter().all(|kept| kept != keys)
            && self.get(keys).is_some_and(|it| is_empty(&it))
        {
            self.remove(keys);
        }
    }

    /// Makes the list at `keys` hold `item` once, or not at all.
    pub(crate) fn set_listed(
        &mut self,
        keys: &[&str],
        item: &Value,
        is_listed: bool,
    ) -> Result<()> {
        let wanted = if is_listed { std::slice::from_ref(item) } else { &[] };
        self.replace_items(keys, |it| it == item, wanted)
    }

    /// Makes `wanted` the only items of a list that `is_ours` accepts.
    pub(crate) fn replace_items(
        &mut self,
        keys: &[&str],
        is_ours: impl Fn(&Value) -> bool,
        wanted: &[Value],
    ) -> Result<()> {
        let list = self.get(keys).unwrap_or_default();
        let ours: Vec<_> = list
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .filter(|(_, it)| is_ours(it))
            .collect();
        if ours.iter().map(|(_, it)| *it).eq(wanted) {
            return Ok(());
        }
        self.changes += 1;
        let removed =
            ours.iter().rev().try_for_each(|(index, _)| self.document.remove_item(keys, *index));
        let pushed = wanted.iter().try_for_each(|item| self.document.push(keys, item));
        self.prune(keys);
        removed.and(pushed).ok_or_else(|| self.wrong_type(keys))
    }

    /// Puts `value` in the place of a list's item. With none, the later items move up.
    pub(crate) fn replace_item(
        &mut self,
        keys: &[&str],
        index: usize,
        value: Option<&Value>,
    ) -> Result<()> {
        if self.get(keys).unwrap_or_default().get(index) == value {
            return Ok(());
        }
        self.changes += 1;
        let done = match value {
            Some(value) => self.document.set_item(keys, index, value),
            None => self.document.remove_item(keys, index),
        };
        self.prune(keys);
        done.ok_or_else(|| self.wrong_type(keys))
    }

    fn wrong_type(&self, keys: &[&str]) -> Error {
        Error::refused(format!(
            "`{}` has an unexpected value on the way to `{}`",
            self.path.display(),
            keys.join(".")
        ))
        .with_hint("correct it and try again; savoir has left it alone")
    }

    /// `None` when nothing changed.
    pub(crate) fn into_edit(self) -> Option<Edit> {
        let mut after = self.document.to_string();
        if !self.before.exists && !after.ends_with('\n') {
            after.push('\n');
        }
        (self.changes > 0).then_some(Edit {
            path: self.path,
            before: self.before,
            after: Some(after),
        })
    }
}
