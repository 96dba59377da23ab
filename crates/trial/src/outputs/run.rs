//! One run of one case, from its fresh folder to its grades.

use std::sync::atomic::{AtomicBool, Ordering};

use savoir_clients::headless::Rights;
use savoir_skill::tree::Tree;
use savoir_system::Result;

use super::assertion::{Grade, Status};
use super::case::Case;
use super::checks::Checker;
use super::report::RunReport;
use super::saved::{Record, Slot};
use super::subject::Variant;
use super::worker::Bounds;
use super::{Settings, Trial, judge};
use crate::calls::interrupted;
use crate::workspace::Workspace;

pub(super) struct Run<'a> {
    settings: &'a Settings,
    trial: &'a Trial<'a>,
    case: &'a Case,
    variant: Variant,
    skill: Option<&'a Tree>,
    /// From 1.
    number: usize,
    slot: Slot,
}

impl<'a> Run<'a> {
    /// `files` stands for the content of the skill and of the case's inputs.
    pub(super) fn new(
        settings: &'a Settings,
        trial: &'a Trial<'a>,
        case: &'a Case,
        (variant, skill): &'a (Variant, Option<Tree>),
        number: usize,
        files: &str,
    ) -> Self {
        let identity = (
            (settings.worker.name(), settings.allows_scripts, settings.allows_commands),
            (&trial.subject.real_folder, variant, number, files),
            &case.written,
        );
        let slot = Slot::new(&settings.saved_runs, &format!("{identity:?}"));
        Self { settings, trial, case, variant: *variant, skill: skill.as_ref(), number, slot }
    }

    /// What an earlier evaluation left. The judge is asked again where it failed, or was another.
    pub(super) fn saved(&self) -> Option<Record> {
        let mut record = self.slot.read()?;
        let is_same_judge = record.judge == self.settings.judge_name();
        for (assertion, grade) in self.case.assertions.iter().zip(&mut record.grades) {
            let is_error = grade.as_ref().is_some_and(|grade| grade.status == Status::Error);
            match assertion.check {
                // Its folder is gone, so only a new run can be checked.
                Some(_) if is_error => return None,
                None if is_error || !is_same_judge => *grade = None,
                _ => {}
            }
        }
        (record.grades.len() == self.case.assertions.len()).then_some(record)
    }

    pub(super) fn needs_judge(&self, saved: Option<&Record>) -> bool {
        match saved {
            Some(record) => record.grades.iter().any(Option::is_none),
            None => self.case.assertions.iter().any(|assertion| assertion.check.is_none()),
        }
    }

    pub(super) fn forget(&self) {
        self.slot.clear();
    }

    pub(super) fn finish(&self, cancel: &AtomicBool) -> Result<Record> {
        let rights = if self.settings.allows_scripts { Rights::Run } else { Rights::Write };
        let bounds = Bounds { rights, timeout: self.settings.timeout, cancel };
        let mut record = self.saved().map_or_else(|| self.perform(bounds), Ok)?;
        if self.needs_judge(Some(&record)) {
            self.judge(&mut record, bounds);
            self.slot.write(&record)?;
        }
        Ok(record)
    }

    fn perform(&self, bounds: Bounds<'_>) -> Result<Record> {
        let Trial { subject, worker, .. } = self.trial;
        let workspace = Workspace::new(&self.case.inputs)?;
        let output = worker.perform(subject, self.case, self.skill, &workspace, bounds)?;
        let checker = Checker {
            output: &output,
            workspace: &workspace,
            skill: &subject.real_folder,
            allows_commands: self.settings.allows_commands,
            cancel: bounds.cancel,
        };
        let checks = self.case.assertions.iter().map(|assertion| assertion.check.as_ref());
        let grades = checks.map(|check| check.map(|check| checker.grade(check))).collect();
        if bounds.cancel.load(Ordering::Relaxed) {
            return Err(interrupted());
        }
        let record = Record::new(output, grades);
        self.slot.write(&record)?;
        Ok(record)
    }

    fn judge(&self, record: &mut Record, bounds: Bounds<'_>) {
        let judge = self.trial.judge.as_ref().unwrap_or(&self.trial.worker);
        let (texts, places): (Vec<&str>, Vec<&mut Option<Grade>>) = (self.case.assertions.iter())
            .zip(&mut record.grades)
            .filter(|(_, grade)| grade.is_none())
            .map(|(assertion, grade)| (assertion.text.as_str(), grade))
            .unzip();
        let grades = judge::grade(self.case, &record.output, &texts, |it| judge.ask(it, bounds));
        for (place, grade) in places.into_iter().zip(grades) {
            *place = Some(grade);
        }
        record.judge = self.settings.judge_name();
    }

    pub(super) fn report(&self, record: Result<Record>) -> RunReport {
        let (variant, number) = (self.variant, self.number);
        let (output, grades, error) = match record {
            Ok(it) => (Some(it.output), it.grades.into_iter().flatten().collect(), None),
            Err(error) => (None, Vec::new(), Some(error.one_line())),
        };
        RunReport { variant, number, error, output, grades }
    }
}
