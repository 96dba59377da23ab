//! Finds the skills that a list of paths stands for. `savoir_skill::layout` holds the rule.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

pub use savoir_skill::layout::PLUGIN_MARKER;
use savoir_skill::layout::{self, Place, Standing};
use savoir_skill::text::count;
use savoir_skill::{SKILL_FILE, files, limits, properties};
use savoir_system::{Error, Result, fs, git};

use crate::defaults;

const EXCLUDED: &str = "excluded by savoir.toml";

/// The skills at or below some paths, each of which may also be a `SKILL.md`.
pub struct Held {
    skills: Vec<(PathBuf, Standing)>,
    /// Those that their repository's `savoir.toml` sets aside.
    pub excluded: Vec<PathBuf>,
}

impl Held {
    /// All of them, whatever the repository excludes.
    pub fn all_at(paths: &[PathBuf]) -> Result<Self> {
        Self::find(paths, false)
    }

    pub fn at(paths: &[PathBuf]) -> Result<Self> {
        Self::find(paths, true)
    }

    /// As [`Self::at`], but any file of a skill stands for that skill, as pre-commit hooks need.
    pub fn by_owners(paths: &[PathBuf]) -> Result<Self> {
        Self::at(&with_owners(paths))
    }

    /// What the repository around `cwd` holds, or else that folder. `None` if that is nothing.
    pub fn around(cwd: &Path, home: &Path) -> Result<Option<Self>> {
        let top = git::root(cwd).filter(|root| *root != home).unwrap_or(cwd);
        if home.starts_with(top) || held_by(top).unwrap_or_default().is_empty() {
            return Ok(None);
        }
        Self::at(&[top.into()]).map(Some)
    }

    fn find(paths: &[PathBuf], obeys_exclude: bool) -> Result<Self> {
        let (mut skills, mut excluded) = (Vec::new(), Vec::new());
        for path in paths {
            let mut found = held_by(path)?;
            if found.is_empty() {
                let hint =
                    format!("name a skill's folder, its {SKILL_FILE}, or a folder of skills");
                return Err(Error::refused(format!("`{}` holds no {SKILL_FILE}", path.display()))
                    .with_hint(hint));
            }
            if obeys_exclude {
                excluded.extend(take_excluded(path, &mut found)?);
            }
            skills.extend(found);
        }
        tracing::debug!("found {} skills in {} paths", skills.len(), paths.len());
        if paths.len() > 1 {
            // A skill that one path leaves out is offered if another names it.
            let offered = skills.iter().filter(|(_, standing)| standing.is_offered);
            let offered: HashSet<PathBuf> = offered.map(|(folder, _)| folder.clone()).collect();
            let mut seen = HashSet::new();
            skills.retain(|(folder, standing)| {
                standing.is_offered == offered.contains(folder) && seen.insert(folder.clone())
            });
        }
        let kept: HashSet<&PathBuf> = skills.iter().map(|(folder, _)| folder).collect();
        excluded.retain(|folder| !kept.contains(folder));
        Ok(Self { skills, excluded })
    }

    /// Those to check. An agent may load one that is not offered, so only packed copies are spared.
    pub fn to_check(&self) -> Vec<PathBuf> {
        self.folders(|it| it.is_offered || it.place != Place::Packed)
    }

    /// Those to publish, which are those that `savoir add` would offer.
    pub fn offered(&self) -> Vec<PathBuf> {
        self.folders(|standing| standing.is_offered)
    }

    /// Counts the skills that are not offered, and says why, to follow a line's first words.
    pub fn left_out(&self) -> Option<String> {
        let skills = self.skills.iter().filter(|(_, standing)| !standing.is_offered);
        let skills = skills.map(|(at, it)| (at.to_string_lossy(), it.place.reason()));
        let excluded = self.excluded.iter().map(|at| (at.to_string_lossy(), EXCLUDED));
        let skills: Vec<_> = skills.chain(excluded).collect();
        let reasons = layout::by_reason(skills.iter().map(|(at, reason)| (&**at, *reason)));
        let skills = (!skills.is_empty()).then(|| count(skills.len(), "skill"))?;
        Some(format!("{skills}; name a folder to have it\n    {}", reasons.join("\n    ")))
    }

