//! Finds a skill that a request asks for in plain words, as in "use the pdf skill".

use unicode_normalization::UnicodeNormalization;

use crate::language::words::fold;
use crate::{Runtime, Skill};

const NOUNS: [&str; 2] = ["skill", "competence"];
const ARTICLES: &str = "the my our your le la mon ma notre ton ta votre";
/// Without one of these, the request may be about the skill: "fix the pdf skill".
const ASKING: &str = "use using with via apply follow load invoke utilise utilisez utiliser utilisant avec applique appliquez appliquer suis suivez charge chargez";
/// Earlier in the sentence, these make it no request to use the skill.
const DOUBTING: &str = "not dont t never without stop avoid instead why when wrong problem issue bug ne n pas sans jamais arrete evite lieu pourquoi quand probleme";

/// The first offered skill that the user's own words ask for. Of namesakes, the nearest.
pub(super) fn asked_for<'a>(runtime: &'a Runtime, written: &str) -> Option<Skill<'a>> {
    let text = written.nfc().collect::<String>().to_lowercase();
    let mut sentences = text.split(['!', '?', ';', ':']).flat_map(|it| it.split(". "));
    sentences.find_map(|sentence| in_sentence(runtime, sentence))
}

fn in_sentence<'a>(runtime: &'a Runtime, sentence: &str) -> Option<Skill<'a>> {
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let words = sentence.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
    let words: Vec<(&str, String)> = words
        .filter(|it| !it.is_empty())
        .map(|it| (it, fold(it)))
        .filter(|(_, folded)| !is_in(ARTICLES, folded))
        .take_while(|(_, folded)| !is_in(DOUBTING, folded))
        .collect();
    words.array_windows().find_map(|[verb, first, second]| {
        let name = match [first, second].map(|(_, folded)| NOUNS.contains(&folded.as_str())) {
            _ if !is_in(ASKING, &verb.1) => return None,
            [true, _] => second.0,
            [_, true] => first.0,
            _ => return None,
        };
        runtime.named(name).find(|skill| runtime.pool.position(*skill).is_some())
    })
}
