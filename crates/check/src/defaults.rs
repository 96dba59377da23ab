//! What a repository's `savoir.toml` says to the commands that check and publish its skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use savoir_skill::{MANIFEST_VERSION, files};
use savoir_system::toml::Keys;
use savoir_system::{Error, Result, path};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wildmatch::WildMatch;

pub(crate) const FILE: &str = "savoir.toml";

/// Each command reads its own table, so a slip in one stops no other.
#[derive(Debug, Default)]
pub struct Defaults {
    /// The real folder of the file, which its paths and patterns start from.
    root: PathBuf,
    /// `None` without a file.
    keys: Option<Keys>,
}

impl Defaults {
    /// From the nearest file at or above `start`, up to the root of its git repository.
    pub fn around(start: &Path) -> Result<Self> {
        for folder in path::real(start).ancestors() {
            let file = folder.join(FILE);
            if file.is_file() {
                let keys = Some(Keys::read(&file, MANIFEST_VERSION)?);
                return Ok(Self { root: folder.into(), keys });
            } else if folder.join(".git").exists() {
                break;
            }
        }
        Ok(Self::default())
    }

    /// The table, or the value, under this key.
    pub fn get<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        let value = self.keys.as_ref().map(|keys| keys.get(key)).transpose()?;
        Ok(value.flatten().unwrap_or_default())
    }

    /// A path that the file gives, from the working folder. A cloned file must not lead elsewhere.
    pub fn path(&self, written: Option<PathBuf>) -> Result<Option<PathBuf>> {
        let Some(written) = written else { return Ok(None) };
        let whole = self.root.join(&written);
        let real = path::real(&whole);
        let is_of_git = real.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        if !files::stays_below(&written) || !real.starts_with(&self.root) || is_of_git {
            let cause = format!("`{}` is outside the project's own files", written.display());
            return Err(self.fault(&cause).with_hint("give such a path with the command's flag"));
        }
        let shown = path::relative(&path::real(Path::new(".")), &whole);
        Ok(Some(if shown.as_os_str().is_empty() { ".".into() } else { shown }))
    }

    /// An error in a value, which names the file.
    pub fn fault(&self, cause: &str) -> Error {
        Error::invalid(format!("`{}`: {cause}", self.root.join(FILE).display()))
            .with_hint("correct that value")
    }

    /// A pattern covers a skill by its path in the project, a folder above it, or its name.
    pub(crate) fn covers(&self, pattern: &str, real_folder: &Path) -> bool {
        let pattern = WildMatch::new(pattern.trim_start_matches("./").trim_end_matches('/'));
        let inside = real_folder.strip_prefix(&self.root).unwrap_or(real_folder);
        let mut paths = inside.ancestors().chain(real_folder.file_name().map(Path::new));
        paths.any(|path| pattern.matches(&files::slashed(path)))
    }

    /// The patterns of `exclude`, at the top of the file or under `[lint]`.
    pub(crate) fn exclude(&self) -> Result<Vec<String>> {
        #[derive(Default, Deserialize)]
        struct Lint {
            #[serde(default)]
            exclude: Vec<String>,
        }
        Ok([self.get::<Vec<String>>("exclude")?, self.get::<Lint>("lint")?.exclude].concat())
    }
}

/// Which of the skills below `path` their repository excludes, in their order.
///
/// A file inside a skill has no say: the skill could hide from its audit.
pub(crate) fn excluded<'a>(
    path: &Path,
    folders: impl Iterator<Item = &'a Path>,
) -> Result<Vec<bool>> {
    let mut by_parent: HashMap<PathBuf, (Defaults, Vec<String>)> = HashMap::new();
    let mut verdicts = Vec::new();
    for folder in folders {
        let parent = folder.parent().unwrap_or(folder);
        if !by_parent.contains_key(parent) {
            let defaults = Defaults::around(&Path::new(".").join(parent))?;
            let patterns = defaults.exclude()?;
            by_parent.insert(parent.into(), (defaults, patterns));
        }
        let (defaults, patterns) = &by_parent[parent];
        let is_covered = |pattern: &String| defaults.covers(pattern, &path::real(folder));
        verdicts.push(folder != path && patterns.iter().any(is_covered));
    }
    // Whoever names a folder that holds nothing else means those skills.
    if !verdicts.contains(&false) && !path.join(FILE).is_file() {
        verdicts.fill(false);
    }
    Ok(verdicts)
}
