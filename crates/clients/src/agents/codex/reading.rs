//! How Codex reads a skill's `SKILL.md` and its `agents/openai.yaml`.

use std::path::Path;

use savoir_skill::openai::OpenAiYaml;
use savoir_skill::text::{lines, one_line};
use savoir_skill::yaml::{Node, Value};
use savoir_skill::{Document, Quirk, QuirkKind, limits};

use crate::Problem;
use crate::reading::{self, Reading};

/// The keys that it reads. It minds no other being given twice.
const KEYS: [&str; 3] = ["name", "description", "metadata"];

pub(super) fn read(folder_name: &str, document: &Document) -> Result<Reading, Problem> {
    reading::up_to_dashes(document, find_end, |document| {
        reading::check_quirks(document, forgives)?;
        check_metadata(document)?;
        let description = one_line(reading::filled_description(document)?);
        Ok(Reading::new(name(folder_name, document)?, Some(description)))
    })
}

/// A line of `---` ends the frontmatter, however far it is indented.
fn find_end(yaml: &str) -> Option<usize> {
    lines(yaml).find(|(_, line)| line.trim() == "---").map(|(offset, _)| offset)
}

fn forgives(document: &Document, quirk: &Quirk) -> bool {
    match &quirk.kind {
        QuirkKind::Bom(_) | QuirkKind::Preamble | QuirkKind::TabIndent => false,
        QuirkKind::RepeatedKey(key) => !KEYS.contains(&key.as_str()),
        QuirkKind::Unquoted { .. } => reading::can_be_quoted(reading::text_of(document, quirk)),
    }
}

fn check_metadata(document: &Document) -> Result<(), Problem> {
    match document.frontmatter.get("metadata") {
        Some(node) if !matches!(node.value, Value::Map(_)) && node.non_text().is_none() => {
            let fix = "write `key: value` lines under it";
            Err(Problem::new("metadata", "`metadata` is not a map", fix))
        }
        _ => Ok(()),
    }
}

fn name(folder_name: &str, document: &Document) -> Result<String, Problem> {
    match document.field("name") {
        None => Ok(folder_name.into()),
        Some(name) if name.chars().count() > limits::NAME_CHARS => {
            Err(Problem::new("name", "its name is longer than 64 characters", "shorten the name"))
        }
        Some(name) => Ok(name.into()),
    }
}

/// Applies the `policy` of `agents/openai.yaml`.
pub(super) fn apply_policy(folder: &Path, reading: Reading) -> Result<Reading, Problem> {
    // It discards the whole file for one fault, or one value of the wrong type.
    let file = match OpenAiYaml::read(folder) {
        Ok(Some(file)) if file.quirks.is_empty() => file,
        _ => return Ok(reading),
    };
    let products = file.root.get("policy").and_then(|policy| policy.get("products"));
    let products = products.map_or(&[][..], Node::items);
    let names_codex =
        products.iter().filter_map(Node::text).any(|it| it.eq_ignore_ascii_case("codex"));
    if !products.is_empty() && !names_codex {
        return Err(Problem::new(
            "products",
            "`policy.products` leaves Codex out",
            "add `codex` to it in `agents/openai.yaml`",
        ));
    }
    let manual = file.implicit_policy().and_then(Node::non_text) == Some(false.into());
    Ok(Reading { manual, ..reading })
}
