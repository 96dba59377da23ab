//! What a skill's past uses say of a request.
//!
//! A request for which a skill was loaded counts as a little more text of that skill. So the gain
//! saturates like any other mention, and a habit cannot outweigh a skill that really fits.

use rustc_hash::FxHashMap;

use crate::language::Term;
use crate::language::profile::SATURATION;
use crate::language::request::Request;
use crate::lessons::experience::Outcome;
use crate::{Runtime, Skill};

/// What one example adds to the frequency of each of its words. A mention in the description is 1.
const USE: f32 = 0.5;
/// The examples that count for one word.
const MOST_USES: f32 = 3.0;
/// An example that holds this share of a request is about the same thing.
const ALIKE_FROM: f32 = 0.5;
/// What is left of a skill's chance each time that it was ignored, from the second, and at the
/// least. A model may pass over the right skill once.
const AFTER_IGNORED: f32 = 0.6;
const LEAST_LEFT: f32 = 0.25;

/// The examples of one skill that share words with a request.
pub(super) struct Learned<'a> {
    pub(super) skill: Skill<'a>,
    /// For each word of the request, the uses that held it.
    uses: Vec<f32>,
    /// The times that it was ignored for such a request, since it was last used for one.
    pub(super) ignored: i32,
}

impl<'a> Learned<'a> {
    /// `importance` is that of each word of the request.
    pub(super) fn about(runtime: &'a Runtime, request: &Request, importance: &[f32]) -> Vec<Self> {
        let mut examples = runtime.lessons.experience.examples().peekable();
        if examples.peek().is_none() {
            return Vec::new();
        }
        let positions: FxHashMap<Term, usize> =
            request.words.iter().enumerate().map(|(at, word)| (word.word.stem, at)).collect();
        let whole: f32 = importance.iter().sum();
        let mut by_name: FxHashMap<&str, (Vec<f32>, i32)> = FxHashMap::default();
        for example in examples {
            let shared = example.stems.split(' ').filter_map(|it| positions.get(&Term::stem(it)));
            let shared: Vec<usize> = shared.copied().collect();
            if shared.is_empty() {
                continue;
            }
            let is_alike =
                shared.iter().map(|at| importance[*at]).sum::<f32>() >= ALIKE_FROM * whole;
            let (uses, ignored) =
                by_name.entry(example.skill).or_insert_with(|| (vec![0.0; importance.len()], 0));
            match example.outcome {
                Outcome::Ignored => *ignored += i32::from(is_alike),
                Outcome::Used => {
                    shared.iter().for_each(|at| uses[*at] += 1.0);
                    if is_alike {
                        *ignored = 0;
                    }
                }
            }
        }
        if by_name.is_empty() {
            return Vec::new();
        }
        // One pass over the pool costs less than sorting it by name.
        let learned = runtime.offered().filter_map(|skill| {
            let (uses, ignored) = by_name.get(skill.name())?.clone();
            Some(Self { skill, uses, ignored })
        });
        learned.collect()
    }

    /// What the uses add to the score of the request's word at `position`, whose stem is `stem`.
    pub(super) fn gain(&self, position: usize, stem: Term, importance: f32) -> f32 {
        let uses = self.uses[position].min(MOST_USES);
        if uses == 0.0 {
            return 0.0;
        }
        let before = self.skill.strength(stem).map_or(0.0, |held| 0.01 * f32::from(held.impact));
        // The index holds the saturated value, so the frequency is worked back from it.
        let frequency = SATURATION * before / (SATURATION + 1.0 - before).max(0.01) + USE * uses;
        importance * (frequency * (SATURATION + 1.0) / (frequency + SATURATION) - before).max(0.0)
    }

    /// What is left of its chance, from [`LEAST_LEFT`] to 1.
    pub(super) fn trust(&self) -> f32 {
        AFTER_IGNORED.powi((self.ignored - 1).max(0)).max(LEAST_LEFT)
    }
}
