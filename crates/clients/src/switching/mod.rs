//! Switches skills on or off, in savoir's settings and in those of each agent on the machine.
//!
//! `everywhere` edits the user's settings, and `project` those of one project.

mod by_name;
mod everywhere;
mod following;
mod leftovers;
mod project;
mod replaced;
mod rules_file;
mod subject;

use std::path::PathBuf;

use savoir_runtime::Options;
use savoir_runtime::internal::{self, project_switches};
use savoir_system::Result;
use savoir_system::fs::Edit;

pub use self::following::follow_moves;
pub(crate) use self::rules_file::RulesFile;
use crate::picking::Pick;
use crate::settings_file::SettingsFile;
use crate::{Level, Machine};

/// How an agent's switch for a skill is written.
pub(crate) enum SwitchStyle {
    /// As a `[[skills.config]]` rule, like savoir's own. The runtime obeys these rules too, so a
    /// file that cannot be edited stops the command.
    Rules(RulesFile),
    /// By name. In the user's settings, that covers any skill of the name, in any project.
    ByName(SwitchByName),
}

pub(crate) type SwitchByName = fn(&mut SettingsFile, name: &str, enabled: bool) -> Result<()>;

/// An agent's switch for one skill of a plugin, which does less than its usual one.
pub(crate) struct PluginSwitch {
    pub(crate) switch: SwitchByName,
    /// What it does and leaves undone, for the user.
    pub(crate) limit: &'static str,
}

/// Where an agent takes switches by name that hold in one project.
pub(crate) struct ProjectFile {
    pub(crate) path: PathBuf,
    /// When the agent does not obey them, as a sentence about "it".
    pub(crate) limit: Option<&'static str>,
    /// Why savoir must add none there, as things stand.
    pub(crate) obstacle: Option<String>,
}

impl ProjectFile {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self { path, limit: None, obstacle: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Enable,
    Disable,
    /// In a project: enables these, and disables every other.
    KeepOnly,
    /// In a project: tells the agents of every skill that it has off already.
    Apply,
}

#[derive(Debug)]
pub struct Request<'a> {
    pub picks: &'a [Pick],
    pub action: Action,
    pub level: Level,
    /// The name of a set to make of the picks.
    pub save_set: Option<&'a str>,
    pub dry_run: bool,
}

impl Request<'_> {
    pub fn enables(&self) -> bool {
        matches!(self.action, Action::Enable | Action::KeepOnly)
    }

    /// `enabled` or `disabled`.
    pub fn state(&self) -> &'static str {
        if self.enables() { "enabled" } else { "disabled" }
    }
}

/// Told as it happens, so that the user knows of the edits made before an error.
#[derive(Debug)]
pub enum Progress<'a> {
    Warning(&'a str),
    /// The edit was made, or would be on a dry run.
    Edited {
        /// What it does, such as "disabled `pdf`".
        summary: &'a str,
        edit: &'a Edit,
    },
    /// The skill is already as asked.
    Unchanged {
        id: &'a str,
    },
}

#[derive(Debug)]
pub struct Switched {
    pub id: String,
    pub enabled: bool,
    pub files: Vec<PathBuf>,
}

/// `options` says where the skills are. It is called once no other savoir can edit the settings.
pub fn switch(
    machine: &Machine,
    request: &Request<'_>,
    options: impl FnOnce() -> Result<Options>,
    mut tell: impl FnMut(Progress<'_>),
) -> Result<Vec<Switched>> {
    let _lock = machine.lock_settings(request.dry_run)?;
    let options = internal::keeping_copies(project_switches::without_project_switches(options()?));
    match request.level {
        Level::User => everywhere::switch(machine, request, &options, &mut tell),
        Level::Project => project::switch(machine, request, options, &mut tell),
    }
}
