//! Reads the cases of `evals/evals.json`.

use std::path::Path;

use savoir_skill::text::one_line;
use savoir_skill::tree::Tree;
use savoir_system::fs::TextFile;
use savoir_system::{Error, Result};
use serde_json::Value;

use super::assertion::Assertion;
use super::inputs;
use crate::eval::is_negative;

pub(super) const FILE: &str = "evals/evals.json";
pub(super) const SHAPE: &str = r#"{"evals": [{"prompt": "…", "assertions": ["…"]}]}"#;

pub(super) struct Case {
    /// Its name, its id or else its position.
    pub(super) id: String,
    pub(super) prompt: String,
    pub(super) expected_output: Option<String>,
    /// By their path in a run's folder.
    pub(super) inputs: Tree,
    pub(super) assertions: Vec<Assertion>,
    /// Its id and its JSON, which tell it from any other case.
    pub(super) written: String,
}

/// A case that should not trigger the skill has no output to test, and is left out.
pub(super) fn read_all(skill: &Path) -> Result<Vec<Case>> {
    let file = skill.join(FILE);
    let mut cases = Vec::new();
    for (at, written) in entries(&file)?.iter().enumerate() {
        if is_negative(written) {
            continue;
        }
        let id = id_of(written).unwrap_or_else(|| (at + 1).to_string());
        cases.push(Case::read(&id, written, skill).map_err(|error| {
            Error::invalid(format!("`{}`, case {id}: {error}", file.display()))
                .with_hint(error.hint().map_or(format!("write it as {SHAPE}"), String::from))
        })?);
    }
    Ok(cases)
}

/// How many assertions a skill's cases hold. A file that cannot be read holds none.
pub fn count_assertions(skill: &Path) -> usize {
    let entries = entries(&skill.join(FILE)).unwrap_or_default();
    entries.iter().filter(|it| !is_negative(it)).map(|it| written_assertions(it).count()).sum()
}

fn entries(file: &Path) -> Result<Vec<Value>> {
    let text = TextFile::read(file)?.text;
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let invalid = |cause: String| {
        Error::invalid(format!("`{}`: {cause}", file.display()))
            .with_hint(format!("write it as {SHAPE}"))
    };
    let content: Value = serde_json::from_str(&text).map_err(|it| invalid(it.to_string()))?;
    let list = [&content, &content["evals"], &content["evaluations"]]
        .into_iter()
        .find_map(Value::as_array);
    list.cloned().ok_or_else(|| invalid("it has no list `evals`".into()))
}

fn id_of(written: &Value) -> Option<String> {
    let name = ["name", "eval_name", "id"].iter().find_map(|key| written[key].as_str());
    name.map(one_line).or_else(|| written["id"].as_number().map(ToString::to_string))
}

/// The items of a list, or the one value that stands in its place.
fn listed(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn written_assertions(written: &Value) -> impl Iterator<Item = &Value> {
    let keys = ["assertions", "expectations", "expected_behavior"];
    keys.into_iter().flat_map(|key| listed(&written[key]))
}

impl Case {
    fn read(id: &str, written: &Value, skill: &Path) -> Result<Self> {
        let text_at = |key| written.get(key)?.as_str().filter(|text| !text.trim().is_empty());
        let prompt = text_at("prompt").or(text_at("query"));
        let prompt = prompt.ok_or_else(|| Error::invalid("it has no `prompt`"))?;
        let expected_output = text_at("expected_output");
        let mut assertions: Vec<Assertion> =
            written_assertions(written).map(Assertion::read).collect::<Result<_>>()?;
        if assertions.is_empty() {
            assertions.extend(expected_output.map(Assertion::prose));
        }
        Ok(Self {
            id: id.into(),
            prompt: prompt.into(),
            expected_output: expected_output.map(String::from),
            inputs: inputs::read(skill, listed(&written["files"]), prompt)?,
            assertions,
            written: format!("{id} {written}"),
        })
    }

    /// The prompt, and where its files are.
    pub(super) fn request(&self) -> String {
        if self.inputs.0.is_empty() {
            return self.prompt.clone();
        }
        let paths: Vec<&str> = self.inputs.0.keys().map(String::as_str).collect();
        format!("{}\n\nFiles in the working folder: {}", self.prompt, paths.join(", "))
    }
}
