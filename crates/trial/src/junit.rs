//! The JUnit XML that trigger tests and output evals both write.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use savoir_skill::text::one_line;
use savoir_system::{Error, Result, fs};

pub(crate) type Xml = Writer<Vec<u8>>;

/// Why a test did not pass.
pub(crate) struct Fault {
    pub(crate) element: &'static str,
    /// Its `type` attribute.
    pub(crate) kind: Option<&'static str>,
    pub(crate) message: String,
}

impl Fault {
    pub(crate) fn new(element: &'static str, message: impl Into<String>) -> Self {
        Self { element, kind: None, message: message.into() }
    }
}

pub(crate) fn write_file(
    file: &Path,
    write_suites: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> Result<()> {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.create_element("testsuites")
        .write_inner_content(write_suites)
        .map_err(|error| Error::io("write", file, error))?;
    fs::write_atomic(file, &xml.into_inner())
}

pub(crate) fn write_test(
    xml: &mut Xml,
    suite: &str,
    name: &str,
    fault: Option<&Fault>,
) -> io::Result<()> {
    let test = xml
        .create_element("testcase")
        .with_attribute(("classname", &*as_attribute(suite)))
        .with_attribute(("name", &*as_attribute(name)));
    let Some(fault) = fault else { return test.write_empty().map(drop) };
    test.write_inner_content(|xml| {
        xml.create_element(fault.element)
            .with_attributes(fault.kind.map(|kind| ("type", kind)))
            .with_attribute(("message", &*as_attribute(&fault.message)))
            .write_empty()
            .map(drop)
    })?;
    Ok(())
}

/// XML has no way to write a control character, nor the last two of the plane.
pub(crate) fn as_attribute(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
