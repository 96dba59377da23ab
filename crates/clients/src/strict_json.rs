//! What savoir forgives in a JSON file, and some agents do not.

use std::ops::Range;
use std::path::Path;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use savoir_skill::text::Position;
use savoir_system::fs::TextFile;

use crate::doctor::Repair;
use crate::hook_fault::HookFault;

const BOM: char = '\u{feff}';

/// A departure from JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Bom,
    Comment,
    TrailingComma,
}

/// Why an agent that takes none of the `refused` flaws does not read `file`.
pub(crate) fn fault(file: &Path, refused: &[Flaw]) -> Option<HookFault> {
    let text = TextFile::read_verbatim(file).ok()?.text;
    let mut flaws = flaws(&text);
    flaws.retain(|(flaw, _)| refused.contains(flaw));
    // A comment is the user's own text, so only they may take it out.
    let comment = flaws.iter().find(|(flaw, _)| *flaw == Flaw::Comment);
    let (flaw, range) = comment.or(flaws.first())?;
    let line = Position::of(&text, range.start).line;
    let (cause, fix) = match flaw {
        Flaw::Bom => ("it starts with a byte order mark (BOM)".into(), "save it without one"),
        Flaw::Comment => (format!("line {line} has a comment"), "move its comments elsewhere"),
        Flaw::TrailingComma => (format!("line {line} has a trailing comma"), "remove the comma"),
    };
    let repair = comment.is_none().then(|| {
        let summary = format!("make `{}` plain JSON", file.display());
        Repair::rewrite(summary, file, text.clone(), without(&text, &flaws))
    });
    Some(HookFault { repair, ..HookFault::refused_file(file, &cause, fix) })
}

/// Each flaw, with its bytes in `text`.
fn flaws(text: &str) -> Vec<(Flaw, Range<usize>)> {
    let start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
    let mut flaws = Vec::from_iter((start > 0).then_some((Flaw::Bom, 0..start)));
    let mut scanner = Scanner::new(&text[start..], &ScannerOptions::default());
    let mut last_comma = None;
    while let Ok(Some(token)) = scanner.scan() {
        let range = start + scanner.token_start()..start + scanner.token_end();
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => flaws.push((Flaw::Comment, range)),
            Token::Comma => last_comma = Some(range),
            Token::CloseBrace | Token::CloseBracket => {
                flaws.extend(last_comma.take().map(|comma| (Flaw::TrailingComma, comma)));
            }
            _ => last_comma = None,
        }
    }
    flaws
}

/// `flaws` are in the order of the text.
fn without(text: &str, flaws: &[(Flaw, Range<usize>)]) -> String {
    let mut text = text.to_owned();
    for (_, range) in flaws.iter().rev() {
        text.replace_range(range.clone(), "");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_strings_is_a_flaw() {
        let text = "\u{feff}{\"é\": [\"http://a\", \",]\",],\r\n}";
        assert_eq!(without(text, &flaws(text)), "{\"é\": [\"http://a\", \",]\"]\r\n}");
    }
}
