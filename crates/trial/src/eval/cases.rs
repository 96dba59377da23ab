//! Reads a skill's trigger tests, under the names and in the shapes that authors give them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use savoir_skill::text::fold;
use savoir_system::fs::TextFile;
use savoir_system::project::Confinement;
use savoir_system::{Error, Result};
use serde::Serialize;
use serde_json::Value;

pub(super) const EXAMPLE: &str = r#"[{"query": "…", "should_trigger": true}]"#;

/// Tests of a skill's output, whose prompts should trigger it unless they say otherwise.
const OUTPUT_TESTS: &str = "evals.json";
/// The keys under which an object holds its cases, with the label that the key gives them.
const LISTS: [(&str, Option<bool>); 7] = [
    ("evals", None),
    ("evaluations", None),
    ("queries", None),
    ("cases", None),
    ("tests", None),
    ("should_trigger", Some(true)),
    ("should_not_trigger", Some(false)),
];
const REQUEST_KEYS: [&str; 5] = ["query", "prompt", "q", "input", "request"];
const LABEL_KEYS: [&str; 5] = [
    "should_trigger",
    "shouldTrigger",
    "skill_should_trigger",
    "should_activate",
    "expected_activation",
];
/// How an `expected_output` opens when it only says that the skill must stay out.
const STAYS_OUT: [&str; 6] = [
    "does not trigger",
    "should not trigger",
    "must not trigger",
    "should not activate",
    "ne se declenche pas",
    "ne doit pas se declencher",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Case {
    pub query: String,
    pub should_trigger: bool,
    /// It counts, but a miss is not explained, so that no description is fitted to it.
    pub held_out: bool,
}

/// A case as its file has it.
struct Entry {
    query: String,
    label: Option<bool>,
    held_out: bool,
}

/// The cases of all the skill's files. One that two files share counts once.
pub(super) fn read(folder: &Path, confinement: &Confinement) -> Result<Vec<Case>> {
    let mut entries = Vec::new();
    for file in files(folder) {
        confinement.check(&file)?;
        entries.extend(read_file(&file)?);
    }
    let negatives = entries.iter().filter(|entry| entry.label == Some(false));
    let negatives: HashSet<String> = negatives.map(|entry| entry.query.clone()).collect();
    let mut seen = HashSet::new();
    let cases = entries.into_iter().map(|Entry { query, label, held_out }| Case {
        should_trigger: label.unwrap_or_else(|| !negatives.contains(&query)),
        query,
        held_out,
    });
    Ok(cases.filter(|case| seen.insert((case.query.clone(), case.should_trigger))).collect())
}

/// In `evals/`, then beside `SKILL.md`. The tests of the output come last.
fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for (place, is_for_tests) in [(folder.join("evals"), true), (folder.to_owned(), false)] {
        let entries = place.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.flat_map(|it| it.file_name().into_string()).collect();
        names.retain(|name| holds_cases(name, is_for_tests));
        names.sort();
        files.extend(names.iter().map(|name| place.join(name)));
    }
    files.sort_by_key(|file| file.ends_with(OUTPUT_TESTS));
    files
}

/// Outside a folder of tests, `triggers.json` may be any data, so the name must say more.
fn holds_cases(name: &str, is_among_tests: bool) -> bool {
    let name = name.to_lowercase().replace('-', "_");
    let Some(stem) = name.strip_suffix(".json").filter(|_| !name.starts_with('.')) else {
        return false;
    };
    let has_any = |parts: &[&str]| parts.iter().any(|part| stem.contains(part));
    matches!(stem, "evals" | "eval_queries" | "eval_set")
        || (stem.contains("trigger")
            && (is_among_tests || has_any(&["eval", "queries", "test"]))
            && !has_any(&["result", "report", "baseline", "schema", "config"]))
}

