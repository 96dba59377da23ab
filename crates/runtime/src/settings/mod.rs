//! The user's settings: savoir's own file, and the skill rules in Codex's.

pub(crate) mod rules;
pub(crate) mod switch;

use std::collections::BTreeMap;
use std::path::PathBuf;

use savoir_system::Result;
use savoir_system::fs::TextFile;
use savoir_system::toml::{parse, parse_versioned};
use serde::Deserialize;
use serde::de::IgnoredAny;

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
struct Written {
    #[serde(default)]
    libraries: Vec<PathBuf>,
    #[serde(default)]
    skills: SkillsTable,
}

/// Some are read by savoir's other crates.
const KEYS: &[&str] =
    &["version", "libraries", "skills", "catalogues", "ranker", "sentence-model", "chat"];

impl Settings {
    pub(crate) fn read(locations: &Locations) -> Result<Self> {
        let file = locations.settings_file();
        let text = TextFile::read(&file)?.text;
        let written: Written = parse_versioned(&text, &file, VERSION)?;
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
