//! Walks one root. This runs on every prompt, so a skill costs two `stat` calls and no more.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashSet;
use savoir_skill::{SKILL_FILE, files, limits, openai};
use savoir_system::fs;
use savoir_system::platform::{Folder, Stamp};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Candidate, join};
use crate::Problem;
use crate::extra::Extra;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The root may be a skill itself.
    Any,
    BelowRoot,
}

/// A folder that is no skill, and may hold some.
struct Category {
    folder: String,
    real: PathBuf,
    linked: bool,
    depth: usize,
}

struct Scan<'a> {
    root: &'a Path,
    handle: Folder,
    started: SystemTime,
    /// Real folders come before links, so that a skill goes by its own path.
    waiting: VecDeque<Category>,
    candidates: Vec<Candidate>,
    problems: &'a mut Vec<Problem>,
    path_buffer: String,
}

pub(super) fn scan(
    root: &Path,
    real_root: &Path,
    depth: Depth,
    problems: &mut Vec<Problem>,
) -> io::Result<Vec<Candidate>> {
    let top = Category { folder: String::new(), real: real_root.into(), linked: false, depth: 0 };
    let mut scan = Scan {
        root,
        handle: Folder::open(root)?,
        started: SystemTime::now(),
        waiting: VecDeque::from([top]),
        candidates: Vec::new(),
        problems,
        path_buffer: String::new(),
    };
    if depth == Depth::Any {
        // A stray SKILL.md at the top must not hide the folders beside it, so the walk goes on.
        let _ = scan.probe("", None);
    }
    let mut visited = FxHashSet::default();
    while let Some(category) = scan.waiting.pop_front() {
        if visited.len() >= limits::PLAIN_FOLDERS {
            let limit = limits::PLAIN_FOLDERS;
            scan.report(
                "",
                format!("stopped after {limit} folders without a skill; name a narrower folder"),
            );
            break;
        } else if category.depth >= limits::FOLDER_DEPTH {
            let limit = limits::FOLDER_DEPTH;
            scan.report(
                &category.folder,
                format!("not searched: {limit} levels deep; move its skills up"),
            );
        } else if visited.insert(category.real.clone())
            && let Err(error) = scan.list(&category)
        {
            scan.problems.push(unreadable(&join(root, &category.folder), &error));
        }
    }
    let mut candidates = scan.candidates;
    candidates.sort_unstable_by(|a, b| a.folder.cmp(&b.folder));
    // A link to a skill of this same root is that skill.
    if candidates.iter().any(|candidate| candidate.linked.is_some()) {
        let unlinked = candidates.iter().filter(|candidate| candidate.linked.is_none());
        let own: FxHashSet<PathBuf> = unlinked.map(|it| it.real_folder(real_root)).collect();
        candidates.retain(|it| it.linked.as_ref().is_none_or(|real| !own.contains(real)));
    }
    Ok(candidates)
}

/// The candidates for skills whose files are known, sorted like those of a root.
pub(super) fn stamp_extras(
    group: &Path,
    extras: &[Arc<Extra>],
    problems: &mut Vec<Problem>,
) -> io::Result<Vec<Candidate>> {
    let (handle, started) = (Folder::open(group)?, SystemTime::now());
    let stamp = |file: &Path| handle.stamp(&file.to_string_lossy());
    let mut candidates = Vec::with_capacity(extras.len());
    for extra in extras {
        let skill = match stamp(&extra.file) {
            Ok(skill) => skill,
            Err(error) => {
                problems.push(unreadable(&extra.file, &error));
                continue;
            }
        };
        let policy = stamp(&extra.location().join(openai::FILE)).map_err(|error| error.kind());
        candidates.push(Candidate {
            folder: extra.location().to_string_lossy().into(),
            linked: None,
            // The index holds the name, which can change while the file does not.
            fingerprint: fingerprint(skill, policy, (&extra.name, extra.origin), started),
            identity: skill.identity,
            embedded: None,
            extra: Some(Arc::clone(extra)),
        });
    }
    candidates.sort_by(|a, b| a.folder.cmp(&b.folder));
    Ok(candidates)
}

