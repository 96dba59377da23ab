//! The folders that the standard search starts from.

use std::path::{Path, PathBuf};

use savoir_system::{path, platform};

/// Where a user works and keeps settings. Change a field to honour an environment variable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Locations {
    /// The working folder.
    pub cwd: PathBuf,
    /// The user's home folder.
    pub home: PathBuf,
    /// savoir's settings folder: `~/.config/savoir`.
    pub config: PathBuf,
    /// savoir's cache folder: `~/.cache/savoir`.
    pub cache: PathBuf,
    /// The library that savoir installs into: `~/.local/share/savoir/library`.
    pub library: PathBuf,
    /// Codex's folder: `~/.codex`.
    pub codex: PathBuf,
    /// Claude Code's folder: `~/.claude`.
    pub claude: PathBuf,
    /// The skills installed for every user: `/etc/codex/skills`.
    pub admin: Option<PathBuf>,
}

impl Locations {
    /// The default locations for these two absolute paths.
    pub fn new(cwd: impl Into<PathBuf>, home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self {
            cwd: cwd.into(),
            config: home.join(".config").join("savoir"),
            cache: home.join(".cache").join("savoir"),
            library: home.join(".local").join("share").join("savoir").join("library"),
            codex: home.join(".codex"),
            claude: home.join(".claude"),
            admin: platform::admin_skills(),
            home,
        }
    }

    /// savoir's settings file.
    pub fn settings_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Tells whether a folder can be a project, which the home and those above it cannot. It
    /// follows the home's links once, however many folders it is asked about.
    pub(crate) fn project_test(&self) -> impl Fn(&Path) -> bool {
        let real_home = path::real(&self.home);
        move |folder| !self.home.starts_with(folder) && !real_home.starts_with(folder)
    }

    pub(crate) fn codex_settings_file(&self) -> PathBuf {
        self.codex.join("config.toml")
    }

    /// A path as written in a settings file: `~` is the home folder, and the rest is relative to
    /// that file.
    pub(crate) fn resolve(&self, written: &Path, file: &Path) -> PathBuf {
        path::expand(written, &file.with_file_name(""), &self.home)
    }
}
