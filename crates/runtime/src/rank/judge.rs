//! The closer look: puts the candidates in order, and gives each its chance of being needed.
//!
//! Three steps are each linear in the [`signals`](super::signals). `order` compares the candidates
//! with each other, `need` asks whether a turn of this kind needs any skill, and `fit` whether this
//! one would do. The chance is the product of the last two, so that no match is strong enough to
//! make "thanks" a request.

use std::sync::LazyLock;

use super::learned::Learned;
use super::shortlist::{CANDIDATES, Candidate};
use super::situation::Situation;
use super::weights::{Signal, Weights, value_of};
use super::{signals, taught};
use crate::language::cues::IN_REQUESTS;
use crate::{Scope, Skill};

/// From this share of one use that a description rules out, the skill is not offered. Its author
/// said so, which counts for more than the few examples in any data set.
const VETO_FROM: f32 = 0.7;
/// The least by which a skill that is asked for by name leads the others.
const NAMED_LEAD: f32 = 1.0;
/// How many times its score the best candidate gains for each unit of the order's sum. It only
/// keeps the scores in the unit of the words' own.
pub(super) const SCORE_PER_UNIT: f32 = 0.15;

const LEXICAL_TABLE: &str = include_str!("../../data/weights/lexical.txt");
const HYBRID_TABLE: &str = include_str!("../../data/weights/hybrid.txt");
const MEANING_TABLE: &str = include_str!("../../data/weights/meaning.txt");

static LEXICAL: LazyLock<Model> = LazyLock::new(|| Model::read(LEXICAL_TABLE));
static HYBRID: LazyLock<Model> = LazyLock::new(|| Model::read(HYBRID_TABLE));
/// For a request in a language that the skills are not written in, where no shared word is no sign.
static MEANING: LazyLock<Model> = LazyLock::new(|| Model::read(MEANING_TABLE));

struct Model {
    order: Weights,
    need: Weights,
    fit: Weights,
}

impl Model {
    fn read(table: &'static str) -> Self {
        let [order, need, fit] = ["order", "need", "fit"].map(|it| Weights::read(table, it));
        Self { order, need, fit }
    }
}

/// A match with its chance, from 0 to 1, of being a skill that the turn needs.
#[derive(Clone, Copy)]
pub(crate) struct Judged<'a> {
    pub(crate) skill: Skill<'a>,
    pub(crate) score: f32,
    pub(crate) chance: f32,
}

