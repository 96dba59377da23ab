//! Refuses a skill whose files would not be what its author meant, here or on a teammate's machine.

use savoir_skill::text::some_of;
use savoir_skill::tree::Tree;
use savoir_skill::{files, windows_names};
use savoir_system::{Error, Result};

/// By the specification of Git LFS, a pointer is shorter than this.
const POINTER_BYTES: usize = 1024;

pub(crate) fn check(name: &str, tree: &Tree) -> Result<()> {
    let pointers = tree.0.iter().filter(|(_, file)| is_lfs_pointer(&file.bytes));
    let pointers: Vec<&str> = pointers.map(|(path, _)| path.as_str()).collect();
    if !pointers.is_empty() {
        return Err(Error::refused(format!(
            "`{name}` has files in Git LFS, which savoir does not fetch: {}",
            some_of(&pointers)
        ))
        .with_hint("clone the source, run `git lfs pull` there, and add that folder"));
    }
    if cfg!(windows) {
        check_names_for_windows(name, tree)?;
    }
    match files::same_but_for_case(tree.0.keys().map(String::as_str)) {
        None => Ok(()),
        Some([first, second]) => Err(Error::refused(format!(
            "`{name}` has both `{first}` and `{second}`, which macOS or Windows takes for one name"
        ))
        .with_hint("ask its author to rename one: they differ only in case, or in Unicode form")),
    }
}

fn check_names_for_windows(name: &str, tree: &Tree) -> Result<()> {
    if let Some(fault) = windows_names::fault(name) {
        return Err(Error::refused(format!("`{name}` cannot be installed here: {fault}"))
            .with_hint("give it another name with `--as`"));
    }
    match tree.0.keys().find_map(|path| Some((path, windows_names::fault(path)?))) {
        None => Ok(()),
        Some((path, fault)) => Err(Error::refused(format!("`{name}` has `{path}`, and {fault}"))
            .with_hint("ask its author to rename that file")),
    }
}

/// Whether this is the short text that git holds in place of a file in Git LFS.
pub(crate) fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() < POINTER_BYTES
        && bytes.starts_with(b"version https://git-lfs.github.com/spec/")
        && str::from_utf8(bytes).is_ok_and(|text| text.contains("\noid sha256:"))
}
