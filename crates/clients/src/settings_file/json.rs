//! JSON, with the comments and trailing commas that agents accept.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::Syntax;

pub(super) fn parse(text: &str) -> Result<Box<dyn Syntax>, String> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    Ok(Box::new(root))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}

/// The object that holds the last key, made if need be, and that key.
fn parent<'a>(root: &CstRootNode, keys: &[&'a str]) -> Option<(CstObject, &'a str)> {
    let (last, above) = keys.split_last()?;
    let mut object = root.object_value_or_create()?;
    let mut above = above.iter();
    while let Some(key) = above.next() {
        object = match object.array_value(key) {
            Some(list) => list.elements().get(above.next()?.parse::<usize>().ok()?)?.as_object()?,
            None => object.object_value_or_create(key)?,
        };
    }
    Some((object, last))
}

impl Syntax for CstRootNode {
    fn value(&self) -> Value {
        self.to_serde_value().unwrap_or_default()
    }

    fn set(&mut self, keys: &[&str], value: &Value) -> Option<()> {
        let (object, key) = parent(self, keys)?;
        match object.get(key) {
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Some(())
    }

    fn remove(&mut self, keys: &[&str]) -> Option<()> {
        let (object, key) = parent(self, keys)?;
        object.get(key).map(|property| property.remove())
    }

    fn push(&mut self, keys: &[&str], value: &Value) -> Option<()> {
        let (object, key) = parent(self, keys)?;
        object.array_value_or_create(key).map(|list| drop(list.append(input(value))))
    }

    fn set_item(&mut self, keys: &[&str], index: usize, value: &Value) -> Option<()> {
        let (object, key) = parent(self, keys)?;
        let item = object.array_value(key)?.elements().into_iter().nth(index)?;
        item.as_object()?.replace_with(input(value)).map(drop)
    }

    fn remove_item(&mut self, keys: &[&str], index: usize) -> Option<()> {
        let (object, key) = parent(self, keys)?;
        object.array_value(key)?.elements().into_iter().nth(index).map(|item| item.remove())
    }
}
