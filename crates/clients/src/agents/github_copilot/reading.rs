//! How Copilot CLI reads a `SKILL.md`: as strict YAML, with a type for each key that it knows.

use savoir_skill::text::one_line;
use savoir_skill::{Document, QuirkKind};
use serde_json::Value;

use crate::Problem;
use crate::reading::{self, KeyType, Reading};

const KEY_TYPES: &[KeyType] = &[
    KeyType::text("name"),
    KeyType::text("description"),
    KeyType::text("argument-hint"),
    KeyType::text_or_list("allowed-tools"),
    switch("user-invocable"),
    switch("disable-model-invocation"),
];

const fn switch(key: &'static str) -> KeyType {
    KeyType { key, accepts: Value::is_boolean, wanted: "`true` or `false`, without quotes" }
}

pub(super) fn read(folder_name: &str, document: &Document) -> Result<Reading, Problem> {
    reading::check_quirks(document, |_, quirk| quirk.kind == QuirkKind::Bom("UTF-8"))?;
    reading::check_types(document, KEY_TYPES)?;
    let name = document.field("name").unwrap_or(folder_name.into());
    if !is_valid_name(&name) {
        let cause = "its name has an accent or a sign that is not one of `-_.:`";
        return Err(Problem::new("name", cause, "use `a` to `z`, digits and hyphens"));
    }
    let (description, misread) = match document.frontmatter.get("description") {
        Some(node) => (reading::description_text(node)?.trim().into(), None),
        None => {
            let cause = "it has no description, so the start of its text stands for one";
            let first_line = document.body().lines().next().unwrap_or_default();
            (one_line(first_line), Some(reading::bad_description(cause)))
        }
    };
    reading::check_lengths(&name, if misread.is_some() { "" } else { &description })?;
    let name = name.replace(' ', "-");
    Ok(Reading { manual: document.is_manual(), misread, ..Reading::new(name, Some(description)) })
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.: ".contains(c))
}