    /// Each group of offered skills whose folders have one name.
    pub fn namesakes(&self) -> Vec<Vec<PathBuf>> {
        let mut by_name: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
        for folder in self.offered() {
            by_name.entry(folder.file_name().map(OsString::from)).or_default().push(folder);
        }
        by_name.into_values().filter(|folders| folders.len() > 1).collect()
    }

    fn folders(&self, keep: impl Fn(&Standing) -> bool) -> Vec<PathBuf> {
        self.skills.iter().filter(|(_, it)| keep(it)).map(|(folder, _)| folder.clone()).collect()
    }
}

/// The folders of the skills to check at or below each path.
pub fn skills(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(Held::all_at(paths)?.to_check())
}

fn take_excluded(path: &Path, found: &mut Vec<(PathBuf, Standing)>) -> Result<Vec<PathBuf>> {
    let mut verdicts = defaults::excluded(path, found.iter().map(|it| it.0.as_path()))?.into_iter();
    let excluded = found.extract_if(.., |_| verdicts.next() == Some(true));
    let excluded = excluded.map(|(folder, _)| folder).collect();
    if found.is_empty() {
        let message = format!("savoir.toml excludes every skill in `{}`", path.display());
        return Err(Error::refused(message).with_hint("name a skill's folder to have it"));
    }
    Ok(excluded)
}

fn held_by(path: &Path) -> Result<Vec<(PathBuf, Standing)>> {
    if !path.metadata().map_err(|error| Error::io("open", path, error))?.is_dir() {
        let folder = properties::locate(path).and(path.parent()).map(or_current);
        let standing = Standing { place: Place::Top, is_offered: true };
        return Ok(folder.map(|folder| (folder.into(), standing)).into_iter().collect());
    }
    let top = fs::canonicalize(path).map_err(|error| Error::io("open", path, error))?;
    let folders = search(path)?;
    let relative: Vec<String> = folders.iter().map(|folder| below(path, folder)).collect();
    let standings = layout::standings(&relative, &Disk(top));
    let shown = folders.iter().map(|it| or_current(it.strip_prefix(".").unwrap_or(it)).into());
    let mut skills: Vec<(PathBuf, Standing)> = shown.zip(standings).collect();
    skills.retain(|(_, it)| it.place != Place::Inside);
    // An author works on the originals, even where `add` offers their copies too.
    if skills.iter().any(|(_, it)| !matches!(it.place, Place::DeclaredCopy | Place::Packed)) {
        skills.retain(|(_, it)| it.place != Place::DeclaredCopy);
    }
    // What a project has installed is all that its owner can mean, when it has nothing else.
    if !skills.iter().any(|(_, it)| it.is_offered) {
        skills.iter_mut().for_each(|(_, it)| it.is_offered = it.place != Place::Packed);
    }
    Ok(skills)
}

fn below(root: &Path, folder: &Path) -> String {
    files::slashed(folder.strip_prefix(root).unwrap_or(folder))
}

/// The plugins of the marketplace at the real path `top`.
pub fn marketplace(top: &Path) -> Vec<layout::Plugin> {
    layout::marketplace(&Disk(top.into()))
}

/// The files below a real path.
struct Disk(PathBuf);

impl layout::Files for Disk {
    fn text(&self, path: &str) -> Option<String> {
        let file = self.0.join(self.real(path)?);
        Some(fs::decode(&fs::read_limited(&file, limits::RESOURCE_BYTES).ok()?).text)
    }

    fn real(&self, path: &str) -> Option<String> {
        Some(files::slashed(fs::canonicalize(self.0.join(path)).ok()?.strip_prefix(&self.0).ok()?))
    }
}

