//! Adopts the skills that npm's `skills` installed, from its lock files. Those are only read.

mod hash;

use std::collections::{BTreeMap, HashSet};
use std::iter::zip;
use std::path::Path;
use std::sync::Arc;

use savoir_clients::{Level, folders};
use savoir_skill::SKILL_FILE;
use savoir_system::fs::TextFile;
use savoir_system::{Error, ErrorKind, Result, digest};
use serde::Deserialize;

use self::hash::{matches, peer_hash};
use crate::disk::Found;
use crate::entry::{default_name, lock};
use crate::fetch::repository::Repository;
use crate::fetch::{Appetite, Fetched, Fetcher, Remote};
use crate::lockfile::{Locked, check_entry};
use crate::manifest::Wanted;
use crate::planner::{OnEdit, Planner};
use crate::source::{Origin, Source};
use crate::spot::Spot;
use crate::{Plan, Workspace};

/// Versions of a skill that are searched for the recorded one.
const HISTORY: usize = 30;

#[derive(Deserialize)]
struct PeerLock {
    skills: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    source: String,
    source_url: Option<String>,
    source_base_url: Option<String>,
    source_type: String,
    r#ref: Option<String>,
    skill_path: Option<String>,
    #[serde(alias = "skillFolderHash")]
    computed_hash: String,
    well_known_digest: Option<String>,
}

/// Returns the plan for the skills that could be checked, and an error for each other one.
pub fn plan(
    workspace: &Workspace,
    fetcher: &Fetcher,
    file: Option<&Path>,
    excluded: &[String],
) -> Result<(Plan, Vec<Error>)> {
    let machine = &workspace.machine;
    let usual = match workspace.level {
        Level::Project => [
            machine.locations.cwd.join("skills-lock.json"),
            workspace.root.join("skills-lock.json"),
        ],
        Level::User => [
            machine.state.with_file_name("skills").join(".skill-lock.json"),
            machine.locations.home.join(".agents/.skill-lock.json"),
        ],
    };
    let file = file.unwrap_or(usual.iter().find(|it| it.exists()).unwrap_or(&usual[1]));
    let read = TextFile::read(file)?;
    if !read.exists {
        return Err(Error::new(ErrorKind::NotFound, format!("there is no `{}`", file.display()))
            .with_hint("name the file; `--global` chooses between the project's and the user's"));
    }
    let mut recorded: PeerLock = serde_json::from_str(&read.text).map_err(|error| {
        Error::invalid(format!("`{}`: {error}", file.display())).with_hint("correct the file")
    })?;
    let known: HashSet<String> = recorded.skills.keys().map(|it| default_name(it)).collect();
    if let Some(name) = excluded.iter().find(|it| !known.contains(&default_name(it))) {
        return Err(Error::invalid(format!("there is no skill named `{name}` to exclude"))
            .with_hint(format!("the names are in `{}`", file.display())));
    }
    let excluded: HashSet<String> = excluded.iter().map(|it| default_name(it)).collect();
    recorded.skills.retain(|name, _| !excluded.contains(&default_name(name)));

    let mut importer = Importer {
        planner: Planner::new(workspace, Some(fetcher)),
        fetcher,
        file,
        histories: BTreeMap::new(),
    };
    let new = recorded
        .skills
        .iter()
        .filter(|(name, _)| !workspace.lockfile.contains_key(&default_name(name)));
    let mut errors = Vec::new();
    let (entries, sources): (Vec<_>, Vec<_>) = new
        .filter_map(|(name, entry)| {
            let source = importer.source_of(name, entry).map_err(|it| errors.push(it)).ok()?;
            Some(((default_name(name), entry), source))
        })
        .unzip();
    let paths = fetcher.paths(&sources);
    let (entries, sources): (Vec<_>, Vec<_>) = zip(entries, zip(sources, paths))
        .filter_map(|(entry, (source, path))| {
            // A skill that no search finds is taken to be the source's own folder.
            let path = path.map_err(|it| errors.push(it)).ok()?.unwrap_or_default();
            Some((entry, Source { path, ..source }))
        })
        .unzip();
    let latest = fetcher.skills(&sources);
    for (((name, entry), source), latest) in zip(zip(entries, sources), latest) {
        errors.extend(importer.adopt(&name, entry, source, latest).err());
    }
    Ok((importer.planner.finish()?, errors))
}

struct Importer<'a> {
    planner: Planner<'a>,
    fetcher: &'a Fetcher,
    file: &'a Path,
    histories: BTreeMap<(Origin, Option<String>), Arc<Repository>>,
}

