//! A request as clues to look up, and the score that they give each skill.

use super::named::Naming;
use super::{Evidence, EvidenceKind, rarity};
use crate::language::Term;
use crate::language::profile::Strength;
use crate::language::request::{Passage, Request};
use crate::{Runtime, Skill};

const PAIR: f32 = 0.35;
const PHRASE: f32 = 0.4;
/// The least by which a skill that is asked for by name leads the others.
const NAMED: f32 = 1.0;
const EXCLUDED: f32 = -0.2;
const PREFIX: f32 = 0.2;
/// French and English share the start of many words, and little else.
const FRENCH_PREFIX: f32 = 0.4;
/// What the very word is worth above its translation.
const FRENCH_BONUS: f32 = 0.5;

/// What closeness in meaning is worth, past the little that any two texts about software share.
const MEANING: f32 = 14.0;
const MEANING_FROM: f32 = 0.1;

pub(super) fn meaning_score(closeness: f32) -> f32 {
    MEANING * (closeness - MEANING_FROM).max(0.0)
}

/// Some words of the request. A skill scores the best of the terms that they stand for.
pub(super) struct Clue {
    pub(super) words: String,
    /// [`EvidenceKind::Summary`] stands for any single word.
    pub(super) kind: EvidenceKind,
    pub(super) terms: Vec<(Term, f32)>,
}

pub(super) struct Query<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) clues: Vec<Clue>,
    pub(super) is_french: bool,
    pub(super) is_foreign: bool,
    pub(super) naming: Naming<'a>,
    /// With a sentence model, in the pool's order.
    closeness: Option<Vec<Option<f32>>>,
}

impl<'a> Query<'a> {
    pub(super) fn new(runtime: &'a Runtime, text: &str) -> Self {
        let is_indexed = |term| is_held(runtime, term);
        let request = Request::parse(text, is_indexed);
        let prefix_weight = if request.is_french() { FRENCH_PREFIX } else { PREFIX };
        let mut clues = Vec::new();
        for word in &request.words {
            let mut add = |kind, terms| clues.push(Clue { words: word.text.clone(), kind, terms });
            // Among English skills every French word is rare, so its translation says how rare it is.
            let translated = word.word.translations.iter().map(|it| rarity::of(runtime, *it));
            let as_english = rarity::of(runtime, word.word.stem);
            let ceiling =
                translated.reduce(f32::max).unwrap_or(as_english).min(as_english) + FRENCH_BONUS;
            let forms: Vec<_> = word
                .word
                .forms()
                .map(|it| (it, word.weight * rarity::of(runtime, it).min(ceiling)))
                .collect();
            add(
                EvidenceKind::Excluded,
                forms.iter().map(|(it, weight)| (it.excluded(), EXCLUDED * weight)).collect(),
            );
            if let Some(prefix) = word.word.prefix {
                // The background knows words and not prefixes, so the word sets the ceiling.
                let weight = (word.weight * rarity::of(runtime, prefix)).min(forms[0].1 + 1.0);
                add(EvidenceKind::Prefix, vec![(prefix, prefix_weight * weight)]);
            }
            add(EvidenceKind::Summary, forms);
        }
        let clue = |passage: &Passage, kind, weight: f32| {
            let terms = passage.terms.iter().filter(|term| is_indexed(**term));
            let terms = terms.map(|it| (*it, weight * passage.weight * rarity::of(runtime, *it)));
            Clue { words: passage.text.clone(), kind, terms: terms.collect() }
        };
        clues.extend(request.pairs.iter().map(|it| clue(it, EvidenceKind::Pair, PAIR)));
        clues.extend(request.phrases.iter().map(|it| clue(it, EvidenceKind::Phrase, PHRASE)));
        let closeness = runtime
            .meaning
            .iter()
            .flatten()
            .find_map(|it| it.closeness(&runtime.pool.members, &request.written));
        Self {
            runtime,
            clues,
            is_french: request.is_french(),
            is_foreign: request.is_foreign,
            naming: Naming::read(runtime, &request.written),
            closeness,
        }
    }

    pub(super) fn closeness(&self, skill: Skill<'_>) -> Option<f32> {
        *self.closeness.as_ref()?.get(self.runtime.pool.position(skill)?)?
    }

    /// The score of each skill in the pool.
    pub(super) fn scores(&self) -> Vec<f32> {
        let mut scores = vec![0.0; self.runtime.pool.members.len()];
        let mut best = scores.clone();
        for clue in &self.clues {
            if let [(term, weight)] = clue.terms[..] {
                self.for_each_holder(term, weight, &mut scores, |score, value| *score += value);
            } else if clue.terms.iter().any(|(term, _)| is_held(self.runtime, *term)) {
                for &(term, weight) in &clue.terms {
                    self.for_each_holder(term, weight, &mut best, |best, value| {
                        *best = if value.abs() > best.abs() { value } else { *best };
                    });
                }
                scores
                    .iter_mut()
                    .zip(&mut best)
                    .for_each(|(score, best)| *score += std::mem::take(best));
            }
        }
        self.closeness.iter().for_each(|it| add_meaning(&mut scores, it));
        if let Some(at) = self.naming.asked.and_then(|skill| self.runtime.pool.position(skill)) {
            scores[at] += NAMED + scores.iter().copied().fold(0.0, f32::max) - scores[at].min(0.0);
        }
        scores
    }

    fn for_each_holder(
        &self,
        term: Term,
        weight: f32,
        cells: &mut [f32],
        update: impl Fn(&mut f32, f32),
    ) {
        self.runtime
            .for_each_holder(term, |at, strength| update(&mut cells[at], value(weight, strength)));
    }

    /// What the words alone give one skill, in the pool or not.
    pub(super) fn score_of(&self, skill: Skill<'_>) -> f32 {
        self.evidence(skill).iter().map(|evidence| evidence.score).sum()
    }

    /// What each clue adds to one skill's score.
    pub(super) fn evidence(&self, skill: Skill<'_>) -> Vec<Evidence> {
        let weigh = |clue: &Clue| {
            let held = clue
                .terms
                .iter()
                .filter_map(|(term, weight)| Some((strength(skill, *term)?, *weight)));
            let score = held
                .clone()
                .map(|(it, weight)| value(weight, it))
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
            let in_body =
                clue.kind == EvidenceKind::Summary && !held.clone().any(|(it, _)| it.in_summary);
            let kind = if in_body { EvidenceKind::Body } else { clue.kind };
            Some(Evidence { words: clue.words.clone(), kind, score })
        };
        self.clues.iter().filter_map(weigh).collect()
    }
}

fn is_held(runtime: &Runtime, term: Term) -> bool {
    runtime.segments.iter().any(|segment| !segment.postings(term).is_empty())
}

/// A skill with no vector yet gains in the same proportion as the best one that has a vector.
fn add_meaning(scores: &mut [f32], closeness: &[Option<f32>]) {
    let known = scores
        .iter()
        .zip(closeness)
        .filter_map(|(score, it)| Some((*score, meaning_score((*it)?))));
    let gain = known
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0.0, |(words, meaning)| (meaning / words.max(1.0)).min(1.0));
    scores
        .iter_mut()
        .zip(closeness)
        .for_each(|(score, it)| *score += it.map_or(*score * gain, meaning_score));
}

pub(super) fn strength(skill: Skill<'_>, term: Term) -> Option<Strength> {
    let place = skill.entry().place;
    skill.runtime.segments[place.segment].strength(term, place.record)
}

fn value(weight: f32, strength: Strength) -> f32 {
    weight * 0.01 * f32::from(strength.impact)
}
