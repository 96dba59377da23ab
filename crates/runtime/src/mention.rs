//! Finds `$name` in a request.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use rustc_hash::FxHashSet;
use savoir_skill::SKILL_FILE;
use savoir_skill::text::{count, is_ideographic, one_line};
use savoir_system::ErrorKind;
use unicode_normalization::char::is_combining_mark;

use crate::language::prompt::is_shell_variable;
use crate::{Runtime, Skill, Trigger};

/// Bytes in a mention. A longer word is data.
const LONGEST: usize = 256;
/// Bytes read on each side of a `$` to tell a shell line from a sentence.
const NEARBY: usize = 200;
/// Variables so common that they never stand for a skill of the same name.
const VARIABLES: [&str; 11] =
    ["HOME", "PATH", "USER", "SHELL", "PWD", "TMPDIR", "TEMP", "TMP", "LANG", "TERM", "EDITOR"];

/// Unknown mentions explained one by one. Pasted code can hold thousands.
const EXPLAINED: usize = 5;

/// What the `$name` mentions of a request come to.
#[derive(Default)]
pub(crate) struct Mentions<'a> {
    /// In the order of the request.
    pub(crate) skills: Vec<Skill<'a>>,
    /// Why a mention gave no skill.
    pub(crate) notices: Vec<String>,
    /// The user meant a particular skill, found or not, so no other should fire in its place.
    pub(crate) is_deliberate: bool,
}

impl<'a> Mentions<'a> {
    pub(crate) fn resolve(runtime: &'a Runtime, request: &str) -> Self {
        let mut mentions = Self::default();
        let mut unknown = 0;
        for reference in references(runtime, request) {
            let is_known = is_known(runtime, reference);
            unknown += usize::from(!is_known);
            if is_known || unknown <= EXPLAINED {
                mentions.is_deliberate |= is_known || runtime.nearest(reference).is_some();
                mentions.add(runtime, reference);
            }
        }
        if let more @ 1.. = unknown.saturating_sub(EXPLAINED) {
            mentions.notices.push(format!("no skill matches {}", count(more, "other `$` word")));
        }
        mentions
    }

    /// "Don't use $pdf" asks for nothing.
    pub(crate) fn leave_out(&mut self, refused: &[&str]) {
        let named = self.skills.len();
        self.skills.retain(|skill| !refused.contains(&skill.name()));
        if self.skills.is_empty() && named > 0 && self.notices.is_empty() {
            self.is_deliberate = false;
        }
    }

    fn add(&mut self, runtime: &'a Runtime, reference: &str) {
        let found = runtime.find(reference);
        match found.and_then(|skill| skill.check_allowed(Trigger::Explicit).map(|()| skill)) {
            Ok(skill) if self.skills.contains(&skill) => {}
            Ok(skill) => self.skills.push(skill),
            Err(error) => {
                let how = match error.kind() {
                    ErrorKind::Ambiguous => ", written `$scope:name` or `[$name](path)`",
                    _ => "",
                };
                self.notices.push(one_line(&format!("{}{how}", error.one_line())));
            }
        }
    }
}

fn is_known(runtime: &Runtime, reference: &str) -> bool {
    !runtime.candidates(reference).is_empty()
}

/// What each distinct mention refers to, in order: a name, a `scope:name` or a path. Some may
/// name no skill.
fn references<'a>(runtime: &Runtime, request: &'a str) -> Vec<&'a str> {
    if !request.contains('$') {
        return Vec::new();
    }
    let code = code_ranges(request);
    let mut references = Vec::new();
    let mut seen = FxHashSet::default();
    for (at, _) in request.match_indices('$') {
        let (before, after) = (&request[..at], &request[at + 1..]);
        let next_code = code.get(code.partition_point(|range| range.end <= at));
        let is_in_code = next_code.is_some_and(|range| range.contains(&at));
        if is_in_code
            || before.ends_with(sticks_to_dollar)
            || !after.starts_with(char::is_alphanumeric)
        {
            continue;
        }
        let (word, rest) = after.split_at(after.find(|c| !is_name_char(c)).unwrap_or(after.len()));
        let reference = match linked_path(rest).filter(|_| before.ends_with('[')) {
            Some(path) => Some(path),
            None if rest.starts_with('/') => subfolder_skill(runtime, after),
            None if is_variable(request, at, rest) => None,
            None if word.len() <= LONGEST => meant_by(runtime, word),
            None => None,
        };
        references.extend(reference.filter(|reference| seen.insert(*reference)));
    }
    references
}

/// The name at the start of `text`, if it is a skill's such as `apps/web:lint`. Any other word with
/// a slash is a variable in a path.
fn subfolder_skill<'a>(runtime: &Runtime, text: &'a str) -> Option<&'a str> {
    let word = text[..text.floor_char_boundary(LONGEST)]
        .split(|c| !is_name_char(c) && !matches!(c, '/' | '@'))
        .next()?
        .trim_end_matches(['.', ':', '-', '_']);
    let (_, name) = word.rsplit_once(':')?;
    runtime.with_short_name(name).any(|skill| skill.name() == word).then_some(word)
}

/// Whether the `$` at `at` is the shell's. `rest` follows its word.
fn is_variable(request: &str, at: usize, rest: &str) -> bool {
    // A prompt may be one line of megabytes, so only the text nearby is read.
    let start = request.floor_char_boundary(at.saturating_sub(NEARBY));
    let end = request.floor_char_boundary(at + NEARBY);
    let before = request[start..at].rsplit('\n').next().unwrap_or_default();
    let after = request[at..end].split('\n').next().unwrap_or_default();
    let is_used_as_value = rest.starts_with('=') || rest.starts_with(" = ");
    is_used_as_value || is_shell_variable(&[before, after].concat(), before)
}

/// `US$5`, `\$x` and `$$x` are no mentions. Chinese and Japanese put no space before one.
fn sticks_to_dollar(c: char) -> bool {
    (c.is_alphanumeric() && !is_ideographic(c)) || matches!(c, '\\' | '$')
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

/// The longest start of `word` that names a skill, or else what the user seems to mean as one.
fn meant_by<'a>(runtime: &Runtime, word: &'a str) -> Option<&'a str> {
    let word = word.trim_end_matches(['.', ':', '-', '_']);
    if !word.contains(char::is_alphabetic) || VARIABLES.contains(&word) {
        return None;
    }
    let breaks = word.rmatch_indices(|c| matches!(c, '.' | ':') || is_ideographic(c));
    let mut starts = [word].into_iter().chain(breaks.map(|(end, _)| &word[..end]));
    if let Some(name) = starts.find(|start| is_known(runtime, start)) {
        return Some(name);
    }
    let is_amount = word.starts_with(|c: char| c.is_ascii_digit());
    let is_upper_case = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    let is_variable = is_upper_case && !is_known(runtime, &word.to_lowercase());
    (!is_amount && !is_variable).then_some(word)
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
