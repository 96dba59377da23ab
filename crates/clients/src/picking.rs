//! Which skills a command is about. `enable`, `disable` and `list` pick them the same way.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use savoir_runtime::internal::names::{Names, composed, is_pattern};
use savoir_runtime::internal::short_name;
use savoir_runtime::internal::{Extra, extra_of};
use savoir_runtime::{Scope, Skill};
use savoir_skill::SKILL_FILE;
use savoir_system::{Error, ErrorKind, path};

use crate::view::Entry;

#[derive(Debug)]
pub enum Pick {
    /// A name, a `scope:name` or a path.
    Name(String),
    /// A pattern, or a member of a set.
    Matching {
        text: String,
        names: Names,
        is_of_set: bool,
    },
    Plugin(String),
    /// The real folders of the skills that were installed from a source.
    Source {
        text: String,
        folders: HashSet<PathBuf>,
    },
}

/// What a pick goes by.
pub struct Candidate<'a> {
    name: &'a str,
    scope: Scope,
    real_folder: PathBuf,
    plugin: Option<&'a str>,
}

impl<'a> Candidate<'a> {
    pub fn of_skill(skill: Skill<'a>) -> Self {
        let plugin = extra_of(skill).and_then(Extra::plugin);
        Self { name: skill.name(), scope: skill.scope(), real_folder: skill.real_folder(), plugin }
    }

    /// A skill that an agent drops goes by its folder's name.
    pub fn of_entry(entry: &'a Entry) -> Self {
        let folder_name = entry.real_folder.file_name().and_then(|it| it.to_str());
        Self {
            name: entry.reading.as_ref().map_or(folder_name.unwrap_or_default(), |it| &it.name),
            scope: entry.scope,
            real_folder: entry.real_folder.clone(),
            plugin: entry.plugin.as_deref(),
        }
    }

    fn answers_to(&self, reference: &str) -> bool {
        let is_at = |path: &Path| {
            let folder = path.parent().filter(|_| path.ends_with(SKILL_FILE)).unwrap_or(path);
            path::real(folder) == self.real_folder
        };
        Names::new([reference]).cover(self.name, self.scope)
            || short_name(self.name) == reference
            || (reference.contains(std::path::is_separator) && is_at(Path::new(reference)))
    }
}

impl Pick {
    /// An argument of a command.
    pub fn typed(text: &str) -> Self {
        if is_pattern(text) { Self::matching(text, false) } else { Self::Name(text.into()) }
    }

    pub(crate) fn matching(text: &str, is_of_set: bool) -> Self {
        Self::Matching { text: composed(text), names: Names::new([text]), is_of_set }
    }

    /// An agent's own id for a plugin is `name@marketplace`.
    pub fn plugin(text: &str) -> Self {
        Self::Plugin(text.split_once('@').map_or(text, |(name, _)| name).into())
    }

    pub fn covers(&self, skill: &Candidate<'_>) -> bool {
        match self {
            Self::Name(reference) => skill.answers_to(reference),
            Self::Matching { names, .. } => names.cover(skill.name, skill.scope),
            Self::Plugin(plugin) => skill.plugin == Some(plugin),
            Self::Source { folders, .. } => folders.contains(&skill.real_folder),
        }
    }

    /// Whether it covers a name whose skill is gone.
    pub(crate) fn covers_gone(&self, name: &str) -> bool {
        match self {
            Self::Name(reference) => composed(reference) == name,
            Self::Matching { names, .. } => names.cover_name(name),
            Self::Plugin(plugin) => name.split_once(':').is_some_and(|(start, _)| start == plugin),
            Self::Source { .. } => false,
        }
    }

    /// A set serves on many machines, so some of its skills may be absent from this one.
    pub(crate) fn is_of_set(&self) -> bool {
        matches!(self, Self::Matching { is_of_set: true, .. })
    }

    pub(crate) fn not_found(&self) -> Error {
        Error::new(ErrorKind::NotFound, format!("no skill {self}"))
            .with_hint("run `savoir list` to see the skills")
    }
}

/// What follows "no skill".
impl fmt::Display for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(text) => write!(f, "is named `{text}`"),
            Self::Matching { text, .. } => write!(f, "matches `{text}`"),
            Self::Plugin(text) => write!(f, "comes from an enabled plugin named `{text}`"),
            Self::Source { text, .. } => write!(f, "here was installed from `{text}`"),
        }
    }
}
