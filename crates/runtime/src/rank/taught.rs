//! Applies what people taught. Unlike what is learned from use, it overrules the ranking, and so
//! reaches only the requests that are close to the taught one.

use std::collections::BTreeMap;

use super::judge::{Judged, SCORE_PER_UNIT};
use super::query::Query;
use super::{Evidence, EvidenceKind, Situation, rarity};
use crate::language::cues::IN_REQUESTS;
use crate::language::words::{self, Language, Word};
use crate::lessons::teachings::Teaching;
use crate::{Runtime, Skill, Turn};

/// The likeness from which a teaching applies, and from which its skill is sure.
const NEAR_FROM: f32 = 0.45;
const SURE_FROM: f32 = 0.6;
/// How much the likeness rests on the request holding the teaching, rather than the reverse. People
/// teach the gist, and then type it with details.
const GIST: f32 = 0.7;
const NEAR_CHANCE: f32 = 0.55;
const SURE_CHANCE: f32 = 0.95;
/// How many times the best score a taught skill gets, which leaves it no rival.
const LEAD: f32 = 1.3;
/// The words read of a teaching.
const WORDS: usize = 60;

/// The teaching that decides on one skill.
pub(super) struct Taught<'a> {
    pub(super) skill: Skill<'a>,
    pub(super) teaching: &'a Teaching,
    likeness: f32,
}

impl<'a> Taught<'a> {
    /// Weakest first. Only a skill of the pool is reached, so none that is switched off.
    pub(super) fn about(runtime: &'a Runtime, query: &Query<'_>) -> Vec<Self> {
        let teachings = &runtime.lessons.teachings;
        let analysed =
            runtime.taught_words.get_or_init(|| teachings.iter().map(words_of).collect());
        let mut near = Vec::new();
        for (teaching, words) in teachings.iter().zip(analysed) {
            let likeness = likeness(words, query);
            if likeness >= NEAR_FROM
                && let Some(skill) = runtime.offered().find(|it| it.name() == teaching.skill)
            {
                near.push(Self { skill, teaching, likeness });
            }
        }
        // The sort is stable, so the later of two equal teachings is the stronger.
        near.sort_by(|a, b| {
            a.teaching.teacher.cmp(&b.teaching.teacher).then(a.likeness.total_cmp(&b.likeness))
        });
        let strongest: BTreeMap<&str, usize> =
            near.iter().enumerate().map(|(at, it)| (it.teaching.skill.as_str(), at)).collect();
        let near = near.into_iter().enumerate();
        near.filter(|(at, it)| strongest[&*it.teaching.skill] == *at).map(|(_, it)| it).collect()
    }
}

/// `judged` is in order, best first, and stays so.
pub(super) fn apply<'a>(taught: &[Taught<'a>], judged: &mut Vec<Judged<'a>>) {
    for Taught { skill, teaching, likeness } in taught {
        let is_it = |it: &Judged<'_>| it.skill.name() == skill.name();
        let own_chance = judged.iter().find(|it| is_it(it)).map(|it| it.chance);
        judged.retain(|it| !is_it(it));
        if teaching.not {
            // The others keep their chances: that this one is wrong makes none of them right.
            let last = own_chance.map(|_| Judged { skill: *skill, score: 0.0, chance: 0.0 });
            judged.extend(last);
            continue;
        }
        let least = if *likeness >= SURE_FROM { SURE_CHANCE } else { NEAR_CHANCE };
        let chance = own_chance.unwrap_or(0.0).max(least);
        // What is only near yields to a skill that is surer by itself.
        let place =
            judged.iter().take_while(|it| least < SURE_CHANCE && it.chance > chance).count();
        let score = match place.checked_sub(1) {
            Some(above) => judged[above].score,
            None => LEAD * judged.first().map_or(1.0, |best| best.score.max(1.0)),
        };
        if least == SURE_CHANCE {
            judged.iter_mut().for_each(|other| other.chance = other.chance.min(NEAR_CHANCE));
        }
        judged.insert(place, Judged { skill: *skill, score, chance });
    }
}

