//! A text as clues to look up, and the score that its words give each skill.

use super::learned::Learned;
use super::{Evidence, EvidenceKind, rarity};
use crate::language::Term;
use crate::language::profile::Strength;
use crate::language::prompt::Prompt;
use crate::language::request::{Passage, Request, RequestWord};
use crate::{Runtime, Skill};

const PAIR: f32 = 0.35;
const PHRASE: f32 = 0.4;
/// A shorter phrase, such as "do it", is said for many reasons.
const TELLING_PHRASE: usize = 3;
const SYNONYM: f32 = 0.85;
const EXCLUDED: f32 = -0.2;
const PREFIX: f32 = 0.2;
/// French and English share the start of many words, and little else.
const FRENCH_PREFIX: f32 = 0.4;
/// What the very word is worth above its translation.
const FRENCH_BONUS: f32 = 0.5;

/// Some words of the text. A skill scores the best of the terms that they stand for.
pub(super) struct Clue {
    pub(super) words: String,
    /// [`EvidenceKind::Summary`] stands for any single word.
    pub(super) kind: EvidenceKind,
    /// Each with its weight.
    terms: Vec<(Term, f32)>,
    /// For a single word, its position in [`Request::words`].
    pub(super) word: Option<usize>,
}

/// What one clue gives one skill.
#[derive(Clone, Copy)]
pub(super) struct Hit<'q> {
    pub(super) clue: &'q Clue,
    pub(super) kind: EvidenceKind,
    pub(super) score: f32,
}

pub(super) struct Query<'a> {
    runtime: &'a Runtime,
    pub(super) request: Request,
    /// For each word of the request, its weight times its rarity.
    pub(super) importance: Vec<f32>,
    clues: Vec<Clue>,
    /// Empty but for the request itself: see [`Query::with_experience`].
    learned: Vec<Learned<'a>>,
    /// One for each word of the request, with no term of its own.
    learned_clues: Vec<Clue>,
}

impl<'a> Query<'a> {
    pub(super) fn new(runtime: &'a Runtime, prompt: &Prompt) -> Self {
        let request = Request::parse(prompt, |term| runtime.is_held(term));
        let mut clues = Vec::new();
        let mut importance = Vec::new();
        for (position, word) in request.words.iter().enumerate() {
            let forms = weighted_forms(runtime, word);
            let own_forms = &forms[..forms.len() - word.word.synonyms.len()];
            importance.push(own_forms.iter().map(|(_, it)| *it).fold(f32::INFINITY, f32::min));
            let excluded = own_forms.iter().map(|(it, weight)| (it.excluded(), EXCLUDED * weight));
            let prefix = weighted_prefix(runtime, word, forms[0].1, request.is_french());
            for (kind, terms) in [
                (EvidenceKind::Excluded, excluded.collect()),
                (EvidenceKind::Prefix, Vec::from_iter(prefix)),
                (EvidenceKind::Summary, forms),
            ] {
                clues.push(Clue { words: word.text.clone(), kind, terms, word: Some(position) });
            }
        }
        let pairs = request.pairs.iter().map(|pair| &pair.passage);
        clues.extend(pairs.map(|it| Clue::of_passage(runtime, it, EvidenceKind::Pair, PAIR)));
        let phrases = request.phrases.iter();
        clues.extend(phrases.map(|it| Clue::of_passage(runtime, it, EvidenceKind::Phrase, PHRASE)));
        // What no skill holds scores nothing, however often it is looked up.
        for clue in &mut clues {
            clue.terms.retain(|(term, _)| runtime.is_held(*term));
        }
        clues.retain(|clue| !clue.terms.is_empty());
        Self { runtime, request, importance, clues, learned: Vec::new(), learned_clues: Vec::new() }
    }

    /// Makes the past uses of each skill count.
    pub(super) fn with_experience(mut self) -> Self {
        self.learned = Learned::about(self.runtime, &self.request, &self.importance);
        if !self.learned.is_empty() {
            let words = self.request.words.iter().enumerate();
            self.learned_clues.extend(words.map(|(position, word)| Clue {
                words: word.text.clone(),
                kind: EvidenceKind::Learned,
                terms: Vec::new(),
                word: Some(position),
            }));
        }
        self
    }

