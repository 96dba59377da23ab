//! Estimates whether the best match is the skill that the request needs.
//!
//! A logistic regression on a few signals. `bench/calibrate.py` fits the weights.

use super::query::{self, Query};
use super::{EvidenceKind, Match};
use crate::Runtime;

/// The matches looked at: enough to get past the best one's namesakes.
pub(super) const RIVALS: usize = 8;
/// The confidence from which a skill loads unasked.
pub(super) const FIRE_FROM: f32 = 0.78;
/// The chance from which the best matches are worth showing to a model.
pub(super) const RELEVANT_FROM: f32 = 0.5;
/// When what a description rules out weighs this much against what it claims, the skill stays
/// unloaded. Its author said so, which counts for more than the few examples in any data set.
const VETO_FROM: f32 = 0.045;

/// One line a signal: its weight for firing, its weight for relevance, and its name.
const WEIGHTS: &str = include_str!("../../data/weights-lexical.txt");

type Signals = Vec<(&'static str, f32)>;

/// Chances, from 0 to 1.
#[derive(Default)]
pub(super) struct Confidence {
    /// That the best match is the skill needed.
    pub(super) best: f32,
    /// That the request needs one of the first few matches.
    pub(super) any: f32,
}

pub(super) fn estimate(query: &Query<'_>, matches: &[Match<'_>]) -> Confidence {
    let Some(signals) = measure(query, matches) else { return Confidence::default() };
    let chance = |column| {
        let weights = WEIGHTS
            .lines()
            .filter_map(|line| line.split_whitespace().nth(column)?.parse::<f32>().ok());
        let odds: f32 =
            signals.iter().zip(weights).map(|((_, signal), weight)| signal * weight).sum();
        1.0 / (1.0 + (-odds).exp())
    };
    let is_vetoed =
        signals.iter().any(|(name, signal)| *name == "excluded" && *signal >= VETO_FROM);
    Confidence { best: chance(0) * if is_vetoed { FIRE_FROM / 2.0 } else { 1.0 }, any: chance(1) }
}

/// The named signals of a request's best match.
pub fn signals(runtime: &Runtime, request: &str) -> Option<Signals> {
    let query = Query::new(runtime, request);
    measure(&query, &runtime.best(&query.scores(), RIVALS))
}

fn measure(query: &Query<'_>, matches: &[Match<'_>]) -> Option<Signals> {
    let best = matches.first()?;
    // A copy of the skill in another scope is no reason for doubt.
    let rival = matches.iter().take(RIVALS).find(|it| it.skill.name() != best.skill.name());
    let gap = best.score - rival.map_or(0.0, |rival| rival.score);

    let (mut asked, mut in_name) = (0.0, 0.0);
    for clue in query.clues.iter().filter(|clue| clue.kind == EvidenceKind::Summary) {
        let weight = clue.terms.iter().map(|(_, weight)| *weight).fold(f32::INFINITY, f32::min);
        let held = |term| query::strength(best.skill, term);
        asked += weight;

        in_name += f32::from(clue.terms.iter().any(|(term, _)| held(term.in_name()).is_some()));
    }
    let evidence = query.evidence(best.skill);
    let total = |kind| evidence.iter().filter(|it| it.kind == kind).map(|it| it.score).sum::<f32>();
    let of_word =
        |word: &str| evidence.iter().filter(|it| it.words == word).map(|it| it.score).sum::<f32>();
    let single_words = evidence.iter().filter(|it| !it.words.contains(' '));
    let strongest_word = single_words.map(|it| of_word(&it.words)).fold(0.0, f32::max);
    Some(vec![
        ("constant", 1.0),
        ("score", best.score.ln_1p()),
        // One rare word shared by chance can top the ranking alone.
        ("breadth", (best.score - strongest_word).max(0.0).ln_1p()),
        ("lead", gap / best.score),
        ("gap", gap.ln_1p()),
        ("coverage", (best.score / (asked + 3.0)).min(2.0)),
        ("length", asked.ln_1p()),
        ("name-coverage", (in_name / f32::from(best.skill.record().name_words.max(1))).min(1.0)),
        ("phrase", total(EvidenceKind::Phrase).ln_1p()),
        ("excluded", (-total(EvidenceKind::Excluded) / best.score).min(0.2)),
        // Past a few thousand skills, more of them say nothing new.
        ("pool-size", (query.runtime.pool.members.len().clamp(3, 2000) as f32).ln()),
        ("french", f32::from(query.is_french)),
    ])
}
