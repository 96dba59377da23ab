//! The results of an evaluation, and their figures.

use serde::Serialize;

use super::Settings;
use super::assertion::{Grade, Status};
use super::output::Output;
use super::subject::{Subject, Variant};

#[derive(Debug, Serialize)]
pub struct Report {
    pub skills: Vec<SkillReport>,
    pub untested: Vec<Untested>,
    pub worker: String,
    pub judge: String,
    /// Of each case with each variant.
    pub runs: usize,
    pub against: Option<String>,
}

/// A skill whose tests cannot be read, or cannot be run fairly.
#[derive(Clone, Debug, Serialize)]
pub struct Untested {
    pub path: String,
    pub error: String,
}

#[derive(Debug, Serialize)]
pub struct SkillReport {
    pub name: String,
    pub path: String,
    pub notes: Vec<String>,
    /// Says so if the agent did some runs without reading the skill that it was given.
    pub unloaded: Option<String>,
    /// One for each variant. The first is with the skill.
    pub summary: Vec<Figures>,
    pub cases: Vec<CaseReport>,
}

#[derive(Debug, Serialize)]
pub struct CaseReport {
    pub id: String,
    pub prompt: String,
    pub expected_output: Option<String>,
    pub assertions: Vec<String>,
    pub runs: Vec<RunReport>,
}

#[derive(Debug, Serialize)]
pub struct RunReport {
    pub variant: Variant,
    pub number: usize,
    /// Why it has no output. That says nothing of the skill.
    pub error: Option<String>,
    pub output: Option<Output>,
    /// One for each assertion, if it has an output.
    pub grades: Vec<Grade>,
}

/// How one variant did.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub variant: Variant,
    pub label: String,
    pub passed: usize,
    pub failed: usize,
    pub unchecked: usize,
    /// The runs that broke, and the assertions that could not be decided.
    pub errors: usize,
    /// Of the assertions that passed or failed.
    pub pass_rate: Option<f64>,
    /// The pass rate over all cases, from one repetition to the next.
    pub pass_rate_by_run: Option<Spread>,
    /// What today's skill adds to this pass rate, if both were decided on the same assertions.
    pub gain: Option<f64>,
    /// Of one run.
    pub tokens: Option<Spread>,
    pub seconds: Option<Spread>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub mean: f64,
    /// Of a sample, so one value has none.
    pub stddev: Option<f64>,
    pub min: f64,
    pub max: f64,
}

impl Report {
    pub fn errors(&self) -> usize {
        self.skills.iter().flat_map(|skill| &skill.summary).map(|figures| figures.errors).sum()
    }

    /// A skill of which nothing was checked has not passed.
    pub fn count_below(&self, threshold: f64) -> usize {
        let rates = self.skills.iter().map(|skill| skill.summary[0].pass_rate);
        rates.filter(|rate| rate.is_none_or(|rate| rate < threshold)).count()
    }
}

impl SkillReport {
    /// Takes the skill's own runs off the front of `runs`.
    pub(super) fn new(
        subject: &Subject,
        notes: Vec<String>,
        settings: &Settings,
        runs: &mut impl Iterator<Item = RunReport>,
    ) -> Self {
        let runs_of_one_case = settings.runs * subject.variants.len();
        let cases = Vec::from_iter(subject.cases.iter().map(|case| CaseReport {
            id: case.id.clone(),
            prompt: case.prompt.clone(),
            expected_output: case.expected_output.clone(),
            assertions: case.assertions.iter().map(|it| it.text.clone()).collect(),
            runs: runs.by_ref().take(runs_of_one_case).collect(),
        }));
        let variants = subject.variants.iter().map(|(variant, _)| *variant);
        let mut summary = Vec::from_iter(variants.map(|it| Figures::of(&cases, it, settings)));
        let rate_with_skill = summary[0].pass_rate;
        for figures in &mut summary[1..] {
            let is_fair = decided(&cases, figures.variant).eq(decided(&cases, Variant::With));
            let rates = rate_with_skill.zip(figures.pass_rate).filter(|_| is_fair);
            figures.gain = rates.map(|(with, other)| with - other);
        }
        let unloaded = unloaded(&cases);
        let path = subject.real_folder.to_string_lossy().into();
        Self { name: subject.name.clone(), path, notes, unloaded, summary, cases }
    }
}

/// For each assertion, the number of runs in which it passed or failed.
fn decided(cases: &[CaseReport], variant: Variant) -> impl Iterator<Item = usize> {
    cases.iter().flat_map(move |case| {
        (0..case.assertions.len()).map(move |assertion| case.score(assertion, variant).1)
    })
}

