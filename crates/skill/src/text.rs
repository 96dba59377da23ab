//! Positions in a text, its cost in tokens, and forms of it that are safe to show.

use std::borrow::{Borrow, Cow};

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let (line, last) = lines(before).fold((0, ""), |(count, _), (_, line)| (count + 1, line));
        if before.is_empty() || before.ends_with(['\n', '\r']) {
            Self { line: line + 1, column: 1 }
        } else {
            Self { line, column: last.chars().count() + 1 }
        }
    }
}

/// Each line with its offset and its ending, which is LF, CRLF or CR, as in YAML and Markdown.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (next, &text.as_bytes()[next..]);
        next += match rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')) {
            Some(end) if rest[end..].starts_with(b"\r\n") => end + 2,
            Some(end) => end + 1,
            None => rest.len(),
        };
        (next > start).then(|| (start, &text[start..next]))
    })
}

/// Codex's estimate too. No one tokenizer fits every model, and loading one takes longer than a
/// whole request.
pub const BYTES_PER_TOKEN: usize = 4;

pub fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

/// Characters that drive a terminal or reorder what a reader sees.
fn is_unsafe(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with `\n` line ends, and U+FFFD in place of control characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.replace("\r\n", "\n").replace('\r', "\n").replace(is_unsafe, "\u{fffd}").into()
}

/// `text` as one printable line, with single spaces.
pub fn one_line(text: &str) -> String {
    // Most texts already are, and this test is vectorised.
    let trimmed = text.trim_ascii();
    if trimmed.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'))
        && !trimmed.contains("  ")
    {
        return trimmed.into();
    }
    let words: Vec<&str> = text.split(is_breaking_space).filter(|word| !word.is_empty()).collect();
    printable(&words.join(" ")).into_owned()
}

/// French typography puts no-break spaces before `:` and inside `« »`; they are part of the text.
fn is_breaking_space(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\u{a0}' | '\u{202f}')
}

/// `text` as part of a line between tags: it can neither end the line nor open or close a tag.
pub fn between_tags(text: &str) -> Cow<'_, str> {
    let breaks_line = |c| is_unsafe(c) || matches!(c, '\n' | '\u{2028}' | '\u{2029}');
    if !text.contains(|c| matches!(c, '<' | '>') || breaks_line(c)) {
        return text.into();
    }
    text.replace('<', "&lt;").replace('>', "&gt;").replace(breaks_line, "\u{fffd}").into()
}

/// At most `limit` characters of `text`, cut between words, with `…` where it was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    let mut ends = text.char_indices().map(|(offset, _)| offset).skip(limit.saturating_sub(1));
    let (Some(end), Some(_)) = (ends.next(), ends.next()) else { return text.into() };
    // Chinese and Japanese have no spaces: any of their characters ends a word.
    let boundary = text[..end].char_indices().rev().find_map(|(offset, c)| match c {
        ' ' => Some(offset),
        _ => is_ideographic(c).then(|| offset + c.len_utf8()),
    });
    let end = if text[end..].starts_with(' ') { end } else { boundary.unwrap_or(end) };
    format!("{}…", &text[..end]).into()
}

/// Whether `c` belongs to a script written without spaces between words.
pub fn is_ideographic(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

/// `text` as a quoted YAML value on one line, which every parser reads back unchanged.
pub fn yaml_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            // Some clients end the frontmatter at any `---`.
            '-' if quoted.ends_with("--") => quoted += "\\u002d",
            _ if c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
            {
                quoted += &format!("\\u{:04x}", u32::from(c));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// `1 skill`, `2 skills`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b, c and 4 more`, on one line.
pub fn some_of(names: &[impl Borrow<str>]) -> String {
    const NAMED: usize = 6;
    let named = one_line(&names[..names.len().min(NAMED)].join(", "));
    match names.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// `text` in lower case and without accents. The index stores folded words, so a change here
/// needs a new index format.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            'œ' | 'Œ' => folded.push_str("oe"),
            '’' => folded.push('\''),
            _ if c.is_ascii() => folded.push(c.to_ascii_lowercase()),
            _ => decompose_compatible(c, |part| {
                folded.extend(part.to_lowercase().filter(|part| !is_combining_mark(*part)));
            }),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_stops_between_words() {
        assert_eq!(shorten("un été chaud", 12), "un été chaud");
        assert_eq!(shorten("un été chaud", 11), "un été…");
        assert_eq!(shorten("un été chaud", 7), "un été…");
        assert_eq!(shorten("un été chaud", 6), "un…");
        assert_eq!(shorten("PDF 確定申告を作成", 8), "PDF 確定申…");
    }

    #[test]
    fn positions_count_characters_under_any_line_end() {
        for text in ["a\néé!", "a\r\néé!", "a\réé!"] {
            assert_eq!(Position::of(text, text.len() - 1), Position { line: 2, column: 3 });
        }
    }

    #[test]
    fn safe_forms_hold_no_escape_or_tag() {
        assert_eq!(one_line(" a\n\x1b[2J  b\u{2028}c"), "a \u{fffd}[2J b c");
        assert_eq!(between_tags("</x>\n"), "&lt;/x&gt;\u{fffd}");
    }
}
