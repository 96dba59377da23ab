//! YAML as a tree with source spans. Scalars stay text, so that version `1.10` is never `1.1`.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use crate::limits;

/// The most text that a document may hold once its aliases are expanded.
const EXPANDED_BYTES: usize = 4 * limits::YAML_BYTES;
/// The parser numbers anchors from 1.
const NO_ANCHOR: usize = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub value: Value,
    pub style: Style,
    /// Bytes of the file's text.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    /// `|` or `>` text, or an indented list or map.
    Block,
    /// `[…]` or `{…}`.
    Flow,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The last key and value under that name.
    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.entries().iter().rfind(|(name, _)| name.text() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, value)| value)
    }

    /// A switch as people write it: `true`, `"false"`, `Yes`, `off`.
    pub fn switch(&self) -> Option<bool> {
        match self.text()?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// The number, switch or null that an ordinary YAML parser makes of an unquoted value.
    pub fn non_text(&self) -> Option<serde_json::Value> {
        match self.text().filter(|_| self.style == Style::Plain)? {
            "" | "~" | "null" | "Null" | "NULL" => Some(().into()),
            "true" | "True" | "TRUE" => Some(true.into()),
            "false" | "False" | "FALSE" => Some(false.into()),
            other => other.parse().ok().map(serde_json::Value::Number),
        }
    }

    /// The value as JSON, with every scalar a string.
    pub fn to_json(&self) -> serde_json::Value {
        self.json_with(|_| None)
    }

    /// The value as JSON, as an ordinary YAML parser reads it.
    pub fn to_typed_json(&self) -> serde_json::Value {
        self.json_with(Self::non_text)
    }

    fn json_with(&self, typed: fn(&Self) -> Option<serde_json::Value>) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => typed(self).unwrap_or_else(|| text.as_str().into()),
            Value::List(items) => items.iter().map(|item| item.json_with(typed)).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.text().unwrap_or_default(), value.json_with(typed)))
                .collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum YamlError {
    Syntax { message: String, offset: usize },
    TooLarge { message: String, offset: usize },
}

/// Parses one document. `base` is the offset of `source` in its file. Empty text is an empty map.
pub fn parse(source: &str, base: usize) -> Result<Node, YamlError> {
    let mut builder = Builder::default();
    if source.len() > limits::YAML_BYTES {
        let message = format!("the YAML is larger than {} KiB", limits::YAML_BYTES >> 10);
        return Err(YamlError::TooLarge { message, offset: base });
    }
    for event in Parser::new_from_str(source) {
        let (event, span) = event.map_err(|error| YamlError::Syntax {
            message: error.info(),
            offset: base + error.marker().byte_offset().unwrap_or(0),
        })?;
        let span = span.byte_range().unwrap_or_default();
        builder.accept(event, base + span.start..base + span.end)?;
    }
    let empty = Node { value: Value::Map(Vec::new()), style: Style::Block, span: base..base };
    Ok(builder.root.unwrap_or(empty))
}

fn syntax_error(message: &str, offset: usize) -> YamlError {
    YamlError::Syntax { message: message.into(), offset }
}

/// What a value weighs once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

/// A list or a map whose end has not come yet.
struct Open {
    node: Node,
    anchor: usize,
    /// In a map, the key that waits for its value.
    key: Option<Node>,
    /// The document's size when it started. Its own size is the growth since.
    size_before: Size,
}

/// Builds the tree from the parser's events.
#[derive(Default)]
struct Builder {
    /// Outermost first.
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Size)>,
    /// Of the document so far. An alias counts each time, so a small file cannot fill the memory.
    size: Size,
    root: Option<Node>,
}

impl Builder {
    fn accept(&mut self, event: Event<'_>, span: Range<usize>) -> Result<(), YamlError> {
        let offset = span.start;
        let size_before = self.size;
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => Style::Block,
                    _ => Style::Quoted,
                };
                // The parser spells a missing value `~`.
                let text = if span.is_empty() { String::new() } else { value.into_owned() };
                self.grow(Size { nodes: 1, bytes: text.len() }, offset)?;
                self.attach(Node { value: Value::Text(text), style, span }, anchor_id, size_before);
            }
            Event::Alias { anchor_id, .. } => {
                // An anchor is known only once its value is complete.
                let known = self.anchors.get(&anchor_id).cloned();
                let (node, size) =
                    known.ok_or_else(|| syntax_error("an alias refers to itself", offset))?;
                self.grow(size, offset)?;
                self.attach(Node { span, ..node }, NO_ANCHOR, size_before);
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                self.start(Value::List(Vec::new()), style, anchor_id, span)?;
            }
            Event::MappingStart { style, anchor_id, .. } => {
                self.start(Value::Map(Vec::new()), style, anchor_id, span)?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some(Open { mut node, anchor, size_before, .. }) = self.open.pop() {
                    // A block ends with its last value, and `[…]` with its bracket.
                    if node.style == Style::Flow {
                        node.span.end = node.span.end.max(span.end);
                    }
                    self.attach(node, anchor, size_before);
                }
            }
            Event::DocumentStart { .. } if self.root.is_some() => {
                return Err(syntax_error("a second YAML document starts here", offset));
            }
            _ => {}
        }
        Ok(())
    }

    fn start(
        &mut self,
        value: Value,
        style: StructureStyle,
        anchor: usize,
        span: Range<usize>,
    ) -> Result<(), YamlError> {
        if self.open.len() >= limits::YAML_DEPTH {
            let message = format!("the YAML nests deeper than {} levels", limits::YAML_DEPTH);
            return Err(YamlError::TooLarge { message, offset: span.start });
        }
        let size_before = self.size;
        self.grow(Size { nodes: 1, bytes: 0 }, span.start)?;
        let style = if style == StructureStyle::Flow { Style::Flow } else { Style::Block };
        self.open.push(Open { node: Node { value, style, span }, anchor, key: None, size_before });
        Ok(())
    }

    fn grow(&mut self, by: Size, offset: usize) -> Result<(), YamlError> {
        self.size = Size { nodes: self.size.nodes + by.nodes, bytes: self.size.bytes + by.bytes };
        let limit = if self.size.nodes > limits::YAML_NODES {
            format!("{} values", limits::YAML_NODES)
        } else if self.size.bytes > EXPANDED_BYTES {
            format!("{} KiB", EXPANDED_BYTES >> 10)
        } else {
            return Ok(());
        };
        let message = format!("the YAML and its aliases expand past the limit of {limit}");
        Err(YamlError::TooLarge { message, offset })
    }

    /// Puts a complete value in its parent, or makes it the root.
    fn attach(&mut self, node: Node, anchor: usize, before: Size) {
        if anchor != NO_ANCHOR {
            let (nodes, bytes) = (self.size.nodes - before.nodes, self.size.bytes - before.bytes);
            self.anchors.insert(anchor, (node.clone(), Size { nodes, bytes }));
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(node);
            return;
        };
        parent.node.span.end = parent.node.span.end.max(node.span.end);
        match (&mut parent.node.value, parent.key.take()) {
            (Value::List(items), _) => items.push(node),
            (Value::Map(entries), Some(key)) => entries.push((key, node)),
            _ => parent.key = Some(node),
        }
    }
}
