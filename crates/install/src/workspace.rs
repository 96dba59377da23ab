//! A project or the user's own level: its manifest, its lockfile and its folders of skills.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use savoir_clients::{Level, Machine, folders};
use savoir_system::fs::{self, Lock, TextFile};
use savoir_system::path::{expand, real};
use savoir_system::project::{self, Project};
use savoir_system::{Error, ErrorKind, Result, digest, git};
use tracing::debug;

use crate::consent::{self, Consent};
use crate::lockfile::{self, Locked, Lockfile, Placement};
use crate::manifest::{self, Manifest};
use crate::source::{Origin, Source};
use crate::store::Store;
use crate::transaction;

/// What a command will do to a workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Waits for other commands, and finishes one that was interrupted.
    Write,
}

pub struct Workspace {
    pub(crate) machine: Machine,
    pub(crate) level: Level,
    /// The folder of the manifest and the lockfile.
    pub(crate) root: PathBuf,
    /// `None` at the user's level, whose files and links are trusted.
    project: Option<Project>,
    /// The folder of savoir's own records. It is outside the project, so a clone cannot forge them.
    pub(crate) state: PathBuf,
    pub(crate) manifest: Manifest,
    pub(crate) lockfile: Lockfile,
    /// What savoir last put on this disk, which tells an old version from an edit. Personal links
    /// are only here.
    pub(crate) installed: Lockfile,
    pub(crate) store: Store,
    /// With what this command was given.
    pub(crate) consent: Consent,
    /// As it is on disk.
    pub(crate) recorded_consent: Option<Consent>,
    /// What finishing an interrupted command involved.
    pub recovery: Vec<String>,
    _lock: Option<Lock>,
}

impl Workspace {
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Opens the project around the working folder, or with `global` the user's own level.
    pub fn open(machine: &Machine, global: bool, access: Access) -> Result<Self> {
        let (level, root) = match Self::project_root(machine).filter(|_| !global) {
            Some(root) => (Level::Project, root),
            None => (Level::User, machine.locations.config.clone()),
        };
        let id = digest::short(root.as_os_str().as_encoded_bytes(), 16);
        let state = machine.state.join("workspaces").join(id);
        debug!(?level, ?root, ?state, ?access, "opening the workspace");
        // The records are read last: under the lock, and once an interrupted change is finished.
        let (lock, recovery) = match access {
            Access::Read => (None, Vec::from_iter(transaction::warn_if_unfinished(&state)?)),
            Access::Write => {
                (Some(Lock::acquire(&state.join("lock"))?), transaction::recover(&state)?)
            }
        };
        let manifest_file = root.join(manifest::FILE);
        let project = (level == Level::Project).then(|| Project::at(&root));
        let read =
            |file: &Path| project.as_ref().map_or_else(|| TextFile::read(file), |it| it.read(file));
        let manifest = read(&manifest_file)?;
        let lock_file = root.join(lockfile::FILE);
        let lockfile = lockfile::parse(&read(&lock_file)?.text, &lock_file)?;
        // Read as an empty one, it would have `sync` remove every skill.
        if !manifest.exists && !lockfile.is_empty() {
            return Err(missing_manifest(&manifest_file));
        }
        let mut workspace = Self {
            manifest: Manifest::parse(&manifest.text, &manifest_file)?,
            lockfile,
            installed: lockfile::read(&state.join(lockfile::INSTALLED_FILE))?,
            store: Store::new(&state, &machine.locations.cache),
            consent: Consent::default(),
            recorded_consent: Consent::read(&state.join(consent::FILE))?,
            machine: machine.clone(),
            project,
            level,
            root,
            state,
            recovery,
            _lock: lock,
        };
        workspace.consent =
            workspace.recorded_consent.clone().unwrap_or_else(|| workspace.earlier_consent());
        Ok(workspace)
    }

    /// The folder of the project's manifest: the nearest that has one, or else the top of the
    /// project. The home is none, since it would share its folder of skills with the user's level.
    pub fn project_root(machine: &Machine) -> Option<PathBuf> {
        let locations = &machine.locations;
        let nearest = git::up_to_root(&locations.cwd)
            .find(|it| it.join(lockfile::FILE).exists() || it.join(manifest::FILE).exists());
        Some(real(nearest.unwrap_or(machine.project()))).filter(|it| *it != real(&locations.home))
    }

    /// savoir 0.1.0 recorded no consent, so the sources that it installed from here have it. Later
    /// ones never write the record of installs without that of consent.
    fn earlier_consent(&self) -> Consent {
        let mut consent = Consent::default();
        for entry in self.installed.values() {
            if let Ok(source) = self.parse_source(&entry.source)
                && let Some(path) = self.outside_path(&source.origin)
            {
                consent.give(path);
            }
        }
        consent
    }

