//! Finds skills that compete for the same requests, and skills that attract the others'.
//!
//! What a description claims stands for the skill's requests, and is ranked like one. That costs one
//! look-up a skill, not one comparison a pair.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use savoir_runtime::{Runtime, Skill, internal};
use serde::Serialize;

use crate::eval::words_for;

/// Rivals kept for each skill.
const RIVALS: usize = 8;
/// A skill attracts another's requests when it is the runner-up, with this share of the owner's score.
const ATTRACTS_FROM: f32 = 0.15;
/// Attracted skills whose words are looked at, and words named.
const SAMPLED: usize = 24;
const WORDS: usize = 6;

#[derive(Debug, Serialize)]
pub struct Pair {
    pub skills: [String; 2],
    /// From 0 to 1: the mean share of its own score that each gives the other.
    pub overlap: f64,
    pub words: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Broad {
    pub name: String,
    pub attracts: Vec<String>,
    pub words: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Overlap {
    /// How many skills were compared.
    pub compared: usize,
    /// Worst first, like `broad`.
    pub pairs: Vec<Pair>,
    pub broad: Vec<Broad>,
}

/// `least` is the overlap from which a pair is reported. Only what involves a chosen skill is kept,
/// and only the worst `explained` pairs get their words, which cost as much as a ranking each.
pub fn find(
    runtime: &Runtime,
    least: f64,
    is_chosen: impl Fn(Skill<'_>) -> bool,
    explained: usize,
) -> Overlap {
    let skills = internal::offered(runtime);
    let numbers: HashMap<usize, usize> =
        skills.iter().copied().map(internal::position).zip(0..).collect();
    let claims: Vec<String> =
        skills.par_iter().map(|it| internal::claimed(it.description())).collect();
    let rivals = |(own, claim): (usize, &String)| -> Vec<(usize, f32)> {
        let matches = internal::similar(runtime, claim, RIVALS + 1);
        let best = matches.first().map_or(1.0, |it| it.score);
        let own_score =
            matches.iter().find(|it| it.skill == skills[own]).map_or(best, |it| it.score);
        let others = matches.iter().filter(|it| it.skill != skills[own]);
        others
            .map(|it| (numbers[&internal::position(it.skill)], (it.score / own_score).min(1.0)))
            .collect()
    };
    let rivals: Vec<_> = claims.par_iter().enumerate().map(rivals).collect();

    let mut shares: BTreeMap<[usize; 2], f64> = BTreeMap::new();
    for (own, (rival, share)) in
        rivals.iter().enumerate().flat_map(|(own, it)| it.iter().map(move |it| (own, *it)))
    {
        *shares.entry([own.min(rival), own.max(rival)]).or_default() += f64::from(share) / 2.0;
    }
    let involves = |number: &usize| is_chosen(skills[*number]);
    let mut shares: Vec<_> = shares
        .into_iter()
        .filter(|(pair, overlap)| *overlap >= least && pair.iter().any(involves))
        .collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut attracted: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (own, rivals) in rivals.iter().enumerate() {
        if let Some(&(rival, _)) = rivals.first().filter(|(_, share)| *share >= ATTRACTS_FROM) {
            attracted.entry(rival).or_default().push(own);
        }
    }
    // Among more skills, chance alone makes each the runner-up for more.
    let many = (skills.len() as f64).ln().max(3.0) as usize;
    attracted
        .retain(|skill, owners| owners.len() >= many && owners.iter().chain([skill]).any(involves));

    let pair = |(rank, ([a, b], overlap)): (usize, ([usize; 2], f64))| Pair {
        skills: [a, b].map(|it| skills[it].id()),
        overlap: (overlap * 100.0).round() / 100.0,
        words: if rank < explained {
            words_for(runtime, &claims[a], skills[b])
        } else {
            Vec::new()
        },
    };
    let broad = |(&skill, owners): (&usize, &Vec<usize>)| Broad {
        name: skills[skill].id(),
        attracts: owners.iter().map(|it| skills[*it].id()).collect(),
        words: commonest(
            owners
                .iter()
                .take(SAMPLED)
                .flat_map(|it| words_for(runtime, &claims[*it], skills[skill])),
        ),
    };
    let pairs = shares.into_par_iter().enumerate().map(pair).collect();
    let mut broad: Vec<Broad> = attracted.par_iter().map(broad).collect();
    broad.sort_by_key(|it| std::cmp::Reverse(it.attracts.len()));
    Overlap { compared: skills.len(), pairs, broad }
}

fn commonest(words: impl Iterator<Item = String>) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().take(WORDS).map(|(word, _)| word).collect()
}
