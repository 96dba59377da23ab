//! The first, cheap pass: every skill is scored, and the few best go on to a closer look.

use super::situation::Situation;
use crate::{Runtime, Skill};

/// The skills that get a closer look.
pub(super) const CANDIDATES: usize = 30;
/// What the last exchange and the project each count for, against the request.
const CONTEXT_WEIGHT: f32 = 0.35;
/// What closeness in meaning is worth, past the little that any two texts about software share.
const MEANING: f32 = 14.0;
const MEANING_FROM: f32 = 0.1;

/// A skill that shares something with the turn.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) skill: Skill<'a>,
    /// From the request: its words, and its meaning if there is a sentence model.
    pub(super) score: f32,
    pub(super) recent: f32,
    pub(super) project: f32,
}

impl<'a> Situation<'a> {
    /// Best first. Context alone makes no candidate: the request must share something with it.
    pub(super) fn candidates(&self, count: usize) -> Vec<Candidate<'a>> {
        let mut scores = self.asked.scores();
        if let Some(closeness) = &self.closeness {
            add_meaning(&mut scores, closeness);
        }
        // Most callers have no context, and a pass over 100,000 skills is worth saving.
        if self.recent_terms.is_empty() && self.project_terms.is_empty() {
            let best = self.runtime.best(&scores, count).into_iter();
            return best
                .map(|(at, skill)| Candidate {
                    skill,
                    score: scores[at],
                    recent: 0.0,
                    project: 0.0,
                })
                .collect();
        }
        let (recent, project) = (self.recent.scores(), self.project_scores());
        let fused: Vec<f32> =
            (0..scores.len()).map(|at| fuse(scores[at], recent[at], project[at])).collect();
        let best = self.runtime.best(&fused, count).into_iter().map(|(at, skill)| Candidate {
            skill,
            score: scores[at],
            recent: recent[at],
            project: project[at],
        });
        best.collect()
    }

    /// The skills that are most about the project, for a conversation with no request yet.
    pub(super) fn project_candidates(&self) -> Vec<Candidate<'a>> {
        let scores = self.project_scores();
        let best = self.runtime.best(&scores, CANDIDATES).into_iter();
        best.map(|(at, skill)| Candidate { skill, score: 0.0, recent: 0.0, project: scores[at] })
            .collect()
    }
}

fn fuse(request: f32, recent: f32, project: f32) -> f32 {
    if request <= 0.0 {
        return 0.0;
    }
    softened(request) + CONTEXT_WEIGHT * (softened(recent) + softened(2.0 * project))
}

/// Puts scores from texts of any length on one scale.
pub(super) fn softened(score: f32) -> f32 {
    (score.max(0.0) / 10.0).ln_1p()
}

pub(super) fn meaning_score(closeness: f32) -> f32 {
    MEANING * (closeness - MEANING_FROM).max(0.0)
}

/// A skill with no vector yet gains in the same proportion as the best one that has a vector.
fn add_meaning(scores: &mut [f32], closeness: &[Option<f32>]) {
    let with_vector = scores.iter().zip(closeness).filter_map(|(score, it)| Some((*score, (*it)?)));
    let gain = with_vector
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0.0, |(words, closeness)| (meaning_score(closeness) / words.max(1.0)).min(1.0));
    for (score, closeness) in scores.iter_mut().zip(closeness) {
        *score += closeness.map_or(*score * gain, meaning_score);
    }
}

impl Runtime {
    /// The skills with the highest scores above 0, best first, each with its position in the pool.
    /// `scores` follow the pool's order, which also breaks ties.
    pub(super) fn best(&self, scores: &[f32], count: usize) -> Vec<(usize, Skill<'_>)> {
        let mut best: Vec<(f32, usize)> = Vec::new();
        let mut to_beat = 0.0;
        for (at, &score) in scores.iter().enumerate() {
            if score > to_beat {
                best.push((score, at));
                // Trimming now and then keeps this linear, with no heap.
                if best.len() / 4 > count {
                    let (_, first_dropped, _) = best.select_nth_unstable_by(count, best_first);
                    to_beat = first_dropped.0;
                    best.truncate(count);
                }
            }
        }
        best.sort_unstable_by(best_first);
        best.into_iter()
            .take(count)
            .map(|(_, at)| (at, self.skill(self.pool.members[at])))
            .collect()
    }
}

fn best_first(a: &(f32, usize), b: &(f32, usize)) -> std::cmp::Ordering {
    b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
}
