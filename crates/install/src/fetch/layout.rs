//! Finds the skills that a source offers.

use std::collections::{BTreeSet, HashMap, HashSet};

use savoir_skill::text::one_line;
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::Result;
use tracing::debug;

use super::plugin;
use super::snapshot::Snapshot;
use crate::inner_path::{self, join, last_part};

/// A skill that can be installed from a source.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// Its folder in the source.
    pub path: String,
    pub version: Option<String>,
    /// Its author keeps it from those who do not ask for it by name.
    pub is_internal: bool,
    /// Why it does not load.
    pub fault: Option<String>,
}

impl Offer {
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || last_part(&self.path) == name || self.path == name
    }

    /// What [`Self::is_named`] accepts, with its own name in lower case.
    pub(super) fn names(&self) -> [String; 3] {
        [self.name.to_ascii_lowercase(), last_part(&self.path).into(), self.path.clone()]
    }
}

/// The skills below `under`, one for each name. With `names`, others may be left out.
pub(super) fn offers(snapshot: &Snapshot, under: &str, names: &[String]) -> Result<Vec<Offer>> {
    let under = snapshot.resolve(under)?;
    let all = skill_folders(snapshot, &under);
    let folders = if names.is_empty() {
        intended(snapshot, &under, all)?
    } else if let Some(named) = folders_named(&all, names) {
        // These are about to be installed, so all their files come in the one request.
        snapshot.prefetch_folders(&named)?;
        named
    } else {
        all
    };
    let files: Vec<String> = folders.iter().map(|folder| join(folder, SKILL_FILE)).collect();
    snapshot.prefetch(files.iter().map(String::as_str))?;
    let mut offers: Vec<Offer> =
        folders.into_iter().map(|folder| offer(snapshot, folder)).collect();
    let mut seen = HashSet::new();
    offers.retain(|offer| seen.insert(offer.name.clone()));
    Ok(offers)
}

/// `None` unless each name is that of a folder.
fn folders_named(folders: &[String], names: &[String]) -> Option<Vec<String>> {
    let by_name = by_folder_name(folders);
    names.iter().map(|name| by_name.get(name).cloned()).collect()
}

/// The folders of the skills below `under`, by their last part. No file is read.
pub(super) fn folders(snapshot: &Snapshot, under: &str) -> Result<HashMap<String, String>> {
    Ok(by_folder_name(&skill_folders(snapshot, &snapshot.resolve(under)?)))
}

/// A skill is nearly always in a folder of its own name, and then no other needs reading.
fn by_folder_name(folders: &[String]) -> HashMap<String, String> {
    // Backwards, so that the first of a name stays.
    folders.iter().rev().map(|it| (last_part(it).into(), it.clone())).collect()
}

/// Every skill below `under` that is not inside another: visible and shallow ones first.
fn skill_folders(snapshot: &Snapshot, under: &str) -> Vec<String> {
    let folders: BTreeSet<&str> = snapshot
        .below(under)
        .filter(|file| !file.relative.split('/').any(files::is_litter))
        .filter_map(|file| folder_of_skill_file(file.relative))
        .collect();
    if folders.contains("") {
        return vec![under.into()];
    }
    let mut outermost: Vec<&str> = folders.iter().copied().collect();
    outermost.retain(|folder| !inner_path::parents(folder).any(|above| folders.contains(above)));
    outermost.sort_by_key(|folder| (folder.starts_with('.'), folder.matches('/').count()));
    outermost.into_iter().map(|folder| join(under, folder)).collect()
}

fn folder_of_skill_file(path: &str) -> Option<&str> {
    match path.strip_suffix(SKILL_FILE)? {
        "" => Some(""),
        folder => folder.strip_suffix('/'),
    }
}

/// Those that the author means to offer: what a plugin declares, or else what is in the usual
/// places, rather than among tests and examples.
fn intended(snapshot: &Snapshot, under: &str, all: Vec<String>) -> Result<Vec<String>> {
    let declared = plugin::declared_folders(snapshot, under)?;
    let mut kept = all.clone();
    kept.retain(|folder| declared.iter().any(|it| is_within(folder, it)));
    if kept.is_empty() {
        kept.clone_from(&all);
        kept.retain(|folder| is_usual_place(folder[under.len()..].trim_start_matches('/')));
    }
    debug!(?declared, found = all.len(), intended = kept.len(), "chose among a source's skills");
    Ok(if kept.is_empty() { all } else { kept })
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path == folder || path.starts_with(&format!("{folder}/"))
}

/// At the top, in `skills/`, or in an agent's `.NAME/skills/`.
fn is_usual_place(folder: &str) -> bool {
    match folder.split('/').collect::<Vec<_>>()[..] {
        [_] | ["skills", ..] => true,
        [agent, "skills", ..] => agent.starts_with('.'),
        _ => false,
    }
}

/// A skill that does not load is still offered, under its folder's name, so that the user is told.
fn offer(snapshot: &Snapshot, path: String) -> Offer {
    let own_name = if path.is_empty() { snapshot.name.trim_end_matches(".git") } else { &path };
    let name = one_line(own_name.rsplit(['/', '\\']).next().unwrap_or_default());
    let mut offer = Offer { name, path, ..Offer::default() };
    offer.fault = read_frontmatter(snapshot, &mut offer).err();
    offer
}

/// Completes an offer, or leaves it as it is and says why it does not load.
fn read_frontmatter(snapshot: &Snapshot, offer: &mut Offer) -> Result<(), String> {
    let file = join(&offer.path, SKILL_FILE);
    let bytes = snapshot.read_through_links(&file).map_err(|error| error.to_string())?;
    let document = Document::parse(&bytes).map_err(|fault| fault.to_string())?;
    offer.description = one_line(&document.description().map_err(|fault| fault.to_string())?);
    if let Some(name) = document.field("name") {
        offer.name = one_line(&name);
    }
    offer.version = document.version_text();
    let internal = document.frontmatter.get("metadata").and_then(|it| it.get("internal"));
    offer.is_internal = internal.and_then(Node::switch) == Some(true);
    Ok(())
}
