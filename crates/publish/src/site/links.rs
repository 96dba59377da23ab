//! Where a link in a skill's Markdown leads on the site. One that leads nowhere is no link.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use percent_encoding::percent_decode_str;
use savoir_check::is_markdown;
use savoir_skill::tree::{File, Tree};
use savoir_skill::{SKILL_FILE, name};
use savoir_system::{digest, fs};

use super::markdown::{self, Anchors, Target};
use super::pages::SHOWN_BYTES;
use crate::Collection;
use crate::collection::Listed;

/// The skills, by their folder below the root.
pub(super) struct Folders<'a> {
    collection: &'a Collection,
    by_folder: HashMap<&'a str, &'a Listed>,
}

impl<'a> Folders<'a> {
    pub(super) fn of(collection: &'a Collection) -> Self {
        let by_folder = collection.skills.iter().map(|it| (it.relative.as_str(), it)).collect();
        Self { collection, by_folder }
    }

    /// The skill that holds a path below the root, and the path in that skill.
    fn owner(&self, path: &str) -> Option<(&'a Listed, String)> {
        let mut ends = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|it| it.0));
        ends.find_map(|end| {
            Some((*self.by_folder.get(&path[..end])?, path[end..].trim_start_matches('/').into()))
        })
    }

    /// `../name/…` is a skill of that name wherever it is, since skills are installed side by side.
    fn sibling(&self, path: &str) -> Option<(&'a Listed, String)> {
        let rest = path.strip_prefix("../")?;
        let (name, inside) = rest.split_once('/').unwrap_or((rest, ""));
        Some((self.collection.named(name)?, inside.into()))
    }
}

/// The links of one skill's pages.
pub(super) struct Links<'a> {
    folders: &'a Folders<'a>,
    skill: &'a Listed,
    /// By name: this skill, and those that it has linked to so far.
    trees: RefCell<HashMap<&'a str, Rc<Tree>>>,
    anchors: RefCell<HashMap<(&'a str, String), Anchors>>,
}

impl<'a> Links<'a> {
    pub(super) fn new(folders: &'a Folders<'a>, skill: &'a Listed, tree: &Tree) -> Self {
        let trees = HashMap::from([(skill.name.as_str(), Rc::new(tree.clone()))]).into();
        Self { folders, skill, trees, anchors: RefCell::default() }
    }

    /// The names of the other skills that its pages have linked to.
    pub(super) fn other_skills(&self) -> Vec<&'a str> {
        let mut names = Vec::from_iter(self.trees.borrow().keys().copied());
        names.retain(|name| *name != self.skill.name);
        names.sort_unstable();
        names
    }

    /// `url` is relative, and is written in the file `from`.
    pub(super) fn target(&self, from: &str, url: &str) -> Option<Target> {
        let (path, fragment) = url.split_once('#').unwrap_or((url, ""));
        let path = path.split('?').next().unwrap_or_default();
        let [path, fragment] =
            [path, fragment].map(|it| percent_decode_str(it).decode_utf8_lossy());
        if path.is_empty() {
            let anchor = self.anchor(self.skill, from, &fragment)?;
            return Some(Target { page: format!("#{anchor}"), image: None });
        }
        // Agents try a path from the page's folder, and from the top of the skill.
        let mut places =
            [from, SKILL_FILE].into_iter().flat_map(|from| self.places(&joined(from, &path)));
        places.find_map(|(skill, path)| self.target_in(skill, &path, &fragment))
    }

    /// What a path from the top of this skill may stand for.
    fn places(&self, path: &str) -> Vec<(&'a Listed, String)> {
        if !path.starts_with("..") {
            return vec![(self.skill, path.into())];
        }
        let below_root = joined(&format!("{}/{SKILL_FILE}", self.skill.relative), path);
        self.folders.owner(&below_root).into_iter().chain(self.folders.sibling(path)).collect()
    }

    fn target_in(&self, skill: &'a Listed, path: &str, fragment: &str) -> Option<Target> {
        let (path, tree) = (if path.is_empty() { SKILL_FILE } else { path }, self.tree(skill));
        let is_own = skill.name == self.skill.name;
        let base = if is_own { String::new() } else { format!("../{}/", skill.name) };
        let Some(file) = tree.0.get(path) else {
            let is_folder = tree.0.keys().any(|it| it.starts_with(&format!("{path}/")));
            return is_folder
                .then(|| Target { page: format!("{base}index.html#files"), image: None });
        };
        let page = if path == SKILL_FILE { "index.html".into() } else { page_of(path) };
        let anchor = self.anchor(skill, path, fragment).map(|it| format!("#{it}"));
        let page = format!("{base}{page}{}", anchor.unwrap_or_default());
        Some(Target { page, image: image_of(path, file).map(|image| base + &image) })
    }

    fn anchor(&self, skill: &'a Listed, path: &str, fragment: &str) -> Option<String> {
        if fragment.is_empty() || !is_markdown(path) {
            return None;
        }
        let tree = self.tree(skill);
        let file = tree.0.get(path).filter(|file| file.bytes.len() <= SHOWN_BYTES)?;
        let mut anchors = self.anchors.borrow_mut();
        let anchors = anchors.entry((&skill.name, path.into())).or_insert_with(|| {
            let text = super::hidden::Shown::new(&fs::decode(&file.bytes).text, false).text;
            markdown::render(&text, &|_| None).anchors
        });
        anchors.find(fragment).map(String::from)
    }

    fn tree(&self, skill: &'a Listed) -> Rc<Tree> {
        let read =
            || self.folders.collection.shareable.read(&skill.folder).unwrap_or_default().into();
        Rc::clone(self.trees.borrow_mut().entry(&skill.name).or_insert_with(read))
    }
}

/// The path that `target` leads to from `file`. It starts with `..` if that is above the top.
pub(super) fn joined(file: &str, target: &str) -> String {
    let mut parts = Vec::from_iter(file.split('/').filter(|part| !part.is_empty()));
    parts.pop();
    for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// A file is never served under its own name or type: HTML and SVG would run their scripts.
fn stem_of(path: &str) -> String {
    let readable = name::slug(path).replace(|c: char| !c.is_ascii(), "");
    format!("{readable}-{}", digest::short(path.as_bytes(), 12))
}

/// The page with a file's source, beside its skill's own.
pub(super) fn page_of(path: &str) -> String {
    format!("{}.html", stem_of(path))
}

pub(super) fn image_of(path: &str, file: &File) -> Option<String> {
    let kinds: [(&[u8], &str); 4] =
        [(b"\x89PNG", "png"), (b"\xff\xd8\xff", "jpg"), (b"GIF8", "gif"), (b"RIFF", "webp")];
    let (_, kind) = kinds.iter().find(|(magic, kind)| {
        file.bytes.starts_with(magic) && (*kind != "webp" || path.ends_with(".webp"))
    })?;
    Some(format!("{}.{kind}", stem_of(path)))
}
