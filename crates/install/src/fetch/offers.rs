//! Reads the skills of a source. `savoir_skill::layout` decides which of them it offers.

use std::collections::HashSet;

use savoir_skill::layout::{self, Standing};
use savoir_skill::text::one_line;
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, files};
use savoir_system::{Result, fs};

use super::snapshot::Snapshot;
use crate::inner_path::{join, last_part};

/// A skill that can be installed from a source.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// Its folder in the source.
    pub path: String,
    pub version: Option<String>,
    /// Why only those who ask for it by name get it.
    pub left_out: Option<&'static str>,
    /// Why it does not load.
    pub fault: Option<String>,
}

/// Why a skill is left out when a better placed one has its name.
pub(crate) const NAMESAKE: &str = "named like another";

impl Offer {
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || last_part(&self.path) == name || self.is_at(name)
    }

    /// `./` tells a folder at the top from a name.
    fn is_at(&self, path: &str) -> bool {
        self.path == path.trim_start_matches("./").trim_end_matches('/')
    }
}

/// The skill that `name` stands for, among `offers` in their own order.
pub(crate) fn named<'a>(offers: &'a [Offer], name: &str) -> Option<&'a Offer> {
    let matching = offers.iter().filter(|offer| offer.is_named(name));
    matching.min_by_key(|it| (it.left_out.is_some(), !it.name.eq_ignore_ascii_case(name)))
}

/// The skills below `under`, best placed first. With `names`, others may be missing.
pub(super) fn read(snapshot: &Snapshot, under: &str, names: &[String]) -> Result<Vec<Offer>> {
    let top = Top::of(snapshot, under)?;
    let folders = top.skill_folders();
    let names: HashSet<&str> = names.iter().map(String::as_str).collect();
    let is_named = |folder: &str| {
        let path = join(&top.folder, folder);
        names.contains(path.as_str()) || names.contains(last_part(&path))
    };
    // The top's folder says nothing of its name.
    let is_likely = |folder: &str| names.is_empty() || folder.is_empty() || is_named(folder);

    // One request: the rule's files, and all those of the skills that are about to be installed.
    let mut needed: Vec<String> = top.records().collect();
    for folder in folders.iter().filter(|folder| is_likely(folder)) {
        let path = join(&top.folder, folder);
        if is_named(folder) {
            needed.extend(snapshot.below(&path).map(|file| file.path.into()));
        }
        needed.push(join(&path, SKILL_FILE));
    }
    snapshot.prefetch(needed.iter().map(String::as_str))?;

    let mut skills: Vec<(&String, Standing)> =
        folders.iter().zip(layout::standings(&folders, &top)).collect();
    skills.sort_by_key(|(folder, standing)| (standing.place, folder.matches('/').count()));
    // A skill is nearly always in a folder of its own name, and then no other needs reading.
    let likely = top.offers(skills.iter().filter(|(folder, _)| is_likely(folder)))?;
    let offered = likely.iter().filter(|offer| offer.left_out.is_none());
    let found: HashSet<&str> = offered.flat_map(|it| [last_part(&it.path), &it.path]).collect();
    if names.is_subset(&found) { Ok(likely) } else { top.offers(skills.iter()) }
}

/// The folder of a source that is searched.
struct Top<'a> {
    snapshot: &'a Snapshot,
    folder: String,
}

impl<'a> Top<'a> {
    fn of(snapshot: &'a Snapshot, under: &str) -> Result<Self> {
        let folder = match wrapping_folder(snapshot) {
            Some(wrapper) if under.is_empty() => wrapper.into(),
            _ => snapshot.resolve(under)?,
        };
        Ok(Self { snapshot, folder })
    }

    /// Relative to the top.
    fn skill_folders(&self) -> Vec<String> {
        let files = self.snapshot.below(&self.folder).map(|file| file.relative);
        let folders = files.filter_map(folder_of_skill_file).filter(|it| !is_litter(it));
        folders.map(String::from).collect()
    }

    fn records(&self) -> impl Iterator<Item = String> {
        let paths = self.snapshot.below(&self.folder).map(|file| file.path);
        paths.filter(|path| layout::is_record(path)).map(String::from)
    }

    fn offers<'s>(
        &self,
        skills: impl Iterator<Item = &'s (&'s String, Standing)>,
    ) -> Result<Vec<Offer>> {
        let (paths, standings): (Vec<String>, Vec<Standing>) =
            skills.map(|(folder, standing)| (join(&self.folder, folder), *standing)).unzip();
        let files: Vec<String> = paths.iter().map(|path| join(path, SKILL_FILE)).collect();
        self.snapshot.prefetch(files.iter().map(String::as_str))?;
        let mut taken = HashSet::new();
        let mut offers = Vec::new();
        for (path, standing) in paths.into_iter().zip(standings) {
            let mut offer = offer(self.snapshot, path);
            if !standing.is_offered {
                offer.left_out = Some(standing.place.reason());
            } else if offer.left_out.is_none() && !taken.insert(offer.name.clone()) {
                offer.left_out = Some(NAMESAKE);
            }
            offers.push(offer);
        }
        Ok(offers)
    }
}

impl layout::Files for Top<'_> {
    fn text(&self, path: &str) -> Option<String> {
        let bytes = self.snapshot.read_through_links(&join(&self.folder, path)).ok()?;
        Some(fs::decode(&bytes).text)
    }

    fn real(&self, path: &str) -> Option<String> {
        let real = self.snapshot.resolve(&join(&self.folder, path)).ok()?;
        let below = std::path::Path::new(&real).strip_prefix(&self.folder).ok()?;
        Some(files::slashed(below))
    }
}

/// The one folder in which an archive holds all its files, as that of a repository does.
fn wrapping_folder(snapshot: &Snapshot) -> Option<&str> {
    snapshot.digest.as_ref()?;
    let mut paths = snapshot.entries.keys().filter(|path| !is_litter(path));
    let (first, _) = paths.next()?.split_once('/')?;
    paths.all(|path| path.split_once('/').is_some_and(|it| it.0 == first)).then_some(first)
}

fn is_litter(path: &str) -> bool {
    path.split('/').any(files::is_litter)
}

fn folder_of_skill_file(path: &str) -> Option<&str> {
    match path.strip_suffix(SKILL_FILE)? {
        "" => Some(""),
        folder => folder.strip_suffix('/'),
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
    if files::is_lfs_pointer(&bytes) {
        return Err("it is kept in Git LFS, which savoir does not fetch".into());
    }
    let document = Document::parse(&bytes).map_err(|fault| fault.to_string())?;
    offer.description = one_line(&document.description().map_err(|fault| fault.to_string())?);
    if let Some(name) = document.field("name") {
        offer.name = one_line(&name);
    }
    offer.version = document.version_text();
    let internal = document.frontmatter.get("metadata").and_then(|it| it.get("internal"));
    offer.left_out = (internal.and_then(Node::switch) == Some(true)).then_some("marked internal");
    Ok(())
}
