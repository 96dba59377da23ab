//! The results as JUnit XML. A test is one assertion with the skill; the other variants are only
//! figures, since a failure without the skill is good news.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use savoir_skill::text::one_line;
use savoir_system::{Error, Result, fs};

use super::assertion::Status;
use super::report::{CaseReport, Figures, Report, SkillReport};
use super::subject::Variant;

type Xml = Writer<Vec<u8>>;

struct Test {
    name: String,
    /// The element that says why it did not pass, and its message.
    fault: Option<(&'static str, String)>,
}

struct Suite<'a> {
    name: &'a str,
    summary: &'a [Figures],
    tests: Vec<Test>,
}

pub fn write_junit(report: &Report, file: &Path) -> Result<()> {
    let untested = report.untested.iter().map(|skill| {
        let test = Test { name: "its cases".into(), fault: Some(("error", skill.error.clone())) };
        Suite { name: &skill.path, summary: &[], tests: vec![test] }
    });
    let mut suites = report.skills.iter().map(Suite::of).chain(untested);
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.create_element("testsuites")
        .write_inner_content(|xml| suites.try_for_each(|suite| suite.write(xml)))
        .map_err(|error| Error::io("write", file, error))?;
    fs::write_atomic(file, &xml.into_inner())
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
            tests.push(Test { name, fault: Some(("error", error.clone())) });
        }
    }
    tests
}

fn fault_of(case: &CaseReport, assertion: usize) -> Option<(&'static str, String)> {
    let (passed, decided) = case.score(assertion, Variant::With);
    let mut grades = case.grades(assertion, Variant::With);
    if decided == 0 {
        return Some(("skipped", grades.next().map_or("no run ended", |it| &it.evidence).into()));
    }
    let evidence = &grades.find(|grade| grade.status == Status::Failed)?.evidence;
    Some(("failure", format!("passed in {passed} of {decided} runs: {evidence}")))
}

/// XML has no way to write a control character, nor the last two of the plane.
fn as_attribute(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl<'a> Suite<'a> {
    fn of(SkillReport { name, summary, cases, .. }: &'a SkillReport) -> Self {
        Self { name, summary, tests: cases.iter().flat_map(|it| tests_of(it, summary)).collect() }
    }

    fn count(&self, element: &str) -> String {
        let faults = self.tests.iter().filter_map(|test| test.fault.as_ref());
        faults.filter(|(kind, _)| *kind == element).count().to_string()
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
                self.tests.iter().try_for_each(|test| self.write_test(xml, test))
            })?;
        Ok(())
    }

    fn write_test(&self, xml: &mut Xml, test: &Test) -> io::Result<()> {
        let element = xml
            .create_element("testcase")
            .with_attribute(("classname", &*as_attribute(self.name)))
            .with_attribute(("name", &*as_attribute(&test.name)));
        let Some((kind, message)) = &test.fault else { return element.write_empty().map(drop) };
        element.write_inner_content(|xml| {
            let fault = xml.create_element(*kind);
            fault.with_attribute(("message", &*as_attribute(message))).write_empty().map(drop)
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
