//! Finds skills that compete for the same requests, and skills that attract the others'.
//!
//! What a description claims stands for the skill's requests, and is ranked like one. That costs
//! one look-up a skill, not one comparison a pair.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_check::walk::{self, Held};
use savoir_runtime::{Options, Runtime, Scope, Skill};
use savoir_system::{Result, fs};
use serde::Serialize;

use crate::rivals;
use crate::words::{SHOWN, words_for};

/// The overlap from which a pair is reported. For one skill, its weak rivals matter too.
const USUAL_THRESHOLD: f64 = 0.35;
const THRESHOLD_FOR_ONE: f64 = 0.1;
/// Rivals kept for each skill.
const RIVALS: usize = 8;
/// A skill attracts another's requests as the runner-up, with this share of the owner's score.
const ATTRACTS_FROM: f32 = 0.15;
/// Attracted skills whose words are looked at.
const SAMPLED: usize = 24;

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

/// The skills to compare, and those of them that the user asks about.
pub struct Comparison {
    pub runtime: Runtime,
    /// The real folders of the skills that were given by path.
    folders: HashSet<PathBuf>,
    names: Vec<String>,
}

impl Comparison {
    /// Each of `chosen` is the name of an installed skill, or a path. With none, all are chosen.
    pub fn load(mut options: Options, chosen: &[String]) -> Result<Self> {
        let (paths, names): (Vec<String>, Vec<String>) =
            chosen.iter().cloned().partition(|it| Path::new(it).exists());
        let paths: Vec<PathBuf> = paths.into_iter().map(PathBuf::from).collect();
        let held = Held::by_owners(&paths)?;
        let skills = held.to_check();
        let folders = skills.iter().flat_map(fs::canonicalize).collect();
        for root in walk::roots(&paths, &Vec::from_iter(skills.iter().map(PathBuf::as_path))) {
            options = options.root(root, Scope::Project);
        }
        let mut runtime = Runtime::load(&options);
        rivals::replace_copies(&mut runtime, &folders, &held.excluded);
        Ok(Self { runtime, folders, names })
    }

    /// All the installed skills, and those that a repository offers.
    pub fn with_repository(options: Options, held: &Held) -> Self {
        let skills = held.offered();
        // A skill at the top of a repository has other repositories beside it.
        let roots = skills.iter().map(|skill| match skill.parent() {
            Some(parent) if rivals::is_collection(parent) && !skill.join(".git").exists() => parent,
            _ => skill,
        });
        let roots = BTreeSet::from_iter(roots).into_iter();
        let options = roots.fold(options, |options, root| options.root(root, Scope::Project));
        let mut runtime = Runtime::load(&options);
        let folders = skills.iter().flat_map(fs::canonicalize).collect();
        rivals::replace_copies(&mut runtime, &folders, &held.excluded);
        Self { runtime, folders: HashSet::new(), names: Vec::new() }
    }

    /// Only the worst `explained` pairs get their words, which cost as much as a ranking each.
    pub fn run(&self, threshold: Option<f64>, explained: usize) -> Result<Overlap> {
        let mut chosen = self.folders.clone();
        for name in &self.names {
            chosen.insert(self.runtime.find(name)?.real_folder());
        }
        let default = if chosen.len() == 1 { THRESHOLD_FOR_ONE } else { USUAL_THRESHOLD };
        let field = Field::rank(&self.runtime, &chosen);
        Ok(Overlap {
            compared: field.skills.len(),
            pairs: field.pairs(threshold.unwrap_or(default), explained),
            broad: field.broad_skills(),
        })
    }
}

/// A skill that matches another's purpose.
struct Rival {
    number: usize,
    /// Its score as a share of the owner's, up to 1.
    share: f32,
}

/// Every competing skill with its rivals. The lists all follow the order of `skills`.
struct Field<'a> {
    runtime: &'a Runtime,
    skills: Vec<Skill<'a>>,
    is_chosen: Vec<bool>,
    /// Best first.
    rivals: Vec<Vec<Rival>>,
}

