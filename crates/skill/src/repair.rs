//! Reads frontmatter that is not valid YAML as its author meant it.
//!
//! Each `key: value` entry is tried alone. One that fails is overwritten with a placeholder of the
//! same length, so that every span stays true, and gets its text back once the whole has parsed.

use std::collections::HashMap;
use std::ops::Range;

use crate::text::lines;
use crate::yaml::{self, Node, Style, Value, YamlError};
use crate::{Quirk, QuirkKind, limits};

/// Parses `text[range]`, adding to `quirks` what had to be forgiven.
pub(crate) fn parse(
    text: &str,
    range: Range<usize>,
    quirks: &mut Vec<Quirk>,
) -> Result<Node, YamlError> {
    let error = match yaml::parse(&text[range.clone()], range.start) {
        Err(error @ YamlError::Syntax { .. }) => error,
        parsed => return parsed,
    };
    let mut repair =
        Repair { text, draft: text[..range.end].into(), values: HashMap::new(), quirks };
    repair.replace_tabs(range.clone());
    repair.entries(range.clone(), 0);
    match yaml::parse(&repair.draft[range.clone()], range.start) {
        Ok(mut root) => {
            repair.restore(&mut root);
            Ok(root)
        }
        Err(_) if repair.values.is_empty() => Err(error),
        failed => failed,
    }
}

/// `text` with its line breaks folded, as YAML folds an unquoted value.
pub(crate) fn fold(text: &str) -> String {
    let parts = lines(text).map(|(_, line)| line.trim()).filter(|line| !line.is_empty());
    parts.collect::<Vec<_>>().join(" ")
}

struct Repair<'a> {
    text: &'a str,
    draft: String,
    /// The span of each overwritten value, by the offset of its key.
    values: HashMap<usize, Range<usize>>,
    quirks: &'a mut Vec<Quirk>,
}

impl Repair<'_> {
    fn replace_tabs(&mut self, range: Range<usize>) {
        for (offset, line) in lines(&self.text[range.clone()]) {
            let start = range.start + offset;
            let span = start..start + indent(line);
            if self.text[span.clone()].contains('\t') && !line.trim().is_empty() {
                self.blank(span.clone());
                self.quirks.push(Quirk { kind: QuirkKind::TabIndent, span });
            }
        }
    }

    fn entries(&mut self, range: Range<usize>, depth: usize) {
        let mut starts = Vec::new();
        let mut level = None;
        for (offset, line) in lines(&self.text[range.clone()]) {
            if key(line).is_some() && indent(line) <= *level.get_or_insert(indent(line)) {
                starts.push(range.start + offset);
            }
        }
        starts.push(range.end);
        for bounds in starts.windows(2) {
            self.entry(bounds[0]..bounds[1], depth);
        }
    }

    fn entry(&mut self, range: Range<usize>, depth: usize) {
        let text = self.text;
        let entry = &text[range.clone()];
        let (Some(key), Some(cause)) = (key(entry), self.failure(range.clone())) else { return };
        let key_start = range.start + indent(entry);
        let after_colon = range.start + entry.find(':').unwrap_or_default() + 1;
        let value = value_span(text, after_colon..range.end);
        // An alias fails alone, because its anchor is in another entry.
        if text[value.clone()].strip_prefix('*').is_some_and(|name| name.chars().all(is_key_char)) {
            return;
        }
        let is_nested = text[after_colon..value.start].contains(['\n', '\r']);
        if is_nested && key != "description" && depth < limits::YAML_DEPTH {
            self.entries(after_colon..range.end, depth + 1);
            if self.failure(range).is_none() {
                return;
            }
        }
        self.blank(value.clone());
        self.values.insert(key_start, value.clone());
        self.quirks.push(Quirk {
            kind: QuirkKind::Unquoted {
                key: key.into(),
                cause,
                meant: meant(&text[value.clone()]),
            },
            span: value,
        });
    }

    fn failure(&self, range: Range<usize>) -> Option<String> {
        match yaml::parse(&self.draft[range], 0) {
            Ok(Node { value: Value::Text(_), .. }) => Some("no space after the colon".into()),
            Err(YamlError::Syntax { message, .. }) => Some(message),
            _ => None,
        }
    }

    fn blank(&mut self, span: Range<usize>) {
        self.draft.replace_range(span.clone(), &" ".repeat(span.len()));
    }

    fn restore(&self, node: &mut Node) {
        let Value::Map(entries) = &mut node.value else { return };
        for (key, value) in entries {
            match self.values.get(&key.span.start) {
                Some(span) => {
                    let text = Value::Text(meant(&self.text[span.clone()]));
                    *value = Node { value: text, style: Style::Plain, span: span.clone() };
                }
                None => self.restore(value),
            }
        }
    }
}

/// A broken value as text, without single quotes that only apostrophes broke: `'Rédige l'avoir'`.
fn meant(value: &str) -> String {
    let has_only_apostrophes = |inner: &&str| {
        inner.match_indices('\'').all(|(at, _)| {
            inner[..at].ends_with(char::is_alphabetic)
                && inner[at + 1..].starts_with(char::is_alphabetic)
        })
    };
    let inner = value.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
    fold(inner.filter(has_only_apostrophes).unwrap_or(value))
}

/// `range` without the blanks around it and the comment lines after it.
fn value_span(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    let end = lines(&text[start..range.end])
        .filter(|(offset, line)| *offset == 0 || !(line.trim().is_empty() || line.starts_with('#')))
        .last()
        .map_or(start, |(offset, line)| start + offset + line.trim_end().len());
    start..end
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn is_key_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// The key that `line` opens with. `https://…` on a line of its own is no key.
fn key(line: &str) -> Option<&str> {
    let (key, rest) = line[indent(line)..].split_once(':')?;
    let key = key.trim_end_matches(' ');
    (!key.is_empty() && key.chars().all(is_key_char) && !rest.starts_with("//")).then_some(key)
}
