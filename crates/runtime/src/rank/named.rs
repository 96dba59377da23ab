//! Finds a skill that a request asks for, or turns down, in plain words: "use the pdf skill".

use unicode_normalization::UnicodeNormalization;

use crate::language::words::fold;
use crate::{Runtime, Skill};

const NOUNS: &str = "skill competence";
const ARTICLES: &str = "the my our your le la mon ma notre ton ta votre";
/// Without one of these, the request may be about the skill: "fix the pdf skill".
const ASKING: &str = "use using with via apply follow load invoke utilise utilisez utiliser utilisant avec applique appliquez appliquer suis suivez charge chargez";
/// Earlier in its clause, these turn the skill down.
const REFUSING: &str = "no not cannot dont t never without stop avoid instead rather pas sans jamais inutile arrete evite lieu";
/// Earlier in the sentence, these and the ones above make it no request to use the skill.
const DOUBTING: &str = "why when wrong problem issue bug ne n plutot pourquoi quand probleme";
/// These start a clause, as a comma does.
const JOINING: &str = "and but then et mais puis";

/// The offered skills that the user's own words name.
#[derive(Default)]
pub(super) struct Naming<'a> {
    /// The first that is asked for. Of namesakes, the nearest.
    pub(super) asked: Option<Skill<'a>>,
    pub(super) refused: Vec<&'a str>,
}

impl<'a> Naming<'a> {
    pub(super) fn read(runtime: &'a Runtime, written: &str) -> Self {
        let text = written.nfc().collect::<String>().to_lowercase();
        let mut naming = Self::default();
        let folded = fold(&text);
        if !NOUNS.split(' ').any(|noun| folded.contains(noun)) {
            return naming;
        }
        for sentence in text.split(['!', '?', ';', ':']).flat_map(|it| it.split(". ")) {
            naming.read_sentence(runtime, sentence);
        }
        naming.asked.take_if(|it| naming.refused.contains(&it.name()));
        naming
    }

    fn read_sentence(&mut self, runtime: &'a Runtime, sentence: &str) {
        let mut has_doubt = false;
        for part in sentence.split(',') {
            let words = part.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
            let words: Vec<&str> =
                words.filter(|it| !it.is_empty() && !is_in(ARTICLES, it)).collect();
            let mut is_refusal = false;
            for (at, word) in words.iter().enumerate() {
                is_refusal = is_in(REFUSING, word) || (is_refusal && !is_in(JOINING, word));
                has_doubt |= is_refusal || is_in(DOUBTING, word);
                match named_at(runtime, &words, at) {
                    Some((_, skill)) if is_refusal => self.refused.push(skill.name()),
                    Some(([.., verb], skill)) if !has_doubt && is_in(ASKING, verb) => {
                        self.asked.get_or_insert(skill);
                    }
                    _ => {}
                }
            }
        }
    }
}

fn is_in(list: &str, word: &str) -> bool {
    let folded = fold(word);
    list.split(' ').any(|it| it == folded)
}

/// The skill of "pdf skill" or « compétence pdf » whose noun is at `at`, and the words before the two.
fn named_at<'a, 'w>(
    runtime: &'a Runtime,
    words: &'w [&'w str],
    at: usize,
) -> Option<(&'w [&'w str], Skill<'a>)> {
    let offered =
        |at: usize| runtime.named(words.get(at)?).find(|it| runtime.pool.position(*it).is_some());
    let before = || at.checked_sub(1).and_then(|at| Some((&words[..at], offered(at)?)));
    is_in(NOUNS, words[at]).then(|| before().or_else(|| Some((&words[..at], offered(at + 1)?))))?
}
