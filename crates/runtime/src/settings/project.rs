//! `savoir-switches.toml`: the skills that one project does without.
//!
//! It only ever switches off, so a stranger's clone cannot bring back what the user disabled. It is
//! apart from `savoir.toml`, which is long, because every prompt reads it.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use savoir_system::project::Project;
use savoir_system::{Error, Result, fs, git, toml};
use serde::Deserialize;

use super::names::{Names, is_pattern};
use crate::{Locations, Options, Scope, Skill};

pub const FILE: &str = "savoir-switches.toml";
pub const VERSION: i64 = 1;
const FILE_BYTES: u64 = 128 << 10;
/// Each is tried on every skill, on every prompt.
const PATTERNS: usize = 200;

/// What the file says. Each list holds names and patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lists {
    version: Option<i64>,
    /// When it is there, every other skill is off.
    pub only: Option<Vec<String>>,
    pub off: Vec<String>,
    /// Those that `off` spares.
    pub except: Vec<String>,
    /// They switch nothing until a command names them.
    pub sets: BTreeMap<String, Vec<String>>,
}

impl Lists {
    /// Parses the `text` of `file`, within the limits.
    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        check_size(text.len() as u64, file)?;
        // One pass, when all is well. A newer format must not be told as a slip.
        let lists = match toml::parse::<Self>(text, file) {
            Ok(lists) if lists.version.is_none_or(|version| version <= VERSION) => lists,
            _ => toml::parse_versioned(text, file, VERSION)?,
        };
        let all = lists.only.iter().flatten().chain(&lists.off).chain(&lists.except);
        if all.filter(|entry| is_pattern(entry)).count() > PATTERNS {
            let message = format!("`{}` has more than {PATTERNS} patterns", file.display());
            return Err(Error::refused(message).with_hint("use fewer and wider ones"));
        }
        Ok(lists)
    }
}

fn check_size(bytes: u64, file: &Path) -> Result<()> {
    if bytes <= FILE_BYTES {
        return Ok(());
    }
    let limit = fs::human_size(FILE_BYTES);
    Err(Error::refused(format!("`{}` is larger than {limit}", file.display()))
        .with_hint("use patterns, or name the skills to keep with `only`"))
}

/// One project's switches.
#[derive(Clone, Debug)]
pub struct ProjectSwitches {
    pub file: PathBuf,
    pub lists: Lists,
    only: Option<Names>,
    off: Names,
    except: Names,
}

impl ProjectSwitches {
    pub fn new(file: PathBuf, lists: Lists) -> Self {
        let only = lists.only.as_ref().map(Names::new);
        Self { only, off: Names::new(&lists.off), except: Names::new(&lists.except), file, lists }
    }

    /// Where they are kept, whether there are any or not: at the top of the repository, or else in
    /// the nearest folder that has some. The home is no project.
    pub fn file(locations: &Locations) -> Option<PathBuf> {
        let cwd = &locations.cwd;
        let can_be_project = locations.project_test();
        let is_project = |top: &&Path| can_be_project(top);
        if let Some(top) = git::root(cwd).filter(is_project) {
            return Some(top.join(FILE));
        }
        let mut files = cwd.ancestors().take_while(is_project).map(|folder| folder.join(FILE));
        let here = files.clone().next();
        files.find(|file| file.symlink_metadata().is_ok()).or(here)
    }

    /// `None` when the project has no such file.
    pub fn read(locations: &Locations) -> Result<Option<Self>> {
        Self::file(locations).map_or(Ok(None), Self::read_file)
    }

    pub(crate) fn read_file(file: PathBuf) -> Result<Option<Self>> {
        if file.symlink_metadata().is_err() {
            return Ok(None);
        }
        let real = Project::at(&file.with_file_name("")).resolve(&file)?;
        check_size(real.metadata().map_or(0, |it| it.len()), &file)?;
        let lists = Lists::parse(&fs::TextFile::read(&file)?.text, &file)?;
        tracing::debug!(?file, "read the project's switches");
        Ok(Some(Self::new(file, lists)))
    }

    pub fn is_off(&self, skill: Skill<'_>) -> bool {
        self.is_off_by_name(skill.name(), skill.scope())
    }

    pub fn is_off_by_name(&self, name: &str, scope: Scope) -> bool {
        self.only.as_ref().is_some_and(|only| !only.cover(name, scope))
            || (self.off.cover(name, scope) && !self.except.cover(name, scope))
    }
}

impl Hash for ProjectSwitches {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.file, &self.lists).hash(state);
    }
}

/// The skills as the user has them in any project, for a command that edits a switch.
pub fn without_project_switches(options: Options) -> Options {
    Options { project_switches: None, ..options }
}

/// Whether the project is all that switches it off.
pub fn is_off_here_only(skill: Skill<'_>) -> bool {
    skill.entry().is_off_in_project && skill.disabled_by_user().is_none()
}

/// The file that switches it off.
pub fn disabled_by<'a>(skill: Skill<'a>) -> Option<&'a Path> {
    skill.disabled_by()
}
