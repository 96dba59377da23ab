//! The skills that one agent has outside its skill folders, which that agent's module lists.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use savoir_skill::{Document, Fault, SKILL_FILE, limits};
use savoir_system::fs;

use crate::{Options, Scope, Skill};

/// A skill from a plugin, a command, or a skill in a subfolder of the project.
#[derive(Clone, Debug, Hash)]
pub struct Extra {
    /// The id of the agent that has it.
    pub agent: &'static str,
    /// How that agent came by it.
    pub origin: Origin,
    /// A plugin that is installed for one project is still the user's: it is not in the project.
    pub scope: Scope,
    /// A folder that lasts. Neighbours in a list that have the same one share an index.
    pub group: PathBuf,
    /// A `SKILL.md`, or a command's only file.
    pub file: PathBuf,
    /// What that agent calls it.
    pub name: ExtraName,
    /// Its plugin, when the name does not say.
    pub extension: Option<String>,
}

/// How an agent came by a skill that is in none of its skill folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A plugin or an extension brings it, as a skill or as a command.
    Plugin,
    /// It is in a folder of commands.
    Command,
    /// It is in a skill folder below the working folder.
    Subfolder,
}

impl Origin {
    /// Its word in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plugin => "plugin",
            Self::Command => "command",
            Self::Subfolder => "subfolder",
        }
    }
}

/// How an agent names such a skill.
#[derive(Clone, Debug, Hash)]
pub enum ExtraName {
    /// The agent names it after its place, and so needs no frontmatter in it.
    Given(String),
    /// It has its own name, after this text, which may be empty.
    Prefixed(String),
}

impl Extra {
    /// Whether it is one file, with no folder of its own.
    pub fn is_command(&self) -> bool {
        !self.file.ends_with(SKILL_FILE)
    }

    /// What stands for it on disk: its folder, or a command's file.
    pub fn location(&self) -> &Path {
        self.file.parent().filter(|_| !self.is_command()).unwrap_or(&self.file)
    }

    /// Its whole name, given the one that it has for itself.
    pub fn full_name(&self, own: &str) -> String {
        match &self.name {
            ExtraName::Given(name) => name.clone(),
            ExtraName::Prefixed(prefix) => format!("{prefix}{own}"),
        }
    }

    /// Whether it is called `plugin:name`, which outlasts its path: that holds a version.
    pub fn has_plugin_name(&self) -> bool {
        let (ExtraName::Given(start) | ExtraName::Prefixed(start)) = &self.name;
        self.origin == Origin::Plugin && start.contains(':')
    }

    /// The name of the plugin or the extension that brings it.
    pub fn plugin(&self) -> Option<&str> {
        let (ExtraName::Given(start) | ExtraName::Prefixed(start)) = &self.name;
        let prefix = start.split(':').next().filter(|_| self.has_plugin_name());
        self.extension.as_deref().or(prefix)
    }

    /// False when a file of plain text will do.
    pub fn needs_frontmatter(&self) -> bool {
        matches!(self.name, ExtraName::Prefixed(_))
    }

    /// Its file as it is now.
    pub fn document(&self) -> Result<Document, Fault> {
        let bytes = fs::read_limited(&self.file, limits::SKILL_FILE_BYTES)?;
        let text = fs::decode(&bytes).text;
        if self.needs_frontmatter() || text.starts_with("---") {
            return Document::parse(&bytes);
        }
        Document::parse(format!("---\n---\n{text}").as_bytes())
    }
}

/// What stands for the description of a file that has none: its first line of text.
pub fn first_line(document: &Document) -> &str {
    let line = document.body().lines().next().unwrap_or_default();
    line.trim_start_matches(|c: char| c == '#' || c.is_whitespace())
}

/// The name without the plugin's or the folder's before it.
pub fn short_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Loads these skills too.
pub fn with_extras(mut options: Options, extras: impl IntoIterator<Item = Extra>) -> Options {
    options.extras.extend(extras.into_iter().map(Arc::new));
    options
}

/// `None` for a skill of an ordinary skill folder.
pub fn extra_of<'a>(skill: Skill<'a>) -> Option<&'a Extra> {
    skill.candidate().extra.as_deref()
}
