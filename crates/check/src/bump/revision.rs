//! The files that some skills of one repository had at a commit. Every folder here is a real path.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use savoir_skill::SKILL_FILE;
use savoir_skill::files::slashed;
use savoir_skill::tree::{File, Tree};
use savoir_system::Result;
use savoir_system::git::{self, Git, TreeEntry};

use crate::shareable::Shareable;

pub(super) struct Revision {
    /// A folder that holds all the skills.
    top: PathBuf,
    entries: BTreeMap<PathBuf, TreeEntry>,
}

/// Git holds no content for these.
fn is_link(entry: &TreeEntry) -> bool {
    matches!(entry.mode, TreeEntry::LINK | TreeEntry::SUBMODULE)
}

fn common_ancestor<'a>(one: &'a Path, other: &'a Path) -> &'a Path {
    one.ancestors().find(|above| other.starts_with(above)).unwrap_or(one)
}

impl Revision {
    /// Without a commit, it has no files.
    pub(super) fn list(folders: &[&Path], commit: Option<&str>) -> Result<Self> {
        let top = folders.iter().copied().reduce(common_ancestor).unwrap_or(Path::new(""));
        let near = Self::of(top, commit)?;
        let new: Vec<&Path> = folders.iter().copied().filter(|it| !near.has_skill(it)).collect();
        // A skill that seems new may have moved here, so only then is the whole repository listed.
        let Some(root) = git::root(top).filter(|_| !new.is_empty()) else { return Ok(near) };
        let mut whole = if root == top { near } else { Self::of(root, commit)? };
        whole.follow_moves(&new);
        Ok(whole)
    }

    fn of(top: &Path, commit: Option<&str>) -> Result<Self> {
        let entries = commit.map(|it| Git::at(top).files(it)).transpose()?.unwrap_or_default();
        Ok(Self {
            entries: entries.into_iter().map(|it| (top.join(&it.path), it)).collect(),
            top: top.into(),
        })
    }

    fn has_skill(&self, folder: &Path) -> bool {
        self.entries.contains_key(&folder.join(SKILL_FILE))
    }

    /// Gives each new folder the files of a skill that had its name, and is gone.
    fn follow_moves(&mut self, new: &[&Path]) {
        let gone = self.entries.keys().filter(|it| it.ends_with(SKILL_FILE) && !it.exists());
        let mut gone: HashMap<OsString, PathBuf> = gone
            .filter_map(|file| Some((file.parent()?.file_name()?.into(), file.parent()?.into())))
            .collect();
        for folder in new {
            let Some(old) = folder.file_name().and_then(|name| gone.remove(name)) else { continue };
            let moved: Vec<_> =
                self.below(&old).map(|(path, it)| (folder.join(path), it.clone())).collect();
            self.entries.extend(moved);
        }
    }

    fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (String, &'a TreeEntry)> {
        let from = self.entries.range(folder.to_owned()..);
        from.map_while(move |(path, entry)| Some((slashed(path.strip_prefix(folder).ok()?), entry)))
    }

    /// The shareable files that each folder had.
    pub(super) fn read<'a>(
        &'a self,
        folders: impl Iterator<Item = &'a Path>,
        shareable: &Shareable,
    ) -> Result<Vec<Tree>> {
        let skills: Vec<Vec<(String, &TreeEntry)>> = folders
            .map(|folder| {
                let files = self.below(folder).filter(|(_, entry)| !is_link(entry));
                files.filter(|(path, _)| shareable.keeps(folder, path)).collect()
            })
            .collect();
        let ids: Vec<&str> = skills.iter().flatten().map(|(_, entry)| entry.id.as_str()).collect();
        let contents =
            if ids.is_empty() { Vec::new() } else { Git::at(&self.top).objects(&ids)? };

        // The contents come in the order of `ids`, which is the order of this loop.
        let mut contents = contents.into_iter();
        let mut trees = Vec::new();
        for files in skills {
            let mut tree = Tree::default();
            for (path, entry) in files {
                let bytes = contents.next().flatten().unwrap_or_default();
                tree.0.insert(path, File::new(bytes, entry.mode == TreeEntry::EXECUTABLE));
            }
            trees.push(tree);
        }
        Ok(trees)
    }

    /// Takes out of today's files those that were links, and so cannot be compared.
    pub(super) fn drop_links(&self, folder: &Path, now: &mut Tree) {
        for (link, _) in self.below(folder).filter(|(_, it)| is_link(it)) {
            now.0.retain(|path, _| !Path::new(path).starts_with(&link));
        }
    }
}
