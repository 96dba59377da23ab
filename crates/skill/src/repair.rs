//! Reads frontmatter that is not valid YAML as its author meant it.
//!
//! Each `key: value` entry is tried alone. One that fails is overwritten with spaces of the same
//! length, so that every span stays true, and gets its text back once the whole has parsed.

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
        Repair { text, draft: text[..range.end].into(), blanked: HashMap::new(), quirks };
    repair.replace_tabs(range.clone());
    repair.repair_entries(range.clone(), 0);
    match yaml::parse(&repair.draft[range.clone()], range.start) {
        Ok(mut root) => {
            repair.restore(&mut root);
            Ok(root)
        }
        // Nothing was repaired, so the first error is the one that the author needs.
        Err(_) if repair.blanked.is_empty() => Err(error),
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
    /// `text` with its faults blanked out. Every byte keeps its offset.
    draft: String,
    /// The span of each overwritten value, by the offset of its key.
    blanked: HashMap<usize, Range<usize>>,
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

    /// An entry starts at each key that is indented no more than the first.
    fn repair_entries(&mut self, range: Range<usize>, depth: usize) {
        let mut starts = Vec::new();
        let mut level = None;
        for (offset, line) in lines(&self.text[range.clone()]) {
            if key(line).is_some() && indent(line) <= *level.get_or_insert(indent(line)) {
                starts.push(range.start + offset);
            }
        }
        starts.push(range.end);
        for bounds in starts.windows(2) {
            self.repair_entry(bounds[0]..bounds[1], depth);
        }
    }

    fn repair_entry(&mut self, range: Range<usize>, depth: usize) {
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
        // Below a key, only the faulty entries are repaired. A description is prose, whatever it
        // looks like.
        let is_nested = text[after_colon..value.start].contains(['\n', '\r']);
        if is_nested && key != "description" && depth < limits::YAML_DEPTH {
            self.repair_entries(after_colon..range.end, depth + 1);
            if self.failure(range).is_none() {
                return;
            }
        }
        self.blank(value.clone());
        self.blanked.insert(key_start, value.clone());
        self.quirks.push(Quirk {
            kind: QuirkKind::Unquoted {
                key: key.into(),
                cause,
                meant: meant(&text[value.clone()]),
            },
            span: value,
        });
    }

    /// Why this part of the draft is not a valid entry, if it is not.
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

    /// Gives each blanked value its text back.
    fn restore(&self, node: &mut Node) {
        let Value::Map(entries) = &mut node.value else { return };
        for (key, value) in entries {
            match self.blanked.get(&key.span.start) {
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
    let inner = value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    fold(inner.filter(|text| has_only_apostrophes(text)).unwrap_or(value))
}

/// Whether every `'` stands between two letters.
fn has_only_apostrophes(text: &str) -> bool {
    text.match_indices('\'').all(|(at, _)| {
        text[..at].ends_with(char::is_alphabetic) && text[at + 1..].starts_with(char::is_alphabetic)
    })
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
