//! A skill as its users get it, and so without its `evals/`.

use std::path::Path;

use savoir_check::shareable::Shareable;
use savoir_check::walk;
use savoir_skill::SKILL_FILE;
use savoir_skill::tree::Tree;
use savoir_system::Result;

#[derive(Clone)]
pub(crate) struct AsInstalled {
    /// Fit to be the name of its folder.
    pub(crate) name: String,
    pub(crate) files: Tree,
}

pub(crate) fn all_files(folder: &Path) -> Result<AsInstalled> {
    named(folder, Shareable::default().read(folder)?)
}

fn named(folder: &Path, files: Tree) -> Result<AsInstalled> {
    let document = files.document().and_then(savoir_skill::Document::described);
    let document = document.map_err(|fault| fault.in_file(folder.join(SKILL_FILE)))?;
    let is_plain = |name: &str| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
    };
    let name = document.field("name").filter(|name| is_plain(name));
    Ok(AsInstalled { name: name.map_or_else(|| walk::folder_name(folder), String::from), files })
}
