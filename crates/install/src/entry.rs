//! Turns what a source offers into an installed skill: its name, its files and its lockfile entry.

use std::sync::Arc;

use savoir_skill::tree::Tree;
use savoir_skill::{Document, SKILL_FILE, name};
use savoir_system::{Error, Result};

use crate::fetch::{Fetched, Offer};
use crate::inner_path::join;
use crate::lockfile::Locked;
use crate::usable;

/// A version of a skill that is ready to install.
#[derive(Clone)]
pub(crate) struct Incoming {
    pub(crate) locked: Locked,
    /// The files as they are installed. A linked skill has none.
    pub(crate) tree: Option<Arc<Tree>>,
}

impl Incoming {
    /// `entry` need only say where the skill comes from and where it goes.
    pub(crate) fn new(name: &str, entry: Locked, fetched: Option<Fetched>) -> Result<Self> {
        let Some(fetched) = fetched else { return Ok(Self { locked: entry, tree: None }) };
        usable::check(name, &fetched.tree)?;
        let (locked, tree) = complete(name, entry, fetched)?;
        Ok(Self { locked, tree: Some(Arc::new(tree)) })
    }
}

/// The name of the folder that an offer is installed in.
pub(crate) fn installed_name(offer: &Offer, rename: Option<&str>) -> Result<String> {
    if let Some(fault) = &offer.fault {
        let file = join(&offer.path, SKILL_FILE);
        return Err(Error::refused(format!("`{file}` does not load: {fault}"))
            .with_hint("leave it out with `--exclude`"));
    }
    let name = rename.map_or_else(|| default_name(&offer.name), String::from);
    let fault = match name::fault(&name) {
        Some(fault) => fault,
        None if rename.is_none() && offer.name.contains(['/', '\\']) => "is a path".into(),
        None => return Ok(name),
    };
    Err(Error::refused(format!("the name `{}` {fault}", rename.unwrap_or(&offer.name)))
        .with_hint("give a plain name with `--as NAME`"))
}

/// The name that a skill declares, made into a valid one if it is not.
pub(crate) fn default_name(declared: &str) -> String {
    if name::fault(declared).is_none() { declared.into() } else { name::slug(declared) }
}

/// Completes an entry from what was fetched, and gives the files as they are installed.
pub(crate) fn complete(name: &str, entry: Locked, fetched: Fetched) -> Result<(Locked, Tree)> {
    let Fetched { mut tree, commit, digest, .. } = fetched;
    let does_not_load = |fault: &dyn std::fmt::Display| {
        Error::refused(format!("`{name}` in `{}` does not load: {fault}", entry.source))
    };
    let document = tree.document().map_err(|fault| does_not_load(&fault))?;
    document.description().map_err(|fault| does_not_load(&fault))?;
    write_name(&mut tree, &document, name);
    let locked = Locked {
        commit,
        digest,
        version: document.version_text(),
        hash: tree.hash(),
        executable: tree.executables(),
        ..entry
    };
    Ok((locked, tree))
}

/// Most agents go by the name inside the file, so a skill under another name has it there too.
fn write_name(tree: &mut Tree, document: &Document, name: &str) {
    if let Some(declared) = document.frontmatter.get("name")
        && declared.text().is_some_and(|it| !it.is_empty() && default_name(it.trim()) != name)
        && let Some(file) = tree.0.get_mut(SKILL_FILE)
    {
        file.bytes = document.spliced(declared.span.clone(), &name::as_yaml(name)).into();
    }
}
