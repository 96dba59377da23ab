//! Finds where each command of a script starts and ends.

use std::ops::Range;

use savoir_skill::text::lines;

use crate::audit::conduct::flow::TEXT_BYTES;
use crate::audit::conduct::passages::{PIECE_BYTES, pieces};
use crate::audit::conduct::pattern::ascii;

/// The lines of `span`, each with those that continue it.
///
/// A line that leaves a quote open comes twice: alone, and with the lines up to the closing one.
/// So an apostrophe in a manual's prose cannot hide the commands after it.
pub(super) fn of(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let mut commands = Vec::new();
    let mut start = None;
    let mut quoted_until = 0;
    for (offset, line) in lines(&text[span.clone()]) {
        let first = span.start + offset + line.len() - line.trim_start().len();
        let (line, is_last) = (line.trim(), span.start + offset + line.len() == span.end);
        let (command_start, end) = (*start.get_or_insert(first), first + line.len());
        let continues = line.ends_with(['\\', '|']) || line.ends_with("&&") || line.ends_with(" `");
        if continues && !line.starts_with('#') && !is_last {
            continue;
        }
        start = None;
        if command_start >= quoted_until && !line.is_empty() {
            let limit = span.end.min(command_start + PIECE_BYTES);
            let whole = length_with_quotes(&text.as_bytes()[command_start..limit]);
            quoted_until = whole.map_or(limit, |length| command_start + length);
            if whole.is_some() && quoted_until > end + 2 {
                commands.push(command_start..quoted_until);
            }
        }
        commands.extend(pieces(text, command_start..end));
    }
    commands
}

/// Up to the first end of a line that is outside quotes and parentheses.
fn length_with_quotes(command: &[u8]) -> Option<usize> {
    let (mut quote, mut depth, mut is_escaped, mut is_comment) = (None, 0, false, false);
    for (at, &byte) in command.iter().enumerate() {
        match (byte, quote) {
            (b'\r', _) => {}
            _ if is_escaped => is_escaped = false,
            (b'\n', None) if depth <= 0 => return Some(at),
            (b'\n', None) => is_comment = false,
            _ if is_comment => {}
            (b'\\', None | Some(b'"')) => is_escaped = true,
            (b'#', None) => is_comment = at == 0 || command[at - 1].is_ascii_whitespace(),
            (b'"' | b'\'', None) => quote = Some(byte),
            (b'(', None) => depth += 1,
            (b')', None) => depth -= 1,
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    None
}

/// The start of the text that `<<END` gives to a command. `rest` is what follows the command.
pub(super) fn here_document<'a>(command: &str, rest: &'a str) -> &'a str {
    let Some(found) = ascii!(r#"[^<]<<-? *["'\\]?(\w+)"#).captures(command) else { return "" };
    let rest = &rest[..rest.floor_char_boundary(TEXT_BYTES)];
    lines(rest).find(|(_, line)| line.trim() == &found[1]).map_or(rest, |(end, _)| &rest[..end])
}