    pub(super) fn learned_of(&self, skill: Skill<'_>) -> Option<&Learned<'a>> {
        self.learned.iter().find(|learned| learned.skill.index == skill.index)
    }

    fn learned_hits(&self, learned: &Learned<'_>) -> impl Iterator<Item = Hit<'_>> {
        let hits = self.learned_clues.iter().enumerate().map(|(position, clue)| {
            let stem = self.request.words[position].word.stem;
            let score = learned.gain(position, stem, self.importance[position]);
            Hit { clue, kind: clue.kind, score }
        });
        hits.filter(|hit| hit.score > 0.0)
    }

    /// The score of each skill, in the pool's order.
    pub(super) fn scores(&self) -> Vec<f32> {
        let mut scores = vec![0.0; self.runtime.pool.members.len()];
        let mut best = scores.clone();
        for clue in &self.clues {
            if let [(term, weight)] = clue.terms[..] {
                self.runtime.for_each_holder(term, |at, held| scores[at] += value(weight, held));
                continue;
            }
            for &(term, weight) in &clue.terms {
                self.runtime.for_each_holder(term, |at, held| {
                    best[at] = stronger(best[at], value(weight, held));
                });
            }
            for (score, best) in scores.iter_mut().zip(&mut best) {
                *score += std::mem::take(best);
            }
        }
        for learned in &self.learned {
            if let Some(at) = self.runtime.pool.position(learned.skill) {
                scores[at] += self.learned_hits(learned).map(|hit| hit.score).sum::<f32>();
            }
        }
        scores
    }

    /// What each clue gives one skill, in the pool or not.
    pub(super) fn hits(&self, skill: Skill<'_>) -> Vec<Hit<'_>> {
        let learned = self.learned_of(skill).into_iter().flat_map(|it| self.learned_hits(it));
        self.clues.iter().filter_map(|clue| clue.hit(skill)).chain(learned).collect()
    }

    pub(super) fn score_of(&self, skill: Skill<'_>) -> f32 {
        self.hits(skill).iter().map(|hit| hit.score).sum()
    }

    /// Most of the text is a phrase that the skill's description quotes.
    pub(super) fn is_quoted_by(&self, skill: Skill<'_>) -> bool {
        self.request.phrases.iter().any(|phrase| {
            let length = phrase.text.split(' ').count();
            length >= TELLING_PHRASE
                && 2 * length > self.request.length
                && skill.strength(phrase.terms[0]).is_some()
        })
    }

    pub(super) fn evidence(&self, skill: Skill<'_>) -> Vec<Evidence> {
        let hits = self.hits(skill).into_iter();
        hits.map(|Hit { clue, kind, score }| Evidence { words: clue.words.clone(), kind, score })
            .collect()
    }
}

impl Clue {
    fn of_passage(runtime: &Runtime, passage: &Passage, kind: EvidenceKind, weight: f32) -> Self {
        let held = passage.terms.iter().filter(|term| runtime.is_held(**term));
        let terms = held.map(|it| (*it, weight * passage.weight * rarity::of(runtime, *it)));
        Self { words: passage.text.clone(), kind, terms: terms.collect(), word: None }
    }

    fn hit(&self, skill: Skill<'_>) -> Option<Hit<'_>> {
        let mut score = None;
        let mut is_in_summary = false;
        for &(term, weight) in &self.terms {
            let Some(held) = skill.strength(term) else { continue };
            score = Some(stronger(score.unwrap_or(0.0), value(weight, held)));
            is_in_summary |= held.in_summary;
        }
        let is_in_body = self.kind == EvidenceKind::Summary && !is_in_summary;
        let kind = if is_in_body { EvidenceKind::Body } else { self.kind };
        Some(Hit { clue: self, kind, score: score? })
    }
}

fn weighted_forms(runtime: &Runtime, word: &RequestWord) -> Vec<(Term, f32)> {
    // Among English skills every French word is rare, so its translation says how rare it is.
    let own = rarity::of(runtime, word.word.stem);
    let translated = word.word.translations.iter().map(|term| rarity::of(runtime, *term));
    let ceiling = translated.reduce(f32::max).unwrap_or(own).min(own) + FRENCH_BONUS;
    let forms = word.word.forms().map(|term| (term, rarity::of(runtime, term).min(ceiling)));
    let synonyms = word.word.synonyms.iter().map(|it| (*it, SYNONYM * rarity::of(runtime, *it)));
    forms.chain(synonyms).map(|(term, rarity)| (term, word.weight * rarity)).collect()
}

fn weighted_prefix(
    runtime: &Runtime,
    word: &RequestWord,
    word_weight: f32,
    is_french: bool,
) -> Option<(Term, f32)> {
    let prefix = word.word.prefix?;
    // The background knows words and not prefixes, so the word sets the ceiling.
    let weight = (word.weight * rarity::of(runtime, prefix)).min(word_weight + 1.0);
    Some((prefix, weight * if is_french { FRENCH_PREFIX } else { PREFIX }))
}

pub(super) fn value(weight: f32, strength: Strength) -> f32 {
    weight * 0.01 * f32::from(strength.impact)
}

/// The scores of one clue all have one sign.
fn stronger(first: f32, second: f32) -> f32 {
    if second.abs() > first.abs() { second } else { first }
}