/// A blank file holds no test.
fn read_file(file: &Path) -> Result<Vec<Entry>> {
    let text = TextFile::read(file)?.text;
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let needs_labels = !file.ends_with(OUTPUT_TESTS);
    let example = if needs_labels { EXAMPLE } else { r#"{"evals": [{"prompt": "…"}]}"# };
    parse(&text, needs_labels).map_err(|fault| {
        Error::invalid(format!("`{}`: {fault}", file.display()))
            .with_hint(format!("write it as {example}"))
    })
}

fn parse(text: &str, needs_labels: bool) -> Result<Vec<Entry>, String> {
    let document: Value = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
    let lists: Vec<(&Vec<Value>, Option<bool>)> = match &document {
        Value::Array(list) => vec![(list, None)],
        _ => LISTS.iter().filter_map(|it| Some((document[it.0].as_array()?, it.1))).collect(),
    };
    if lists.is_empty() {
        return Err("it holds no list of cases".into());
    }
    let mut entries = Vec::new();
    for (list, label) in lists {
        for value in list {
            let number = entries.len() + 1;
            let entry = entry(value, label).map_err(|fault| format!("case {number} {fault}"))?;
            if needs_labels && entry.label.is_none() {
                return Err(format!("case {number} has no `should_trigger`"));
            }
            entries.push(entry);
        }
    }
    Ok(entries)
}

fn entry(value: &Value, label_of_list: Option<bool>) -> Result<Entry, String> {
    let query = value.as_str().or_else(|| REQUEST_KEYS.iter().find_map(|key| value[key].as_str()));
    let query = query.filter(|it| !it.trim().is_empty()).ok_or("has no request")?;
    let split = value["split"].as_str();
    Ok(Entry {
        query: query.into(),
        label: label(value)?.or(label_of_list),
        held_out: matches!(split, Some("validation" | "test" | "holdout")),
    })
}

/// Whether the case asks that the skill stay out.
pub(crate) fn is_negative(case: &Value) -> bool {
    label(case) == Ok(Some(false))
}

fn label(case: &Value) -> Result<Option<bool>, String> {
    if let Some(key) = LABEL_KEYS.iter().find(|key| !case[key].is_null()) {
        let label = case[key].as_bool().or_else(|| case[key].as_str()?.parse().ok());
        return label.map(Some).ok_or_else(|| format!("needs true or false for `{key}`"));
    }
    Ok(match case["expect"].as_str() {
        Some("trigger") => Some(true),
        Some("no-trigger" | "no_trigger") => Some(false),
        _ => case["expected_output"].as_str().is_some_and(says_to_stay_out).then_some(false),
    })
}

fn says_to_stay_out(expected_output: &str) -> bool {
    let text = fold(expected_output.trim_start());
    let subjects = ["the skill ", "this skill ", "le skill ", "ce skill ", "skill "];
    let rest = subjects.iter().find_map(|subject| text.strip_prefix(subject)).unwrap_or(&text);
    // "Does not trigger a rebuild" is about the work.
    let mut endings = STAYS_OUT.iter().filter_map(|opening| rest.strip_prefix(opening));
    endings.any(|ending| ![" a ", " an ", " any "].iter().any(|it| ending.starts_with(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_gives_the_same_labels() {
        for text in [
            r#"[{"query": "a", "should_trigger": true},
                {"query": "b", "should_trigger": "false"}]"#,
            r#"{"queries": [{"q": "a", "expect": "trigger"}, {"q": "b", "expect": "no-trigger"}]}"#,
            r#"{"should_trigger": ["a"], "should_not_trigger": [{"prompt": "b"}]}"#,
            r#"{"evaluations": [{"prompt": "a", "skill_should_trigger": true},
                {"prompt": "b", "expected_output": "Skill does NOT trigger. It answers."}]}"#,
        ] {
            let entries = parse(text, true).unwrap();
            let read = Vec::from_iter(entries.iter().map(|it| (it.query.as_str(), it.label)));
            assert_eq!(read, [("a", Some(true)), ("b", Some(false))], "{text}");
        }
        assert!(!says_to_stay_out("Does not trigger a rebuild"));
    }

    #[test]
    fn a_doubtful_case_is_an_error_and_no_guess() {
        for (text, fault) in [
            (r#"[{"query": "a"}]"#, "case 1 has no `should_trigger`"),
            (r#"[{"query": "a", "should_trigger": "maybe"}]"#, "case 1 needs true or false"),
            (r#"{"should_trigger": ["a", 3]}"#, "case 2 has no request"),
            (r#"{"other": []}"#, "it holds no list"),
            ("7", "it holds no list"),
        ] {
            assert!(parse(text, true).err().unwrap().starts_with(fault), "{text}");
        }
    }

    #[test]
    fn results_and_other_data_are_not_tests() {
        for name in ["trigger-eval.json", "trigger_evals.json", "eval_set.json", "evals.json"] {
            assert!(holds_cases(name, false), "{name}");
        }
        assert!(holds_cases("trigger-fixtures.json", true) && !holds_cases("triggers.json", false));
        for name in ["trigger-results.json", "._trigger-eval.json", "grading.json", "trigger.md"] {
            assert!(!holds_cases(name, true), "{name}");
        }
    }
}
