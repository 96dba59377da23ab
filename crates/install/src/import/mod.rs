//! Adopts the skills that npm's `skills` installed, from its lock files. Those are only read.

mod hash;
mod record;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use savoir_clients::folders;
use savoir_skill::tree::Tree;
use savoir_system::{Error, Result};
use tracing::debug;

use self::record::Record;
use crate::address::Address;
use crate::disk::Found;
use crate::entry::{self, Incoming, default_name};
use crate::fetch::repository::Repository;
use crate::fetch::{Extent, Fetched, Fetcher, Remote, Revision};
use crate::inner_path::last_part;
use crate::lockfile::Locked;
use crate::manifest::Wanted;
use crate::planner::{OnEdit, Planner};
use crate::source::{Origin, Source};
use crate::{Plan, Workspace, location};

/// Versions of a skill that are searched for the recorded one.
const HISTORY: usize = 30;

/// Whether `file` has the name of the user's lock file, and not of a project's.
pub fn is_user_file(file: &Path) -> bool {
    file.ends_with(record::USER_FILE)
}

/// Returns the plan for the skills that could be checked, and an error for each other one.
pub fn plan(
    workspace: &Workspace,
    fetcher: &Fetcher,
    file: Option<&Path>,
    excluded: &[String],
) -> Result<(Plan, Vec<Error>)> {
    let file = file.map_or_else(|| record::usual_file(workspace), Path::to_owned);
    workspace.machine.confinement().check(&file)?;
    let mut records = record::read(&file, excluded)?;
    records.retain(|name, _| !workspace.lockfile.contains_key(&default_name(name)));
    let mut importer = Importer {
        workspace,
        planner: Planner::new(workspace, Some(fetcher)),
        fetcher,
        histories: BTreeMap::new(),
    };
    let mut errors = Vec::new();

    // Each stage takes all the skills together, so that those of one source share its requests.
    let mut opened = Vec::new();
    for (name, record) in &records {
        match importer.open(name, record, &file) {
            Ok(source) => opened.push(((default_name(name), record), source)),
            Err(error) => errors.push(error),
        }
    }
    let (skills, sources): (Vec<_>, Vec<_>) = opened.into_iter().unzip();
    let paths = fetcher.paths(&sources);

    let mut located = Vec::new();
    for ((skill, source), path) in skills.into_iter().zip(sources).zip(paths) {
        match path {
            // A skill that no search finds is taken to be the source's own folder.
            Ok(path) => located.push((skill, Source { path: path.unwrap_or_default(), ..source })),
            Err(error) => errors.push(error),
        }
    }
    let (skills, sources): (Vec<_>, Vec<_>) = located.into_iter().unzip();
    let latest = fetcher.skills(&sources);

    for (((name, record), source), latest) in skills.into_iter().zip(&sources).zip(latest) {
        errors.extend(importer.adopt(&name, record, source, latest).err());
    }
    Ok((importer.planner.finish()?, errors))
}

struct Importer<'a> {
    workspace: &'a Workspace,
    planner: Planner<'a>,
    fetcher: &'a Fetcher,
    /// The repositories whose history has been fetched.
    histories: BTreeMap<Revision, Arc<Repository>>,
}

