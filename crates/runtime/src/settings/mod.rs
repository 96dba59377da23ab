//! The user's settings. This module alone parses `config.toml`, and knows all its keys.

#![allow(missing_docs, reason = "docs/using.md describes the settings")]

pub mod names;
pub mod project;
pub(crate) mod rules;

use std::path::{Path, PathBuf};

use savoir_system::Result;
use savoir_system::toml::Keys;
use serde::de::DeserializeOwned;

use self::rules::{Owner, Rule, SkillsTable};
use crate::{Locations, Options, Problem};

/// The version of the settings format. A file without one is version 1.
const VERSION: i64 = 1;

const KEYS: &[&str] = &[
    "version",
    "libraries",
    "skills",
    "catalogues",
    "offer-from",
    "learn",
    "log",
    "ranker",
    "sentence-model",
    "chat",
];

/// What `config.toml` says.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) offer_from: Option<f32>,
    keys: Keys,
}

impl Settings {
    /// A missing file reads as an empty one.
    pub fn read(locations: &Locations) -> Result<Self> {
        let file = locations.settings_file();
        let keys = Keys::read(&file, VERSION)?;
        tracing::debug!(?file, keys = ?Vec::from_iter(keys.names()), "read the settings");

        let mut problems = Vec::new();
        for key in keys.names().filter(|key| !KEYS.contains(key)) {
            let message = format!("unknown key `{key}`; the keys are {}", KEYS.join(", "));
            problems.push(Problem::new(&file, message));
        }
        let libraries: Vec<PathBuf> = keys.get("libraries")?.unwrap_or_default();
        let skills: SkillsTable = keys.get("skills")?.unwrap_or_default();
        Ok(Self {
            libraries: libraries.iter().map(|folder| locations.resolve(folder, &file)).collect(),
            rules: skills.into_rules(Owner::Savoir, locations, &mut problems),
            offer_from: offer_from(&keys, &file, &mut problems),
            problems,
            keys,
        })
    }

    /// A key that only some commands use, as the type that its owner gives it. A slip in it is an
    /// error only here, so that one in `[chat]` stops `chat` and not the hook.
    pub fn value<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        debug_assert!(KEYS.contains(&key), "add `{key}` to the keys of the settings");
        self.keys.get(key)
    }

    /// As [`Options::standard`], without reading the settings again.
    pub fn options(&self, locations: &Locations) -> Options {
        Options::with_settings(locations, self)
    }
}

/// A slip here must not silence the hook, so it is only reported.
fn offer_from(keys: &Keys, file: &Path, problems: &mut Vec<Problem>) -> Option<f32> {
    match keys.get::<f32>("offer-from") {
        Ok(chance) if chance.is_none_or(|chance| (0.0..=1.0).contains(&chance)) => chance,
        _ => {
            let message = "`offer-from` is ignored; give a number from 0 to 1, such as 0.3";
            problems.push(Problem::new(file, message));
            None
        }
    }
}