/// A folder that is yet to be searched.
struct Visit {
    path: PathBuf,
    real: PathBuf,
    depth: usize,
    /// Then a link is not followed, and a fault is left to the checks of that skill.
    is_in_a_skill: bool,
}

/// Nearly no skill's own folder is opened, which a generic walk would do for each.
fn search(root: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    let mut real_folders = HashSet::new();
    // Links come last, so that a skill that is also linked goes by its own path.
    let mut links = VecDeque::from([root.to_owned()]);
    while let Some(path) = links.pop_front() {
        let real = fs::canonicalize(&path).map_err(|error| Error::io("open", &path, error))?;
        let mut waiting = vec![Visit { path, real, depth: 0, is_in_a_skill: false }];
        while let Some(Visit { path, real, depth, mut is_in_a_skill }) = waiting.pop() {
            let is_too_far = depth > limits::FOLDER_DEPTH
                || real_folders.len() > limits::PLAIN_FOLDERS + folders.len();
            if is_too_far && !is_in_a_skill {
                let message = format!("`{}` is too deep or too large to search", root.display());
                return Err(Error::refused(message).with_hint("name a narrower folder"));
            } else if is_too_far || !real_folders.insert(real.clone()) {
                continue;
            } else if properties::locate(&path).is_some() {
                folders.push(path.clone());
                is_in_a_skill = true;
                if !layout::may_hold_others(&below(root, &path)) {
                    continue;
                }
            }
            let entries = match entries(&path) {
                Err(_) if is_in_a_skill => continue,
                listed => listed.map_err(|error| Error::io("list", &path, error))?,
            };
            let first_child = waiting.len();
            for (name, kind) in entries {
                let path = path.join(&name);
                if kind.is_dir() {
                    let real = real.join(name);
                    waiting.push(Visit { path, real, depth: depth + 1, is_in_a_skill });
                } else if kind.is_symlink() && !is_in_a_skill && path.is_dir() {
                    links.push_back(path);
                }
            }
            // They are taken from the end, and must come in the order of their names.
            waiting[first_child..].reverse();
        }
    }
    Ok(folders)
}

/// `.` for the empty path, which cannot be opened.
fn or_current(path: &Path) -> &Path {
    if path == Path::new("") { Path::new(".") } else { path }
}

/// Sorted by name, without what tools leave behind.
fn entries(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries =
        folder.read_dir()?.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|(name, _)| !name.to_str().is_some_and(files::is_litter));
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// The name of a folder, even when it was given as `.`.
pub fn folder_name(folder: &Path) -> String {
    match folder.file_name() {
        Some(name) => name.to_string_lossy().into(),
        None => {
            let real = fs::canonicalize(folder).unwrap_or_default();
            real.file_name().unwrap_or_default().to_string_lossy().into()
        }
    }
}

/// Each file of a skill becomes its `SKILL.md`, since its folder may hold other skills too.
fn with_owners(paths: &[PathBuf]) -> Vec<PathBuf> {
    let named = paths.iter().map(|path| {
        let skill_file = path.is_file().then(|| properties::locate(owner(path))).flatten();
        skill_file.unwrap_or_else(|| path.clone())
    });
    named.collect()
}

/// The roots from which a runtime loads the `skills` of these paths. It looks inside no skill, so
/// one that lies below another is a root too.
pub fn roots<'a>(paths: &'a [PathBuf], skills: &[&'a Path]) -> Vec<&'a Path> {
    let all: HashSet<&Path> = skills.iter().copied().collect();
    let nested = skills.iter().copied().filter(|folder| {
        let mut above = folder.ancestors().skip(1).map(or_current);
        above.any(|it| it != *folder && all.contains(it))
    });
    paths.iter().map(|path| owner(path)).chain(nested).collect()
}

/// The folder of the skill that a file belongs to. Any other path stands for itself.
pub fn owner(path: &Path) -> &Path {
    if !path.is_file() {
        return path;
    }
    let mut above = path.ancestors().skip(1).map(or_current);
    above.find(|folder| properties::locate(folder).is_some()).unwrap_or(path)
}
