//! Whether the body is short enough to load each time.

use savoir_skill::SKILL_FILE;
use savoir_skill::text::tokens;

use super::Example::Lines;
use super::Rule;
use crate::Severity;
use crate::finding::Finding;

const BODY_LINES: usize = 500;
const BODY_TOKENS: usize = 5000;
pub(super) const LONG_BODY: Rule = Rule {
    name: "long-body",
    severity: Severity::Warning,
    about: "The body has more than 500 lines or 5,000 tokens. All of it is loaded each time that the skill fires.",
    bad: &[Lines(501)],
    good: &[Lines(200)],
    check: |skill| {
        let body = skill.document.body();
        // Counted in bytes, the loop is vectorised.
        let count = |end| {
            body.as_bytes()
                .chunks(255)
                .map(|part| {
                    usize::from(part.iter().fold(0, |count: u8, it| count + u8::from(*it == end)))
                })
                .sum::<usize>()
        };
        let [feeds, returns] = [b'\n', b'\r'].map(count);
        let (lines, tokens) = (feeds.max(returns) + 1, tokens(body.len() - feeds.min(returns)));
        let finding = Finding::about(SKILL_FILE, format!("the body has {lines} lines and about {tokens} tokens"))
            .hint("keep it within 500 lines and 5,000 tokens: move details to `references/`, and link to them");
        Vec::from_iter((lines > BODY_LINES || tokens > BODY_TOKENS).then_some(finding))
    },
};
