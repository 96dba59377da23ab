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
#[derive(Deserialize)]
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
        let mut cases: Vec<Case> = Vec::new();
        for file in [EVAL_QUERIES, "eval_queries.json"] {
            cases.extend(
                read::<Vec<Case>>(
                    &folder.join(file),
                    r#"[{"query": "…", "should_trigger": true}]"#,
                )?
                .unwrap_or_default(),
            );
        }
        let outputs = read::<OutputTests>(
            &folder.join("evals/evals.json"),
            r#"{"evals": [{"prompt": "…"}]}"#,
        )?;
        cases.extend(
            outputs
                .into_iter()
                .flat_map(|it| it.evals)
                .map(|it| Case { query: it.prompt, should_trigger: true }),
        );
        let name = document(folder)?
            .field("name")
            .map_or_else(|| walk::folder_name(folder), |it| one_line(&it));
        let real_folder =
            fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        Ok(Self { folder: folder.into(), real_folder, cases, name })
    }
}

fn read<T: DeserializeOwned>(file: &Path, shape: &str) -> Result<Option<T>> {
    let text = Some(TextFile::read(file)?.text).filter(|it| !it.trim().is_empty());
    let parsed = text.map(|it| serde_json::from_str(&it)).transpose();
    parsed.map_err(|cause| {
        Error::invalid(format!("`{}`: {cause}", file.display()))
            .with_hint(format!("write it as {shape}"))
    })
}

fn document(folder: &Path) -> Result<Document> {
    let file = folder.join(SKILL_FILE);
    let document = Document::read(&file).and_then(|it| it.description().map(drop).map(|()| it));
    document.map_err(|fault| fault.in_file(&file))
}

/// The suites again, each for a copy below `scratch` that has the description of `revision`. One
/// that had none then stays as it is.
pub fn with_old_descriptions(
    suites: &[Suite],
    revision: &str,
    scratch: &Path,
) -> Result<Vec<Suite>> {
    let older = |(number, suite): (usize, &Suite)| {
        if suite.cases.is_empty() {
            return Ok(suite.clone());
        }
        let commit = bump::base(&suite.folder, Some(revision))?.unwrap_or_default();
        let old =
            Git::at(&suite.folder).objects(&[&format!("{commit}:./{SKILL_FILE}")])?.pop().flatten();
        let Some(description) =
            old.and_then(|it| Some(Document::parse(&it).ok()?.description().ok()?.into_owned()))
        else {
            return Ok(suite.clone());
        };
        let copy = scratch.join(number.to_string()).join(walk::folder_name(&suite.folder));
        fs::write_atomic(
            &copy.join(SKILL_FILE),
            &document(&suite.folder)?.with_key("description", &yaml_quoted(&description)),
        )?;
        Ok(Suite { real_folder: path::real(&copy), ..suite.clone() })
    };
    suites.iter().enumerate().map(older).collect()
}
