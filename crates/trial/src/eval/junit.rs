//! Results as JUnit XML, for CI.

use std::io;
use std::path::Path;

use savoir_system::Result;

use super::{Outcome, Results};
use crate::junit::{self, Fault, Xml};

pub fn write_junit(all: &[Results], file: &Path) -> Result<()> {
    let mut tested = all.iter().filter(|results| results.skipped.is_none());
    junit::write_file(file, |xml| tested.try_for_each(|results| suite(xml, results)))
}

fn suite(xml: &mut Xml, results: &Results) -> io::Result<()> {
    let Results { name, cases, .. } = results;
    let unread = results.error.iter().map(|error| ("reading the tests", error.as_str()));
    let unanswered = results.unanswered.iter().map(|it| (it.as_str(), "the model gave no answer"));
    let errors: Vec<(&str, &str)> = unread.chain(unanswered).collect();
    xml.create_element("testsuite")
        .with_attribute(("name", name.as_str()))
        .with_attribute(("tests", (cases.len() + errors.len()).to_string().as_str()))
        .with_attribute(("failures", (cases.len() - results.passed()).to_string().as_str()))
        .with_attribute(("errors", errors.len().to_string().as_str()))
        .write_inner_content(|xml| {
            cases.iter().try_for_each(|it| case(xml, name, it))?;
            errors.iter().try_for_each(|(test, message)| {
                junit::write_test(xml, name, test, Some(&Fault::new("error", *message)))
            })
        })?;
    Ok(())
}

fn case(xml: &mut Xml, skill: &str, outcome: &Outcome) -> io::Result<()> {
    let failure = (!outcome.passed).then(|| Fault {
        element: "failure",
        kind: Some(outcome.fault()),
        message: outcome.reason(),
    });
    junit::write_test(xml, skill, &outcome.case.query, failure.as_ref())
}