/// `None` while a file is too fresh for its times to be trusted.
fn fingerprint(
    skill: Stamp,
    policy: Result<Stamp, io::ErrorKind>,
    more: impl Hash,
    now: SystemTime,
) -> Option<u64> {
    let settled = policy.iter().chain([&skill]).all(|stamp| stamp.is_settled(now));
    let mut hasher = Xxh3Default::new();
    (skill, policy, more).hash(&mut hasher);
    settled.then(|| hasher.finish())
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Problem {
    let fix = match error.kind() {
        io::ErrorKind::PermissionDenied => "check its permissions",
        _ if path.is_symlink() => "mend or remove the link",
        _ => "check the path",
    };
    Problem::new(path, format!("cannot read: {error}; {fix}"))
}

impl Scan<'_> {
    fn list(&mut self, parent: &Category) -> io::Result<()> {
        let mut categories = Vec::new();
        for entry in std::fs::read_dir(join(self.root, &parent.folder))? {
            let entry = entry?;
            let kind = entry.file_type()?;
            let name = match entry.file_name().into_string() {
                Ok(name) => name,
                Err(_) if kind.is_file() => continue,
                Err(_) => {
                    self.problems
                        .push(Problem::new(entry.path(), "the name is not UTF-8; rename it"));
                    continue;
                }
            };
            if kind.is_file() && name != SKILL_FILE && name.eq_ignore_ascii_case(SKILL_FILE) {
                let message = format!("agents read only `{SKILL_FILE}`; rename the file");
                self.problems.push(Problem::new(entry.path(), message));
            }
            if !(kind.is_dir() || kind.is_symlink()) || files::is_litter(&name) {
                continue;
            }
            let linked = match kind.is_symlink().then(|| fs::canonicalize(entry.path())) {
                Some(Ok(real)) => Some(real),
                Some(Err(error)) => {
                    self.problems.push(unreadable(&entry.path(), &error));
                    continue;
                }
                None => parent.linked.then(|| parent.real.join(&name)),
            };
            let folder = if parent.depth == 0 { name } else { format!("{}/{name}", parent.folder) };
            match self.probe(&folder, linked.as_deref()) {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::NotADirectory => {}
                // Windows says "not found" below a file.
                Err(_) if linked.as_deref().is_some_and(Path::is_file) => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    categories.push(Category {
                        folder,
                        linked: linked.is_some(),
                        real: linked.unwrap_or_else(|| parent.real.join(entry.file_name())),
                        depth: parent.depth + 1,
                    })
                }
                Err(error) => self.problems.push(unreadable(&entry.path(), &error)),
            }
        }
        categories.sort_unstable_by(|a, b| a.folder.cmp(&b.folder));
        for category in categories {
            match category.linked {
                true => self.waiting.push_back(category),
                false => self.waiting.push_front(category),
            }
        }
        Ok(())
    }

    /// Records `folder` if it holds a `SKILL.md`.
    fn probe(&mut self, folder: &str, linked: Option<&Path>) -> io::Result<()> {
        let mut stamp = |file| {
            self.path_buffer.clear();
            self.path_buffer.extend([folder, if folder.is_empty() { "" } else { "/" }, file]);
            self.handle.stamp(&self.path_buffer)
        };
        let skill = stamp(SKILL_FILE)?;
        let policy = stamp(openai::FILE).map_err(|error| error.kind());
        self.candidates.push(Candidate {
            folder: folder.into(),
            linked: linked.map(Path::to_owned),
            fingerprint: fingerprint(skill, policy, (), self.started),
            identity: skill.identity,
            embedded: None,
            extra: None,
        });
        Ok(())
    }

    fn report(&mut self, folder: &str, message: String) {
        self.problems.push(Problem::new(join(self.root, folder), message));
    }
}
