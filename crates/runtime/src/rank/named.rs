//! Finds a skill that a request asks for, or turns down, in plain words: "use the pdf skill".

use unicode_normalization::UnicodeNormalization;

use crate::language::cues::IN_REQUESTS;
use crate::language::words::fold;
use crate::{Runtime, Skill};

/// The offered skills that the user's own words name.
#[derive(Default)]
pub(super) struct Naming<'a> {
    /// The first that is asked for. Of namesakes, the nearest.
    pub(super) asked: Option<Skill<'a>>,
    /// The names of those that are turned down.
    pub(super) refused: Vec<&'a str>,
}

/// What the words so far make of a skill that is named next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attitude {
    /// It is asked for, if a word such as "use" comes just before.
    Open,
    /// The sentence may be about the skill: "why did you use the pdf skill".
    Doubtful,
    /// It is turned down. This lasts to the end of the clause, and leaves a doubt.
    Refusing,
}

impl Attitude {
    fn after_word(self, folded: &str) -> Self {
        let cues = &*IN_REQUESTS;
        match self {
            _ if cues.refusing.has(folded) => Self::Refusing,
            Self::Refusing if cues.joining.has(folded) => Self::Doubtful,
            Self::Open if cues.doubting.has(folded) => Self::Doubtful,
            unchanged => unchanged,
        }
    }

    fn after_comma(self) -> Self {
        if self == Self::Refusing { Self::Doubtful } else { self }
    }
}

impl<'a> Naming<'a> {
    /// `written` is the request without what was pasted into it.
    pub(super) fn read(runtime: &'a Runtime, written: &str) -> Self {
        // Accents stay, since a skill's name may have some.
        let text = written.nfc().collect::<String>().to_lowercase();
        let mut naming = Self::default();
        if !IN_REQUESTS.skill_nouns.is_in(&fold(&text)) {
            return naming;
        }
        for sentence in text.split(['!', '?', ';', ':']).flat_map(|part| part.split(". ")) {
            let mut attitude = Attitude::Open;
            for clause in sentence.split(',') {
                attitude = naming.read_clause(runtime, clause, attitude).after_comma();
            }
        }
        // A refusal wins, wherever it stands.
        naming.asked.take_if(|skill| naming.refused.contains(&skill.name()));
        naming
    }

    /// Returns the attitude at the end of the clause.
    fn read_clause(
        &mut self,
        runtime: &'a Runtime,
        clause: &str,
        mut attitude: Attitude,
    ) -> Attitude {
        let words = words_without_articles(clause);
        for (position, word) in words.iter().enumerate() {
            let folded = fold(word);
            attitude = attitude.after_word(&folded);
            if !IN_REQUESTS.skill_nouns.has(&folded) {
                continue;
            }
            let Some((start, skill)) = skill_beside(runtime, &words, position) else { continue };
            let verb = words[..start].last();
            let is_asking = verb.is_some_and(|verb| IN_REQUESTS.asking.has(&fold(verb)));
            match attitude {
                Attitude::Refusing => self.refused.push(skill.name()),
                Attitude::Open if is_asking && self.asked.is_none() => self.asked = Some(skill),
                Attitude::Open | Attitude::Doubtful => {}
            }
        }
        attitude
    }
}

/// A skill's name is one word here, hyphens included.
fn words_without_articles(clause: &str) -> Vec<&str> {
    clause
        .split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'))
        .filter(|word| !word.is_empty() && !IN_REQUESTS.articles.has(&fold(word)))
        .collect()
}

/// The skill of "pdf skill" or « compétence pdf », and where those two words start.
fn skill_beside<'a>(
    runtime: &'a Runtime,
    words: &[&str],
    noun: usize,
) -> Option<(usize, Skill<'a>)> {
    if let Some(before) = noun.checked_sub(1)
        && let Some(skill) = offered_as(runtime, words[before])
    {
        return Some((before, skill));
    }
    Some((noun, offered_as(runtime, words.get(noun + 1)?)?))
}

fn offered_as<'a>(runtime: &'a Runtime, name: &str) -> Option<Skill<'a>> {
    runtime.named(name).find(|skill| skill.is_offered())
}
