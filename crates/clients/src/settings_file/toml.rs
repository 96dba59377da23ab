//! TOML, edited in place.

use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TomlError};

use super::Syntax;

pub(super) fn parse(text: &str) -> Result<Box<dyn Syntax>, String> {
    let document: DocumentMut = text.parse().map_err(|error: TomlError| {
        let line =
            savoir_skill::text::Position::of(text, error.span().map_or(0, |span| span.start)).line;
        format!("{} on line {line}", error.message().trim())
    })?;
    Ok(Box::new(document))
}

/// The item at `keys`, with the tables above it made if need be.
fn item<'a>(document: &'a mut DocumentMut, keys: &[&str]) -> Option<&'a mut Item> {
    keys.iter().try_fold(document.as_item_mut(), |item, key| {
        let mut table = Table::new();
        table.set_implicit(true);
        let empty = if item.is_table() {
            Item::Table(table)
        } else {
            toml_edit::value(table.into_inline_table())
        };
        Some(item.as_table_like_mut()?.entry(key).or_insert(empty))
    })
}

impl Syntax for DocumentMut {
    fn value(&self) -> Value {
        toml_edit::de::from_document(self.clone()).unwrap_or_default()
    }

    fn set(&mut self, keys: &[&str], value: &Value) -> Option<()> {
        let item = item(self, keys)?;
        let mut value = value.serialize(ValueSerializer::new()).ok()?;
        *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *item = match value {
            toml_edit::Value::InlineTable(table) if item.is_table() => {
                Item::Table(table.into_table())
            }
            other => Item::Value(other),
        };
        Some(())
    }

    fn remove(&mut self, keys: &[&str]) -> Option<()> {
        let (last, above) = keys.split_last()?;
        item(self, above)?.as_table_like_mut()?.remove(last).map(drop)
    }

    fn set_item(&mut self, keys: &[&str], index: usize, value: &Value) -> Option<()> {
        let value = value.serialize(ValueSerializer::new()).ok()?;
        item(self, keys)?.as_array_mut().map(|list| drop(list.replace(index, value)))
    }

    fn push(&mut self, keys: &[&str], value: &Value) -> Option<()> {
        let value = value.serialize(ValueSerializer::new()).ok()?;
        item(self, keys)?.as_array_mut().map(|list| list.push(value))
    }

    fn remove_item(&mut self, keys: &[&str], index: usize) -> Option<()> {
        item(self, keys)?.as_array_mut().map(|list| drop(list.remove(index)))
    }
}
