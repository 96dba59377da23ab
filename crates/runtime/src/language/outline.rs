//! What the index keeps of a skill for a closer look at the few best matches.
//!
//! The postings say which skills hold a word. These say which words one skill holds, and where.

use rkyv::{Archive, Serialize};

use super::Term;
use super::description::{self, Clauses};
use super::words::{self, Language, Lexicon, Word};
use crate::technology::Technologies;

/// Later words of a body cost memory on every prompt, and seldom decide.
const BODY_WORDS: usize = 4000;
/// Words of a name, proper nouns, and uses ruled out: a description has few of each.
const MOST_ITEMS: usize = 32;
/// In [`Outline::body`], the end of a line.
pub(crate) const LINE_END: u16 = 0;

#[derive(Archive, Serialize, Default)]
pub(crate) struct Outline {
    /// For each word of the name, the terms that it can be met by. The first is its stem.
    pub(crate) name: Vec<Vec<u64>>,
    /// The stems of the words with a capital in the first sentence: products and vendors.
    pub(crate) proper_nouns: Vec<u64>,
    /// Each use that is ruled out, as the stems that the description does not also claim.
    pub(crate) exclusions: Vec<Vec<u64>>,
    pub(crate) name_technologies: u128,
    /// Those in the first sentence, which says what the skill is about.
    pub(crate) subject_technologies: u128,
    pub(crate) description_words: u32,
    pub(crate) body_words: u32,
    /// The words of the prose and the headings, in order, each as [`Term::short`].
    pub(crate) body: Vec<u16>,
}

impl Outline {
    /// All but the body, the lengths and the exclusions.
    pub(super) fn of_summary(
        name: &str,
        summary: &str,
        language: Language,
        lexicon: &mut Lexicon,
    ) -> Self {
        let subject = description::first_sentence(summary);
        let mut outline = Self {
            name_technologies: Technologies::in_name(name).0,
            subject_technologies: Technologies::in_text(subject).0,
            ..Self::default()
        };
        lexicon.for_each(name, language, |word| outline.add_name_word(word));
        for noun in description::proper_nouns(subject) {
            lexicon.for_each(noun, language, |word| outline.add_proper_noun(word));
        }
        outline
    }

    fn add_name_word(&mut self, word: &Word) {
        let is_new = self.name.iter().all(|terms| terms[0] != word.stem.0);
        if !word.is_stop && is_new && self.name.len() < MOST_ITEMS {
            self.name.push(word.forms().chain(word.prefix).map(|term| term.0).collect());
        }
    }

    fn add_proper_noun(&mut self, word: &Word) {
        if !word.is_stop && self.proper_nouns.len() < MOST_ITEMS {
            self.proper_nouns.push(word.stem.0);
        }
    }

    pub(super) fn add_exclusions(
        &mut self,
        clauses: &Clauses,
        language: Language,
        lexicon: &mut Lexicon,
        is_claimed: impl Fn(&Word) -> bool,
    ) {
        for item in clauses.excluded_items().take(MOST_ITEMS) {
            let mut stems = Vec::new();
            // The exclusion may be in another language than the rest of the description.
            for text in words::split(item).into_iter().filter(|it| !words::is_stop_word(it)) {
                lexicon.for_each(text, language, |word| {
                    stems.extend((!is_claimed(word)).then_some(word.native.0));
                });
            }
            self.exclusions.extend((!stems.is_empty()).then_some(stems));
        }
    }

    pub(super) fn add_body_word(&mut self, word: Term) {
        if self.body.len() < BODY_WORDS {
            self.body.push(word.short());
        }
    }

    pub(super) fn end_line(&mut self) {
        if self.body.last().is_some_and(|last| *last != LINE_END) {
            self.body.push(LINE_END);
        }
    }
}
