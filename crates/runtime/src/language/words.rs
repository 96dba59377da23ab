//! Splits text into words, and finds the terms that each word stands for.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use savoir_skill::text::fold;
use savoir_skill::text::is_ideographic;

use super::{Term, french};

pub(super) const ENGLISH_STOP_WORDS: &str = include_str!("../../data/en/stop-words.txt");
pub(super) const FRENCH_STOP_WORDS: &str = include_str!("../../data/fr/stop-words.txt");
static ENGLISH_STOP: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| ENGLISH_STOP_WORDS.split_ascii_whitespace().collect());
static FRENCH_STOP: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| FRENCH_STOP_WORDS.split_ascii_whitespace().collect());

/// One word a line as people type it, then the words that a description would use.
const SYNONYM_FILES: [&str; 2] =
    [include_str!("../../data/en/abbreviations.txt"), include_str!("../../data/en/everyday.txt")];
static SYNONYMS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    SYNONYM_FILES.iter().flat_map(|file| file.lines()).filter_map(|it| it.split_once(' ')).collect()
});

pub(super) fn with_synonyms<'a>() -> impl Iterator<Item = &'a str> {
    SYNONYMS.keys().copied()
}

/// A longer run of letters is a hash or encoded data.
const LONGEST_WORD: usize = 40;

/// Calls `visit` on each word of folded text. Chinese and Japanese give overlapping pairs.
pub(crate) fn for_each<'a>(folded: &'a str, mut visit: impl FnMut(&'a str)) {
    for run in folded.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut rest = run;
        while let Some(first) = rest.chars().next() {
            let script_changes = |c| is_ideographic(c) != is_ideographic(first);
            let end = if rest.is_ascii() { None } else { rest.find(script_changes) };
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            // Each of these characters takes three bytes.
            if is_ideographic(first) && word.len() > 6 {
                (0..word.len() - 3).step_by(3).for_each(|at| visit(&word[at..at + 6]));
            } else if word.len() <= LONGEST_WORD {
                visit(word);
            }
            rest = after;
        }
    }
}

pub(crate) fn split(folded: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for_each(folded, |word| words.push(word));
    words
}

/// The folded words of a text, without its stop words.
pub fn content_words(text: &str) -> Vec<String> {
    let language = Language::of(text);
    let folded = fold(text);
    let words = split(&folded).into_iter().filter(|word| !language.stops_at(word));
    words.map(String::from).collect()
}

/// In either language.
pub(crate) fn is_stop_word(folded: &str) -> bool {
    Language::French.stops_at(folded)
}

/// Text in any other language is read as English, which leaves its words mostly whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    French,
}

impl Language {
    /// French text is full of English, but a French stop word may be an English word: "car", "son".
    fn stops_at(self, word: &str) -> bool {
        ENGLISH_STOP.contains(word) || (self == Self::French && FRENCH_STOP.contains(word))
    }

    pub(crate) fn of(text: &str) -> Self {
        let (mut english, mut french) = (0, usize::from(text.contains(['é', 'è', 'ê', 'à', 'ç'])));
        for_each(&fold(text), |word| {
            match (ENGLISH_STOP.contains(word), FRENCH_STOP.contains(word)) {
                (true, false) => english += 1,
                (false, true) => french += 1,
                _ => {}
            }
        });
        if french > english { Self::French } else { Self::English }
    }
}

pub(crate) fn english_stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// One word, analysed.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// Its English stem, which every language shares for names such as `kubernetes`.
    pub(crate) stem: Term,
    /// Its stem in its own language.
    pub(crate) native: Term,
    /// The English stems of a French word's usual translations.
    pub(crate) translations: Vec<Term>,
    /// For a word of a request, the stems of other words for it.
    pub(crate) synonyms: Vec<Term>,
    pub(crate) prefix: Option<Term>,
    pub(crate) is_stop: bool,
}

impl Word {
    pub(crate) fn new(word: &str, language: Language) -> Self {
        let stem = Term::stem(&english_stem(word));
        let is_french = language == Language::French;
        let is_stop = language.stops_at(word);
        let (native, mut translations) = match is_french && !is_stop {
            true => french::analyse(word),
            false => (stem, Vec::new()),
        };
        translations.retain(|term| ![stem, native].contains(term));
        Self {
            stem,
            native,
            translations,
            synonyms: Vec::new(),
            prefix: Term::prefix(word),
            is_stop,
        }
    }

    /// Lets "db" meet "database", and "slow" meet "performance". `text` is this word, folded.
    pub(crate) fn with_synonyms(mut self, text: &str) -> Self {
        let words = SYNONYMS.get(text).into_iter().flat_map(|words| words.split_whitespace());
        self.synonyms.extend(words.map(|word| Term::stem(&english_stem(word))));
        self
    }

    /// Its distinct stems, then its translations.
    pub(crate) fn forms(&self) -> impl Iterator<Item = Term> {
        let native = (self.native != self.stem).then_some(self.native);
        [self.stem].into_iter().chain(native).chain(self.translations.iter().copied())
    }
}

/// Remembers analysed words, since stemming is most of the cost of indexing.
#[derive(Default)]
pub(crate) struct Lexicon {
    known: [FxHashMap<Box<str>, Word>; 2],
}

impl Lexicon {
    pub(super) fn words(&self) -> impl Iterator<Item = (&str, &Word)> {
        self.known.iter().flatten().map(|(text, word)| (&**text, word))
    }

    pub(crate) fn for_each(
        &mut self,
        text: &str,
        language: Language,
        mut visit: impl FnMut(&Word),
    ) {
        let known = &mut self.known[language as usize];
        for_each(&fold(text), |word| match known.get(word) {
            Some(analysed) => visit(analysed),
            None => visit(known.entry(word.into()).or_insert(Word::new(word, language))),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_folded_and_split_by_script() {
        let folded = fold("L’E\u{301}té du cœur: PDF確定申告");
        assert_eq!(split(&folded), ["l", "ete", "du", "coeur", "pdf", "確定", "定申", "申告"]);
    }

    #[test]
    fn french_inflections_meet_and_translate() {
        let word = |text| Word::new(&fold(text), Language::French);
        assert_eq!(word("générer").native, word("générées").native);
        assert!(word("factures").translations.contains(&Term::stem(&english_stem("invoices"))));
    }
}
