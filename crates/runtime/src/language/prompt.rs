//! Tells what a user wrote from what they pasted, and from what their client put in the prompt.

use std::borrow::Cow;

use savoir_skill::text::{is_ideographic, lines};

use super::cues::IN_REQUESTS;
use super::words::fold;

/// Bytes read from each end of a prompt.
const BYTES: usize = 128 << 10;
/// The first word of a line of a log or of a stack trace.
const LOG_OPENINGS: [&str; 14] = [
    "TRACE",
    "DEBUG",
    "INFO",
    "WARN",
    "WARNING",
    "ERROR",
    "FATAL",
    "FAILED",
    "FAIL",
    "note:",
    "npm",
    "at",
    "File",
    "Traceback",
];
const SHELL_COMMANDS: &str = include_str!("../../data/shell-commands.txt");
/// No sentence holds one of these.
const SHELL_SYNTAX: [&str; 9] =
    ["; do ", "; then ", "; done", " && ", " || ", " | ", "$(", "=$", "\"$"];

#[derive(Default)]
pub(crate) struct Prompt {
    /// The user's own words. Empty when there is no request.
    pub(crate) written: String,
    /// Code, logs and errors.
    pub(crate) pasted: String,
}

impl Prompt {
    pub(crate) fn split(text: &str) -> Self {
        let text = without_client_blocks(text);
        // In a short prompt, a line full of numbers or paths is still the user's own.
        let is_long = lines(&text).nth(2).is_some();
        let mut prompt = Self::default();
        for part in both_ends(&text) {
            prompt.add(part, is_long);
        }
        prompt
    }

    /// A text with nothing to sort out, such as a model's query.
    pub(crate) fn whole(text: &str) -> Self {
        Self { written: text[..text.floor_char_boundary(BYTES)].into(), pasted: String::new() }
    }

    fn add(&mut self, part: &str, is_long: bool) {
        let mut in_fence = false;
        for (_, line) in lines(part) {
            if line.trim_start().starts_with("```") && line.matches("```").count() == 1 {
                in_fence = !in_fence;
            } else if in_fence
                || (is_long && looks_pasted(line))
                || is_error_message(line)
                || is_only_shell(line)
            {
                self.pasted.extend([line, " "]);
            } else {
                for chunk in line.split_whitespace() {
                    let side = if is_code(chunk) { &mut self.pasted } else { &mut self.written };
                    side.extend([chunk, " "]);
                }
            }
        }
    }
}

/// What is read of a text. It is cut between lines, since half a line of a log looks like prose.
fn both_ends(text: &str) -> [&str; 2] {
    if text.len() <= 2 * BYTES {
        return [text, ""];
    }
    let head = &text[..text.floor_char_boundary(BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - BYTES)..];
    let whole_head = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let whole_tail = tail.trim_end().split_once('\n').map_or(tail, |(_, whole)| whole);
    [whole_head, whole_tail]
}

/// Clients wrap what they add in tags of several words, such as `<task-notification>` and
/// `<hook_context>`, at the start of a line. People's own tags are seldom spelled so.
pub fn without_client_blocks(text: &str) -> Cow<'_, str> {
    if !text.contains('<') {
        return text.into();
    }
    let mut kept = String::new();
    let mut rest = text;
    while !rest.is_empty() {
        if let Some(tag) = client_tag(rest) {
            // A block that was cut short runs to the end.
            rest = rest.split_once(&format!("</{tag}>")).map_or("", |(_, after)| after);
        } else {
            let line = rest.split_inclusive('\n').next().unwrap_or(rest);
            kept.push_str(line);
            rest = &rest[line.len()..];
        }
    }
    kept.into()
}

/// The name of the client's tag that `text` starts with.
fn client_tag(text: &str) -> Option<&str> {
    const ENDINGS: [&str; 12] = [
        "notification",
        "reminder",
        "context",
        "stdout",
        "stderr",
        "caveat",
        "message",
        "hook",
        "snapshot",
        "skills",
        "content",
        "selection",
    ];
    let after = text.trim_start_matches([' ', '\t']).strip_prefix('<')?;
    let end = after.find(|c: char| !c.is_ascii_lowercase() && !matches!(c, '-' | '_'))?;
    let (tag, rest) = after.split_at(end);
    let (_, last_word) = tag.rsplit_once(['-', '_'])?;
    (ENDINGS.contains(&last_word) && rest.starts_with(['>', ' '])).then_some(tag)
}

fn looks_pasted(line: &str) -> bool {
    let chunks: Vec<&str> = line.split_whitespace().collect();
    let Some(first) = chunks.first() else { return false };
    let is_list_item =
        matches!(*first, "-" | "*") || (first.len() <= 3 && first.ends_with(['.', ')']));
    let is_indented_or_data = line.starts_with("  ") || line.starts_with(['\t', '[', '{', '<']);
    let is_log = LOG_OPENINGS.contains(first)
        || LOG_OPENINGS.contains(&first.trim_end_matches(':'))
        || chunks.iter().take(3).any(|chunk| is_time(chunk));
    let plain_words = chunks.iter().filter(|chunk| is_plain_word(chunk)).count();
    !is_list_item && (is_indented_or_data || is_log || plain_words * 5 < chunks.len() * 3)
}

