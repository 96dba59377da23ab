//! Keeps a project's files from reaching outside it.
//!
//! A project may be a stranger's clone, in which any path can be a link. [`Project`] alone says
//! whether a path is inside. It guards against what the files say, and not against a program that
//! changes them meanwhile, which has the user's rights already.

use std::path::{Component, Path, PathBuf};

use crate::fs::TextFile;
use crate::{Error, Result, git, path};

/// More links than this in one path are a loop.
const LINKS: usize = 40;

/// The folder of a project, without its `.git`, whose files can run commands.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
}

impl Project {
    pub fn at(root: &Path) -> Self {
        Self { root: path::real(root) }
    }

    /// The git repository that holds `folder`. The home is no project, even when it is a repository
    /// of dotfiles.
    pub fn repository_of(folder: &Path, home: &Path) -> Option<Self> {
        let project = Self::at(git::root(folder)?);
        (!path::real(home).starts_with(&project.root)).then_some(project)
    }

    /// Whether an absolute path, which need not exist, ends inside once its links are followed.
    pub fn contains(&self, path: &Path) -> bool {
        self.resolve(path).is_ok()
    }

    /// The same path with no link left in it, if the project [contains](Self::contains) it.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let Some(real) = follow(path) else {
            let message = format!("`{}` is a link that leads to itself", path.display());
            return Err(Error::refused(message).with_hint("remove the link"));
        };
        // macOS and Windows take other spellings of a name: in another case, or shortened.
        let real = if cfg!(target_os = "linux") { real } else { path::real(&real) };
        let enters_git = |inner: &Path| inner.iter().any(|it| it.eq_ignore_ascii_case(".git"));
        let fault = match real.strip_prefix(&self.root) {
            Ok(inner) if !enters_git(inner) => return Ok(real),
            Ok(_) if real == path => "is git's own, and no part of the project".into(),
            _ if real == path => "is outside the project".into(),
            _ => format!("leads outside the project, to `{}`", real.display()),
        };
        let hint = format!("{}; a command goes outside only to a path that you name", remedy(path));
        Err(Error::refused(format!("`{}` {fault}", path.display())).with_hint(hint))
    }

    pub fn read(&self, path: &Path) -> Result<TextFile> {
        self.resolve(path)?;
        TextFile::read(path)
    }
}

/// What to do about a path that is not in its project.
pub fn remedy(path: &Path) -> &'static str {
    if path.ancestors().any(Path::is_symlink) { "remove the link" } else { "name another path" }
}

/// For the paths that a command is given, or takes by default. The user may name any place, and
/// their own links go anywhere, but a link in a project must stay in it.
#[derive(Clone, Debug)]
pub struct Confinement {
    cwd: PathBuf,
    home: PathBuf,
    /// Each counts as a project where there is no git repository.
    folders: Vec<PathBuf>,
}

impl Confinement {
    pub fn new(cwd: &Path, home: &Path) -> Self {
        let cwd = path::real(cwd);
        Self { folders: vec![cwd.clone()], cwd, home: path::real(home) }
    }

    /// Adds the folders that the command works on.
    #[must_use]
    pub fn with_folders(mut self, folders: &[PathBuf]) -> Self {
        self.folders.extend(folders.iter().filter_map(|folder| follow(&self.cwd.join(folder))));
        self
    }

    /// Refuses a path that goes through a link which leaves its project.
    pub fn check(&self, path: &Path) -> Result<()> {
        let mut reached = PathBuf::new();
        for part in self.cwd.join(path).components() {
            step(&mut reached, part);
            if reached.is_symlink() {
                reached = match self.project_of(&reached) {
                    Some(project) => project.resolve(&reached)?,
                    None => follow(&reached).unwrap_or(reached),
                };
            }
        }
        Ok(())
    }

    /// The folders of settings in the home, such as `~/.agents`, are the user's own.
    fn project_of(&self, link: &Path) -> Option<Project> {
        if let Some(repository) = Project::repository_of(link.parent()?, &self.home) {
            return Some(repository);
        }
        if link.strip_prefix(&self.home).is_ok_and(|it| it.to_string_lossy().starts_with('.')) {
            return None;
        }
        let mut folders = self.folders.iter();
        folders
            .find(|it| link.starts_with(it) && !self.home.starts_with(it))
            .map(|it| Project::at(it))
    }
}

/// Where an absolute path ends. Unlike the system's own answer, it needs no part to exist, so it
/// follows a broken link too. `None` for a loop.
pub fn follow(path: &Path) -> Option<PathBuf> {
    let mut reached = PathBuf::new();
    walk(&mut reached, path, &mut 0)?;
    Some(reached)
}

fn walk(reached: &mut PathBuf, path: &Path, links: &mut usize) -> Option<()> {
    for part in path.components() {
        step(reached, part);
        if let Ok(target) = reached.read_link() {
            *links += 1;
            if *links > LINKS {
                return None;
            }
            reached.pop();
            walk(reached, dunce::simplified(&target), links)?;
        }
    }
    Some(())
}

fn step(reached: &mut PathBuf, part: Component<'_>) {
    match part {
        Component::CurDir => {}
        Component::ParentDir => {
            reached.pop();
        }
        _ => reached.push(part),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_is_inside_only_if_it_ends_there() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("project");
        std::fs::create_dir_all(root.join("real")).unwrap();
        for (link, target) in [
            ("inner", "real"),
            ("back", "../project/real"),
            ("up", ".."),
            ("broken", "../not/yet"),
            ("chain", "inner/../up"),
            ("hooks", ".git/hooks"),
            ("loop", "loop"),
        ] {
            symlink(target, root.join(link)).unwrap();
        }
        let project = Project::at(&root);
        for path in ["", "new/file", "inner/new", "back", ".github"] {
            assert!(project.contains(&root.join(path)), "{path}");
        }
        for path in ["up/x", "broken", "chain", "hooks/a", "loop", "new/../../x", "real/.GIT/a"] {
            assert!(!project.contains(&root.join(path)), "{path}");
        }
        assert!(!project.contains(&scratch.path().join("project-two")));
    }
}
