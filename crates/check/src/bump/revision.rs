//! The files that some skills of one repository had at a commit. Every folder here is a real path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use savoir_skill::files::slashed;
use savoir_skill::tree::{File, Tree};
use savoir_system::Result;
use savoir_system::git::{Git, TreeEntry};

use crate::shareable::Shareable;

pub(super) struct Revision {
    /// The nearest folder that holds all the skills.
    top: PathBuf,
    entries: BTreeMap<PathBuf, TreeEntry>,
}

/// Git holds no content for these.
fn is_link(entry: &TreeEntry) -> bool {
    matches!(entry.mode, TreeEntry::LINK | TreeEntry::SUBMODULE)
}

impl Revision {
    /// Without a commit, it has no files.
    pub(super) fn list<'a>(
        folders: impl Iterator<Item = &'a Path>,
        commit: Option<&str>,
    ) -> Result<Self> {
        let top = folders
            .reduce(|top, it| top.ancestors().find(|top| it.starts_with(top)).unwrap_or(top));
        let top = top.map(PathBuf::from).unwrap_or_default();
        let entries = commit.map(|it| Git::at(&top).files(it)).transpose()?.unwrap_or_default();
        Ok(Self { entries: entries.into_iter().map(|it| (top.join(&it.path), it)).collect(), top })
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
        let kept = |folder| {
            self.below(folder)
                .filter(|(path, it)| !is_link(it) && shareable.keeps(folder, path))
                .collect()
        };
        let skills: Vec<Vec<_>> = folders.map(kept).collect();
        let ids: Vec<&str> = skills.iter().flatten().map(|(_, it)| it.id.as_str()).collect();
        let contents =
            if ids.is_empty() { Vec::new() } else { Git::at(&self.top).objects(&ids)? };
        let mut contents = contents.into_iter();
        let mut file = |(path, entry): (String, &TreeEntry)| {
            let bytes = contents.next().flatten().unwrap_or_default();
            (path, File::new(bytes, entry.mode == TreeEntry::EXECUTABLE))
        };
        Ok(skills
            .into_iter()
            .map(|files| Tree(files.into_iter().map(&mut file).collect()))
            .collect())
    }

    /// Takes out of today's files those that were links, and so cannot be compared.
    pub(super) fn drop_links(&self, folder: &Path, now: &mut Tree) {
        for (link, _) in self.below(folder).filter(|(_, it)| is_link(it)) {
            now.0.retain(|path, _| !Path::new(path).starts_with(&link));
        }
    }
}