fn unloaded(cases: &[CaseReport]) -> Option<String> {
    let runs = cases.iter().flat_map(|case| &case.runs).filter(|it| it.variant != Variant::Without);
    let outputs: Vec<&Output> = runs.filter_map(|run| run.output.as_ref()).collect();
    let unloaded = outputs.iter().filter(|output| !output.loaded_skill).count();
    let all = outputs.len();
    (unloaded > 0).then(|| format!("it was not seen to load in {unloaded} of its {all} runs"))
}

impl CaseReport {
    pub fn runs_of(&self, variant: Variant) -> impl Iterator<Item = &RunReport> {
        self.runs.iter().filter(move |run| run.variant == variant)
    }

    /// The grades of one assertion, by its position.
    pub fn grades(&self, assertion: usize, variant: Variant) -> impl Iterator<Item = &Grade> {
        self.runs_of(variant).filter_map(move |run| run.grades.get(assertion))
    }

    /// The runs in which an assertion passed, and those in which it was decided.
    pub fn score(&self, assertion: usize, variant: Variant) -> (usize, usize) {
        let count =
            |status| self.grades(assertion, variant).filter(|it| it.status == status).count();
        (count(Status::Passed), count(Status::Passed) + count(Status::Failed))
    }
}

impl Figures {
    fn of(cases: &[CaseReport], variant: Variant, settings: &Settings) -> Self {
        let runs: Vec<&RunReport> = cases.iter().flat_map(|case| case.runs_of(variant)).collect();
        let outputs = || runs.iter().filter_map(|run| run.output.as_ref());
        let rate_of_repetition = |number| {
            pass_rate(&Vec::from_iter(runs.iter().copied().filter(|run| run.number == number)))
        };
        Self {
            variant,
            label: match variant {
                Variant::With => "with the skill".into(),
                Variant::Without => "without it".into(),
                Variant::Old => format!("at {}", settings.revision.as_deref().unwrap_or_default()),
            },
            passed: count(&runs, Status::Passed),
            failed: count(&runs, Status::Failed),
            unchecked: count(&runs, Status::Unchecked),
            errors: count(&runs, Status::Error) + runs.len() - outputs().count(),
            pass_rate: pass_rate(&runs),
            pass_rate_by_run: Spread::of((1..=settings.runs).filter_map(rate_of_repetition)),
            gain: None,
            tokens: Spread::of(outputs().filter_map(|output| Some(output.tokens? as f64))),
            seconds: Spread::of(outputs().map(|output| output.seconds)),
        }
    }

    pub const COLUMNS: [&str; 6] =
        ["Passed", "Rate", "Over runs", "Skill's gain", "Tokens", "Seconds"];

    /// As people read them, in the order of [`Self::COLUMNS`].
    pub fn cells(&self) -> [String; 6] {
        let by_run = self.pass_rate_by_run.filter(|spread| spread.stddev.is_some());
        [
            Some(format!("{} of {}", self.passed, self.passed + self.failed)),
            self.pass_rate.map(|rate| format!("{:.0}%", 100.0 * rate)),
            by_run.map(|it| format!("{:.0}% to {:.0}%", 100.0 * it.min, 100.0 * it.max)),
            self.gain.map(|gain| format!("{:+.0} points", 100.0 * gain)),
            self.tokens.map(|tokens| tokens.shown(0)),
            self.seconds.map(|seconds| seconds.shown(1)),
        ]
        .map(|cell| cell.unwrap_or("-".into()))
    }
}

fn count(runs: &[&RunReport], status: Status) -> usize {
    runs.iter().flat_map(|run| &run.grades).filter(|grade| grade.status == status).count()
}

fn pass_rate(runs: &[&RunReport]) -> Option<f64> {
    let (passed, failed) = (count(runs, Status::Passed), count(runs, Status::Failed));
    (passed + failed > 0).then(|| passed as f64 / (passed + failed) as f64)
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.collect();
        let size = values.len() as f64;
        let mean = values.iter().sum::<f64>() / size;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Some(Self {
            mean,
            stddev: (values.len() > 1).then(|| (squares / (size - 1.0)).sqrt()),
            min: values.iter().copied().reduce(f64::min)?,
            max: values.iter().copied().reduce(f64::max)?,
        })
    }

    fn shown(self, decimals: usize) -> String {
        let stddev = self.stddev.map(|stddev| format!(" ± {stddev:.decimals$}"));
        format!("{:.decimals$}{}", self.mean, stddev.unwrap_or_default())
    }
}
