//! Results as JUnit XML, for CI.

use std::io;

use quick_xml::Writer;
use savoir_skill::text::one_line;

use super::{Outcome, Results};

pub fn junit(all: &[Results]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.create_element("testsuites").write_inner_content(|xml| {
        all.iter().filter(|it| it.skipped.is_none()).try_for_each(|it| suite(xml, it))
    })?;
    Ok(xml.into_inner())
}

fn suite(xml: &mut Writer<Vec<u8>>, results: &Results) -> io::Result<()> {
    let (name, tests, failures) = (
        &*results.name,
        results.cases.len().to_string(),
        (results.under_triggered + results.over_triggered).to_string(),
    );
    let case = |xml: &mut Writer<_>, outcome: &Outcome| {
        let case = xml
            .create_element("testcase")
            .with_attributes([("classname", name), ("name", &one_line(&outcome.case.query))]);
        let failure = [("type", outcome.fault()), ("message", &outcome.reason())];
        match outcome.passed {
            true => case.write_empty().map(drop),
            false => case
                .write_inner_content(|xml| {
                    xml.create_element("failure").with_attributes(failure).write_empty().map(drop)
                })
                .map(drop),
        }
    };
    let suite = xml.create_element("testsuite").with_attributes([
        ("name", name),
        ("tests", &tests),
        ("failures", &failures),
    ]);
    suite.write_inner_content(|xml| results.cases.iter().try_for_each(|it| case(xml, it))).map(drop)
}
