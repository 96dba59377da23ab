//! Lists a folder on this machine as a source.

use std::path::Path;

use savoir_skill::tree::Kind;
use savoir_skill::{files, limits};
use savoir_system::path::relative;
use savoir_system::{Error, Result, fs, platform};
use walkdir::{DirEntry, WalkDir};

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
    Ok(snapshot)
}

fn entry(root: &Path, found: &DirEntry) -> std::io::Result<Entry> {
    if !found.path_is_symlink() {
        let kind = if platform::is_executable(&found.metadata()?) {
            Kind::Executable
        } else {
            Kind::Plain
        };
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
