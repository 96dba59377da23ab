//! Turns what a source offers into an installed skill: its name, its files and its lockfile entry.

use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, name};
use savoir_system::{Error, Result};

use crate::fetch::snapshot::join;
use crate::fetch::{Fetched, Offer};
use crate::lockfile::Locked;

pub(crate) fn installed_name(offer: &Offer, rename: Option<&str>) -> Result<String> {
    if let Some(fault) = &offer.fault {
        return Err(Error::refused(format!(
            "`{}` does not load: {fault}",
            join(&offer.path, SKILL_FILE)
        ))
        .with_hint("leave it out with `--exclude`"));
    }
    let name = rename.map_or_else(|| default_name(&offer.name), String::from);
    let is_path = rename.is_none() && offer.name.contains(['/', '\\']);
    match name::fault(&name).or(is_path.then(|| "is a path".into())) {
        Some(fault) => {
            Err(Error::refused(format!("the name `{}` {fault}", rename.unwrap_or(&offer.name)))
                .with_hint("give a plain name with `--as NAME`"))
        }
        None => Ok(name),
    }
}

pub(crate) fn default_name(declared: &str) -> String {
    if name::fault(declared).is_none() { declared.into() } else { name::slug(declared) }
}

/// Completes an entry from what was fetched, and gives the files as they are installed.
pub(crate) fn lock(name: &str, entry: Locked, fetched: Fetched) -> Result<(Locked, Tree)> {
    let Fetched { mut tree, commit, digest } = fetched;
    let document = tree
        .document()
        .and_then(|document| document.description().map(drop).map(|()| document.clone()));
    let document = document.map_err(|fault| {
        Error::refused(format!("`{name}` in `{}` does not load: {fault}", entry.source))
    })?;
    // Most agents go by the name inside the file, so a skill under another name has it there too.
    let declared = document
        .frontmatter
        .get("name")
        .filter(|it| it.text().is_some_and(|it| !it.is_empty() && default_name(it.trim()) != name));
    if let (Some(declared), Some(file)) = (declared, tree.0.get_mut(SKILL_FILE)) {
        file.bytes = document.spliced(declared.span.clone(), &name::as_yaml(name)).into();
    }
    Ok((
        Locked {
            commit,
            digest,
            version: document.version_text(),
            hash: tree.hash(),
            executable: tree.executables(),
            ..entry
        },
        tree,
    ))
}
