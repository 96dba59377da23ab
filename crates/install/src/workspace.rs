//! A project or the user's own level: its manifest, its lockfile and its folders of skills.

use std::path::{Path, PathBuf};

use savoir_clients::{Level, Machine, folders};
use savoir_system::fs::{Lock, TextFile};
use savoir_system::path::real;
use savoir_system::{Error, Result, digest, git};

use crate::lockfile::{self, Locked, Lockfile, Placement};
use crate::manifest::{self, Manifest};
use crate::source::{Origin, Source};
use crate::store::Store;
use crate::transaction;

pub struct Workspace {
    pub(crate) machine: Machine,
    pub(crate) level: Level,
    /// The folder of the manifest and the lockfile.
    pub(crate) root: PathBuf,
    /// savoir's notes on this workspace. They are outside it, where a cloned project cannot forge them.
    pub(crate) state: PathBuf,
    pub(crate) manifest: Manifest,
    pub lockfile: Lockfile,
    /// What savoir last put on this disk, which tells an old version from an edit. Personal links
    /// are only here.
    pub(crate) installed: Lockfile,
    pub(crate) store: Store,
    /// What finishing an interrupted command involved.
    pub recovery: Vec<String>,
    _lock: Option<Lock>,
}

impl Workspace {
    /// With `writing`, waits for other commands, and finishes one that was interrupted.
    pub fn open(machine: &Machine, global: bool, writing: bool) -> Result<Self> {
        let locations = &machine.locations;
        let project = git::up_to_root(&locations.cwd)
            .find(|it| it.join("savoir.lock").exists() || it.join(manifest::FILE).exists());
        let project = real(project.unwrap_or(machine.project()));
        let (level, root) = match global || project == real(&locations.home) {
            true => (Level::User, locations.config.clone()),
            false => (Level::Project, project),
        };
        let id = digest::short(root.as_os_str().as_encoded_bytes(), 16);
        let state = machine.state.join("workspaces").join(id);
        let lock = writing.then(|| Lock::acquire(&state.join("lock"))).transpose()?;
        let recovery = transaction::recover(&state, writing)?;

        let read_lock = |file: PathBuf| lockfile::parse(&TextFile::read(&file)?.text, &file);
        let file = root.join(manifest::FILE);
        Ok(Self {
            manifest: Manifest::parse(&TextFile::read(&file)?.text, &file)?,
            lockfile: read_lock(root.join("savoir.lock"))?,
            installed: read_lock(state.join("installed.lock"))?,
            store: Store::new(&locations.cache),
            machine: machine.clone(),
            level,
            root,
            state,
            recovery,
            _lock: lock,
        })
    }

    /// The folder of the one real copy.
    pub(crate) fn main_folder(&self, name: &str, placement: &Placement) -> Result<PathBuf> {
        let folder = match (self.level, placement.library) {
            (Level::User, true) => self.machine.locations.library.clone(),
            (Level::User, false) => self.machine.locations.home.join(folders::SHARED),
            (Level::Project, false) => self.root.join(folders::SHARED),
            (Level::Project, true) => {
                return Err(Error::refused(format!(
                    "a project cannot put `{name}` in the user's library"
                ))
                .with_hint("remove `library` from its entry"));
            }
        };
        Ok(self.confined(&folder)?.join(name))
    }

    /// Its folder for each agent that does not read the main one.
    pub(crate) fn agent_folders(&self, name: &str, placement: &Placement) -> Result<Vec<PathBuf>> {
        let main = self.main_folder(name, placement)?;
        let folder = |id: &String| {
            Ok(self
                .confined(&folders::of(id)?.path(self.level, &self.root, &self.machine))?
                .join(name))
        };
        let mut folders: Vec<PathBuf> =
            placement.agents.iter().map(folder).collect::<Result<_>>()?;
        folders.retain(|folder| *folder != main);
        folders.sort();
        folders.dedup();
        Ok(folders)
    }

    /// The real path of a folder to write in. A cloned project's links must not lead it elsewhere.
    pub(crate) fn confined(&self, path: &Path) -> Result<PathBuf> {
        let real = real(path);
        if self.level == Level::Project
            && (!real.starts_with(&self.root) || real.starts_with(self.root.join(".git")))
        {
            return Err(Error::refused(format!(
                "`{}` is a link that leads outside the project",
                path.display()
            ))
            .with_hint("remove the link, or install with `--global`"));
        }
        Ok(real)
    }

    /// What local sources are written relative to.
    fn base(&self) -> &Path {
        if self.level == Level::User { &self.machine.locations.home } else { &self.root }
    }

    pub(crate) fn written(&self, origin: &Origin) -> String {
        match (self.level, origin.written(self.base()), origin) {
            (Level::User, inside, _) if inside.starts_with("./") => inside.replacen('.', "~", 1),
            (Level::User, _, Origin::Local(path)) => path.display().to_string(),
            (_, written, _) => written,
        }
    }

    pub(crate) fn parse_source(&self, text: &str) -> Result<Source> {
        Source::parse(text, self.base(), &self.machine.locations.home)
    }

    /// Where a locked skill is now, at the head of its branch.
    pub(crate) fn latest(&self, locked: &Locked) -> Result<Source> {
        Ok(Source {
            reference: locked.reference.clone(),
            path: locked.path.clone(),
            ..self.parse_source(&locked.source)?
        })
    }
}
