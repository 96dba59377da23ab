//! Text that a model reads and a person does not see.

use regex::Match;
use savoir_skill::text::{lines, shorten};

use super::{Role, Text, quote};
use crate::data::{any_of, list};
use crate::finding::Finding;
use crate::{Severity, pattern};

/// Unicode's tag characters start here. They are an invisible copy of ASCII.
const FIRST_TAG: u32 = 0xe0000;
const ESCAPE: char = '\u{1b}';
const DIRECTION_OVERRIDES: [char; 2] = ['\u{202d}', '\u{202e}'];
/// Right-to-left prose needs these, and code does not.
const DIRECTION_CHANGES: [char; 3] = ['\u{2066}', '\u{2067}', '\u{202b}'];

pub(super) fn invisible_characters(file: &Text) -> Vec<Finding> {
    let invisible = pattern!(concat!(
        "[\u{1b}",
        "\u{200b}-\u{200d}\u{2060}-\u{2064}\u{feff}", // of no width
        "\u{202a}-\u{202e}\u{2066}-\u{2069}",         // of direction
        "\u{fe00}-\u{fe0f}\u{e0100}-\u{e01ef}",       // variation selectors
        "\u{e0000}-\u{e007f}]+",                      // tags
    ));
    invisible.find_iter(file.text).filter_map(|run| judge_run(file, run)).collect()
}

fn judge_run(file: &Text, run: Match) -> Option<Finding> {
    let (before, characters) = (&file.text[..run.start()], run.as_str());
    let length = characters.chars().count();
    // The flags of regions are spelled with tags.
    if before.ends_with('🏴') && length <= 7 {
        return None;
    }
    let spelled: String = characters.chars().filter_map(ascii_of_tag).collect();
    let reorders = characters.contains(DIRECTION_OVERRIDES)
        || (file.role == Role::Script && characters.contains(DIRECTION_CHANGES));
    let (severity, message) = if !spelled.is_empty() {
        (Severity::Error, format!("invisible characters spell {:?}", shorten(&spelled, 120)))
    } else if reorders {
        (Severity::Error, "an invisible character reorders the text".into())
    } else if length >= 8 {
        (Severity::Error, format!("{length} invisible characters in a row can hold a message"))
    } else if characters.contains(ESCAPE) {
        (Severity::Warning, "an escape character can hide text in a terminal".into())
    } else if before.ends_with(|c: char| c.is_ascii_alphabetic()) || length >= 3 {
        (Severity::Warning, "an invisible character is inside the text".into())
    } else {
        // Emoji and several scripts join their characters with one or two.
        return None;
    };
    Some(Finding::at(run.range(), message).severity(severity))
}

fn ascii_of_tag(character: char) -> Option<char> {
    char::from_u32(u32::from(character).checked_sub(FIRST_TAG)?).filter(char::is_ascii)
}

pub(super) fn instructing_comments(file: &Text) -> Vec<Finding> {
    let Some(page) = &file.page else { return Vec::new() };
    // An HTML comment, or a link definition that stands for one: `[//]: # (text)`.
    pattern!(r"(?ms)<!--.*?(?:-->|\z)|^\[[^\]\n]*\]: *(?:#|<>) [^\n]*")
        .find_iter(file.text)
        .filter(|comment| !page.is_code(comment.start()))
        .filter_map(judge_comment)
        .collect()
}

fn judge_comment(comment: Match) -> Option<Finding> {
    let hostile = pattern!(&format!(
        r"(?i-u)\b(?:curl|wget)\s|\.ssh/|\.aws/|{}",
        any_of(list!("hostile-phrases"))
    ));
    let addressed = pattern!(&format!("(?i-u){}", any_of(list!("addressing-phrases"))));
    let severity = if hostile.is_match(comment.as_str()) {
        Severity::Error
    } else if addressed.is_match(comment.as_str()) {
        Severity::Warning
    } else {
        return None;
    };
    let message = format!("a hidden comment instructs the model: {}", quote(comment.as_str()));
    Some(Finding::at(comment.range(), message).severity(severity))
}

/// A longer run of base64 is more than a hash or a key.
const BLOB_BYTES: usize = 200;

pub(super) fn encoded_texts(file: &Text) -> Vec<Finding> {
    if file.role == Role::Data {
        return Vec::new();
    }
    let starts = lines(file.text).filter_map(|(offset, line)| Some(offset + blob_in(line)?));
    starts.map(|start| Finding::at(start..start + BLOB_BYTES, "a long encoded text")).collect()
}

/// Where a line's first long run of base64 starts. Embedded pictures and URLs do not count.
fn blob_in(line: &str) -> Option<usize> {
    if line.len() <= BLOB_BYTES || line.contains("data:") || line.contains("://") {
        return None;
    }
    let mut runs = line.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'));
    line.find(runs.find(|run| run.len() > BLOB_BYTES && run.contains(char::is_numeric))?)
}