impl Importer<'_> {
    /// Opens the source of a record. The result names the `skill` if its path is not known.
    fn open(&self, name: &str, record: &Record, file: &Path) -> Result<Source> {
        let mut source = record.source(name, file, &self.workspace.machine)?;
        self.workspace.require_consent(&source.origin)?;
        self.fetcher.open_typed(&mut source, Extent::OnDemand)?;
        Ok(match record.folder() {
            Some(folder) => Source { path: folder.into(), skill: None, ..source },
            None => Source { path: String::new(), skill: Some(name.into()), ..source },
        })
    }

    fn adopt(
        &mut self,
        name: &str,
        record: &Record,
        source: &Source,
        latest: Result<Fetched>,
    ) -> Result<()> {
        let Some(fetched) = self.recorded_version(source, record, latest)? else {
            return Err(Error::refused(format!(
                "the hash recorded for `{name}` matches no recent version in `{}`",
                source.origin
            ))
            .with_hint(
                "it was left as it is; `savoir add --force` takes the current version, \
                 with a backup",
            ));
        };
        let wanted = self.manifest_entry(name, source);
        let entry = self.workspace.new_entry(source, self.planner.manifest.placement(&wanted));
        let (locked, tree) = entry::complete(name, entry, fetched)?;
        let on_edit = if self.lacks_only_metadata(name, &locked, &tree)? {
            OnEdit::BackUp
        } else {
            OnEdit::Keep
        };
        self.planner.manifest.set(name, wanted)?;
        self.planner.install(name, Incoming { locked, tree: Some(tree.into()) }, on_edit)
    }

    /// The entry that leaves a skill with the agents that have it now, and in the same form.
    fn manifest_entry(&self, name: &str, source: &Source) -> Wanted {
        let Workspace { level, root, machine, .. } = self.workspace;
        let mut wanted = Wanted {
            source: self.workspace.written(&source.origin),
            path: Some(source.path.clone()),
            reference: source.reference.clone(),
            ..Wanted::default()
        };
        let agents = folders::all().filter(|it| it.is_hidden() && it.project != folders::SHARED);
        for agent in agents {
            let folder = agent.path(*level, root, machine).join(name);
            if folder.exists() {
                wanted.agents.get_or_insert_default().push(agent.id.into());
                if !folder.is_symlink() {
                    wanted.copy = Some(true);
                }
            }
        }
        wanted
    }

    /// The other installer leaves `metadata.json` out, which is no edit of the user's.
    fn lacks_only_metadata(&self, name: &str, locked: &Locked, tree: &Tree) -> Result<bool> {
        let mut without_metadata = tree.clone();
        without_metadata.0.retain(|path, _| last_part(path) != "metadata.json");
        if without_metadata == *tree {
            return Ok(false);
        }
        let expected = without_metadata.hash();
        Ok(location::read_all(self.workspace, name, locked)?.iter().all(|it| match &it.found {
            Found::Folder { hash, .. } => *hash == expected,
            _ => true,
        }))
    }

    /// The skill as it was when it was recorded: the `latest` version, or else an older one.
    fn recorded_version(
        &mut self,
        source: &Source,
        record: &Record,
        latest: Result<Fetched>,
    ) -> Result<Option<Fetched>> {
        match (&*self.fetcher.open(source, Extent::OnDemand)?, &source.origin) {
            (Remote::Site(_), _) => {
                let latest = latest?;
                Ok(hash::matches_download(&latest, record)?.then_some(latest))
            }
            (Remote::Files(files), _) if hash::matches(files, &source.path, record)? => {
                latest.map(Some)
            }
            (Remote::Files(_), Origin::Git(url)) => self.search_history(url, source, record),
            // Only git keeps old versions.
            (Remote::Files(_), _) => Ok(None),
        }
    }

    /// The other installer notes no commit, so each recent one is tried.
    fn search_history(
        &mut self,
        url: &Address,
        source: &Source,
        record: &Record,
    ) -> Result<Option<Fetched>> {
        let history = self.history(url, source)?;
        for commit in history.commits_of(&source.path, HISTORY)? {
            let older = Arc::clone(&history).at(commit)?;
            if hash::matches(&older, &source.path, record)? {
                debug!(path = source.path, commit = older.commit, "found the recorded version");
                return older.skill(&source.path).map(Some);
            }
        }
        Ok(None)
    }

    fn history(&mut self, url: &Address, source: &Source) -> Result<Arc<Repository>> {
        let revision = (source.origin.clone(), source.reference.clone());
        if let Some(repository) = self.histories.get(&revision) {
            return Ok(Arc::clone(repository));
        }
        let repository = Repository::new(url, self.fetcher.network)?;
        repository.fetch_history(source.reference.as_deref())?;
        self.histories.insert(revision, Arc::clone(&repository));
        Ok(repository)
    }
}
