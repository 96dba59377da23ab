//! Rebuilds each version of a skill as the site would have published it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use savoir_check::audit::holds_a_secret;
use savoir_skill::files::is_lfs_pointer;
use savoir_skill::tree::{self, File, Tree};
use savoir_system::git::{Git, TreeEntry};
use savoir_system::{Result, fs, path};

use super::history::{Blob, History, Snapshot};
use super::links::joined;
use crate::collection::Listed;
use crate::{Collection, package};

pub(super) struct Version<'a> {
    pub(super) tree: Tree,
    pub(super) number: Option<String>,
    /// `None` for what is not committed yet.
    pub(super) commit: Option<&'a Snapshot>,
}

/// By id. A blob that must not be published is missing.
type Contents<'a> = HashMap<&'a str, Arc<[u8]>>;

/// The committed versions of each skill, newest first.
pub(super) fn read<'a>(
    collection: &Collection,
    skills: &[Listed],
    history: &'a History,
) -> Result<Vec<Vec<Version<'a>>>> {
    let shared =
        Vec::from_iter(skills.iter().map(|skill| shared_paths(collection, skill, history)));
    let mut ids = BTreeSet::new();
    for (skill, shared) in skills.iter().zip(&shared) {
        let files = history.of(skill).iter().flat_map(|snapshot| &snapshot.files);
        ids.extend(files.filter(|(path, _)| shared.contains(path)).map(|(_, blob)| &*blob.id));
    }
    let contents = contents(collection, &Vec::from_iter(ids))?;
    let versions_of = |(skill, shared)| {
        history.of(skill).iter().filter_map(|it| version(it, shared, &contents)).collect()
    };
    Ok(skills.iter().zip(&shared).map(versions_of).collect())
}

/// Of all the paths that the skill has had, those that may be published.
fn shared_paths<'a>(
    collection: &Collection,
    skill: &Listed,
    history: &'a History,
) -> BTreeSet<&'a String> {
    let mut paths = BTreeSet::from_iter(history.of(skill).iter().flat_map(|it| it.files.keys()));
    if !paths.is_empty() {
        let folder = path::real(&skill.folder);
        paths.retain(|path| collection.shareable.keeps(&folder, path));
    }
    paths
}

/// A key that was committed and then removed must not come back with the old version.
fn contents<'a>(collection: &Collection, ids: &[&'a str]) -> Result<Contents<'a>> {
    if ids.is_empty() {
        return Ok(Contents::new());
    }
    let blobs = ids.iter().zip(Git::at(&collection.root).objects(ids)?);
    let blobs = blobs.filter_map(|(id, bytes)| Some((*id, Arc::from(bytes?))));
    let is_fit = |bytes: &[u8]| !is_lfs_pointer(bytes) && !holds_a_secret(&fs::decode(bytes).text);
    Ok(blobs.filter(|(_, bytes): &(_, Arc<[u8]>)| is_fit(bytes)).collect())
}

/// `None` for one that cannot be rebuilt whole, or that would not load.
fn version<'a>(
    snapshot: &'a Snapshot,
    shared: &BTreeSet<&String>,
    contents: &Contents<'_>,
) -> Option<Version<'a>> {
    let mut tree = Tree::default();
    for path in snapshot.files.keys().filter(|path| shared.contains(path)) {
        let blob = behind_link(&snapshot.files, path, contents)?;
        let bytes = Arc::clone(contents.get(&*blob.id)?);
        tree.0.insert(path.clone(), File::new(bytes, blob.mode == TreeEntry::EXECUTABLE));
    }
    package::drop_sites(&mut tree);
    tree::check_size("", tree.0.len(), tree.size()).ok()?;
    let document = tree.document().ok().filter(|it| it.description().is_ok())?;
    Some(Version { number: document.version_text(), tree, commit: Some(snapshot) })
}

/// The plain file at a path, or the one in the skill that a link there leads to.
fn behind_link<'a>(
    files: &'a BTreeMap<String, Blob>,
    path: &str,
    contents: &Contents<'_>,
) -> Option<&'a Blob> {
    let mut blob = &files[path];
    if blob.mode == TreeEntry::LINK {
        blob = files.get(&joined(path, &fs::decode(contents.get(&*blob.id)?).text))?;
    }
    (!matches!(blob.mode, TreeEntry::LINK | TreeEntry::SUBMODULE)).then_some(blob)
}

/// Today's version, then the earlier ones. A commit that changed no published file is none.
pub(super) fn up_to<'a>(today: &Tree, mut past: Vec<Version<'a>>) -> Vec<Version<'a>> {
    past.reverse();
    past.push(Version { tree: today.clone(), number: today.version(), commit: None });
    past.dedup_by(|later, earlier| later.tree == earlier.tree);
    past.reverse();
    past
}
