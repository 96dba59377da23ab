//! TOML, edited in place.

use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TomlError};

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
        if item.is_array() || item.is_array_of_tables() {
            let position = position_of_name(item, key)?;
            return item.get_mut(position);
        }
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

fn position_of_name(list: &Item, name: &str) -> Option<usize> {
    let mut items = (0..).map_while(|position| list.get(position));
    items.position(|item| item.get("name").and_then(Item::as_str) == Some(name))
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
        let list = item(self, keys)?;
        // `item` has just made this table, since there was no list.
        if list.as_table_like().is_some_and(|table| table.is_empty()) {
            let has_sections = list.is_table() && value.is_inline_table();
            *list = match has_sections {
                true => ArrayOfTables::new().into(),
                false => toml_edit::value(Array::new()),
            };
        }
        match (list, value) {
            (Item::ArrayOfTables(sections), toml_edit::Value::InlineTable(table)) => {
                sections.push(table.into_table());
            }
            (list, value) => list.as_array_mut()?.push(value),
        }
        Some(())
    }

    fn remove_item(&mut self, keys: &[&str], index: usize) -> Option<()> {
        match item(self, keys)? {
            Item::ArrayOfTables(sections) => drop(sections.remove(index)),
            list => drop(list.as_array_mut()?.remove(index)),
        }
        Some(())
    }
}
