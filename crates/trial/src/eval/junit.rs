//! Results as JUnit XML, for CI.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use savoir_skill::text::one_line;
use savoir_system::{Error, Result, fs};

use super::{Outcome, Results};

type Xml = Writer<Vec<u8>>;

pub fn write_junit(all: &[Results], file: &Path) -> Result<()> {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    let mut tested = all.iter().filter(|results| results.skipped.is_none());
    xml.create_element("testsuites")
        .write_inner_content(|xml| tested.try_for_each(|results| suite(xml, results)))
        .map_err(|error| Error::io("write", file, error))?;
    fs::write_atomic(file, &xml.into_inner())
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
            errors.iter().try_for_each(|(test, message)| error(xml, name, test, message))
        })?;
    Ok(())
}

fn error(xml: &mut Xml, skill: &str, test: &str, message: &str) -> io::Result<()> {
    xml.create_element("testcase")
        .with_attributes([("classname", skill), ("name", &one_line(test))])
        .write_inner_content(|xml| {
            let message = one_line(message);
            xml.create_element("error").with_attribute(("message", &*message)).write_empty()?;
            Ok(())
        })?;
    Ok(())
}

fn case(xml: &mut Xml, skill: &str, outcome: &Outcome) -> io::Result<()> {
    let case = xml
        .create_element("testcase")
        .with_attributes([("classname", skill), ("name", &one_line(&outcome.case.query))]);
    if outcome.passed {
        case.write_empty()?;
    } else {
        case.write_inner_content(|xml| failure(xml, outcome))?;
    }
    Ok(())
}

fn failure(xml: &mut Xml, outcome: &Outcome) -> io::Result<()> {
    xml.create_element("failure")
        .with_attributes([("type", outcome.fault()), ("message", &outcome.reason())])
        .write_empty()?;
    Ok(())
}