impl Importer<'_> {
    /// Where an entry came from. The source names the `skill` if the entry has no path.
    fn source_of(&self, recorded_name: &str, entry: &Entry) -> Result<Source> {
        let workspace = self.planner.workspace;
        let name = if recorded_name.contains(['/', '\\']) {
            recorded_name.into()
        } else {
            default_name(recorded_name)
        };
        let path = entry
            .skill_path
            .as_deref()
            .map(|it| it.trim_end_matches(SKILL_FILE).trim_end_matches('/'));
        check_entry(&name, path.unwrap_or_default(), entry.r#ref.as_deref(), self.file)?;
        let written = match (
            entry.source_type.as_str(),
            entry.source_base_url.as_ref().or(entry.source_url.as_ref()),
        ) {
            ("node_modules", _) => {
                return Err(Error::refused(format!("`{name}` comes from an npm package"))
                    .with_hint("add its folder with `savoir add`"));
            }
            ("local", _) => {
                self.file.with_file_name("").join(&entry.source).to_string_lossy().into()
            }
            (_, url) => url.unwrap_or(&entry.source).clone(),
        };
        let mut source = Source {
            reference: entry.r#ref.clone(),
            ..Source::parse(
                &written,
                &workspace.machine.locations.cwd,
                &workspace.machine.locations.home,
            )?
        };
        self.fetcher.open_typed(&mut source, Appetite::Some)?;
        let path = path.filter(|_| entry.source_type != "local");
        let skill = path.is_none().then(|| recorded_name.into());
        Ok(Source { path: path.unwrap_or_default().into(), skill, ..source })
    }

    fn adopt(
        &mut self,
        name: &str,
        entry: &Entry,
        source: Source,
        latest: Result<Fetched>,
    ) -> Result<()> {
        let workspace = self.planner.workspace;
        let fetched = self.recorded_version(&source, entry, latest)?.ok_or_else(|| {
            Error::refused(format!("the hash recorded for `{name}` matches no recent version in `{}`", source.origin)).with_hint("it was left as it is; `savoir add --force` takes the current version, with a backup")
        })?;

        let holds_it = |it: &folders::Folders| {
            it.project.starts_with('.')
                && it.project != folders::SHARED
                && it.path(workspace.level, &workspace.root, &workspace.machine).join(name).exists()
        };
        let agents: Vec<folders::Folders> = folders::all().filter(holds_it).collect();
        let is_copy = agents.iter().any(|it| {
            !it.path(workspace.level, &workspace.root, &workspace.machine).join(name).is_symlink()
        });
        let wanted = Wanted {
            source: workspace.written(&source.origin),
            path: Some(source.path.clone()),
            reference: source.reference.clone(),
            agents: Some(agents.iter().map(|it| it.id.into()).collect())
                .filter(|_| !agents.is_empty()),
            copy: is_copy.then_some(true),
            ..Wanted::default()
        };
        let start = Locked {
            source: wanted.source.clone(),
            path: source.path,
            reference: source.reference,
            placement: self.planner.manifest.placement(&wanted),
            ..Locked::default()
        };
        let (locked, tree) = lock(name, start, fetched)?;
        // The other installer leaves `metadata.json` out, and loses modes: neither is an edit.
        let mut as_it_installs = tree.clone();
        as_it_installs.0.retain(|path, _| path.rsplit('/').next() != Some("metadata.json"));
        let is_untouched = |spot: &Spot| !matches!(&spot.found, Found::Folder { hash, .. } if *hash != as_it_installs.hash());
        let is_pristine =
            as_it_installs != tree && Spot::all(workspace, name, &locked)?.iter().all(is_untouched);
        self.planner.manifest.set(name, wanted)?;
        self.planner.install(
            name,
            locked,
            Some(tree.into()),
            if is_pristine { OnEdit::Backup } else { OnEdit::Keep },
        )
    }

    /// The skill as it was when it was recorded. The other installer notes no commit, so the
    /// history is searched.
    fn recorded_version(
        &mut self,
        source: &Source,
        entry: &Entry,
        latest: Result<Fetched>,
    ) -> Result<Option<Fetched>> {
        let remote =
            self.fetcher.open(&source.origin, source.reference.as_deref(), Appetite::Some)?;
        let snapshot = match &*remote {
            Remote::Files(snapshot) if matches(snapshot, &source.path, &entry.computed_hash)? => {
                return latest.map(Some);
            }
            Remote::Files(snapshot) => snapshot,
            Remote::Site(_) => {
                let fetched = latest?;
                let parts = fetched
                    .tree
                    .0
                    .iter()
                    .flat_map(|(path, file)| [path.as_bytes(), b"\0", &file.bytes, b"\0"]);
                let digest = fetched
                    .digest
                    .clone()
                    .unwrap_or_else(|| digest::sha256(&parts.collect::<Vec<_>>().concat()));
                let hash = peer_hash(
                    fetched
                        .tree
                        .0
                        .iter()
                        .map(|(path, file)| (path.as_str(), file.bytes.clone()))
                        .collect(),
                )?;
                return Ok((entry.well_known_digest == Some(digest)
                    || entry.computed_hash == hash)
                    .then_some(fetched));
            }
        };
        let (Origin::Git(url), Some(_)) = (&source.origin, &snapshot.commit) else {
            return Ok(None);
        };
        let key = (source.origin.clone(), source.reference.clone());
        if !self.histories.contains_key(&key) {
            let repository = Repository::new(url, self.fetcher.network)?;
            repository.fetch_history(source.reference.as_deref())?;
            self.histories.insert(key.clone(), repository);
        }
        for commit in self.histories[&key].commits_of(&source.path, HISTORY)? {
            let older = Arc::clone(&self.histories[&key]).at(commit)?;
            if matches(&older, &source.path, &entry.computed_hash)? {
                return older.skills(&[&source.path])?.remove(0).map(Some);
            }
        }
        Ok(None)
    }
}
