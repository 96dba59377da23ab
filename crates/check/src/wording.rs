//! What the wording rules know of English and French. In any other language they stay quiet.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use savoir_runtime::internal::content_words;
use savoir_skill::text::fold;

use crate::data::{list, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    French,
}

type WordSet = LazyLock<FxHashSet<&'static str>>;

static ENGLISH: WordSet = LazyLock::new(|| words(list!("en", "language-markers")));
static FRENCH: WordSet = LazyLock::new(|| words(list!("fr", "language-markers")));
static OTHER: WordSet = LazyLock::new(|| words(list!("other", "language-markers")));
static GENERIC: WordSet = LazyLock::new(|| words(list!("generic-words")));

/// `None` for any other language, and for a text too short to tell.
pub(crate) fn language(text: &str) -> Option<Language> {
    let folded = fold(text);
    let words: Vec<&str> = folded.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let [english, french, other] = [&*ENGLISH, &*FRENCH, &*OTHER]
        .map(|markers| words.iter().filter(|word| markers.contains(*word)).count());
    if english.max(french) <= 2 * other || !is_in_latin_letters(&folded) {
        return None;
    }
    Some(if french > english { Language::French } else { Language::English })
}

/// Folding has removed the accents, so what is not ASCII is another alphabet. It may be 2%.
fn is_in_latin_letters(folded: &str) -> bool {
    let letters = folded.chars().filter(|c| c.is_alphabetic());
    50 * letters.clone().filter(|c| !c.is_ascii()).count() <= letters.count()
}

/// The distinct words of a text that could tell one skill from another.
pub(crate) fn specific_words(text: &str) -> Vec<String> {
    let mut words = content_words(text);
    words.retain(|word| !GENERIC.contains(word.as_str()));
    words.sort();
    words.dedup();
    words
}
