//! The results as JUnit XML. A test is one assertion with the skill; the other variants are only
//! figures, since a failure without the skill is good news.

use std::io;
use std::path::Path;

use savoir_system::Result;

use super::assertion::Status;
use super::report::{CaseReport, Figures, Report, SkillReport};
use super::subject::Variant;
use crate::junit::{self, Fault, Xml, as_attribute};

struct Test {
    name: String,
    fault: Option<Fault>,
}

struct Suite<'a> {
    name: &'a str,
    summary: &'a [Figures],
    tests: Vec<Test>,
}

pub fn write_junit(report: &Report, file: &Path) -> Result<()> {
    let untested = report.untested.iter().map(|skill| {
        let test =
            Test { name: "its cases".into(), fault: Some(Fault::new("error", &skill.error)) };
        Suite { name: &skill.path, summary: &[], tests: vec![test] }
    });
    let mut suites = report.skills.iter().map(Suite::of).chain(untested);
    junit::write_file(file, |xml| suites.try_for_each(|suite| suite.write(xml)))
}

fn tests_of(case: &CaseReport, summary: &[Figures]) -> Vec<Test> {
    let mut tests = Vec::from_iter(case.assertions.iter().enumerate().map(|(at, text)| Test {
        name: format!("{}: {text}", case.id),
        fault: fault_of(case, at),
    }));
    for Figures { variant, label, .. } in summary {
        for run in case.runs_of(*variant) {
            let undecided = run.grades.iter().find(|grade| grade.status == Status::Error);
            let Some(error) = run.error.as_ref().or(undecided.map(|it| &it.evidence)) else {
                continue;
            };
            let name = format!("{}: run {} {label}", case.id, run.number);
            tests.push(Test { name, fault: Some(Fault::new("error", error)) });
        }
    }
    tests
}

fn fault_of(case: &CaseReport, assertion: usize) -> Option<Fault> {
    let (passed, decided) = case.score(assertion, Variant::With);
    let mut grades = case.grades(assertion, Variant::With);
    if decided == 0 {
        let why = grades.next().map_or("no run ended", |it| &it.evidence);
        return Some(Fault::new("skipped", why));
    }
    let evidence = &grades.find(|grade| grade.status == Status::Failed)?.evidence;
    Some(Fault::new("failure", format!("passed in {passed} of {decided} runs: {evidence}")))
}

impl<'a> Suite<'a> {
    fn of(SkillReport { name, summary, cases, .. }: &'a SkillReport) -> Self {
        Self { name, summary, tests: cases.iter().flat_map(|it| tests_of(it, summary)).collect() }
    }

    fn count(&self, element: &str) -> String {
        let faults = self.tests.iter().filter_map(|test| test.fault.as_ref());
        faults.filter(|fault| fault.element == element).count().to_string()
    }

    fn write(&self, xml: &mut Xml) -> io::Result<()> {
        xml.create_element("testsuite")
            .with_attribute(("name", &*as_attribute(self.name)))
            .with_attribute(("tests", &*self.tests.len().to_string()))
            .with_attribute(("failures", &*self.count("failure")))
            .with_attribute(("errors", &*self.count("error")))
            .with_attribute(("skipped", &*self.count("skipped")))
            .write_inner_content(|xml| {
                xml.create_element("properties").write_inner_content(|xml| {
                    self.summary.iter().try_for_each(|figures| write_figures(xml, figures))
                })?;
                self.tests.iter().try_for_each(|test| {
                    junit::write_test(xml, self.name, &test.name, test.fault.as_ref())
                })
            })?;
        Ok(())
    }
}

fn write_figures(xml: &mut Xml, figures: &Figures) -> io::Result<()> {
    for (column, cell) in Figures::COLUMNS.iter().zip(figures.cells()) {
        let name = as_attribute(&format!("{column}, {}", figures.label));
        let attributes = [("name", name.as_str()), ("value", cell.as_str())];
        xml.create_element("property").with_attributes(attributes).write_empty()?;
    }
    Ok(())
}
