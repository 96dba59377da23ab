//! A parsed `SKILL.md`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use savoir_system::fs;

use crate::yaml::{Node, Style, Value, YamlError};
use crate::{Fault, Quirk, QuirkKind, frontmatter, limits, repair};

/// The frontmatter keys that the standard defines.
pub const STANDARD_KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/// A `SKILL.md`, read leniently. Every span is a range of bytes in `text`.
#[derive(Clone, Debug)]
pub struct Document {
    /// The whole file, without a byte order mark.
    pub text: String,
    /// A map of every key, standard or not.
    pub frontmatter: Node,
    /// The text between the two `---` lines.
    pub yaml_span: Range<usize>,
    pub body_start: usize,
    /// The faults that were forgiven in reading it.
    pub quirks: Vec<Quirk>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, Fault> {
        Self::parse(&fs::read_limited(path, limits::SKILL_FILE_BYTES)?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let (text, mut quirks) = decode(bytes)?;
        let split = frontmatter::split(&text)?;
        if split.opening > 0 {
            quirks.push(Quirk { kind: QuirkKind::Preamble, span: 0..split.opening });
        }
        let frontmatter = parse_map(&text, split.yaml.clone(), &mut quirks)?;
        Ok(Self { text, frontmatter, yaml_span: split.yaml, body_start: split.body, quirks })
    }

    /// The instructions, without the blank lines around them.
    pub fn body(&self) -> &str {
        let body = self.text[self.body_start..].trim_end();
        // The first line keeps its indent, which may make it a code block.
        let blank = &body[..body.len() - body.trim_start().len()];
        &body[blank.rfind(['\n', '\r']).map_or(0, |end| end + 1)..]
    }

    /// A key's value as trimmed text, if it has any. Prose that YAML took for a list or a map,
    /// such as `[beta]` or an indented `Use when: …`, comes back as it was written.
    pub fn field(&self, key: &str) -> Option<Cow<'_, str>> {
        let node = self.frontmatter.get(key)?;
        let text = match (&node.value, node.style) {
            (Value::Text(text), _) => text.trim().into(),
            (Value::List(items), Style::Block) => {
                Cow::from(items.iter().map(|item| self.prose(item)).collect::<Vec<_>>().join(" "))
            }
            _ => self.prose(node).into(),
        };
        (!text.is_empty()).then_some(text)
    }

    fn prose(&self, node: &Node) -> String {
        repair::fold(node.text().or(self.text.get(node.span.clone())).unwrap_or_default())
    }

    /// Fails without a description, as an agent would.
    pub fn described(self) -> Result<Self, Fault> {
        self.description()?;
        Ok(self)
    }

    /// The description, without which an agent cannot choose the skill.
    pub fn description(&self) -> Result<Cow<'_, str>, Fault> {
        self.field("description").ok_or_else(|| {
            let hint = "add a `description:` that says what the skill does and when to use it";
            Fault::new("description", "the description is missing or empty", hint)
        })
    }

    /// Whether `disable-model-invocation` keeps the skill from firing by itself.
    pub fn is_manual(&self) -> bool {
        self.frontmatter.get("disable-model-invocation").and_then(Node::switch) == Some(true)
    }

    /// The line end that the file uses.
    pub(crate) fn line_end(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The file's bytes with `text` in place of `span`. A byte order mark is kept, as UTF-8.
    pub fn spliced(&self, span: Range<usize>, text: &str) -> Vec<u8> {
        let has_bom = self.quirks.iter().any(|quirk| matches!(quirk.kind, QuirkKind::Bom(_)));
        let bom = if has_bom { "\u{feff}" } else { "" };
        [bom, &self.text[..span.start], text, &self.text[span.end..]].concat().into()
    }

    /// The text of its version, if it has one.
    pub fn version_text(&self) -> Option<String> {
        self.version()?.text().map(crate::text::one_line).filter(|text| !text.is_empty())
    }

    /// The value of `metadata.version`, or else of a top-level `version`.
    pub fn version(&self) -> Option<&Node> {
        let nested = self.frontmatter.get("metadata").and_then(|metadata| metadata.get("version"));
        nested.or(self.frontmatter.get("version")).filter(|node| node.text().is_some())
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(String, Vec<Quirk>), Fault> {
    let fs::Decoded { text, bom, damaged } = fs::decode(bytes);
    if damaged {
        let fault = Fault::new("encoding", "the file is not valid UTF-8", "save it as UTF-8");
        return Err(fault.at(&text, text.find('\u{fffd}').unwrap_or(0)));
    }
    let quirks = bom.map(|encoding| Quirk { kind: QuirkKind::Bom(encoding), span: 0..0 });
    Ok((text, quirks.into_iter().collect()))
}

pub(crate) fn parse_map(
    text: &str,
    range: Range<usize>,
    quirks: &mut Vec<Quirk>,
) -> Result<Node, Fault> {
    let root = repair::parse(text, range.clone(), quirks).map_err(|error| match error {
        YamlError::Syntax { message, offset } => {
            let hint = "check the indentation, and quote values that hold punctuation";
            Fault::new("yaml", format!("invalid YAML: {message}"), hint).at(text, offset)
        }
        YamlError::TooLarge { message, offset } => {
            Fault::new("yaml", message, "move data to a file of its own").at(text, offset)
        }
    })?;
    if !matches!(root.value, Value::Map(_)) {
        let fault = Fault::new("yaml", "the YAML is not a map", "write one `key: value` a line");
        return Err(fault.at(text, range.start));
    }
    find_repeated_keys(&root, quirks);
    Ok(root)
}

fn find_repeated_keys(node: &Node, quirks: &mut Vec<Quirk>) {
    let mut seen = HashSet::new();
    for (key, value) in node.entries() {
        if let Some(name) = key.text().filter(|name| !seen.insert(*name)) {
            quirks
                .push(Quirk { kind: QuirkKind::RepeatedKey(name.into()), span: key.span.clone() });
        }
        find_repeated_keys(value, quirks);
    }
    node.items().iter().for_each(|item| find_repeated_keys(item, quirks));
}