    /// Lets the project install from a folder or an archive, as the user typed its path. Applying
    /// a plan records that.
    pub fn allow_source(&mut self, typed: &Path) {
        let locations = &self.machine.locations;
        self.consent.give(&expand(typed, &locations.cwd, &locations.home));
    }

    /// The folder or archive that `origin` is, if it takes the user's consent.
    pub(crate) fn outside_path<'a>(&self, origin: &'a Origin) -> Option<&'a Path> {
        let (Origin::Local(path), Some(project)) = (origin, &self.project) else { return None };
        // The packages of one repository may each have a manifest, and share its skills.
        let repository = Project::repository_of(&self.root, &self.machine.locations.home);
        (!repository.as_ref().unwrap_or(project).contains(path)).then_some(path)
    }

    /// To call before reading from an origin that the project's files name.
    pub(crate) fn require_consent(&self, origin: &Origin) -> Result<()> {
        self.outside_path(origin).map_or(Ok(()), |path| self.consent.require(path))
    }

    /// As [`Self::require_consent`], for a source as a file has it. `FOLDER#REVISION` is read by
    /// git, and is a folder all the same.
    pub(crate) fn require_consent_to(&self, written: &str) -> Result<()> {
        let origin = self.parse_source(written)?.origin;
        match written.split_once('#') {
            Some((place, _)) if matches!(origin, Origin::Git(_)) => self.require_consent_to(place),
            _ => self.require_consent(&origin),
        }
    }

    /// Typing a source gives consent to it, but not to where a link in the project leads.
    pub(crate) fn check_typed_source(&self, typed: &str) -> Result<()> {
        let path = self.machine.locations.cwd.join(typed);
        if self.project.is_none() || self.consent.require(&path).is_ok() {
            return Ok(());
        }
        self.machine.confinement().check(&path)
    }

    pub fn is_locked(&self, name: &str) -> bool {
        self.lockfile.contains_key(name)
    }

    pub fn locked_names(&self) -> Vec<String> {
        self.lockfile.keys().cloned().collect()
    }

    /// The entries that the skill on disk may have come from, likeliest first. They differ after a
    /// `git pull` that changed the lockfile.
    pub(crate) fn known_entries(&self, name: &str) -> Vec<&Locked> {
        self.installed.get(name).into_iter().chain(self.lockfile.get(name)).collect()
    }

    /// What the name stands for now: a locked skill, or a personal link.
    pub(crate) fn current_entry(&self, name: &str) -> Option<&Locked> {
        self.lockfile.get(name).or(self.installed.get(name).filter(|it| it.placement.link))
    }

    /// Whether this is a link that would mean nothing on another machine. Such a link stays out of
    /// the manifest and the lockfile.
    pub(crate) fn is_personal_link(&self, entry: &Locked) -> bool {
        entry.placement.link && !entry.source.starts_with("./")
    }

    /// The agents that get a skill when nothing says which do.
    pub(crate) fn agents_on_machine(&self) -> Vec<String> {
        let present = folders::all().filter(|it| it.is_present(&self.machine));
        lockfile::sorted(present.map(|it| it.id))
    }

    /// The start of an entry: where a skill comes from, and where it goes.
    pub(crate) fn new_entry(&self, source: &Source, placement: Placement) -> Locked {
        Locked {
            source: self.written(&source.origin),
            path: source.path.clone(),
            reference: source.reference.clone(),
            placement,
            ..Locked::default()
        }
    }

    /// What to tell a user whose command has no skill to look at.
    pub fn emptiness(&self) -> Option<String> {
        let is_empty = self.lockfile.is_empty() && self.installed.is_empty();
        (is_empty && self.manifest.skills.is_empty() && self.level == Level::Project).then(|| {
            let root = self.root.display();
            format!("savoir has installed no skill in `{root}`; add `--global` for your own skills")
        })
    }

    pub(crate) fn not_installed(&self, name: &str) -> Error {
        let elsewhere = match self.level {
            Level::Project => "add `--global` for the user's skills",
            Level::User => "leave out `--global` for the project's skills",
        };
        let message = format!("savoir has installed no skill named `{name}` here");
        Error::new(ErrorKind::NotFound, message)
            .with_hint(format!("{elsewhere}; savoir leaves alone what it did not install"))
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
        Ok(self.skills_folder(&folder)?.join(name))
    }

    /// Its folder for each agent that does not read the main one.
    pub(crate) fn agent_folders(&self, name: &str, placement: &Placement) -> Result<Vec<PathBuf>> {
        let main = self.main_folder(name, placement)?;
        let mut folders = Vec::new();
        for id in &placement.agents {
            let folder = folders::of(id)?.path(self.level, &self.root, &self.machine);
            folders.push(self.skills_folder(&folder)?.join(name));
        }
        for dir in &placement.dirs {
            let folder = self.chosen_folder(dir)?;
            if folder.ancestors().skip(1).any(|it| Some(it) == main.parent()) {
                let message = format!("`{dir}` is inside a skill, or beside them");
                return Err(Error::refused(message).with_hint("name your agent's own folder"));
            }
            folders.push(folder.join(name));
        }
        folders.retain(|folder| *folder != main);
        folders.sort();
        folders.dedup();
        Ok(folders)
    }

    /// The real path of one of a placement's `dirs`.
    pub(crate) fn chosen_folder(&self, written: &str) -> Result<PathBuf> {
        let folder = expand(written, self.base(), &self.machine.locations.home);
        let folder = self.skills_folder(&folder)?;
        // What is staged for a folder of skills lies beside it, which would be outside.
        if folder == real(self.base()) {
            return Err(Error::refused(format!(
                "`{}` cannot be a folder of skills",
                folder.display()
            ))
            .with_hint("name a folder below it"));
        }
        Ok(folder)
    }

    /// A folder as `dirs` holds it.
    pub(crate) fn written_folder(&self, folder: &Path) -> String {
        let written = self.written(&Origin::Local(folder.into()));
        written.trim_start_matches("./").into()
    }

    /// The real path of a folder of skills, even where git could not make the link to it.
    fn skills_folder(&self, folder: &Path) -> Result<PathBuf> {
        match self.unmade_link(folder) {
            Some(target) => self.confined(&folder.with_file_name(target)),
            None => self.confined(folder),
        }
    }

    /// The folders of skills in use that git checked out as files, each with the link's target.
    pub(crate) fn unmade_links(&self) -> Result<BTreeMap<PathBuf, PathBuf>> {
        let ids: BTreeSet<_> = self.lockfile.values().flat_map(|it| &it.placement.agents).collect();
        let agents = ids.into_iter().filter_map(|id| folders::of(id).ok());
        let paths = agents.map(|agent| agent.path(self.level, &self.root, &self.machine));
        let paths = paths.chain([self.root.join(folders::SHARED)]);
        let links = paths.filter_map(|path| Some((self.unmade_link(&path)?, path)));
        links.map(|(target, path)| Ok((self.confined(&path)?, target))).collect()
    }

    /// Without `core.symlinks`, git checks a link out as a file that holds its target.
    fn unmade_link(&self, path: &Path) -> Option<PathBuf> {
        let project = self.project.as_ref().filter(|_| path.is_file())?;
        let target = String::from_utf8(fs::read_limited(&project.resolve(path).ok()?, 4096).ok()?);
        let target = target.ok().filter(|it| !it.is_empty())?;
        let folder = project.resolve(&path.with_file_name(&target)).ok()?;
        (folder.is_dir() || folder == self.root.join(folders::SHARED)).then(|| target.into())
    }

    /// The real path of a place to write. A cloned project's links must not lead it elsewhere.
    pub(crate) fn confined(&self, path: &Path) -> Result<PathBuf> {
        let Some(project) = &self.project else { return Ok(real(path)) };
        project.resolve(path).map_err(|error| {
            let hint = format!("{}, or install with `--global`", project::remedy(path));
            error.with_hint(hint)
        })
    }

    /// What local sources are written relative to.
    fn base(&self) -> &Path {
        if self.level == Level::User { &self.machine.locations.home } else { &self.root }
    }

    /// An origin as the manifest and the lockfile hold it.
    pub(crate) fn written(&self, origin: &Origin) -> String {
        let written = origin.written(self.base());
        match (self.level, origin) {
            // The user's own files move between machines whose homes differ.
            (Level::User, Origin::Local(path)) => match written.strip_prefix("./") {
                Some(in_home) => format!("~/{in_home}"),
                None => path.display().to_string(),
            },
            _ => written,
        }
    }

    /// The reverse of [`Self::written`].
    pub(crate) fn parse_source(&self, text: &str) -> Result<Source> {
        Source::parse(text, self.base(), &self.machine.locations.home)
    }
}

fn missing_manifest(file: &Path) -> Error {
    Error::invalid(format!(
        "`{}` is missing, and savoir.lock beside it pins skills",
        file.display()
    ))
    .with_hint(
        "restore it, from git if it was committed; to remove every skill, create it empty and \
             run `savoir sync`",
    )
}