impl<'a> Field<'a> {
    fn rank(runtime: &'a Runtime, chosen: &HashSet<PathBuf>) -> Self {
        let skills: Vec<Skill<'a>> = runtime.offered().collect();
        #[expect(clippy::mutable_key_type, reason = "a skill's hash is its fixed number")]
        let numbers: HashMap<Skill<'a>, usize> = skills.iter().copied().zip(0..).collect();
        let rivals = skills.par_iter().map(|it| rivals_of(runtime, *it, |skill| numbers[&skill]));
        let is_chosen =
            skills.iter().map(|skill| chosen.is_empty() || chosen.contains(&skill.real_folder()));
        Self { runtime, is_chosen: is_chosen.collect(), rivals: rivals.collect(), skills }
    }

    fn pairs(&self, threshold: f64, explained: usize) -> Vec<Pair> {
        let mut overlaps: BTreeMap<[usize; 2], f64> = BTreeMap::new();
        for (owner, rivals) in self.rivals.iter().enumerate() {
            for rival in rivals {
                let pair = [owner.min(rival.number), owner.max(rival.number)];
                *overlaps.entry(pair).or_default() += f64::from(rival.share) / 2.0;
            }
        }
        let mut worst = Vec::from_iter(overlaps);
        worst.retain(|(pair, overlap)| *overlap >= threshold && self.has_chosen(pair));
        worst.sort_by(|a, b| b.1.total_cmp(&a.1));
        let pairs = worst.into_par_iter().enumerate().map(|(rank, ([a, b], overlap))| Pair {
            skills: [self.skills[a].id(), self.skills[b].id()],
            overlap: (overlap * 100.0).round() / 100.0,
            words: if rank < explained { self.shared_words(a, b) } else { Vec::new() },
        });
        pairs.collect()
    }

    fn broad_skills(&self) -> Vec<Broad> {
        let mut attracted: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (owner, rivals) in self.rivals.iter().enumerate() {
            if let Some(runner_up) = rivals.first().filter(|it| it.share >= ATTRACTS_FROM) {
                attracted.entry(runner_up.number).or_default().push(owner);
            }
        }
        // Among more skills, chance alone makes each the runner-up for more.
        let many = (self.skills.len() as f64).ln().max(3.0) as usize;
        attracted.retain(|skill, owners| {
            owners.len() >= many && (self.is_chosen[*skill] || self.has_chosen(owners))
        });
        let mut broad: Vec<Broad> =
            attracted.par_iter().map(|(skill, owners)| self.describe(*skill, owners)).collect();
        broad.sort_by_key(|broad| Reverse(broad.attracts.len()));
        broad
    }

    fn describe(&self, broad: usize, owners: &[usize]) -> Broad {
        let sample = owners.iter().take(SAMPLED);
        Broad {
            name: self.skills[broad].id(),
            attracts: owners.iter().map(|owner| self.skills[*owner].id()).collect(),
            words: commonest(sample.flat_map(|owner| self.shared_words(*owner, broad))),
        }
    }

    fn has_chosen(&self, numbers: &[usize]) -> bool {
        numbers.iter().any(|number| self.is_chosen[*number])
    }

    fn shared_words(&self, owner: usize, rival: usize) -> Vec<String> {
        words_for(self.runtime, &self.skills[owner].purpose(), self.skills[rival])
    }
}

fn rivals_of<'a>(
    runtime: &'a Runtime,
    owner: Skill<'a>,
    number_of: impl Fn(Skill<'a>) -> usize,
) -> Vec<Rival> {
    let matches = runtime.similar(&owner.purpose(), RIVALS + 1);
    let own = matches.iter().find(|(skill, _)| *skill == owner).or(matches.first());
    let own_score = own.map_or(1.0, |(_, score)| *score);
    let others = matches.into_iter().filter(|(skill, _)| *skill != owner);
    others
        .map(|(skill, score)| Rival {
            number: number_of(skill),
            share: (score / own_score).min(1.0),
        })
        .collect()
}

fn commonest(words: impl Iterator<Item = String>) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().take(SHOWN).map(|(word, _)| word).collect()
}
