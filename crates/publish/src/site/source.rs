//! A file's text with an anchor on each line, and with what a preview hides marked.

use std::fmt::Write;

use savoir_skill::text::{one_line, shorten};
use serde_json::{Value, json};

use super::hidden::Shown;

const QUOTED_CHARS: usize = 400;

pub(super) fn render(Shown { text, hidden }: &Shown) -> String {
    let mut html = String::with_capacity(text.len() * 2);
    let (mut hidden, mut start) = (hidden.iter().peekable(), 0);
    for (number, line) in (1..).zip(text.split_terminator('\n')) {
        let (mut written, end) = (start, start + line.len());
        let _ = write!(html, "<span id=\"L{number}\">");
        while let Some(span) = hidden.peek().filter(|span| span.start < end) {
            let marked = span.start.max(written)..span.end.clamp(written, end);
            escape(&mut html, &text[written..marked.start]);
            html += "<mark>";
            escape(&mut html, &text[marked.clone()]);
            html += "</mark>";
            written = marked.end;
            if hidden.next_if(|span| span.end <= end).is_none() {
                break;
            }
        }
        escape(&mut html, &text[written..end]);
        html += "\n</span>";
        start = end + 1;
    }
    html
}

/// The hidden passages, each with its line.
pub(super) fn hidden_passages(Shown { text, hidden }: &Shown) -> Vec<Value> {
    let (mut passages, mut line, mut counted) = (Vec::new(), 1, 0);
    for span in hidden {
        line += text[counted..span.start].matches('\n').count();
        counted = span.start;
        let quoted = one_line(&text[span.clone()]);
        passages.push(json!({"line": line, "text": shorten(&quoted, QUOTED_CHARS)}));
    }
    passages
}

/// Fit for an element's text, and for an attribute in double quotes.
pub(super) fn escape(html: &mut String, text: &str) {
    let _ = pulldown_cmark_escape::escape_html(html, text);
}
