//! Runs skills' trigger tests, against savoir's ranker or a real model.

mod asking;
mod junit;
mod outcome;
mod suite;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;
use savoir_runtime::{Runtime, Skill, internal};
use serde::Serialize;

pub use self::asking::Asking;
pub use self::junit::junit;
pub use self::outcome::Outcome;
pub(crate) use self::outcome::words_for;
use self::outcome::{Observed, judge};
pub use self::suite::{Case, Suite, with_old_descriptions};

#[derive(Debug, Serialize)]
pub struct Results {
    pub name: String,
    pub path: String,
    /// Why it was not tested.
    pub skipped: Option<&'static str>,
    pub pass_rate: f64,
    pub under_triggered: usize,
    pub over_triggered: usize,
    pub cases: Vec<Outcome>,
    /// The same with its description at another revision.
    pub against: Option<Box<Results>>,
}

/// Each suite with its skill, if that can fire by itself.
type Subjects<'a> = Vec<(&'a Suite, Result<Skill<'a>, &'static str>)>;

fn subjects<'a>(runtime: &'a Runtime, suites: &'a [Suite]) -> Subjects<'a> {
    let by_folder: HashMap<_, _> = runtime.skills().map(|it| (it.real_folder(), it)).collect();
    let subject = |suite: &Suite| match by_folder.get(&suite.real_folder) {
        _ if suite.cases.is_empty() => Err("it has no trigger tests"),
        None => Err("it is not among the skills that loaded"),
        Some(skill) if !skill.is_enabled() => Err("it is disabled"),
        Some(skill) if !skill.is_implicit() => Err("it loads only by `$name`"),
        Some(skill) => Ok(*skill),
    };
    suites.iter().map(|suite| (suite, subject(suite))).collect()
}

/// The skills in these real folders take the place of their other copies. Returns how many compete.
pub fn replace_copies(runtime: &mut Runtime, folders: &HashSet<PathBuf>) -> usize {
    let is_chosen = |skill: &Skill<'_>| folders.contains(&skill.real_folder());
    let names: HashSet<String> =
        runtime.skills().filter(is_chosen).map(|it| it.name().into()).collect();
    runtime.offer_only(|skill| !names.contains(skill.name()) || is_chosen(&skill));
    internal::offered(runtime).len()
}

/// A skill is triggered when it fires, as in `savoir match`. Tests are never indexed, so a request
/// cannot help to rank itself.
pub fn offline(runtime: &Runtime, suites: &[Suite]) -> Vec<Results> {
    let run = |(suite, skill): (&Suite, Result<Skill<'_>, _>)| {
        let observe = |case: &Case| {
            let (ranking, mentioned) =
                (runtime.rank(&case.query, 1), internal::mentioned(runtime, &case.query));
            let loaded =
                if mentioned.deliberate { mentioned.skills } else { Vec::from_iter(ranking.fired) };
            Observed {
                trigger_rate: f64::from(loaded.iter().any(|it| it.name() == suite.name)),
                winner_loaded: !loaded.is_empty(),
                winner: loaded
                    .first()
                    .copied()
                    .or(ranking.matches.first().map(|it| it.skill))
                    .map(|it| it.name().into()),
                confidence: Some((f64::from(ranking.confidence) * 100.0).floor() / 100.0),
            }
        };
        results(runtime, suite, skill, suite.cases.iter().map(observe))
    };
    subjects(runtime, suites).into_par_iter().map(run).collect()
}

fn results(
    runtime: &Runtime,
    suite: &Suite,
    skill: Result<Skill<'_>, &'static str>,
    observed: impl Iterator<Item = Observed>,
) -> Results {
    let cases: Vec<Outcome> = skill
        .map(|skill| {
            suite
                .cases
                .iter()
                .zip(observed)
                .map(|(case, it)| judge(runtime, skill, case, it))
                .collect()
        })
        .unwrap_or_default();
    let misses = |should_trigger| {
        cases.iter().filter(|it| !it.passed && it.case.should_trigger == should_trigger).count()
    };
    Results {
        name: suite.name.clone(),
        path: suite.folder.to_string_lossy().into(),
        skipped: skill.err(),
        pass_rate: cases.iter().filter(|it| it.passed).count() as f64 / cases.len().max(1) as f64,
        under_triggered: misses(true),
        over_triggered: misses(false),
        cases,
        against: None,
    }
}
