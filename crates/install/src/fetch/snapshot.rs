//! The files of a source at one revision, read only as they are needed.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use savoir_skill::tree::{self, File, Kind, Tree};
use savoir_skill::{SKILL_FILE, files, limits};
use savoir_system::{Error, ErrorKind, Result, fs};

use super::Fetched;
use super::ignored::Ignored;
use super::repository::Repository;
use crate::inner_path::{self, join};

/// Links followed in one path, as many as Linux allows.
const HOPS: usize = 40;
const LEAVES_SOURCE: &str = "is a link that points outside the source";
const LOOPS: &str = "is a link that goes round in a loop";

pub(crate) enum Content {
    Bytes(Arc<[u8]>),
    /// The id of a git object.
    Object(String),
    Disk(PathBuf),
    /// A git submodule, whose files are in another repository.
    Submodule,
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) content: Content,
}

/// An entry below some folder.
pub(crate) struct Listed<'a> {
    /// From the top of the source.
    pub(crate) path: &'a str,
    /// From that folder.
    pub(crate) relative: &'a str,
    pub(crate) kind: Kind,
}

/// What a link leads to, as a path with no link in it.
enum Target {
    File(String),
    Folder(String),
}

struct SkillFiles {
    /// For each path in the skill, the entry that holds its content.
    files: BTreeMap<String, String>,
    /// See [`Fetched::ignored`].
    ignored: BTreeMap<String, Option<PathBuf>>,
}

type Objects = HashMap<String, Arc<[u8]>>;

/// A kind of source fills in `name` and `entries`, and `commit` or `digest` if it has one.
#[derive(Default)]
pub(crate) struct Snapshot {
    /// The source, for messages.
    pub(crate) name: String,
    /// Files and links, by their paths. Folders have no entry.
    pub(crate) entries: BTreeMap<String, Entry>,
    pub(crate) commit: Option<String>,
    pub(crate) digest: Option<String>,
    pub(crate) repository: Option<Arc<Repository>>,
    /// Only for a folder on this machine.
    pub(super) ignored: Option<Box<Ignored>>,
    /// The git objects that have been read, by their ids.
    pub(super) objects: Mutex<Objects>,
    pub(super) tree_ids: OnceLock<Result<HashMap<String, String>>>,
}

