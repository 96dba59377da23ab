//! Lists a folder on this machine as a source.

use std::path::Path;

use savoir_skill::tree::Kind;
use savoir_skill::{files, limits};
use savoir_system::path::relative;
use savoir_system::{Error, Result, fs, git, platform};
use walkdir::{DirEntry, WalkDir};

use super::ignored::Ignored;
use super::snapshot::{Content, Entry, Snapshot};

pub(super) fn read(folder: &Path) -> Result<Snapshot> {
    let root = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
    let mut snapshot = Snapshot { name: folder.display().to_string(), ..Snapshot::default() };
    let walk = WalkDir::new(&root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|it| !it.file_name().to_str().is_some_and(files::is_litter));
    for (count, found) in walk.enumerate() {
        let found = found.map_err(|error| Error::io("list", folder, error.into()))?;
        if count > limits::SOURCE_FILES {
            return Err(Error::refused(format!(
                "`{}` holds more than {} files",
                folder.display(),
                limits::SOURCE_FILES
            ))
            .with_hint("name a narrower folder"));
        } else if !found.file_type().is_dir() {
            let entry =
                entry(&root, &found).map_err(|error| Error::io("read", found.path(), error))?;
            snapshot.entries.insert(files::slashed(&relative(&root, found.path())), entry);
        }
    }
    for path in empty_submodules(&root) {
        snapshot.entries.insert(path, Entry { kind: Kind::Plain, content: Content::Submodule });
    }
    Ok(Snapshot { ignored: Some(Box::new(Ignored::new(root))), ..snapshot })
}

/// The submodules below `root` that were never checked out, and so look like empty folders.
fn empty_submodules(root: &Path) -> Vec<String> {
    let Some(top) = git::root(root) else { return Vec::new() };
    let list = fs::read_limited(&top.join(".gitmodules"), limits::RESOURCE_BYTES);
    let list = fs::decode(&list.unwrap_or_default()).text;
    let settings = list.lines().filter_map(|line| line.split_once('='));
    let folders = settings.filter(|(key, _)| key.trim() == "path").map(|it| top.join(it.1.trim()));
    let empty = folders.filter(|it| it.read_dir().is_ok_and(|mut files| files.next().is_none()));
    let paths = empty.filter_map(|folder| Some(files::slashed(folder.strip_prefix(root).ok()?)));
    paths.filter(|path| !path.is_empty()).collect()
}

fn entry(root: &Path, found: &DirEntry) -> std::io::Result<Entry> {
    if !found.path_is_symlink() {
        let is_executable = platform::is_executable(&found.metadata()?)
            || files::is_executable_elsewhere(found.path());
        let kind = if is_executable { Kind::Executable } else { Kind::Plain };
        return Ok(Entry { kind, content: Content::Disk(found.path().into()) });
    }
    let target = found.path().read_link()?;
    // A snapshot refuses every absolute link, but one that stays in the folder is harmless.
    let target = if target.starts_with(root) {
        relative(&found.path().with_file_name(""), &target)
    } else {
        target
    };
    Ok(Entry {
        kind: Kind::Link,
        content: Content::Bytes(files::slashed(&target).as_bytes().into()),
    })
}
