//! The lock files of npm's `skills`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use savoir_clients::{Level, Machine};
use savoir_skill::SKILL_FILE;
use savoir_system::fs::TextFile;
use savoir_system::{Error, ErrorKind, Result};
use serde::Deserialize;

use crate::Workspace;
use crate::entry::default_name;
use crate::lockfile::check_entry;
use crate::source::Source;

const PROJECT_FILE: &str = "skills-lock.json";
pub(super) const USER_FILE: &str = ".skill-lock.json";

#[derive(Deserialize)]
struct LockFile {
    skills: BTreeMap<String, Record>,
}

/// What the other installer recorded of one skill.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    source: String,
    source_url: Option<String>,
    source_base_url: Option<String>,
    source_type: String,
    r#ref: Option<String>,
    skill_path: Option<String>,
    #[serde(alias = "skillFolderHash")]
    pub(super) computed_hash: String,
    pub(super) well_known_digest: Option<String>,
}

/// Where the other installer keeps its file for this workspace.
pub(super) fn usual_file(workspace: &Workspace) -> PathBuf {
    let Machine { locations, state, .. } = &workspace.machine;
    let (first, second) = match workspace.level {
        Level::Project => (locations.cwd.join(PROJECT_FILE), workspace.root.join(PROJECT_FILE)),
        Level::User => (
            state.with_file_name("skills").join(USER_FILE),
            locations.home.join(".agents").join(USER_FILE),
        ),
    };
    if first.exists() { first } else { second }
}

/// The records of a file by their names, without the `excluded` ones.
pub(super) fn read(file: &Path, excluded: &[String]) -> Result<BTreeMap<String, Record>> {
    let read = TextFile::read(file)?;
    if !read.exists {
        return Err(Error::new(ErrorKind::NotFound, format!("there is no `{}`", file.display()))
            .with_hint("name the file; `--global` chooses between the project's and the user's"));
    }
    let LockFile { mut skills } = serde_json::from_str(&read.text).map_err(|error| {
        Error::invalid(format!("`{}`: {error}", file.display()))
            .with_hint("correct the file")
            .with_cause(error)
    })?;
    tracing::debug!(?file, skills = skills.len(), "read");

    let known: HashSet<String> = skills.keys().map(|name| default_name(name)).collect();
    if let Some(name) = excluded.iter().find(|name| !known.contains(&default_name(name))) {
        return Err(Error::invalid(format!("there is no skill named `{name}` to exclude"))
            .with_hint(format!("the names are in `{}`", file.display())));
    }
    let excluded: HashSet<String> = excluded.iter().map(|name| default_name(name)).collect();
    skills.retain(|name, _| !excluded.contains(&default_name(name)));
    Ok(skills)
}

impl Record {
    /// The source that this record of `file` came from.
    pub(super) fn source(&self, name: &str, file: &Path, machine: &Machine) -> Result<Source> {
        // A name that is a path must be refused, not made into a valid one.
        let name = if name.contains(['/', '\\']) { name.into() } else { default_name(name) };
        check_entry(
            &name,
            self.recorded_folder().unwrap_or_default(),
            self.r#ref.as_deref(),
            file,
        )?;
        let written = match self.source_type.as_str() {
            "node_modules" => {
                return Err(Error::refused(format!("`{name}` comes from an npm package"))
                    .with_hint("add its folder with `savoir add`"));
            }
            "local" => file.with_file_name("").join(&self.source).to_string_lossy().into(),
            _ => {
                let url = self.source_base_url.as_ref().or(self.source_url.as_ref());
                url.unwrap_or(&self.source).clone()
            }
        };
        let source = Source::parse(&written, &machine.locations.cwd, &machine.locations.home)?;
        Ok(Source { reference: self.r#ref.clone(), ..source })
    }

    /// The skill's folder in its source. Without one, it is searched for by name.
    pub(super) fn folder(&self) -> Option<&str> {
        self.recorded_folder().filter(|_| self.source_type != "local")
    }

    fn recorded_folder(&self) -> Option<&str> {
        Some(self.skill_path.as_deref()?.trim_end_matches(SKILL_FILE).trim_end_matches('/'))
    }
}
