//! What the wording rules know of English and French. In any other language they stay quiet.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use savoir_runtime::internal::content_words;
use savoir_skill::text::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    French,
}

// Each list holds only words that the other two kinds of text do not use.
const ENGLISH: &str = "the and with when whenever this that of to from use used using your you is are it how what helps helper does stuff things tool tools skill's anything everything by into or for";
const FRENCH: &str = "le les des du et pour avec une dans quand est au aux sur aide utiliser lorsque lors ce cette qui ou tout outil outils";
const OTHER: &str = "el los las para con y del una cuando por usar und der das fur mit bei wenn ein eine oder von zu nao uma quando em ao di il che gli della het een voor van och att som pa og til dla oraz jest ve ile icin bir dan untuk yang va cho khi cua amb els";

/// Words that say nothing of what a skill is for.
const GENERIC: &str = "skill skills helps helper helpers helping assist assists assistant assistance tool tools utility utilities stuff various general generic useful misc task tasks work works working handle handles user users asks ask asked request requests code coding project projects files file data related agent claude codex invoke invoked trigger triggers triggered activate apply applies mentions says always immediately proactively time times kind kinds sort involves involving including includes especially particularly explicitly load loaded make sure comprehensive expert outil outils divers diverses utile tache taches projet projets utilisateur demande concerne competence fichiers assiste permet choses trucs truc utiles necessaire needed necessary";

static SETS: LazyLock<[FxHashSet<&str>; 4]> =
    LazyLock::new(|| [ENGLISH, FRENCH, OTHER, GENERIC].map(|it| it.split(' ').collect()));

pub(crate) fn language(text: &str) -> Option<Language> {
    let folded = fold(text);
    let words: Vec<&str> = folded.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let [english, french, other, _] =
        SETS.each_ref().map(|set| words.iter().filter(|word| set.contains(*word)).count());
    let letters = folded.chars().filter(|c| c.is_alphabetic());
    let is_latin = 50 * letters.clone().filter(|c| !c.is_ascii()).count() <= letters.count();
    (is_latin && english.max(french) > 2 * other).then_some(if french > english {
        Language::French
    } else {
        Language::English
    })
}

/// The distinct words of a text that could tell one skill from another.
pub(crate) fn specific_words(text: &str) -> Vec<String> {
    let mut words = content_words(text);
    let [.., generic] = &*SETS;
    words.retain(|word| !generic.contains(word.as_str()));
    words.sort();
    words.dedup();
    words
}