impl Situation<'_> {
    /// Whether some skill was taught for the turn, which makes it a request whatever its form.
    pub(crate) fn is_taught(&self) -> bool {
        self.taught.iter().any(|it| !it.teaching.not)
    }

    pub(crate) fn is_ruled_out(&self, skill: Skill<'_>) -> bool {
        self.taught.iter().any(|it| it.teaching.not && it.teaching.skill == skill.name())
    }

    /// What teachings and ignored offers do to a skill whose words give it `score`.
    pub(super) fn lessons_about(&self, skill: Skill<'_>, score: f32) -> Vec<Evidence> {
        let mut evidence = Vec::new();
        if let Some(learned) = self.asked.learned_of(skill).filter(|it| it.trust() < 1.0) {
            let score = score * (learned.trust().powf(SCORE_PER_UNIT) - 1.0);
            let words = format!("{} earlier offers", learned.ignored);
            evidence.push(Evidence { words, kind: EvidenceKind::Ignored, score });
        }
        if let Some(taught) = self.taught.iter().find(|it| it.teaching.skill == skill.name()) {
            let judged = self.judge(1).into_iter().find(|it| it.skill.name() == skill.name());
            let change = judged.map_or(0.0, |it| it.score) - score;
            let words = words::fold(&taught.teaching.request);
            evidence.push(Evidence { words, kind: EvidenceKind::Taught, score: change });
        }
        evidence
    }
}

/// The teachings that keep a skill from being offered for a request.
pub fn ruled_out<'a>(runtime: &'a Runtime, request: &str) -> Vec<&'a Teaching> {
    let taught = Situation::read(runtime, &Turn::new(request)).taught.into_iter();
    taught.map(|it| it.teaching).filter(|teaching| teaching.not).collect()
}

/// Whether its request has a word that another request could share.
pub fn is_teachable(teaching: &Teaching) -> bool {
    !words_of(teaching).is_empty()
}

/// Its distinct words, without stop words and chatter.
fn words_of(teaching: &Teaching) -> Vec<Word> {
    let language = Language::of(&teaching.request);
    let mut distinct: Vec<Word> = Vec::new();
    for text in words::content_words(&teaching.request).iter().take(WORDS) {
        let word = Word::new(text, language);
        let is_chatter = IN_REQUESTS.chatter.has(text);
        if !is_chatter && distinct.iter().all(|it| it.stem != word.stem) {
            distinct.push(word);
        }
    }
    distinct
}

/// From 0 to 1: the share of each text that the other holds, rare words counting most.
fn likeness(taught: &[Word], query: &Query<'_>) -> f32 {
    let asked = &query.request.words;
    let meet = |a: &Word, b: &Word| a.forms().any(|form| b.forms().any(|it| it == form));
    let is_asked = |word: &Word| asked.iter().any(|it| meet(&it.word, word));
    // One word, however rare, has other senses: « clôture » is also a fence.
    if taught.iter().filter(|word| is_asked(word)).count() < taught.len().clamp(1, 2) {
        return 0.0;
    }
    let of_teaching = share(taught.iter().map(|word| (weight(word), is_asked(word))));
    let is_taught = |word: &Word| taught.iter().any(|it| meet(it, word));
    let of_request =
        share(asked.iter().map(|it| (it.weight * weight(&it.word), is_taught(&it.word))));
    of_teaching.powf(GIST) * of_request.powf(1.0 - GIST)
}

/// By public skills and not by those that are installed, so that a teaching reaches as far on every
/// machine of a team.
fn weight(word: &Word) -> f32 {
    let rarities = word.forms().map(rarity::in_general);
    rarities.fold(f32::INFINITY, f32::min).powi(2)
}

/// The share of the weight that is marked.
fn share(words: impl Iterator<Item = (f32, bool)>) -> f32 {
    let (mut marked, mut whole) = (0.0, f32::EPSILON);
    for (weight, is_marked) in words {
        whole += weight;
        marked += if is_marked { weight } else { 0.0 };
    }
    marked / whole
}
