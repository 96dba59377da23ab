//! How each skill did, and whether that is enough.

use savoir_system::Error;
use serde::Serialize;

use super::{Outcome, Suite};

pub struct Report {
    /// One for each suite.
    pub results: Vec<Results>,
    /// How many skills competed.
    pub competing: usize,
    /// The calls to a model that failed. The others still count.
    pub failures: Vec<Error>,
}

/// How one skill did.
#[derive(Debug, Serialize)]
pub struct Results {
    pub name: String,
    pub path: String,
    /// Why it was not tested.
    pub skipped: Option<&'static str>,
    /// Why its tests could not be read.
    pub error: Option<String>,
    pub pass_rate: f64,
    pub under_triggered: usize,
    pub over_triggered: usize,
    /// Of the requests that should trigger it: those that do, and those where it comes first.
    pub positives: Tally,
    pub first_picks: Tally,
    pub shown: Tally,
    pub held_out: Tally,
    /// How many of its requests the description copies.
    pub copied: usize,
    /// The requests for which the model gave no answer. They are not among the cases.
    pub unanswered: Vec<String>,
    pub cases: Vec<Outcome>,
    /// The same with its description at another revision.
    pub against: Option<Box<Results>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub passed: usize,
    pub total: usize,
}

impl Report {
    /// The results of the skills that were not skipped.
    pub fn tested(&self) -> impl Iterator<Item = &Results> {
        self.results.iter().filter(|results| results.skipped.is_none())
    }

    /// Whether every request got an answer.
    pub fn is_complete(&self) -> bool {
        self.results.iter().all(|results| results.unanswered.is_empty())
    }
}

impl Results {
    pub(super) fn new(suite: &Suite, cases: Vec<Outcome>, unanswered: Vec<String>) -> Self {
        let positives = || cases.iter().filter(|it| it.case.should_trigger);
        let (held_out, shown): (Vec<_>, Vec<_>) = cases.iter().partition(|it| it.case.held_out);
        let misses = || cases.iter().filter(|it| !it.passed);
        Self {
            name: suite.name.clone(),
            path: suite.folder.to_string_lossy().into(),
            skipped: None,
            error: suite.fault.as_ref().map(Error::one_line),
            pass_rate: Tally::of(cases.iter().map(|it| it.passed)).share().unwrap_or(0.0),
            under_triggered: misses().filter(|it| !it.triggered).count(),
            over_triggered: misses().filter(|it| it.triggered).count(),
            positives: Tally::of(positives().map(|it| it.passed)),
            first_picks: Tally::of(positives().map(|it| it.passed && it.first_pick)),
            shown: Tally::of(shown.iter().map(|it| it.passed)),
            held_out: Tally::of(held_out.iter().map(|it| it.passed)),
            copied: suite.copied,
            unanswered,
            cases,
            against: None,
        }
    }

    pub fn passed(&self) -> usize {
        self.cases.len() - self.under_triggered - self.over_triggered
    }

    /// The requests that should trigger the skill must reach the threshold on their own too. A
    /// skill that never triggers passes every negative test, however many there are.
    pub fn is_below(&self, threshold: f64) -> bool {
        let positives = self.positives.share().unwrap_or(1.0);
        !self.cases.is_empty() && self.pass_rate.min(positives) < threshold
    }

    /// The outcome of the same request at the other revision.
    pub fn earlier(&self, outcome: &Outcome) -> Option<&Outcome> {
        self.against.as_ref()?.cases.iter().find(|earlier| earlier.case == outcome.case)
    }
}

impl Tally {
    fn of(verdicts: impl Iterator<Item = bool>) -> Self {
        verdicts.fold(Self::default(), |tally, passed| Self {
            passed: tally.passed + usize::from(passed),
            total: tally.total + 1,
        })
    }

    fn share(self) -> Option<f64> {
        (self.total > 0).then(|| self.passed as f64 / self.total as f64)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}", self.passed, self.total)
    }
}
