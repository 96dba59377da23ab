//! Edits to a frontmatter that leave every other byte as it was.

use std::ops::Range;

use crate::text::{lines, yaml_quoted};
use crate::yaml::{Node, Style, Value};
use crate::{Document, Fault};

impl Document {
    /// The file with `key` set to `value`, which is YAML.
    pub fn with_key(&self, key: &str, value: &str) -> Vec<u8> {
        let end = self.yaml_span.end;
        let span = self.lines_of(key).unwrap_or(end..end);
        self.spliced(span, &format!("{key}: {value}{}", self.line_end()))
    }

    pub fn without_keys(&self, keys: &[impl AsRef<str>]) -> Vec<u8> {
        let mut spans: Vec<_> = keys.iter().filter_map(|key| self.lines_of(key.as_ref())).collect();
        spans.sort_by_key(|span| span.start);
        let (mut kept, mut done) = (String::new(), 0);
        for span in spans {
            kept += self.text.get(done..span.start).unwrap_or_default();
            done = done.max(span.end);
        }
        self.spliced(0..done, &kept)
    }

    /// The file with this version, where it already has one or else under `metadata`.
    pub fn with_version(&self, version: &str) -> Result<Vec<u8>, Fault> {
        let edited = match self.version().filter(|node| !node.span.is_empty()) {
            Some(old) => Some(self.spliced(old.span.clone(), &self.in_style_of(old, version))),
            None => self.with_first_version(&yaml_quoted(version)),
        };
        // YAML has many layouts, so an edit counts only if it reads back.
        edited
            .filter(|bytes| {
                Self::parse(bytes).is_ok_and(|it| it.version_text().as_deref() == Some(version))
            })
            .ok_or_else(|| {
                let hint = "write `metadata` as indented `key: value` lines";
                Fault::new("metadata", "there is no place for a version", hint)
            })
    }

    /// `version` as YAML, quoted as the old value is where that keeps it a text.
    fn in_style_of(&self, old: &Node, version: &str) -> String {
        // Unquoted, 2.10 would read as the number 2.1.
        let is_never_a_number = version.matches('.').count() == 2 || version.starts_with('v');
        if self.text[old.span.clone()].starts_with('\'') {
            format!("'{version}'")
        } else if old.style == Style::Plain && is_never_a_number {
            version.into()
        } else {
            yaml_quoted(version)
        }
    }

    /// `None` if `metadata` has a value that is not a map.
    fn with_first_version(&self, quoted: &str) -> Option<Vec<u8>> {
        let (entry, end) = (format!("version: {quoted}"), self.line_end());
        let metadata = self.frontmatter.get("metadata");
        let empty_key =
            metadata.and_then(|it| it.entry("version")).or(self.frontmatter.entry("version"));
        if let Some((key, _)) = empty_key {
            let with_colon = key.span.start..key.span.end + 1;
            return Some(self.spliced(with_colon, &entry));
        }
        match metadata {
            Some(Node { value: Value::Map(entries), style: Style::Flow, span }) => {
                let comma = if entries.is_empty() { "" } else { ", " };
                let after_brace = span.start + 1;
                Some(self.spliced(after_brace..after_brace, &format!("{entry}{comma}")))
            }
            Some(Node { value: Value::Map(entries), .. }) if !entries.is_empty() => {
                let first = entries[0].0.span.start;
                let indent = &self.text[self.line_start(first)..first];
                Some(self.spliced(first..first, &format!("{entry}{end}{indent}")))
            }
            Some(node) if !node.span.is_empty() => None,
            _ => {
                let span =
                    self.lines_of("metadata").unwrap_or(self.yaml_span.end..self.yaml_span.end);
                Some(self.spliced(span, &format!("metadata:{end}  {entry}{end}")))
            }
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind(['\n', '\r']).map_or(0, |at| at + 1)
    }

    /// The whole lines of a top-level key, without the comments before the next one.
    fn lines_of(&self, key: &str) -> Option<Range<usize>> {
        let own = self.frontmatter.entry(key)?.0.span.start;
        let starts = self.frontmatter.entries().iter().map(|(key, _)| key.span.start);
        let next = starts.filter(|start| *start > own).min();
        let start = self.line_start(own);
        let block =
            &self.text[start..next.map_or(self.yaml_span.end, |next| self.line_start(next))];
        let content =
            lines(block).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        content.last().map(|(offset, line)| start..start + offset + line.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_finds_its_place_in_any_layout() {
        for (before, after) in [
            ("", "metadata:\n  version: \"2.10\"\n"),
            ("metadata:\n", "metadata:\n  version: \"2.10\"\n"),
            ("metadata:\n    a: b\n", "metadata:\n    version: \"2.10\"\n    a: b\n"),
            ("metadata: {a: b}\n", "metadata: {version: \"2.10\", a: b}\n"),
            ("metadata:\n  version:\n", "metadata:\n  version: \"2.10\"\n"),
            ("version: 2.9 # why\n", "version: \"2.10\" # why\n"),
            ("version: '2.9'\n", "version: '2.10'\n"),
        ] {
            let file =
                |lines| format!("\u{feff}---\nname: a\n{lines}---\nBody\n").replace('\n', "\r\n");
            let edited = Document::parse(file(before).as_bytes()).unwrap().with_version("2.10");
            assert_eq!(String::from_utf8(edited.unwrap()).unwrap(), file(after));
        }
    }
}
