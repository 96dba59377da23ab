//! The groups by which a visitor narrows the list of skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use savoir_check::walk;
use savoir_skill::Document;
use savoir_skill::text::{fold, one_line, shorten};
use savoir_skill::yaml::Node;
use savoir_system::{git, path};

use crate::collection::Listed;

const LONGEST_NAME: usize = 60;
/// Folders whose names say nothing of the skills in them.
const PLAIN_FOLDERS: [&str; 4] = ["skills", "plugins", ".agents", ".claude"];

/// The category that a skill states, or else the folder above it.
pub(crate) fn own(document: &Document, relative: &str) -> Vec<String> {
    let stated = values(document, "category");
    let parent = relative.rsplit('/').skip(1).find(|it| !PLAIN_FOLDERS.contains(it));
    let parent = parent.map(|folder| label(folder.trim_start_matches('.')));
    if stated.is_empty() { Vec::from_iter(parent) } else { stated }
}

pub(crate) fn tags(document: &Document) -> Vec<String> {
    let lists = values(document, "tags").into_iter();
    lists.flat_map(|list| Vec::from_iter(list.split(',').map(label))).collect()
}

/// The texts of a key or of its list, under `metadata` or at the top.
fn values(document: &Document, key: &str) -> Vec<String> {
    let nested = document.frontmatter.get("metadata").and_then(|it| it.get(key));
    let Some(node) = nested.or(document.frontmatter.get(key)) else { return Vec::new() };
    let texts = node.items().iter().chain([node]).filter_map(Node::text).map(one_line);
    texts.filter(|text| !text.is_empty()).collect()
}

fn label(text: &str) -> String {
    shorten(&one_line(text), LONGEST_NAME).into()
}

/// Adds each skill's plugins, and the tags that it shares. A tag of one skill alone is no group.
pub(crate) fn complete(skills: &mut [Listed], root: &Path) {
    let root = path::real(root);
    let plugins = plugins(&root);
    let mut uses: HashMap<String, usize> = HashMap::new();
    for tag in skills.iter().flat_map(|skill| &skill.tags) {
        *uses.entry(fold(tag)).or_default() += 1;
    }
    // "Testing" and "testing" are one group, spelled as it first was.
    let mut spellings: HashMap<String, String> = HashMap::new();
    for skill in skills {
        let folder = root.join(&skill.relative);
        let in_plugins = folder.ancestors().take(2).filter_map(|it| plugins.get(it)).flatten();
        let shared = skill.tags.iter().filter(|tag| uses[&fold(tag)] > 1);
        let mut all = Vec::new();
        for name in skill.categories.iter().chain(in_plugins).chain(shared) {
            let name = spellings.entry(fold(name)).or_insert_with(|| label(name));
            if !name.is_empty() && *name != skill.name && !all.contains(name) {
                all.push(name.clone());
            }
        }
        skill.categories = all;
    }
}

/// The names and categories of a marketplace's plugins, by the real folders that they declare.
fn plugins(root: &Path) -> HashMap<PathBuf, Vec<String>> {
    let mut by_folder: HashMap<PathBuf, Vec<String>> = HashMap::new();
    for top in git::up_to_root(root) {
        for plugin in walk::marketplace(top) {
            for folder in &plugin.folders {
                let names = plugin.name.iter().chain(&plugin.category).cloned();
                by_folder.entry(top.join(folder)).or_default().extend(names);
            }
        }
    }
    by_folder
}
