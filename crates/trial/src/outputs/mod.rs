//! Tests what a skill produces: each case runs with the skill, without it, and as it was.
//!
//! A [`Plan`] is read and shown before anything runs. Each of its runs gets a fresh folder, is
//! graded there by the plain checks, is saved, and then goes to the judge.

mod assertion;
mod case;
mod checks;
mod inputs;
mod judge;
mod junit;
mod model_run;
mod output;
mod page;
mod report;
mod run;
mod saved;
mod subject;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

use savoir_system::project::Confinement;
use savoir_system::{Error, Result};
use serde::Serialize;

pub use self::assertion::{Grade, Status};
pub use self::case::count_assertions;
pub use self::junit::write_junit;
pub use self::model_run::STEPS;
pub use self::page::write_page;
pub use self::report::{CaseReport, Figures, Report, RunReport, SkillReport, Spread, Untested};
use self::run::Run;
use self::subject::Subject;
pub use self::subject::Variant;
use self::worker::Assigned;
pub use self::worker::Worker;
use crate::calls::Calls;

pub struct Settings {
    pub worker: Worker,
    /// With none, the worker judges too.
    pub judge: Option<Worker>,
    /// How many times each case runs with each variant.
    pub runs: usize,
    pub revision: Option<String>,
    /// A run may use a shell.
    pub allows_scripts: bool,
    /// The checks that are commands run.
    pub allows_commands: bool,
    /// For one run.
    pub timeout: Duration,
    /// Where finished runs wait for the end of the evaluation.
    pub saved_runs: PathBuf,
}

impl Settings {
    fn judge_name(&self) -> String {
        self.judge.as_ref().unwrap_or(&self.worker).name()
    }
}

/// A skill, and who works on it.
struct Trial<'a> {
    subject: Subject,
    worker: Assigned<'a>,
    judge: Option<Assigned<'a>>,
}

pub struct Plan<'a> {
    settings: &'a Settings,
    trials: Vec<Trial<'a>>,
    pub untested: Vec<Untested>,
}

/// What a plan still has to do.
#[derive(Debug, Default, Serialize)]
pub struct Cost {
    pub cases: usize,
    pub runs: usize,
    pub judge_calls: usize,
    /// The runs that an earlier evaluation left, and that are not done again.
    pub saved_runs: usize,
}

impl<'a> Plan<'a> {
    /// A skill that cannot be tested does not stop the others.
    pub fn new(
        folders: &[PathBuf],
        confinement: &Confinement,
        settings: &'a Settings,
    ) -> Result<Self> {
        let mut plan = Self { settings, trials: Vec::new(), untested: Vec::new() };
        let mut first_error = None;
        for folder in folders {
            let confined = confinement.check(&folder.join(case::FILE));
            match confined.and_then(|()| Trial::new(folder, settings)) {
                Ok(trial) => plan.trials.extend(trial),
                Err(error) => {
                    let path = folder.to_string_lossy().into();
                    plan.untested.push(Untested { path, error: error.one_line() });
                    first_error.get_or_insert(error);
                }
            }
        }
        if !plan.trials.is_empty() {
            return Ok(plan);
        }
        Err(first_error.unwrap_or_else(|| {
            Error::refused("there is no output test").with_hint(format!(
                "write {} in the skill, as {}",
                case::FILE,
                case::SHAPE
            ))
        }))
    }

    pub fn cost(&self) -> Cost {
        let cases = self.trials.iter().map(|trial| trial.subject.cases.len()).sum();
        let mut cost = Cost { cases, ..Cost::default() };
        for run in self.runs() {
            let saved = run.saved();
            cost.saved_runs += usize::from(saved.is_some());
            cost.runs += usize::from(saved.is_none());
            cost.judge_calls += usize::from(run.needs_judge(saved.as_ref()));
        }
        cost
    }

    /// What makes the comparison less than whole, each after the name of its skill.
    pub fn notes(&self) -> Vec<String> {
        let notes_of = |trial: &Trial<'_>| -> Vec<String> {
            let name = &trial.subject.name;
            trial.notes(self.settings).iter().map(|note| format!("{name}: {note}")).collect()
        };
        self.trials.iter().flat_map(notes_of).collect()
    }

    pub fn run(&self, calls: &Calls) -> Report {
        let runs = self.runs();
        let records = calls.make(&runs, |run| run.finish(&calls.cancel));
        let mut reports = runs.iter().zip(records).map(|(run, record)| run.report(record));
        let skills = self.trials.iter().map(|trial| {
            SkillReport::new(
                &trial.subject,
                trial.notes(self.settings),
                self.settings,
                &mut reports,
            )
        });
        Report {
            skills: skills.collect(),
            untested: self.untested.clone(),
            worker: self.settings.worker.name(),
            judge: self.settings.judge_name(),
            runs: self.settings.runs,
            against: self.settings.revision.clone(),
        }
    }

    /// After this, the next evaluation starts over.
    pub fn forget_saved_runs(&self) {
        self.runs().iter().for_each(Run::forget);
    }

    /// By skill, then case, then number, then variant: a slow hour weighs on all variants alike.
    fn runs(&self) -> Vec<Run<'_>> {
        let mut runs = Vec::new();
        for trial in &self.trials {
            let variants = &trial.subject.variants;
            let hashes = Vec::from_iter(variants.iter().map(|(_, it)| Some(it.as_ref()?.hash())));
            for case in &trial.subject.cases {
                let inputs = case.inputs.hash();
                for number in 1..=self.settings.runs {
                    for (variant, skill) in variants.iter().zip(&hashes) {
                        let files = format!("{skill:?} {inputs}");
                        runs.push(Run::new(self.settings, trial, case, variant, number, &files));
                    }
                }
            }
        }
        runs
    }
}

impl<'a> Trial<'a> {
    fn new(folder: &Path, settings: &'a Settings) -> Result<Option<Self>> {
        let Some(subject) = Subject::read(folder, settings.revision.as_deref())? else {
            return Ok(None);
        };
        let worker = settings.worker.assign(&subject)?;
        let judge = settings.judge.as_ref().map(|judge| judge.assign(&subject)).transpose()?;
        Ok(Some(Self { subject, worker, judge }))
    }

    fn notes(&self, settings: &Settings) -> Vec<String> {
        let mut notes = [&self.subject.notes, self.worker.notes()].concat();
        if self.subject.has_scripts() && !settings.allows_scripts && !self.worker.has_sandbox() {
            notes.push("its scripts cannot run without `--allow-scripts`".into());
        }
        let mut assertions = self.subject.cases.iter().flat_map(|case| &case.assertions);
        if assertions.any(assertion::Assertion::is_command) && !settings.allows_commands {
            notes.push("its checks that are commands run only with `--allow-commands`".into());
        }
        notes
    }
}