impl<'a> Situation<'a> {
    /// The best matches, best first: at least `count`, if so many share anything with the turn.
    pub(crate) fn judge(&self, count: usize) -> Vec<Judged<'a>> {
        let all = self.candidates(count.max(CANDIDATES));
        let (candidates, others) = all.split_at(all.len().min(CANDIDATES));
        let mut judged = self.look_closer(candidates);
        // The others keep their order, below the last that was looked at.
        let mut ceiling = judged.last().map_or(0.0, |last| last.score);
        for other in others {
            ceiling = ceiling.min(other.score);
            judged.push(Judged { skill: other.skill, score: ceiling, chance: 0.0 });
        }
        taught::apply(&self.taught, &mut judged);
        if let Some(skill) = self.naming.asked {
            let score = judged.first().map_or(0.0, |best| best.score) + NAMED_LEAD;
            judged.retain(|it| it.skill != skill);
            judged.insert(0, Judged { skill, score, chance: 1.0 });
        }
        judged
    }

    /// The skills that fit the project, each with its chance of being of use in a conversation.
    pub(crate) fn judge_project(&self) -> Vec<Judged<'a>> {
        let weights = Weights::read(LEXICAL_TABLE, "opening");
        let candidates = self.project_candidates();
        let of_turn = signals::of_turn(self);
        let mut judged = Vec::new();
        for (candidate, own) in candidates.iter().zip(signals::of_candidates(self, &candidates)) {
            let chance = weights.chance(&[own, of_turn.clone()].concat());
            judged.push(Judged { skill: candidate.skill, score: candidate.project, chance });
        }
        judged.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        judged
    }

    /// The chance that the turn starts a piece of work that some skill could be for.
    pub(crate) fn chance_of_new_work(&self) -> f32 {
        Weights::read(LEXICAL_TABLE, "new-work").chance(&signals::of_turn(self))
    }

    fn look_closer(&self, candidates: &[Candidate<'a>]) -> Vec<Judged<'a>> {
        let Some(first) = candidates.first() else { return Vec::new() };
        let model = self.model(first);
        let all_signals = signals::of_candidates(self, candidates);
        let sums: Vec<f32> = all_signals.iter().map(|signals| model.order.sum(signals)).collect();
        let best_sum = sums.iter().copied().fold(f32::MIN, f32::max);
        let best_score = candidates.iter().map(|it| it.score).fold(0.0, f32::max);
        let total = total_odds(candidates, &sums, best_sum);
        let of_turn = signals::of_turn(self);
        let need = model.need.chance(&of_turn);

        let mut judged = Vec::new();
        for ((candidate, mut signals), sum) in candidates.iter().zip(all_signals).zip(sums) {
            signals.extend(standing(sum - best_sum, total, value_of("score", &signals)));
            signals.extend_from_slice(&of_turn);
            let is_vetoed = self.is_vetoed(candidate.skill);
            // Its author has said that these very words call for a skill.
            let need = if self.asked.is_quoted_by(candidate.skill) { 1.0 } else { need };
            tracing::trace!(skill = candidate.skill.name(), is_vetoed, ?signals, "a candidate");
            let trust = self.asked.learned_of(candidate.skill).map_or(1.0, Learned::trust);
            judged.push(Judged {
                skill: candidate.skill,
                score: best_score * (SCORE_PER_UNIT * (sum - best_sum + trust.ln())).exp(),
                chance: if is_vetoed { 0.0 } else { trust * need * model.fit.chance(&signals) },
            });
        }
        judged.sort_by(|a, b| b.score.total_cmp(&a.score));
        judged
    }

    /// The user did not install the built-in skills, which are about skills. Any other talk of
    /// creating or installing is not for them.
    fn is_vetoed(&self, skill: Skill<'_>) -> bool {
        let mut words = self.asked.request.words.iter();
        let is_unwanted = skill.scope() == Scope::Builtin
            && !words.any(|word| IN_REQUESTS.skill_nouns.has(&word.text));
        is_unwanted || signals::excluded_share(self, skill) >= VETO_FROM
    }

    fn model(&self, first: &Candidate<'_>) -> &'static Model {
        if self.closeness.is_none() {
            return &LEXICAL;
        }
        let shares_few_words = self.asked.score_of(first.skill) < first.score / 2.0;
        if self.asked.request.is_foreign && shares_few_words { &MEANING } else { &HYBRID }
    }
}

/// The odds of all the candidates, the best one's being 1. A copy of a skill in another scope is no
/// reason for doubt, so a name counts once.
fn total_odds(candidates: &[Candidate<'_>], sums: &[f32], best_sum: f32) -> f32 {
    let mut by_name: Vec<(&str, f32)> = Vec::new();
    for (candidate, sum) in candidates.iter().zip(sums) {
        let (name, odds) = (candidate.skill.name(), (sum - best_sum).exp());
        match by_name.iter_mut().find(|(known, _)| *known == name) {
            Some((_, highest)) => *highest = highest.max(odds),
            None => by_name.push((name, odds)),
        }
    }
    by_name.iter().map(|(_, odds)| odds).sum()
}

/// How a candidate stands among the others. `lag` is 0 for the best, and negative for the rest.
/// `bench/fit` derives the same signals.
fn standing(lag: f32, total_odds: f32, score: f32) -> [Signal; 3] {
    let share = lag.exp() / total_odds;
    // A lead over the others says little when it rests on one stray word.
    [("share", share), ("share-by-score", share * score), ("lag", lag)]
}

/// Every signal of a turn, for `bench/fit`.
pub struct Measured<'a> {
    /// The user wrote something.
    pub is_request: bool,
    /// The signals that are the same for every candidate.
    pub turn: Vec<Signal>,
    /// Each candidate with its own.
    pub candidates: Vec<(Skill<'a>, Vec<Signal>)>,
}

/// Measures a turn as [`Runtime::route`](crate::Runtime::route) does. `by_meaning_alone` reads it
/// as if it were in a language that no skill is written in.
pub fn measure<'a>(
    runtime: &'a crate::Runtime,
    turn: &crate::Turn<'_>,
    by_meaning_alone: bool,
) -> Measured<'a> {
    let mut situation = Situation::read(runtime, turn);
    if by_meaning_alone {
        situation.asked = super::query::Query::new(runtime, &Default::default());
        situation.asked_terms.clear();
    }
    let candidates = match turn.kind {
        crate::turn::Kind::Opening => situation.project_candidates(),
        _ => situation.candidates(CANDIDATES),
    };
    let signals = signals::of_candidates(&situation, &candidates);
    Measured {
        is_request: situation.is_request,
        turn: signals::of_turn(&situation),
        candidates: candidates.iter().map(|it| it.skill).zip(signals).collect(),
    }
}
