//! Refuses a skill whose files would not be what its author meant, here or on a teammate's machine.

use savoir_skill::text::some_of;
use savoir_skill::tree::Tree;
use savoir_skill::{files, windows_names};
use savoir_system::{Error, Result};

pub(crate) fn check(name: &str, tree: &Tree) -> Result<()> {
    let pointers = tree.0.iter().filter(|(_, file)| files::is_lfs_pointer(&file.bytes));
    let pointers: Vec<&str> = pointers.map(|(path, _)| path.as_str()).collect();
    if !pointers.is_empty() {
        return Err(Error::refused(format!(
            "`{name}` has files in Git LFS, which savoir does not fetch: {}",
            some_of(&pointers)
        ))
        .with_hint("clone the source, run `git lfs pull` there, and add that folder"));
    }
    check_names_for_windows(name, tree)?;
    match files::same_but_for_case(tree.0.keys().map(String::as_str)) {
        None => Ok(()),
        Some([first, second]) => Err(Error::refused(format!(
            "`{name}` has both `{first}` and `{second}`, which macOS or Windows takes for one name"
        ))
        .with_hint("ask its author to rename one: they differ only in case, or in Unicode form")),
    }
}

/// Elsewhere any name will do.
pub(crate) fn check_names_for_windows(name: &str, tree: &Tree) -> Result<()> {
    if !cfg!(windows) {
        return Ok(());
    }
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
