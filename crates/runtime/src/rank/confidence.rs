//! Estimates whether the best match is the skill that the request needs.
//!
//! A logistic regression on a few signals. `savoir-bench calibrate` fits the weights.

use super::query::{self, Query};
use super::{EvidenceKind, Match};
use crate::Runtime;

/// The matches looked at: enough to get past the best one's namesakes.
pub(super) const RIVALS: usize = 8;
/// The confidence from which a skill loads unasked.
pub(super) const FIRE_FROM: f32 = 0.6;
/// When what a description rules out weighs this much against what it claims, the skill stays
/// unloaded. Its author said so, which counts for more than the few examples in any data set.
const VETO_FROM: f32 = 0.045;

/// Each signal's name and weight.
pub const SIGNALS: [(&str, f32); 11] = [
    ("constant", 0.0),
    ("score", 0.0),
    ("lead", 0.0),
    ("gap", 0.0),
    ("coverage", 0.0),
    ("summary coverage", 0.0),
    ("name coverage", 0.0),
    ("phrase", 0.0),
    ("excluded", 0.0),
    ("pool size", 0.0),
    ("french", 0.0),
];

type Signals = [f32; SIGNALS.len()];
const EXCLUDED: usize = 8;

pub(super) fn of_best(query: &Query<'_>, matches: &[Match<'_>]) -> f32 {
    let Some(signals) = measure(query, matches) else { return 0.0 };
    let odds: f32 = signals.iter().zip(SIGNALS).map(|(signal, (_, weight))| signal * weight).sum();
    let chance = 1.0 / (1.0 + (-odds).exp());
    if signals[EXCLUDED] >= VETO_FROM { chance * FIRE_FROM / 2.0 } else { chance }
}

/// The best match for a request, and its signals in the order of [`SIGNALS`].
pub fn signals<'a>(runtime: &'a Runtime, request: &str) -> Option<(Match<'a>, Signals)> {
    let query = Query::new(runtime, request);
    let matches = runtime.best(&query.scores(), RIVALS);
    Some((*matches.first()?, measure(&query, &matches)?))
}

fn measure(query: &Query<'_>, matches: &[Match<'_>]) -> Option<Signals> {
    let best = matches.first()?;
    // A copy of the skill in another scope is no reason for doubt.
    let rival = matches.iter().take(RIVALS).find(|it| it.skill.name() != best.skill.name());
    let gap = best.score - rival.map_or(0.0, |rival| rival.score);

    let (mut asked, mut in_summary, mut in_name) = (0.0, 0.0, 0.0);
    for clue in query.clues.iter().filter(|clue| clue.kind == EvidenceKind::Summary) {
        let weight = clue.terms.iter().map(|(_, weight)| *weight).fold(f32::INFINITY, f32::min);
        let held = |term| query::strength(best.skill, term);
        asked += weight;
        if clue.terms.iter().any(|(term, _)| held(*term).is_some_and(|it| it.in_summary)) {
            in_summary += weight;
        }
        in_name += f32::from(clue.terms.iter().any(|(term, _)| held(term.in_name()).is_some()));
    }
    let evidence = query.evidence(best.skill);
    let total = |kind| evidence.iter().filter(|it| it.kind == kind).map(|it| it.score).sum::<f32>();
    Some([
        1.0,
        best.score.ln_1p(),
        gap / best.score,
        gap.ln_1p(),
        (best.score / (asked + 3.0)).min(2.0),
        in_summary / (asked + 3.0),
        (in_name / f32::from(best.skill.record().name_words.max(1))).min(1.0),
        total(EvidenceKind::Phrase).ln_1p(),
        (-total(EvidenceKind::Excluded) / best.score).min(0.2),
        // Past a few thousand skills, more of them say nothing new.
        (query.runtime.pool.members.len().clamp(3, 2000) as f32).ln(),
        f32::from(query.is_french),
    ])
}