/// `TypeError: x is undefined`, `error[E0382]: borrow of…` or `[ERROR] worker died`.
fn is_error_message(line: &str) -> bool {
    let is_stack_frame = line.starts_with([' ', '\t']) && line.trim_start().starts_with("at ");
    // Some programs put a sign, their own name or a file's first.
    let mut opening = line.split_whitespace().take(3);
    let label = opening.find(|chunk| is_error_label(chunk) || is_plain_word_without_colon(chunk));
    let is_labelled = label.is_some_and(is_error_label) || line.contains(": *** ");
    // A question at its end is the user's own.
    is_stack_frame || (is_labelled && !line.trim_end().ends_with('?'))
}

fn is_error_label(chunk: &str) -> bool {
    let word = chunk.trim_start_matches('[').split(['[', ']', ':', '!']).next().unwrap_or_default();
    let is_set_apart = chunk.ends_with([':', ']', '!']) || LOG_OPENINGS.contains(&chunk);
    is_set_apart && IN_REQUESTS.error_labels.iter().any(|label| fold(word).ends_with(label))
}

fn is_plain_word_without_colon(chunk: &str) -> bool {
    chunk.contains(char::is_alphabetic) && !chunk.ends_with(':') && is_plain_word(chunk)
}

/// Whether the `$word` after `before` is a variable of the shell. `line` holds it.
pub(crate) fn is_shell_variable(line: &str, before: &str) -> bool {
    let clause = before.rsplit([':', ';', ',']).next().unwrap_or_default();
    let Some(previous) = clause.split_whitespace().next_back() else { return false };
    if IN_REQUESTS.asking.has(&fold(previous)) {
        return false;
    }
    // `cp $f $data`, but not "find duplicates in the table $data".
    let mut words = clause.split_whitespace().rev();
    let command = words.find(|word| is_plain_word(word) && !word.starts_with('-'));
    command.is_some_and(is_shell_command) || SHELL_SYNTAX.iter().any(|sign| line.contains(sign))
}

/// A line that starts as a command and goes on as one.
fn is_only_shell(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    let is_loop = matches!(first, "for" | "while" | "if");
    let has_syntax = SHELL_SYNTAX.iter().any(|sign| line.contains(sign));
    let ends_as_code = line.split_whitespace().next_back().is_some_and(|last| {
        matches!(last, "done" | "fi") || !is_plain_word(last) || last.starts_with('-')
    });
    (first == "$" || is_loop || is_shell_command(first)) && has_syntax && ends_as_code
}

fn is_shell_command(word: &str) -> bool {
    SHELL_COMMANDS.split_ascii_whitespace().any(|command| command == word)
}

fn is_time(chunk: &str) -> bool {
    chunk.contains(':') && chunk.chars().filter(char::is_ascii_digit).count() >= 4
}

fn is_plain_word(chunk: &str) -> bool {
    let word = chunk.trim_matches(|c: char| ",.;:!?\"()«»“”".contains(c));
    word.chars().all(|c| c.is_alphabetic() || !c.is_ascii() || matches!(c, '\'' | '-'))
}

fn is_code(chunk: &str) -> bool {
    let inner =
        chunk.trim_start_matches(['(', '[']).trim_end_matches([')', ']', ',', '.', ';', ':', '?']);
    !inner.contains(is_ideographic)
        && (inner.contains(['(', '[', '{', '}', '=']) || inner.contains("://"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_cut_line_passes_for_the_users_words() {
        let log = "12:00:01 INFO worker opened the queue\n".repeat(20_000);
        for question in ["why?", "why is that?", "why is that so slow?"] {
            assert_eq!(Prompt::split(&format!("{log}{question}")).written.trim(), question);
        }
    }

    #[test]
    fn only_the_users_own_words_are_written() {
        for (text, written) in [
            ("<task-notification>\n<summary>Merged</summary>\n</task-notification>", ""),
            ("<hook_context>Search with: find</hook_context>\n\nsplit this", "split this"),
            ("<my_brief>Write a poem</my_brief>", "<my_brief>Write a poem</my_brief>"),
            ("TypeError: cannot read the invoice\n    at total (app.js:3:1)", ""),
            ("✖ Error: port 80 is taken", ""),
            ("main.c:3:1: error: unknown type", ""),
            ("error[E0382]: borrow of moved value\nexplain it", "explain it"),
            ("Fix this error: the total is wrong", "Fix this error: the total is wrong"),
            ("for f in *.csv; do wc $f; done", ""),
            ("git log | head is slow here", "git log | head is slow here"),
        ] {
            assert_eq!(Prompt::split(text).written.trim(), written, "{text}");
        }
    }
}
