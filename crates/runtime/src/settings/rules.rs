//! `[[skills.config]]`: rules that switch a skill on or off by name or by path.

use std::path::{Path, PathBuf};

use savoir_skill::SKILL_FILE;
use savoir_system::fs;
use serde::Deserialize;

use crate::{Locations, Problem, Skill};

/// Whose file a rule is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// savoir's `config.toml`.
    Savoir,
    /// Codex's.
    Codex,
}

impl Owner {
    /// The rules that have an effect in `text`, which is the content of this owner's file.
    pub fn rules_in(self, text: &str, locations: &Locations) -> savoir_system::Result<Vec<Rule>> {
        let written: RulesFile = savoir_system::toml::parse(text, &self.file(locations))?;
        Ok(written.skills.into_rules(self, locations, &mut Vec::new()))
    }

    pub(crate) fn file(self, locations: &Locations) -> PathBuf {
        match self {
            Self::Savoir => locations.settings_file(),
            Self::Codex => locations.codex_settings_file(),
        }
    }
}

/// What a rule covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Every skill of this name.
    Name(String),
    /// The real path of the skill's folder.
    Folder(PathBuf),
}

impl Target {
    /// What a rule with these keys covers. The error says how to mend it.
    pub fn of(
        name: Option<&str>,
        path: Option<&Path>,
        owner: Owner,
        locations: &Locations,
    ) -> Result<Self, &'static str> {
        let path = match (name, path) {
            (Some(name), None) => return Ok(Self::Name(name.trim().into())),
            (None, Some(path)) => locations.resolve(path, &owner.file(locations)),
            _ => return Err("give it either `name` or `path`"),
        };
        let folder = match (path.ends_with(SKILL_FILE), owner) {
            (true, _) => path.parent().unwrap_or(&path),
            (false, Owner::Savoir) => &path,
            (false, Owner::Codex) => return Err("Codex needs a path that ends in SKILL.md"),
        };
        Ok(Self::Folder(fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned())))
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Rule {
    pub target: Target,
    pub enabled: bool,
    pub(crate) file: PathBuf,
    /// Its place among the file's rules, from 0.
    pub position: usize,
}

impl Rule {
    pub fn covers(&self, skill: Skill<'_>) -> bool {
        match &self.target {
            Target::Name(name) => name == skill.name(),
            Target::Folder(folder) => *folder == skill.real_folder(),
        }
    }
}

#[derive(Default, Deserialize)]
struct RulesFile {
    #[serde(default)]
    skills: SkillsTable,
}

#[derive(Default, Deserialize)]
pub(crate) struct SkillsTable {
    #[serde(default)]
    config: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    name: Option<String>,
    path: Option<PathBuf>,
    enabled: Option<bool>,
}

impl SkillsTable {
    pub(crate) fn into_rules(
        self,
        owner: Owner,
        locations: &Locations,
        problems: &mut Vec<Problem>,
    ) -> Vec<Rule> {
        let file = owner.file(locations);
        let mut rules = Vec::new();
        for (position, written) in self.config.into_iter().enumerate() {
            let target =
                Target::of(written.name.as_deref(), written.path.as_deref(), owner, locations);
            let enabled = written.enabled.ok_or("add `enabled = false` or `enabled = true`");
            match target.and_then(|target| Ok((target, enabled?))) {
                Ok((target, enabled)) => {
                    rules.push(Rule { target, enabled, file: file.clone(), position });
                }
                Err(fix) => {
                    let rule = format!("[[skills.config]] number {}", position + 1);
                    problems.push(Problem::new(&file, format!("{rule} has no effect; {fix}")));
                }
            }
        }
        rules
    }
}

/// The rules in Codex's settings. That file is not savoir's, so a fault in it stops nothing.
pub(crate) fn read_codex(locations: &Locations, problems: &mut Vec<Problem>) -> Vec<Rule> {
    let file = locations.codex_settings_file();
    match savoir_system::toml::read::<RulesFile>(&file) {
        Ok(written) => written.skills.into_rules(Owner::Codex, locations, problems),
        Err(error) => {
            let message = format!("its skill rules are not applied: {}", error.one_line());
            problems.push(Problem::new(file, message));
            Vec::new()
        }
    }
}
