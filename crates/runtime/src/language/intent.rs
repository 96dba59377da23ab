//! What a user is doing with a turn: starting work, asking about it, agreeing, or just talking.

use savoir_skill::text::lines;

use super::cues::IN_REQUESTS;
use super::words::{self, fold};

/// Beside so many words of its own, a "yes" no longer takes its subject from the assistant.
const WORDS_BESIDE_ASSENT: usize = 2;
/// A proposal is at the end of a message: so many sentences of it are read.
const CLOSING_SENTENCES: usize = 3;
const CLOSING_BYTES: usize = 2000;

/// Most fields say whether the turn has a cue from the list of that name in `RequestCues`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Intent {
    pub(crate) has_work: bool,
    pub(crate) opens_with_work: bool,
    pub(crate) has_wish: bool,
    pub(crate) has_trouble: bool,
    pub(crate) opens_with_inquiry: bool,
    pub(crate) has_small_edit: bool,
    pub(crate) has_thanks: bool,
    pub(crate) has_dissent: bool,
    pub(crate) has_back_reference: bool,
    /// It agrees, and says little else.
    pub(crate) is_assent: bool,
}

impl Intent {
    pub(crate) fn read(written: &str) -> Self {
        let cues = &*IN_REQUESTS;
        let folded = fold(written);
        let words = words::split(&folded);
        // "ok, now add…" opens with "add".
        let start = words.iter().position(|word| !is_lead_in(word)).unwrap_or(words.len());
        let has_dissent = cues.dissent.is_among(&words);
        Self {
            has_work: cues.work.is_among(&words),
            opens_with_work: cues.work.opens(&words[start..]),
            has_wish: cues.wishes.is_among(&words),
            has_trouble: cues.troubles.is_among(&words),
            opens_with_inquiry: cues.inquiry.opens(&words[start..]),
            has_small_edit: cues.small_edits.is_among(&words),
            has_thanks: cues.thanks.is_among(&words),
            has_dissent,
            has_back_reference: cues.back_references.is_among(&words),
            is_assent: cues.assent.is_among(&words)
                && !has_dissent
                && !written.contains('?')
                && beside_assent(written).len() <= WORDS_BESIDE_ASSENT,
        }
    }

    /// For a text that is known to ask for work, such as a model's query.
    pub(crate) fn work() -> Self {
        Self { has_work: true, opens_with_work: true, ..Self::default() }
    }
}

/// What a turn says beside its agreement: "push" of "ok, good idea, push it".
pub(crate) fn beside_assent(written: &str) -> Vec<String> {
    let cues = &*IN_REQUESTS;
    let mut words = words::content_words(written);
    words.retain(|word| {
        let is_assent = cues.assent.iter().any(|cue| cue.split(' ').any(|part| part == word));
        !is_assent && !cues.chatter.has(word)
    });
    words
}

fn is_lead_in(word: &str) -> bool {
    let cues = &*IN_REQUESTS;
    (cues.chatter.has(word) && !cues.inquiry.has(word)) || cues.lead_ins.has(word)
}

/// What an assistant offers to do at the end of its message.
pub(crate) fn proposal(message: &str) -> Option<String> {
    let closing = closing(message);
    let start = closing.iter().position(|sentence| proposes(sentence))?;
    // In "Shall I do that?", the subject is in the sentence before.
    let is_bare = words::content_words(&closing[start..].join(" ")).len() <= WORDS_BESIDE_ASSENT;
    Some(closing[start.saturating_sub(usize::from(is_bare))..].join(" "))
}

/// The last few sentences of a message.
pub(crate) fn closing(message: &str) -> Vec<&str> {
    let tail = &message[message.ceil_char_boundary(message.len().saturating_sub(CLOSING_BYTES))..];
    let mut sentences: Vec<&str> = lines(tail)
        .flat_map(|(_, line)| line.split_inclusive(". "))
        .map(str::trim)
        .filter(|sentence| sentence.contains(char::is_alphabetic))
        .collect();
    sentences.split_off(sentences.len().saturating_sub(CLOSING_SENTENCES))
}

fn proposes(sentence: &str) -> bool {
    sentence.contains('?') || IN_REQUESTS.proposals.is_among(&words::split(&fold(sentence)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assent_says_little_else() {
        for (text, is_assent) in [
            ("Yes, do that", true),
            ("ah oui, vas-y", true),
            ("ok no, later", false),
            ("yes, and translate the invoices for the auditor", false),
        ] {
            assert_eq!(Intent::read(text).is_assent, is_assent, "{text}");
        }
    }

    #[test]
    fn a_proposal_is_the_end_of_a_message() {
        let report = "I fixed the totals.\n\n- Rounded the tax.\n- Sorted the lines.\n\n";
        let offer = "Want me to draft the release notes for it?";
        assert_eq!(proposal(&format!("{report}{offer}")).as_deref(), Some(offer));
        assert_eq!(proposal(report), None);
        let bare = "Fixed. It needs a load test. Shall I do that?";
        assert_eq!(proposal(bare).unwrap(), "It needs a load test. Shall I do that?");
    }
}