impl Snapshot {
    pub(crate) fn below(&self, folder: &str) -> impl Iterator<Item = Listed<'_>> + use<'_> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.entries.range(prefix.clone()..).map_while(move |(path, entry)| {
            Some(Listed { path, relative: path.strip_prefix(&prefix)?, kind: entry.kind })
        })
    }

    pub(super) fn submodules(&self, under: &str) -> Vec<&str> {
        let all = self.entries.iter().filter(|(_, it)| matches!(it.content, Content::Submodule));
        all.map(|(path, _)| path.as_str()).filter(|it| inner_path::is_within(it, under)).collect()
    }

    /// Gets many files in one request, so that reading them needs no other.
    pub(crate) fn prefetch<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let Some(repository) = &self.repository else { return Ok(()) };
        let mut objects = self.objects();
        let mut ids = Vec::new();
        for entry in paths.into_iter().filter_map(|path| self.entries.get(path)) {
            if let Content::Object(id) = &entry.content
                && !objects.contains_key(id)
            {
                ids.push(id.as_str());
            }
        }
        if ids.is_empty() {
            return Ok(());
        }
        ids.sort_unstable();
        ids.dedup();
        for (id, bytes) in ids.iter().zip(repository.read(&ids)?) {
            objects.insert(id.to_string(), bytes.into());
        }
        Ok(())
    }

    fn prefetch_folders(&self, folders: &[impl AsRef<str>]) -> Result<()> {
        self.prefetch(folders.iter().flat_map(|it| self.below(it.as_ref())).map(|file| file.path))
    }

    fn objects(&self) -> MutexGuard<'_, Objects> {
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The content of an entry. That of a link is its target.
    pub(crate) fn read(&self, path: &str) -> Result<Arc<[u8]>> {
        self.prefetch([path])?;
        let missing =
            || Error::new(ErrorKind::NotFound, format!("`{}` has no file `{path}`", self.name));
        match &self.entries.get(path).ok_or_else(missing)?.content {
            Content::Bytes(bytes) => Ok(Arc::clone(bytes)),
            Content::Object(id) => self.objects().get(id).cloned().ok_or_else(missing),
            Content::Disk(file) => fs::read_limited(file, limits::SKILL_BYTES)
                .map(Arc::from)
                .map_err(|error| Error::io("read", file, error)),
            Content::Submodule => Err(self
                .refuse(path, "is a git submodule, which savoir does not fetch")
                .with_hint("clone the source with `--recurse-submodules`, and add that folder")),
        }
    }

    pub(crate) fn read_through_links(&self, path: &str) -> Result<Arc<[u8]>> {
        self.read(&self.resolve(path)?)
    }

    /// The id that git gives a folder.
    pub(crate) fn tree_id(&self, folder: &str) -> Result<Option<&str>> {
        let Some((repository, commit)) = self.repository.as_ref().zip(self.commit.as_ref()) else {
            return Ok(None);
        };
        let ids = self.tree_ids.get_or_init(|| repository.local.tree_ids(commit));
        Ok(ids.as_ref().map_err(Error::clone)?.get(folder).map(String::as_str))
    }

    pub(crate) fn refuse(&self, path: &str, cause: &str) -> Error {
        Error::refused(format!("`{path}` in `{}` {cause}", self.name))
            .with_hint("nothing was installed; ask the source's author to correct it")
    }

    /// `path` with every link in it followed, without ever leaving the source.
    pub(crate) fn resolve(&self, path: &str) -> Result<String> {
        // A stack, with the next part on top. A link is replaced there by the parts of its target.
        let mut waiting: Vec<String> = path.rsplit('/').map(String::from).collect();
        let mut done = Vec::new();
        let mut hops = 0;
        while let Some(part) = waiting.pop() {
            match part.as_str() {
                "" | "." => continue,
                ".." if done.is_empty() => return Err(self.refuse(path, LEAVES_SOURCE)),
                ".." => done.truncate(done.len() - 1),
                _ => done.push(part),
            }
            let here = done.join("/");
            if self.entries.get(&here).is_some_and(|entry| entry.kind == Kind::Link) {
                let target = fs::decode(&self.read(&here)?).text;
                hops += 1;
                if target.starts_with(['/', '\\']) || target.contains(':') {
                    return Err(self.refuse(path, LEAVES_SOURCE));
                } else if hops > HOPS {
                    return Err(self.refuse(path, LOOPS));
                }
                done.pop();
                waiting.extend(target.rsplit('/').map(String::from));
            }
        }
        Ok(done.join("/"))
    }

    /// The skills in these folders, in one request.
    pub(crate) fn skills(&self, folders: &[&str]) -> Result<Vec<Result<Fetched>>> {
        self.prefetch_folders(folders)?;
        Ok(folders.iter().map(|folder| self.skill(folder)).collect())
    }

    /// The skill in a folder. A link becomes a copy of its target, the same on every system.
    pub(crate) fn skill(&self, folder: &str) -> Result<Fetched> {
        let SkillFiles { files, ignored } = self.files_of(folder)?;
        self.prefetch(files.values().map(String::as_str))?;
        let mut tree = Tree::default();
        let mut size = 0;
        for (path_in_skill, real) in files {
            let file = File { bytes: self.read(&real)?, kind: self.entries[&real].kind };
            size += file.bytes.len() as u64;
            tree::check_size(folder, 0, size)?;
            tree.0.insert(path_in_skill, file);
        }
        if !tree.0.contains_key(SKILL_FILE) {
            let message = format!("`{}` has no `{}`", self.name, join(folder, SKILL_FILE));
            return Err(Error::new(ErrorKind::NotFound, message).with_hint(
                "if the skill moved, correct its `path` in savoir.toml; \
                 if it is gone, delete that entry",
            ));
        }
        Ok(Fetched { tree, commit: self.commit.clone(), digest: self.digest.clone(), ignored })
    }

    fn files_of(&self, folder: &str) -> Result<SkillFiles> {
        let (mut files, mut ignored) = (BTreeMap::new(), BTreeMap::new());
        let own_folder = self.resolve(folder)?;
        let rules = self.ignored.as_ref().map(|ignored| ignored.in_skill(&own_folder));
        let is_ignored = |path: &str| rules.as_ref().is_some_and(|ignores| ignores(path));
        // The skill's own folder, then each that a link in it leads to.
        let mut waiting = vec![(String::new(), own_folder.clone())];
        // Links can multiply a few entries into millions, so each visit counts against the limit.
        let mut visits = 0;
        while let Some((folder_in_skill, real_folder)) = waiting.pop() {
            for entry in self.below(&real_folder).filter(|it| !is_litter(it.relative)) {
                visits += 1;
                tree::check_size(folder, visits, 0)?;
                let path = join(&folder_in_skill, entry.relative);
                if !inner_path::is_safe(&path) || path.split('/').count() > limits::FOLDER_DEPTH {
                    return Err(self.refuse(entry.path, "has a path that is unsafe or too deep"));
                }
                if is_ignored(entry.path) {
                    ignored.insert(path, self.on_disk(entry.path));
                    continue;
                }
                match self.target(&entry)? {
                    // A link must not carry a private file in under another name.
                    Target::File(real) if real != entry.path && is_ignored(&real) => {
                        ignored.insert(path, self.on_disk(&real));
                    }
                    Target::File(real) => files.extend([(path, real)]),
                    Target::Folder(real) => waiting.push((path, real)),
                }
            }
        }
        Ok(SkillFiles { files, ignored })
    }

    fn on_disk(&self, path: &str) -> Option<PathBuf> {
        match &self.entries.get(path)?.content {
            Content::Disk(file) => Some(file.clone()),
            _ => None,
        }
    }

    /// A plain file is its own target.
    fn target(&self, entry: &Listed<'_>) -> Result<Target> {
        let path = entry.path;
        let real = if entry.kind == Kind::Link { self.resolve(path)? } else { path.into() };
        if inner_path::enters_git(&real) {
            Err(self.refuse(path, LEAVES_SOURCE))
        } else if self.entries.contains_key(&real) {
            Ok(Target::File(real))
        } else if real.is_empty() || path.starts_with(&format!("{real}/")) {
            Err(self.refuse(path, LOOPS))
        } else if self.below(&real).next().is_some() {
            Ok(Target::Folder(real))
        } else {
            Err(self.refuse(path, "is a link to a file that is missing"))
        }
    }
}

fn is_litter(path: &str) -> bool {
    path.split('/').any(files::is_litter) || inner_path::enters_git(path)
}
