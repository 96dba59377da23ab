//! JSON outputs. A line of the fixture is a command, the path of a key, and the type of its value.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::Value;

use crate::outputs::SCENARIOS;
use crate::outputs::session::{Format, Session};

pub(super) const FIXTURE: &str = "json-keys.txt";

#[test]
fn every_released_json_key_is_there_with_its_type() {
    let today = record();
    for fixture in super::fixtures(FIXTURE) {
        let gone: Vec<&str> = fixture.lines().filter(|line| !is_kept(line, &today)).collect();
        assert!(gone.is_empty(), "released, and no scenario of `outputs` prints them: {gone:#?}");
    }
}

/// A key that was null may have a value now.
fn is_kept(line: &str, today: &BTreeSet<String>) -> bool {
    match line.strip_suffix("null") {
        Some(key) => today.iter().any(|it| it.starts_with(key)),
        None => today.contains(line),
    }
}

pub(super) fn record() -> BTreeSet<String> {
    let documents: Vec<(String, Value)> = SCENARIOS
        .par_iter()
        .flat_map(|scenario| Session::play(*scenario, Format::Json).documents)
        .collect();
    let mut lines = BTreeSet::new();
    for (command, document) in &documents {
        describe(&format!("{command} $"), document, &mut lines);
    }
    lines
}

fn describe(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            for item in items {
                describe(&format!("{path}[]"), item, lines);
            }
            "array"
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                describe(&format!("{path}.{key}"), item, lines);
            }
            "object"
        }
    };
    lines.insert(format!("{path} {kind}"));
}
