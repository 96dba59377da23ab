//! How Mistral Vibe reads a skill: as strict YAML, with the standard's rules for a name.

use std::path::Path;

use savoir_skill::openai::OpenAiYaml;
use savoir_skill::{Document, Quirk, QuirkKind};
use serde_json::Value;

use crate::Problem;
use crate::reading::{self, KeyType, Reading};

const KEY_TYPES: &[KeyType] = &[
    KeyType::text("name"),
    KeyType::text("description"),
    KeyType::text("license"),
    KeyType::text("compatibility"),
    KeyType::text_or_list("allowed-tools"),
    KeyType { key: "metadata", accepts: Value::is_object, wanted: "a map" },
];
const POLICY_KEYS: [&str; 2] = ["allow_implicit_invocation", "products"];

pub(super) fn read(document: &Document) -> Result<Reading, Problem> {
    reading::check_quirks(document, forgives)?;
    if document.text[document.yaml_span.clone()].lines().any(has_tab_after_key) {
        let cause = "a tab follows a key of the frontmatter";
        return Err(Problem::new("yaml", cause, "put a space after the colon"));
    }
    reading::check_types(document, KEY_TYPES)?;
    let description = reading::filled_description(document)?;
    let name = reading::required_name(document)?;
    if !is_valid_name(&name) {
        let cause = "its name is not words of `a` to `z` and digits, joined by hyphens";
        return Err(Problem::new("name", cause, "rename the skill"));
    }
    reading::check_lengths(&name, description)?;
    Ok(Reading { manual: document.is_manual(), ..Reading::new(name, Some(description.into())) })
}

/// An `agents/openai.yaml` that it cannot understand makes the skill manual-only too.
pub(super) fn apply_policy(folder: &Path, reading: Reading) -> Reading {
    match OpenAiYaml::read(folder) {
        Ok(None) => reading,
        Ok(Some(file)) if is_understood(&file) => {
            Reading { manual: reading.manual || file.is_manual(), ..reading }
        }
        _ => {
            let cause = "it cannot read `agents/openai.yaml`, so the skill is manual-only";
            let misread = Problem::new("openai-yaml", cause, "run `savoir lint` on the skill");
            Reading { manual: true, misread: Some(misread), ..reading }
        }
    }
}

fn is_understood(file: &OpenAiYaml) -> bool {
    let is_strict_yaml = file
        .quirks
        .iter()
        .all(|it| matches!(it.kind, QuirkKind::Bom(_) | QuirkKind::RepeatedKey(_)));
    let has_known_policy = match &file.root.to_typed_json()["policy"] {
        Value::Object(policy) => policy.keys().all(|key| POLICY_KEYS.contains(&key.as_str())),
        other => other.is_null(),
    };
    is_strict_yaml && has_known_policy
}

fn forgives(document: &Document, quirk: &Quirk) -> bool {
    match quirk.kind {
        QuirkKind::Bom(_) | QuirkKind::RepeatedKey(_) => true,
        QuirkKind::Preamble => document.text.trim_start().starts_with("---"),
        QuirkKind::TabIndent | QuirkKind::Unquoted { .. } => false,
    }
}

fn has_tab_after_key(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, value)| !key.contains(' ') && value.starts_with('\t'))
}

fn is_valid_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.split('-').all(|word| !word.is_empty() && word.chars().all(is_plain))
}
