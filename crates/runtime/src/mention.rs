//! Finds `$name` in a request.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use rustc_hash::FxHashSet;
use savoir_skill::SKILL_FILE;
use savoir_skill::text::is_ideographic;
use unicode_normalization::char::is_combining_mark;

use crate::Runtime;

/// Bytes in a mention. A longer word is data.
const LONGEST: usize = 256;
/// Variables so common that they never stand for a skill of the same name.
const VARIABLES: [&str; 11] =
    ["HOME", "PATH", "USER", "SHELL", "PWD", "TMPDIR", "TEMP", "TMP", "LANG", "TERM", "EDITOR"];

/// What each distinct mention refers to, in order: a name, a `scope:name` or a path. Some may
/// name no skill.
pub(crate) fn references<'a>(runtime: &Runtime, request: &'a str) -> Vec<&'a str> {
    if !request.contains('$') {
        return Vec::new();
    }
    let code = code_ranges(request);
    let mut references = Vec::new();
    let mut seen = FxHashSet::default();
    for (at, _) in request.match_indices('$') {
        let (before, after) = (&request[..at], &request[at + 1..]);
        let glued =
            |c: char| (c.is_alphanumeric() && !is_ideographic(c)) || matches!(c, '\\' | '$');
        let in_code =
            code.get(code.partition_point(|it| it.end <= at)).is_some_and(|it| it.contains(&at));
        if before.ends_with(glued) || in_code || !after.starts_with(char::is_alphanumeric) {
            continue;
        }
        let (word, rest) = after.split_at(after.find(|c| !is_name_char(c)).unwrap_or(after.len()));
        let reference = match linked_path(rest).filter(|_| before.ends_with('[')) {
            Some(path) => Some(path),
            None if word.len() <= LONGEST => resolve(runtime, word),
            None => None,
        };
        references.extend(reference.filter(|reference| seen.insert(*reference)));
    }
    references
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c) || matches!(c, '-' | '_' | ':' | '.')
}

/// The path in Codex's `[$name](PATH/SKILL.md)`.
fn linked_path(rest: &str) -> Option<&str> {
    let target = rest.strip_prefix("](")?;
    let (path, _) = target[..target.floor_char_boundary(4096)].split_once(')')?;
    Some(path.trim_start_matches("skill://")).filter(|path| path.ends_with(SKILL_FILE))
}

/// The longest start of `word` that names a skill, or else what the user seems to have meant as one.
fn resolve<'a>(runtime: &Runtime, word: &'a str) -> Option<&'a str> {
    let trimmed = word.trim_end_matches(['.', ':', '-', '_']);
    if !trimmed.contains(char::is_alphabetic) || VARIABLES.contains(&trimmed) {
        return None;
    }
    let is_known = |name: &&str| !runtime.candidates(name).is_empty();
    let breaks = trimmed.rmatch_indices(|c| matches!(c, '.' | ':') || is_ideographic(c));
    let mut starts = [trimmed].into_iter().chain(breaks.map(|(end, _)| &trimmed[..end]));
    starts.find(is_known).or_else(|| {
        let is_amount = trimmed.starts_with(|c: char| c.is_ascii_digit());
        let is_variable =
            trimmed.contains(char::is_uppercase) && !trimmed.contains(char::is_lowercase);
        let is_shouted_name = is_variable && is_known(&trimmed.to_lowercase().as_str());
        (!is_amount && (!is_variable || is_shouted_name)).then_some(trimmed)
    })
}

/// Code spans and fenced blocks, in order.
fn code_ranges(request: &str) -> Vec<Range<usize>> {
    if !request.contains(['`', '~']) {
        return Vec::new();
    }
    let events = Parser::new(request).into_offset_iter();
    let code = events.filter(|(event, _)| {
        matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
    });
    code.map(|(_, range)| range).collect()
}
