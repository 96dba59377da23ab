//! Finds the frontmatter between its two `---` lines.

use std::ops::Range;

use crate::Fault;
use crate::text::lines;

pub(crate) struct Split {
    /// The offset of the opening `---`. Only blank lines and HTML comments come before it.
    pub(crate) opening: usize,
    pub(crate) yaml: Range<usize>,
    pub(crate) body: usize,
}

pub(crate) fn split(text: &str) -> Result<Split, Fault> {
    let opening = text.len() - skip_preamble(text).len();
    let mut lines = lines(&text[opening..]).map(|(offset, line)| (opening + offset, line));
    let Some((_, first)) = lines.next().filter(|(_, line)| is_fence(line)) else {
        let hint = "start the file with `---`, then `name:` and `description:` lines, then `---`";
        return Err(Fault::new("frontmatter", "there is no frontmatter", hint).at(text, 0));
    };
    // An indented `---`, or one inside a line, belongs to a value.
    let Some((closing, last)) = lines.find(|(_, line)| is_fence(line)) else {
        let hint = "add a `---` line after the last key";
        let fault = Fault::new("frontmatter", "the frontmatter is never closed", hint);
        return Err(fault.at(text, opening));
    };
    Ok(Split { opening, yaml: opening + first.len()..closing, body: closing + last.len() })
}

fn is_fence(line: &str) -> bool {
    line.strip_prefix("---").is_some_and(|rest| {
        let rest = rest.trim_start_matches('-');
        rest.trim().is_empty() || (rest.starts_with(' ') && rest.trim_start().starts_with('#'))
    })
}

fn skip_preamble(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        match text.strip_prefix("<!--").and_then(|rest| rest.split_once("-->")) {
            Some((_, after)) => text = after,
            None => return text,
        }
    }
}
