//! French stems, and the glossary that lets French words meet English ones.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::Term;
use super::words::{english_stem, fold};

/// One French word a line, then its translations.
pub(super) const GLOSSARY: &str = include_str!("../../data/fr/glossary.txt");
static FOLDED: LazyLock<String> = LazyLock::new(|| fold(GLOSSARY));
static ENTRIES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let mut entries: Vec<_> = FOLDED.lines().filter_map(|line| line.split_once(' ')).collect();
    entries.sort_unstable();
    entries
});

/// The glossary's French words, folded.
pub(super) fn known_words<'a>() -> impl Iterator<Item = &'a str> {
    ENTRIES.iter().map(|(french, _)| *french)
}

/// The glossary's English words.
pub(super) fn translations<'a>() -> impl Iterator<Item = &'a str> {
    ENTRIES.iter().flat_map(|(_, english)| english.split_whitespace())
}

/// The stem of a folded word, and the English stems of its translations.
pub(super) fn analyse(word: &str) -> (Term, Vec<Term>) {
    let own = stem(word);
    let from = ENTRIES.partition_point(|(french, _)| *french < own.as_str());
    let family: Vec<_> = ENTRIES[from..]
        .iter()
        .take_while(|(french, _)| french.starts_with(&own))
        .filter(|(french, _)| stem(french) == own)
        .collect();
    // `marché` and `marcher` share a stem, so an entry for the very word comes alone.
    let is_exact = |french: &str| french == word || Some(french) == word.strip_suffix('s');
    let has_exact = family.iter().any(|(french, _)| is_exact(french));
    let chosen = family.iter().filter(|(french, _)| !has_exact || is_exact(french));
    let mut translations: Vec<Term> = chosen
        .flat_map(|(_, english)| english.split_whitespace())
        .map(|english| Term::stem(&english_stem(english)))
        .collect();
    translations.sort_unstable();
    translations.dedup();
    (Term::stem(&own), translations)
}

fn stem(word: &str) -> String {
    let mut stem = Stemmer::create(Algorithm::French).stem(word).into_owned();
    // The stemmer knows `-ée` only with its accent, which people often leave out.
    while stem.len() > 3 && stem.ends_with('e') {
        stem.pop();
    }
    stem
}
