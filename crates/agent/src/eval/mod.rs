//! Runs skills' trigger tests, against savoir's ranker or a real model.

mod asking;
mod junit;
mod suite;

use std::path::Path;

use rayon::prelude::*;
use savoir_runtime::{EvidenceKind, Runtime, Skill, internal};
use serde::Serialize;

pub use self::asking::Asking;
pub use self::junit::junit;
pub use self::suite::{Case, Suite, with_old_descriptions};

/// Words named for one miss.
const WORDS: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub case: Case,
    pub passed: bool,
    pub triggered: bool,
    /// The share of runs that triggered the skill; 0 or 1 for the ranker.
    pub trigger_rate: f64,
    /// The ranker's best match, or the skill that the model chose most.
    pub winner: Option<String>,
    /// False when the best match was too weak to fire.
    pub winner_loaded: bool,
    /// The ranker's confidence in its best match.
    pub confidence: Option<f64>,
    /// Words of the request that the skill's name and description lack.
    pub missing_words: Vec<String>,
    /// Words that drew a request that it should leave, or that it rules out in one that it should take.
    pub blamed_words: Vec<String>,
}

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

/// What was observed for one request.
struct Observed {
    trigger_rate: f64,
    winner: Option<String>,
    winner_loaded: bool,
    confidence: Option<f64>,
}

/// Each suite with its skill, if that can fire by itself.
type Subjects<'a> = Vec<(&'a Suite, Result<Skill<'a>, &'static str>)>;

fn subjects<'a>(runtime: &'a Runtime, suites: &'a [Suite]) -> Subjects<'a> {
    let by_folder: std::collections::HashMap<_, _> =
        runtime.skills().map(|it| (it.real_folder(), it)).collect();
    let subject = |suite: &Suite| match by_folder.get(&suite.real_folder) {
        _ if suite.cases.is_empty() => Err("it has no trigger tests"),
        None => Err("it is not among the skills that loaded"),
        Some(skill) if !skill.is_enabled() => Err("it is disabled"),
        Some(skill) if !skill.is_implicit() => Err("it loads only by `$name`"),
        Some(skill) => Ok(*skill),
    };
    suites.iter().map(|suite| (suite, subject(suite))).collect()
}

/// A tested skill takes the place of its installed copies. Returns how many skills compete.
pub fn replace_copies(runtime: &mut Runtime, suites: &[Suite]) -> usize {
    let names: std::collections::HashSet<&str> = suites.iter().map(|it| it.name.as_str()).collect();
    let folders: std::collections::HashSet<&Path> =
        suites.iter().map(|it| &*it.real_folder).collect();
    let mut competing = 0;
    internal::route_only(runtime, |skill| {
        let folder = skill.real_folder();
        let competes = folders.contains(&*folder) || !names.contains(skill.name());
        competing += usize::from(competes);
        competes
    });
    competing
}

/// A skill is triggered when it fires, as in `savoir match`. Tests are never indexed, so a request
/// cannot help to rank itself.
pub fn offline(runtime: &Runtime, suites: &[Suite]) -> Vec<Results> {
    let run = |(suite, skill): (&Suite, Result<Skill<'_>, _>)| {
        let observe = |case: &Case| {
            let (ranking, mentioned) =
                (runtime.rank(&case.query, 1), runtime.mentioned(&case.query));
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

fn judge(runtime: &Runtime, skill: Skill<'_>, case: &Case, observed: Observed) -> Outcome {
    let Observed { trigger_rate, winner, winner_loaded, confidence } = observed;
    let triggered = trigger_rate >= 0.5;
    let (mut missing_words, mut blamed_words) = (Vec::new(), Vec::new());
    if triggered && !case.should_trigger {
        blamed_words = words_for(runtime, &case.query, skill);
    } else if !triggered && case.should_trigger {
        let evidence = runtime.explain(&case.query, skill);
        let of_kind =
            |kind| evidence.iter().filter(move |it| it.kind == kind).map(|it| it.words.clone());
        blamed_words = of_kind(EvidenceKind::Excluded).take(WORDS).collect();
        let held: Vec<String> =
            of_kind(EvidenceKind::Summary).chain(blamed_words.clone()).collect();
        missing_words = internal::telling_words(runtime, &case.query)
            .into_iter()
            .filter(|it| !held.contains(it))
            .take(WORDS)
            .collect();
    }
    Outcome {
        case: case.clone(),
        passed: triggered == case.should_trigger,
        triggered,
        trigger_rate,
        winner,
        winner_loaded,
        confidence,
        missing_words,
        blamed_words,
    }
}

/// The words of a request that count most for a skill.
pub(crate) fn words_for(runtime: &Runtime, request: &str, skill: Skill<'_>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let counts = |kind| !matches!(kind, EvidenceKind::Pair | EvidenceKind::Excluded);
    for it in
        runtime.explain(request, skill).into_iter().filter(|it| counts(it.kind) && it.score > 0.0)
    {
        if words.len() < WORDS && !words.contains(&it.words) {
            words.push(it.words);
        }
    }
    words
}
