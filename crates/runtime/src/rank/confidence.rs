//! Estimates whether the best match is the skill that the request needs.
//!
//! A logistic regression on a few signals. `bench/calibrate.py` fits the weights.

use super::query::{self, Query};
use super::weights::{Signal, Weights};
use super::{EvidenceKind, Match};
use crate::Runtime;

/// The matches looked at: enough to get past the best one's namesakes.
pub(super) const RIVALS: usize = 8;
/// The chance from which the best matches are worth showing to a model.
const RELEVANT_FROM: f32 = 0.5;
/// When what a description rules out weighs this much against what it claims, the skill stays
/// unloaded. Its author said so, which counts for more than the few examples in any data set.
const VETO_FROM: f32 = 0.045;

struct Regression {
    /// A table with the columns `fire` and `relevance`.
    weights: &'static str,
    /// The confidence from which a skill loads unasked, and the same for a French request.
    fire_from: [f32; 2],
}

const LEXICAL: Regression =
    Regression { weights: include_str!("../../data/weights/lexical.txt"), fire_from: [0.78, 0.78] };
const HYBRID: Regression =
    Regression { weights: include_str!("../../data/weights/hybrid.txt"), fire_from: [0.75, 0.85] };
/// For a request in a language that the skills are not written in, where no shared word is no sign.
const MEANING: Regression =
    Regression { weights: include_str!("../../data/weights/meaning.txt"), fire_from: [0.78, 0.78] };

type Signals = Vec<Signal>;

#[derive(Default)]
pub(super) struct Verdict {
    /// The chance that the best match is the skill needed.
    pub(super) confidence: f32,
    pub(super) fires: bool,
    /// The request seems to need one of the first few matches.
    pub(super) relevant: bool,
}

pub(super) fn estimate(query: &Query<'_>, matches: &[Match<'_>]) -> Verdict {
    if query.naming.asked.is_some() {
        return Verdict { confidence: 1.0, fires: true, relevant: true };
    }
    let Some((regression, signals)) = measure(query, matches) else { return Verdict::default() };
    let chance = |column| Weights::read(regression.weights, column).chance(&signals);
    let is_vetoed = query.naming.refused.contains(&matches[0].skill.name())
        || signals.iter().any(|(name, signal)| *name == "excluded" && *signal >= VETO_FROM);
    let fire_from = regression.fire_from[usize::from(query.is_french)];
    let confidence = chance("fire") * if is_vetoed { fire_from / 2.0 } else { 1.0 };
    let fires = confidence >= fire_from;
    Verdict { confidence, fires, relevant: fires || chance("relevance") >= RELEVANT_FROM }
}

/// The names of a request's best matches, and the signals of the first. `without_words` ranks it as
/// if it were in a foreign language.
pub fn signals<'a>(
    runtime: &'a Runtime,
    request: &str,
    without_words: bool,
) -> (Vec<&'a str>, Option<Signals>) {
    let mut query = Query::new(runtime, request);
    query.is_foreign = without_words;
    query.clues.retain(|_| !without_words);
    let matches = runtime.best(&query.scores(), RIVALS);
    (
        matches.iter().take(5).map(|it| it.skill.name()).collect(),
        measure(&query, &matches).map(|(_, signals)| signals),
    )
}

fn measure(query: &Query<'_>, matches: &[Match<'_>]) -> Option<(Regression, Signals)> {
    let best = matches.first()?;
    // A copy of the skill in another scope is no reason for doubt.
    let rival = matches.iter().take(RIVALS).find(|it| it.skill.name() != best.skill.name());
    let gap = best.score - rival.map_or(0.0, |rival| rival.score);
    // Past a few thousand skills, more of them say nothing new.
    let pool_size = (query.runtime.pool.members.len().clamp(3, 2000) as f32).ln();
    let evidence = query.evidence(best.skill);
    let by_words: f32 = evidence.iter().map(|it| it.score).sum();
    let closeness = query.closeness(best.skill);
    if let Some(closeness) = closeness.filter(|_| query.is_foreign && by_words < best.score / 2.0) {
        return Some((
            MEANING,
            vec![
                ("constant", 1.0),
                ("meaning", 5.0 * closeness),
                ("gap", gap.ln_1p()),
                ("pool-size", pool_size),
            ],
        ));
    }

    let (mut asked, mut in_name) = (0.0, 0.0);
    for clue in query.clues.iter().filter(|clue| clue.kind == EvidenceKind::Summary) {
        asked += clue.terms.iter().map(|(_, weight)| *weight).fold(f32::INFINITY, f32::min);
        in_name += f32::from(
            clue.terms
                .iter()
                .any(|(term, _)| query::strength(best.skill, term.in_name()).is_some()),
        );
    }
    let total = |kind| evidence.iter().filter(|it| it.kind == kind).map(|it| it.score).sum::<f32>();
    let of_word =
        |word: &str| evidence.iter().filter(|it| it.words == word).map(|it| it.score).sum::<f32>();
    let strongest_word = evidence
        .iter()
        .filter(|it| !it.words.contains(' '))
        .map(|it| of_word(&it.words))
        .fold(0.0, f32::max);
    let by_words = by_words.max(0.01);
    let mut signals = vec![
        ("constant", 1.0),
        ("score", by_words.ln_1p()),
        // One rare word shared by chance can top the ranking alone.
        ("breadth", (by_words - strongest_word).max(0.0).ln_1p()),
        ("lead", gap / best.score),
        ("gap", gap.ln_1p()),
        ("coverage", (by_words / (asked + 3.0)).min(2.0)),
        ("length", asked.ln_1p()),
        ("name-coverage", (in_name / f32::from(best.skill.record().name_words.max(1))).min(1.0)),
        ("phrase", total(EvidenceKind::Phrase).ln_1p()),
        ("excluded", (-total(EvidenceKind::Excluded) / by_words).min(0.2)),
        ("pool-size", pool_size),
        ("french", f32::from(query.is_french)),
    ];
    let Some(closeness) = closeness else { return Some((LEXICAL, signals)) };
    signals.extend([
        ("meaning", 5.0 * closeness),
        // A long text shares words with more requests than it is for.
        ("body-size", (best.skill.record().body_bytes.to_native() as f32 + 200.0).ln() - 9.0),
        ("description-size", (best.skill.description().len() as f32).ln_1p() - 6.0),
    ]);
    Some((HYBRID, signals))
}
