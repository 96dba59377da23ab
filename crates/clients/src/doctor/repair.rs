//! The fixes that lose nothing and decide nothing for the user.
//!
//! So none overrides a policy, grants trust, turns on what someone turned off, or deletes.

use std::path::{Path, PathBuf};

use savoir_system::fs::{self, TextFile};
use savoir_system::{Error, Result, platform};

use crate::{Agent, Machine};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// What it does, as an order.
    pub summary: String,
    /// The skill whose files or placement it changes.
    pub skill: Option<String>,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    File(FileChange),
    /// Runs `connect` again for the user's own hook, which names a program that is gone.
    Reconnect(Agent),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileChange {
    Rewrite {
        file: PathBuf,
        before: String,
        after: String,
    },
    /// Makes a link where there is nothing, or a file that holds only `target`.
    Link {
        link: PathBuf,
        target: PathBuf,
    },
}

impl Repair {
    pub(crate) fn rewrite(summary: String, file: &Path, before: String, after: String) -> Self {
        let change = FileChange::Rewrite { file: file.into(), before, after };
        Self { summary, skill: None, action: Action::File(change) }
    }

    pub(super) fn link(link: PathBuf, target: PathBuf) -> Self {
        let summary = format!("make `{}` a link to `{}`", link.display(), target.display());
        Self { summary, skill: None, action: Action::File(FileChange::Link { link, target }) }
    }

    pub(super) fn reconnect(agent: Agent) -> Self {
        let summary =
            format!("register this savoir with {agent}, in place of the one that is gone");
        Self { summary, skill: None, action: Action::Reconnect(agent) }
    }

    pub(super) fn remove_bom(file: &Path) -> Option<Self> {
        let bytes = fs::read_limited(file, savoir_skill::limits::SKILL_FILE_BYTES).ok()?;
        let before = String::from_utf8(bytes).ok()?;
        let after = before.strip_prefix('\u{feff}')?.into();
        let summary = format!("remove the byte order mark of `{}`", file.display());
        Some(Self::rewrite(summary, file, before, after))
    }

    /// A cloned project's links must not lead a repair out of it.
    pub(super) fn is_confined(&self, machine: &Machine) -> bool {
        match &self.action {
            Action::File(change) => machine.confinement().check(change.path()).is_ok(),
            Action::Reconnect(_) => true,
        }
    }
}

impl FileChange {
    pub fn path(&self) -> &Path {
        match self {
            Self::Rewrite { file, .. } => file,
            Self::Link { link, .. } => link,
        }
    }

    /// Refuses a file that has changed since the repair was planned, as while a prompt was open.
    pub fn apply(&self, machine: &Machine) -> Result<()> {
        let _lock = machine.lock_settings(false)?;
        let found = TextFile::read_verbatim(self.path())?;
        match self {
            Self::Rewrite { file, before, after } if found.text == *before => {
                fs::write_atomic(file, after.as_bytes())
            }
            Self::Link { link, target }
                if !found.exists || Path::new(found.text.trim()) == target =>
            {
                make_link(link, target).map_err(|error| {
                    Error::io("link", link, error).with_hint("mend that, or copy the folder there")
                })
            }
            _ => Err(Error::refused(format!("`{}` has changed", self.path().display()))
                .with_hint("run `savoir doctor --fix` again")),
        }
    }
}

/// The link is made beside its place first, so that a system without links loses no file.
fn make_link(link: &Path, target: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(link.parent().unwrap_or(link))?;
    let draft = link.with_file_name(format!(".savoir-link-{}", std::process::id()));
    platform::link(target, &draft)?;
    if link.is_file() {
        std::fs::remove_file(link)?;
    }
    fs::rename(draft, link)
}
