//! Finds a skill that a request asks for, or turns down, in plain words: "use the pdf skill".

use unicode_normalization::UnicodeNormalization;

use crate::language::words::fold;
use crate::{Runtime, Skill};

const NOUNS: &str = "skill competence";
const ARTICLES: &str = "the my our your le la mon ma notre ton ta votre";
/// Without one of these, the request may be about the skill: "fix the pdf skill".
const ASKING: &str = "use using with via apply follow load invoke utilise utilisez utiliser utilisant avec applique appliquez appliquer suis suivez charge chargez";
/// Within a few words before the name, these turn the skill down.
const REFUSING: &str =
    "not dont t never without stop avoid instead pas sans jamais arrete evite lieu";
const REFUSING_REACH: usize = 3;
/// Earlier in the sentence, these and the ones above make it no request to use the skill.
const DOUBTING: &str = "why when wrong problem issue bug ne n pourquoi quand probleme";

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
        for sentence in text.split(['!', '?', ';', ':']).flat_map(|it| it.split(". ")) {
            naming.read_sentence(runtime, sentence);
        }
        naming
    }

    fn read_sentence(&mut self, runtime: &'a Runtime, sentence: &str) {
        let is_in =
            |list: &str, (_, folded): &(&str, String)| list.split(' ').any(|it| it == folded);
        let words = sentence.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
        let words: Vec<(&str, String)> = words
            .filter(|it| !it.is_empty())
            .map(|it| (it, fold(it)))
            .filter(|it| !is_in(ARTICLES, it))
            .collect();
        let doubt = words.iter().position(|it| is_in(DOUBTING, it) || is_in(REFUSING, it));
        for (at, [first, second]) in words.array_windows().enumerate() {
            let name = match [first, second].map(|it| is_in(NOUNS, it)) {
                [true, _] => second.0,
                [_, true] => first.0,
                _ => continue,
            };
            let Some(skill) = runtime.named(name).find(|it| runtime.pool.position(*it).is_some())
            else {
                continue;
            };
            let before = &words[at.saturating_sub(REFUSING_REACH)..at];
            if before.iter().any(|it| is_in(REFUSING, it)) {
                self.refused.push(skill.name());
            } else if doubt.is_none_or(|it| it > at)
                && before.last().is_some_and(|it| is_in(ASKING, it))
            {
                self.asked.get_or_insert(skill);
            }
        }
    }
}
