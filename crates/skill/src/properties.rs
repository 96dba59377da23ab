//! A skill's properties and prompt block, in the forms that `skills-ref` prints.

use std::path::{Path, PathBuf};

use savoir_system::{Error, Result, fs};
use serde_json::{Map, Value as Json};

use crate::text::printable;
use crate::yaml::{Node, Value};
use crate::{Document, Fault, SKILL_FILE};

/// The instructions file that `path` is or holds. Like `skills-ref`, this accepts `skill.md`.
pub fn locate(path: &Path) -> Option<PathBuf> {
    let is_named = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE));
    if is_named && !path.is_dir() {
        return Some(path.to_owned());
    }
    let mut files = [SKILL_FILE, "skill.md"].into_iter().map(|name| path.join(name));
    let file = files.find(|at| at.symlink_metadata().is_ok())?;
    Some(if cfg!(target_os = "linux") { file } else { as_spelled(path).unwrap_or(file) })
}

/// macOS and Windows open `skill.md` when asked for `SKILL.md`. Only a listing tells them apart.
fn as_spelled(folder: &Path) -> Option<PathBuf> {
    let names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    // Capitals sort first.
    Some(folder.join(names.filter(|name| name.eq_ignore_ascii_case(SKILL_FILE)).min()?))
}

/// The standard keys of one skill.
#[derive(Debug)]
pub struct Properties {
    file: PathBuf,
    name: String,
    description: String,
    frontmatter: Node,
}

impl Properties {
    /// Reads a skill's folder or its `SKILL.md`.
    pub fn read(path: &Path) -> Result<Self> {
        let real = fs::canonicalize(path).map_err(|error| Error::io("open", path, error))?;
        let file = locate(&real).or_else(|| locate(path)).ok_or_else(|| {
            Error::refused(format!("`{}` holds no {SKILL_FILE}", path.display()))
                .with_hint("name the folder of one skill")
        })?;
        let fault = |fault: Fault| fault.in_file(&file);
        let document = Document::read(&file).map_err(fault)?;
        let description = document.description().map_err(fault)?.into_owned();
        let name = document.field("name").map(String::from).ok_or_else(|| {
            Error::refused(format!("`{}` has no name", file.display()))
                .with_hint("add a `name:` line with the name of its folder")
        })?;
        Ok(Self { file, name, description, frontmatter: document.frontmatter })
    }

    pub fn to_json(&self) -> Json {
        let mut json = Map::new();
        json.insert("name".into(), self.name.as_str().into());
        json.insert("description".into(), self.description.as_str().into());
        for key in ["license", "compatibility", "allowed-tools"] {
            json.extend(self.frontmatter.get(key).map(|node| (key.into(), node.to_json())));
        }
        let metadata = self.frontmatter.get("metadata").filter(|node| node.text() != Some(""));
        json.extend(metadata.map(|node| ("metadata".into(), string_map(node))));
        json.into()
    }
}

/// The standard makes metadata values strings, and `skills-ref` spells nested ones as Python does.
fn string_map(metadata: &Node) -> Json {
    let Value::Map(entries) = &metadata.value else { return metadata.to_json() };
    let spell = |node: &Node| node.text().map_or_else(|| python_literal(node), String::from);
    entries.iter().map(|(key, value)| (spell(key), spell(value))).collect()
}

fn python_literal(node: &Node) -> String {
    match &node.value {
        Value::Text(text) => {
            let text = text.replace('\\', "\\\\").replace('\n', "\\n").replace('\t', "\\t");
            if text.contains('\'') && !text.contains('"') {
                format!("\"{text}\"")
            } else {
                format!("'{}'", text.replace('\'', "\\'"))
            }
        }
        Value::List(items) => {
            format!("[{}]", items.iter().map(python_literal).collect::<Vec<_>>().join(", "))
        }
        Value::Map(entries) => {
            let pair =
                |(key, value): &_| format!("{}: {}", python_literal(key), python_literal(value));
            format!("{{{}}}", entries.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
    }
}

/// The `<available_skills>` block for these skills, with no budget.
pub fn to_prompt(skills: &[Properties]) -> String {
    let mut prompt = String::from("<available_skills>\n");
    for skill in skills {
        prompt += &format!(
            "<skill>\n<name>\n{}\n</name>\n<description>\n{}\n</description>\n\
             <location>\n{}\n</location>\n</skill>\n",
            escape(&skill.name),
            escape(&skill.description),
            crate::text::between_tags(&skill.file.to_string_lossy()),
        );
    }
    prompt + "</available_skills>"
}

/// As Python's `html.escape` does.
fn escape(text: &str) -> String {
    let text = printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace('\'', "&#x27;")
}
