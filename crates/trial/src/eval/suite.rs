//! Reads a skill's trigger tests, and its description at an older revision.

use std::path::{Path, PathBuf};

use savoir_check::{bump, walk};
use savoir_skill::text::{one_line, yaml_quoted};
use savoir_skill::{Document, EVAL_QUERIES, SKILL_FILE};
use savoir_system::fs::{self, TextFile};
use savoir_system::git::Git;
use savoir_system::{Error, Result, path};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Case {
    pub query: String,
    pub should_trigger: bool,
}

/// `evals/evals.json`, which tests a skill's output.
#[derive(Default, Deserialize)]
struct OutputTests {
    evals: Vec<OutputTest>,
}

#[derive(Deserialize)]
struct OutputTest {
    prompt: String,
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub folder: PathBuf,
    pub real_folder: PathBuf,
    pub cases: Vec<Case>,
    pub(super) name: String,
}

impl Suite {
    pub fn read(folder: &Path) -> Result<Self> {
        let cases = read_cases(folder)?;
        let name = document(folder)?
            .field("name")
            .map_or_else(|| walk::folder_name(folder), |it| one_line(&it));
        let real_folder =
            fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        Ok(Self { folder: folder.into(), real_folder, cases, name })
    }
}

fn read_cases(folder: &Path) -> Result<Vec<Case>> {
    let mut cases: Vec<Case> = Vec::new();
    for file in [EVAL_QUERIES, "eval_queries.json"] {
        let shape = r#"[{"query": "…", "should_trigger": true}]"#;
        cases.extend(read_json::<Vec<Case>>(&folder.join(file), shape)?);
    }
    let shape = r#"{"evals": [{"prompt": "…"}]}"#;
    let outputs: OutputTests = read_json(&folder.join("evals/evals.json"), shape)?;
    cases.extend(
        outputs.evals.into_iter().map(|it| Case { query: it.prompt, should_trigger: true }),
    );
    Ok(cases)
}

/// A missing or blank file holds no test.
fn read_json<T: DeserializeOwned + Default>(file: &Path, shape: &str) -> Result<T> {
    let text = TextFile::read(file)?.text;
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(&text).map_err(|cause| {
        Error::invalid(format!("`{}`: {cause}", file.display()))
            .with_hint(format!("write it as {shape}"))
            .with_cause(cause)
    })
}

fn document(folder: &Path) -> Result<Document> {
    let file = folder.join(SKILL_FILE);
    let document = Document::read(&file).and_then(|it| it.description().map(drop).map(|()| it));
    document.map_err(|fault| fault.in_file(&file))
}

/// The suites again, each for a copy below `scratch` that has the description of `revision`. One
/// that had none then stays as it is.
pub(super) fn with_old_descriptions(
    suites: &[Suite],
    revision: &str,
    scratch: &Path,
) -> Result<Vec<Suite>> {
    let mut older = suites.to_vec();
    for (number, suite) in older.iter_mut().enumerate().filter(|(_, it)| !it.cases.is_empty()) {
        let Some(description) = description_at(&suite.folder, revision)? else { continue };
        let copy = scratch.join(number.to_string()).join(walk::folder_name(&suite.folder));
        let text = document(&suite.folder)?.with_key("description", &yaml_quoted(&description));
        fs::write_atomic(&copy.join(SKILL_FILE), &text)?;
        suite.real_folder = path::real(&copy);
    }
    Ok(older)
}

fn description_at(folder: &Path, revision: &str) -> Result<Option<String>> {
    let commit = bump::base(folder, Some(revision))?.unwrap_or_default();
    let bytes = Git::at(folder).objects(&[&format!("{commit}:./{SKILL_FILE}")])?.pop().flatten();
    let document = bytes.and_then(|bytes| Document::parse(&bytes).ok());
    Ok(document.and_then(|it| Some(it.description().ok()?.into_owned())))
}
