//! Finds the skills that a source offers.

use std::collections::{BTreeSet, HashMap, HashSet};

use savoir_skill::text::one_line;
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::{Result, fs};
use serde_json::Value;

use super::snapshot::{Snapshot, join};

const PLUGIN_FILES: [&str; 2] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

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
    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || last_part(&self.path) == name || self.path == name
    }

    /// What [`Self::is_named`] accepts, with its own name in lower case.
    pub(super) fn names(&self) -> [String; 3] {
        [self.name.to_ascii_lowercase(), last_part(&self.path).into(), self.path.clone()]
    }
}

pub(super) fn offers(snapshot: &Snapshot, under: &str, names: &[String]) -> Result<Vec<Offer>> {
    let under = snapshot.resolve(under)?;
    let all = skill_folders(snapshot, &under);
    let by_folder = by_folder_name(&all);
    let named = names.iter().map(|name| by_folder.get(name).cloned());
    let folders = match named.collect::<Option<Vec<_>>>() {
        Some(folders) if !folders.is_empty() => {
            snapshot.prefetch(
                folders.iter().flat_map(|folder| snapshot.below(folder)).map(|(_, path, _)| path),
            )?;
            folders
        }
        _ if names.is_empty() => intended(snapshot, &under, all)?,
        _ => all,
    };
    let files: Vec<String> = folders.iter().map(|folder| join(folder, SKILL_FILE)).collect();
    snapshot.prefetch(files.iter().map(String::as_str))?;
    let mut offers: Vec<Offer> =
        folders.into_iter().map(|folder| offer(snapshot, folder)).collect();
    let mut seen = HashSet::new();
    offers.retain(|offer| seen.insert(offer.name.clone()));
    Ok(offers)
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

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Every skill below `under` that is not inside another: visible and shallow ones first.
fn skill_folders(snapshot: &Snapshot, under: &str) -> Vec<String> {
    let inner = snapshot.below(under).filter(|(inner, ..)| !inner.split('/').any(files::is_litter));
    let folders: BTreeSet<&str> = inner
        .filter_map(|(inner, ..)| {
            if inner == SKILL_FILE {
                Some("")
            } else {
                inner.strip_suffix(SKILL_FILE)?.strip_suffix('/')
            }
        })
        .collect();
    let is_inside_another = |folder: &str| {
        (!folder.is_empty() && folders.contains(""))
            || folder.match_indices('/').any(|(end, _)| folders.contains(&folder[..end]))
    };
    let mut outer: Vec<&str> =
        folders.iter().copied().filter(|folder| !is_inside_another(folder)).collect();
    outer.sort_by_key(|folder| (folder.starts_with('.'), folder.matches('/').count()));
    outer.into_iter().map(|folder| join(under, folder)).collect()
}

/// Those that the author means to offer: what a plugin declares, or else what is in the usual
/// places, rather than among tests and examples.
fn intended(snapshot: &Snapshot, under: &str, all: Vec<String>) -> Result<Vec<String>> {
    let declared = declared(snapshot, under)?;
    let is_declared = |folder: &&String| {
        declared
            .iter()
            .any(|it| it.is_empty() || *folder == it || folder.starts_with(&format!("{it}/")))
    };
    let is_usual = |folder: &&String| {
        let parts: Vec<&str> = folder[under.len()..].trim_start_matches('/').split('/').collect();
        parts.len() == 1
            || parts[0] == "skills"
            || (parts[0].starts_with('.') && parts[1] == "skills")
    };
    let choices: [Vec<String>; 2] = [
        all.iter().filter(is_declared).cloned().collect(),
        all.iter().filter(is_usual).cloned().collect(),
    ];
    Ok(choices.into_iter().find(|it| !it.is_empty()).unwrap_or(all))
}

/// The folders that a plugin, or each plugin of a marketplace, says that its skills are in.
fn declared(snapshot: &Snapshot, under: &str) -> Result<Vec<String>> {
    let json = |path: String| -> Result<Option<Value>> {
        let bytes = snapshot
            .entries
            .contains_key(&path)
            .then(|| snapshot.read(&snapshot.resolve(&path)?))
            .transpose()?;
        let parsed = bytes.map(|bytes| serde_json::from_str(&fs::decode(&bytes).text)).transpose();
        parsed.map_err(|error| snapshot.refuse(&path, &format!("is not valid JSON: {error}")))
    };
    let marketplace = json(join(under, MARKETPLACE))?.unwrap_or_default();
    let root = join(under, marketplace["metadata"]["pluginRoot"].as_str().unwrap_or_default());
    let listed = marketplace["plugins"].as_array().into_iter().flatten();
    let mut plugins: Vec<(String, Option<Value>)> = listed
        .filter_map(|it| Some((join(&root, it["source"].as_str()?), Some(it.clone()))))
        .collect();
    plugins.extend(plugins.is_empty().then(|| (under.to_owned(), None)));

    let mut folders = Vec::new();
    for (base, mut manifest) in plugins {
        let base = snapshot.resolve(&base)?;
        for file in PLUGIN_FILES {
            if manifest.as_ref().is_none_or(|it| it["skills"].is_null()) {
                manifest = json(join(&base, file))?.or(manifest);
            }
        }
        let paths = match manifest.as_ref().map(|it| &it["skills"]) {
            None => continue,
            Some(Value::Array(paths)) => paths.iter().filter_map(Value::as_str).collect(),
            Some(other) => vec![other.as_str().unwrap_or("skills")],
        };
        for path in paths {
            folders.push(snapshot.resolve(&join(&base, path))?);
        }
    }
    Ok(folders)
}

fn offer(snapshot: &Snapshot, path: String) -> Offer {
    let own_name = if path.is_empty() { snapshot.name.trim_end_matches(".git") } else { &path };
    let name = one_line(own_name.rsplit(['/', '\\']).next().unwrap_or_default());
    let bytes = snapshot
        .resolve(&join(&path, SKILL_FILE))
        .and_then(|file| snapshot.read(&file))
        .map_err(|error| error.to_string());
    let read = bytes.and_then(|bytes| {
        let document = Document::parse(&bytes).map_err(|fault| fault.to_string())?;
        Ok(Offer {
            name: document.field("name").map_or(name.clone(), |it| one_line(&it)),
            description: one_line(&document.description().map_err(|fault| fault.to_string())?),
            version: document.version_text(),
            is_internal: document
                .frontmatter
                .get("metadata")
                .and_then(|it| it.get("internal"))
                .and_then(Node::switch)
                == Some(true),
            ..Offer::default()
        })
    });
    Offer {
        path,
        ..read.unwrap_or_else(|fault| Offer { name, fault: Some(fault), ..Offer::default() })
    }
}
