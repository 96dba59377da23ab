//! Cuts a file into shell, other code and sentences.
//!
//! A model reads a page as it is written, so this goes by lines and not by how Markdown renders.

use std::ops::Range;

use savoir_skill::text::lines;

use super::pattern::ascii;
use crate::audit::{Role, Text};

/// A longer sentence or command is read in pieces, which keeps the audit linear.
pub(super) const PIECE_BYTES: usize = 4096;

const SHELLS: &str = "sh bash zsh ksh fish shell console terminal powershell pwsh ps1 bat cmd !";
const PROGRAMS: &str = "python python3 py javascript js jsx mjs cjs typescript ts tsx mts node \
    ruby rb perl pl php r go rust java kotlin swift c cpp csharp cs sql";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Shell,
    Program,
    Sentence,
}

#[derive(Clone)]
pub(super) struct Passage<'a> {
    pub(super) form: Form,
    pub(super) span: Range<usize>,
    pub(super) heading: &'a str,
    /// The line that introduces its block, list or table.
    pub(super) lead: &'a str,
}

pub(super) fn of<'a>(file: &Text<'a>) -> Vec<Passage<'a>> {
    let mut page = Page { text: file.text, passages: Vec::new(), heading: "", lead: "" };
    let whole = 0..file.text.len();
    if file.role == Role::Script {
        let extension = file.path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_program = match file.text.lines().next().filter(|line| line.starts_with("#!")) {
            Some(first) if ascii!(r"sh\b").is_match(first) => false,
            Some(_) => true,
            None => is_among(PROGRAMS, &extension),
        };
        page.push(if is_program { Form::Program } else { Form::Shell }, whole);
    } else {
        page.read_blocks();
    }
    page.passages
}

pub(super) fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// `span` in parts of at most [`PIECE_BYTES`], each of which repeats the end of the one before.
pub(super) fn pieces(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let step = if span.len() > PIECE_BYTES { PIECE_BYTES * 3 / 4 } else { PIECE_BYTES };
    span.clone().step_by(step).map(move |start| {
        let end = text.floor_char_boundary(span.end.min(start + PIECE_BYTES));
        text.floor_char_boundary(start)..end
    })
}

struct Page<'a> {
    text: &'a str,
    passages: Vec<Passage<'a>>,
    heading: &'a str,
    lead: &'a str,
}

impl<'a> Page<'a> {
    fn push(&mut self, form: Form, span: Range<usize>) {
        self.passages.push(Passage { form, span, heading: self.heading, lead: self.lead });
    }

    fn read_blocks(&mut self) {
        let mut lines = lines(self.text);
        let mut start = 0;
        while let Some((offset, line)) = lines.next() {
            let Some((marks, language)) = fence(line) else { continue };
            self.read_prose(start..offset);
            let closes = |line| fence(line).is_some_and(|it| it.0.starts_with(marks));
            let (end, closing) = lines.find(|it| closes(it.1)).unwrap_or((self.text.len(), ""));
            let before = self.text[start..offset].trim_end();
            self.lead = before.rsplit(['\n', '\r']).next().unwrap_or_default();
            self.read_block(&language.to_ascii_lowercase(), offset + line.len()..end);
            self.lead = "";
            start = end + closing.len();
        }
        self.read_prose(start..self.text.len());
    }

    fn read_block(&mut self, language: &str, span: Range<usize>) {
        if is_among(PROGRAMS, language) {
            self.push(Form::Program, span.clone());
        } else if language.is_empty() || is_among(SHELLS, language) {
            self.push(Form::Shell, span.clone());
        }
        if !is_among(PROGRAMS, language) && !is_among(SHELLS, language) {
            for (offset, line) in lines(&self.text[span.clone()]) {
                self.read_paragraph(span.start + offset..span.start + offset + line.len());
            }
        }
    }

    fn read_prose(&mut self, span: Range<usize>) {
        let mut start = span.start;
        for (offset, line) in lines(&self.text[span.clone()]) {
            if !continues_paragraph(line) || self.text[start..].starts_with('#') {
                self.read_outline(start..span.start + offset);
                start = span.start + offset;
            }
        }
        self.read_outline(start..span.end);
    }

    /// A paragraph, which may be the heading or the lead of the next ones.
    fn read_outline(&mut self, span: Range<usize>) {
        let paragraph = self.text[span.clone()].trim();
        let is_item = ascii!(r"^(?:[-*+] |[0-9]+[.)] |\|)").is_match(paragraph);
        let starts_table = paragraph.starts_with('|') && !self.lead.starts_with('|');
        if paragraph.starts_with('#') {
            (self.heading, self.lead) = (paragraph, "");
        } else if !is_item && !paragraph.is_empty() {
            self.lead = "";
        }
        self.read_paragraph(span);
        if starts_table || (!is_item && paragraph.trim_end_matches('*').ends_with(':')) {
            self.lead = paragraph;
        }
    }

    fn read_paragraph(&mut self, span: Range<usize>) {
        let bytes = self.text.as_bytes();
        let (mut start, mut is_code) = (span.start, false);
        for at in span.clone() {
            is_code ^= bytes[at] == b'`';
            let is_stop = matches!(bytes[at], b'.' | b'!' | b'?')
                && bytes.get(at + 1).is_some_and(u8::is_ascii_whitespace)
                && !is_code
                && !ascii!(r"(?:\be\.g|\bi\.e|\bex|\.|\s)$").is_match(self.end_of(start..at));
            if is_stop || at + 1 == span.end {
                let sentence = self.text[start..=at].trim_start();
                let first = at + 1 - sentence.len();
                for piece in pieces(self.text, first..first + sentence.trim_end().len()) {
                    self.push(Form::Sentence, piece);
                }
                start = at + 1;
            }
        }
    }

    fn end_of(&self, span: Range<usize>) -> &'a str {
        &self.text[self.text.floor_char_boundary(span.end.saturating_sub(4))..span.end]
    }
}

/// The marks and the language of a line that opens or closes a block of code.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    let language = rest.split_whitespace().next().unwrap_or_default();
    (marks.len() >= 3 && !rest.contains('`')).then_some((marks, language))
}

/// Not so a blank line, a heading, an item, a row, or a key of YAML, TOML or JSON.
fn continues_paragraph(line: &str) -> bool {
    !ascii!(r#"^\s*(?:$|[#|"{}\[]|[-*+] |---|[0-9]+[.)] |[\w-]+(?::\s| = ))"#).is_match(line)
}
