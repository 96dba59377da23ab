//! The user's settings: savoir's own file, and the skill rules in Codex's.

pub(crate) mod rules;
pub(crate) mod switch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use savoir_skill::text::Position;
use savoir_system::fs::TextFile;
use savoir_system::{Error, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use self::rules::{Owner, Rule, SkillsTable};
use crate::{Locations, Problem};

/// The version of the settings format. A file without one is version 1.
const VERSION: i64 = 1;

pub(crate) struct Settings {
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) problems: Vec<Problem>,
}

#[derive(Deserialize)]
struct Header {
    version: Option<i64>,
}

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    libraries: Vec<PathBuf>,
    #[serde(default)]
    skills: SkillsTable,
}

const KEYS: [&str; 3] = ["version", "libraries", "skills"];

impl Settings {
    pub(crate) fn read(locations: &Locations) -> Result<Self> {
        let file = locations.settings_file();
        let text = TextFile::read(&file)?.text;
        if let Some(version) = parse::<Header>(&text, &file)?.version.filter(|it| *it > VERSION) {
            let message = format!("`{}` has format version {version}", file.display());
            return Err(Error::invalid(message)
                .with_hint(format!("upgrade savoir: this one reads up to version {VERSION}")));
        }
        let written: Written = parse(&text, &file)?;
        let mut problems: Vec<Problem> = parse::<BTreeMap<String, IgnoredAny>>(&text, &file)?
            .into_keys()
            .filter(|key| !KEYS.contains(&key.as_str()))
            .map(|key| format!("unknown key `{key}`; the keys are {}", KEYS.join(", ")))
            .map(|message| Problem::new(&file, message))
            .collect();
        Ok(Self {
            libraries: written.libraries.iter().map(|at| locations.resolve(at, &file)).collect(),
            rules: written.skills.into_rules(Owner::Savoir, locations, &mut problems),
            problems,
        })
    }
}

/// Parses the TOML `text` of `file`.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    toml_edit::de::from_str(text)
        .map_err(|error| invalid(text, file, error.message(), error.span()))
}

fn invalid(text: &str, file: &Path, cause: &str, span: Option<std::ops::Range<usize>>) -> Error {
    let line = Position::of(text, span.map_or(0, |span| span.start)).line;
    Error::invalid(format!("`{}`, line {line}: {}", file.display(), cause.trim()))
        .with_hint("correct that line")
}
