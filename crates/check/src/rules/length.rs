//! Whether the body is short enough to load each time.

use savoir_skill::SKILL_FILE;
use savoir_skill::text::tokens;

use super::Example::Lines;
use super::Rule;
use crate::Severity;
use crate::finding::Finding;
use crate::subject::Subject;

const BODY_LINES: usize = 500;
const BODY_TOKENS: usize = 5000;

pub(super) const LONG_BODY: Rule = Rule {
    name: "long-body",
    severity: Severity::Warning,
    about: "The body has more than 500 lines or 5,000 tokens. All of it is loaded each time that \
            the skill fires.",
    bad: &[Lines(501)],
    good: &[Lines(200)],
    check: long_body,
};

fn long_body(skill: &Subject) -> Vec<Finding> {
    let body = skill.document.body();
    // Lines end with LF, CR or both. A file weighs the same whichever it uses.
    let (feeds, returns) = (count_byte(body, b'\n'), count_byte(body, b'\r'));
    let lines = feeds.max(returns) + 1;
    let tokens = tokens(body.len() - feeds.min(returns));
    if lines <= BODY_LINES && tokens <= BODY_TOKENS {
        return Vec::new();
    }
    let message = format!("the body has {lines} lines and about {tokens} tokens");
    let hint = "keep it within 500 lines and 5,000 tokens: \
        move details to `references/`, and link to them";
    vec![Finding::about(SKILL_FILE, message).hint(hint)]
}

/// A chunk's count fits in a `u8`, which lets the compiler vectorise the loop.
fn count_byte(text: &str, wanted: u8) -> usize {
    let mut total = 0;
    for chunk in text.as_bytes().chunks(u8::MAX.into()) {
        total += usize::from(chunk.iter().map(|byte| u8::from(*byte == wanted)).sum::<u8>());
    }
    total
}
