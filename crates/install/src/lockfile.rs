//! `savoir.lock`: what the team got.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use savoir_skill::name;
use savoir_system::fs::TextFile;
use savoir_system::{Error, Result, toml};
use serde::{Deserialize, Serialize};

use crate::inner_path;
use crate::source::is_reference;

pub(crate) const FILE: &str = "savoir.lock";
/// savoir's record of what it put on this disk, in the same format.
pub(crate) const INSTALLED_FILE: &str = "installed.lock";
/// Version 2 adds `dirs`, which an older savoir would pass over. A file without it is still written
/// as version 1, so that nobody has to upgrade for nothing.
const VERSION: i64 = 2;
const HEADER: &str =
    "# Written by savoir. Commit this file, and change it with savoir's commands.\n";

/// Where a skill goes, and for whom.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<String>,
    /// The folders of agents that savoir does not know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dirs: Vec<String>,
    /// Those agents get copies instead of links.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub copy: bool,
    /// The skill itself is a link to its source folder.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub link: bool,
    /// It goes to savoir's library, which no agent reads.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub library: bool,
}

impl Locked {
    /// As in "2.1 from `example/skills#v2`".
    pub(crate) fn described(&self) -> String {
        let number = self.version.as_ref().map(|it| format!("{it} ")).unwrap_or_default();
        format!("{number}from `{}`", self.revision())
    }

    /// The source, as `add` takes it.
    pub(crate) fn revision(&self) -> String {
        match &self.reference {
            Some(reference) => format!("{}#{reference}", self.source),
            None => self.source.clone(),
        }
    }
}

impl Placement {
    /// With the agents and the folders of `other` too. The library has neither.
    pub(crate) fn with_readers_of(&self, other: &Self) -> Self {
        if self.library {
            return self.clone();
        }
        let agents = sorted(self.agents.iter().chain(&other.agents));
        Self { agents, dirs: sorted(self.dirs.iter().chain(&other.dirs)), ..self.clone() }
    }
}

/// As the lists of a [`Placement`] are kept: in order, and with no repeat.
pub(crate) fn sorted(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let items: BTreeSet<String> = items.into_iter().map(|it| it.as_ref().into()).collect();
    items.into_iter().collect()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locked {
    pub source: String,
    /// Its folder in the source, or its name in a site's index.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub commit: Option<String>,
    pub digest: Option<String>,
    pub version: Option<String>,
    /// Of the files as installed. A linked skill has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub hash: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub executable: Vec<String>,
    #[serde(flatten)]
    pub placement: Placement,
}

/// Skills by the name of their folder.
pub(crate) type Lockfile = BTreeMap<String, Locked>;

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    skills: Lockfile,
}

pub(crate) fn read(file: &Path) -> Result<Lockfile> {
    parse(&TextFile::read(file)?.text, file)
}

/// The file comes with a cloned project, so nothing in it may name a place of its own choosing.
pub(crate) fn parse(text: &str, file: &Path) -> Result<Lockfile> {
    let Written { skills } = toml::parse_versioned(text, file, VERSION)?;
    for (name, locked) in &skills {
        check_entry(name, &locked.path, locked.reference.as_deref(), file)?;
        if !has_sound_ids(locked) {
            return Err(Error::invalid(format!(
                "the hash or the commit of `{name}` in `{}` is malformed",
                file.display()
            ))
            .with_hint("restore the file from git"));
        }
    }
    tracing::debug!(?file, skills = skills.len(), "read");
    Ok(skills)
}

/// The hash becomes the name of a file in the cache, and the commit an argument of git.
fn has_sound_ids(locked: &Locked) -> bool {
    let has_hash = locked.hash.strip_prefix("blake3:").is_some_and(|it| is_hexadecimal(it, 64));
    (has_hash || locked.placement.link)
        && locked.commit.as_deref().is_none_or(|commit| is_hexadecimal(commit, 40))
}

fn is_hexadecimal(text: &str, least_digits: usize) -> bool {
    text.len() >= least_digits && text.chars().all(|c| c.is_ascii_hexdigit())
}

/// Refuses an entry of `file` that could lead outside its folder, or be an option to git.
pub(crate) fn check_entry(
    name: &str,
    path: &str,
    reference: Option<&str>,
    file: &Path,
) -> Result<()> {
    let fault = match name::fault(name) {
        Some(fault) => format!("its name {fault}"),
        None if !inner_path::is_safe(path) => format!("its path `{path}` leaves the source"),
        None if !reference.is_none_or(is_reference) => {
            "its `ref` is not a branch, a tag or a commit".into()
        }
        None => return Ok(()),
    };
    Err(Error::refused(format!("`{name}` in `{}` is refused: {fault}", file.display()))
        .with_hint("correct or remove that entry"))
}

/// One table a skill, sorted, so that changes to different skills merge.
pub(crate) fn render(skills: &Lockfile) -> Result<String> {
    #[derive(Serialize)]
    struct File<'a> {
        version: i64,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        skills: &'a Lockfile,
    }
    let has_dirs = skills.values().any(|locked| !locked.placement.dirs.is_empty());
    let version = if has_dirs { VERSION } else { 1 };
    let text = toml_edit::ser::to_string_pretty(&File { version, skills }).map_err(|error| {
        Error::invalid(format!("cannot write the lockfile: {error}")).with_cause(error)
    })?;
    Ok(format!("{HEADER}{text}"))
}
