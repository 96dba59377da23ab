//! One thing that a case expects of an output, and what became of it.

use regex::{Regex, RegexBuilder};
use savoir_skill::files;
use savoir_skill::text::one_line;
use savoir_system::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const TYPES: &str = "give a sentence for the judge, or a `value` and a `type`: contains, \
    not_contains, regex, not_regex, file_exists, not_file_exists or command";

#[derive(Debug)]
pub(super) struct Assertion {
    pub(super) text: String,
    /// With none, a judge decides.
    pub(super) check: Option<Check>,
}

/// What can be checked without a model.
#[derive(Debug)]
pub(super) enum Check {
    /// With no `file`, it covers the answer and all that the run wrote.
    Pattern {
        pattern: Regex,
        file: Option<String>,
        is_wanted: bool,
    },
    File {
        path: String,
        is_wanted: bool,
    },
    Command {
        line: String,
        exit_code: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// It was not looked at, and counts neither way.
    Unchecked,
    /// It could not be decided, through no fault of the output.
    Error,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grade {
    pub status: Status,
    /// What was found, or why there is no verdict.
    pub evidence: String,
}

impl Grade {
    pub(super) fn new(status: Status, evidence: impl Into<String>) -> Self {
        Self { status, evidence: evidence.into() }
    }

    pub(super) fn passed_if(passed: bool, evidence: impl Into<String>) -> Self {
        Self::new(if passed { Status::Passed } else { Status::Failed }, evidence)
    }
}

impl Assertion {
    pub(super) fn prose(text: &str) -> Self {
        Self { text: one_line(text), check: None }
    }

    pub(super) fn is_command(&self) -> bool {
        matches!(self.check, Some(Check::Command { .. }))
    }

    /// A sentence, or an object. An object that is no check is a sentence if it holds one.
    pub(super) fn read(written: &Value) -> Result<Self> {
        let sentence = written.as_str().or(text_at(written, &["text", "description", "assertion"]));
        let sentence = sentence.filter(|text| !text.trim().is_empty());
        let kind = text_at(written, &["type"]).unwrap_or_default().replace('-', "_");
        let value = ["value", "pattern", "command", "path"].iter().find_map(|key| written.get(key));
        let check = value.map(|value| Check::read(&kind, value, written)).transpose()?.flatten();
        match (sentence, check) {
            (Some(sentence), check) => Ok(Self { check, ..Self::prose(sentence) }),
            (None, Some(check)) => {
                let value = value.and_then(as_text).unwrap_or_default();
                let file = check.file().map(|file| format!(" in {file}")).unwrap_or_default();
                Ok(Self { text: one_line(&format!("{kind} `{value}`{file}")), check: Some(check) })
            }
            (None, None) => {
                Err(Error::invalid(one_line(&format!("{written} is no assertion")))
                    .with_hint(TYPES))
            }
        }
    }
}

impl Check {
    /// `None` for a type that savoir does not have.
    fn read(kind: &str, value: &Value, written: &Value) -> Result<Option<Self>> {
        let (base, is_wanted) = kind.strip_prefix("not_").map_or((kind, true), |it| (it, false));
        let value = || {
            let message = || one_line(&format!("the value in {written} is not a text"));
            as_text(value).ok_or_else(|| Error::invalid(message()).with_hint(TYPES))
        };
        let pattern = |expression: &str| {
            let file = text_at(written, &["file", "path"]).map(inside).transpose()?;
            let pattern = compile(expression, written["ignore_case"] == true)?;
            Ok::<_, Error>(Self::Pattern { pattern, file, is_wanted })
        };
        Ok(Some(match base {
            "contains" => pattern(&regex::escape(&value()?))?,
            "regex" => pattern(&value()?)?,
            "file_exists" => Self::File { path: inside(&value()?)?, is_wanted },
            "command" if is_wanted => {
                let exit_code = written["exit_code"].as_i64().unwrap_or(0);
                Self::Command { line: value()?, exit_code }
            }
            _ => return Ok(None),
        }))
    }

    fn file(&self) -> Option<&str> {
        match self {
            Self::Pattern { file, .. } => file.as_deref(),
            Self::File { .. } | Self::Command { .. } => None,
        }
    }
}

fn text_at<'a>(written: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| written[key].as_str())
}

fn as_text(value: &Value) -> Option<String> {
    let text = value.as_str().map(String::from).or(value.as_number().map(ToString::to_string));
    text.filter(|text| !text.is_empty())
}

fn compile(expression: &str, ignore_case: bool) -> Result<Regex> {
    let mut builder = RegexBuilder::new(expression);
    builder.case_insensitive(ignore_case).multi_line(true).crlf(true).build().map_err(|error| {
        let cause = error.to_string();
        let cause = cause.rsplit("error: ").next().unwrap_or_default();
        Error::invalid(one_line(&format!("the pattern `{expression}` is invalid: {cause}")))
            .with_hint("write it without look-around or back-references; `not_regex` negates one")
    })
}

fn inside(path: &str) -> Result<String> {
    if files::stays_below(path.as_ref()) {
        return Ok(path.into());
    }
    Err(Error::invalid(one_line(&format!("`{path}` leads outside the run's folder")))
        .with_hint("give a path from that folder"))
}
