//! The repositories in which a bare name is looked up, and that `search` ranks.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use savoir_clients::Machine;
use savoir_skill::SKILL_FILE;
use savoir_skill::tree::{File, Tree};
use savoir_system::fs::Lock;
use savoir_system::{Error, ErrorKind, Result, digest};
use tracing::debug;

use crate::entry::default_name;
use crate::fetch::{Extent, Fetcher, Offer, Remote, in_parallel};
use crate::inner_path::join;
use crate::source::{Origin, Source};

const DEFAULT: [&str; 3] =
    ["openai/skills/skills/.curated", "openai/skills/skills/.experimental", "anthropics/skills"];
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);

/// Only the user's settings name them: a project could otherwise redirect a name.
fn sources(machine: &Machine) -> Result<Vec<Source>> {
    let locations = &machine.locations;
    let written: Vec<String> =
        machine.settings()?.value("catalogues")?.unwrap_or(DEFAULT.map(String::from).into());
    written.iter().map(|text| Source::parse(text, &locations.config, &locations.home)).collect()
}

/// The first catalogue that has a skill of this name.
pub(crate) fn find(machine: &Machine, fetcher: &Fetcher, name: &str) -> Result<Source> {
    for mut source in sources(machine)? {
        // One that fails is an error: going on could install another author's namesake.
        let offers = fetcher
            .open_typed(&mut source, Extent::OnDemand)?
            .offers(&source.path, &[name.into()])?;
        if offers.iter().any(|offer| offer.is_named(name)) {
            debug!(name, catalogue = source.short(), "found in a catalogue");
            return Ok(Source { skill: Some(name.into()), ..source });
        }
    }
    Err(Error::new(ErrorKind::NotFound, format!("no catalogue has a skill named `{name}`"))
        .with_hint(format!("try `savoir search {name}`; for a folder, write `./{name}`")))
}

/// A catalogue's `SKILL.md` files, kept in the cache for the ranker.
pub(crate) struct Mirror {
    /// What to give to `savoir add`.
    pub(crate) source: String,
    pub(crate) folder: PathBuf,
    /// Why it could not be brought up to date.
    pub(crate) error: Option<Error>,
}

/// The mirror of each catalogue. With `refresh`, even a fresh one is fetched again.
pub(crate) fn mirrors(machine: &Machine, fetcher: &Fetcher, refresh: bool) -> Result<Vec<Mirror>> {
    let cache = machine.locations.cache.join("catalogues");
    let _lock = Lock::acquire(&cache.join("lock"))?;
    Ok(in_parallel(&sources(machine)?, |source| {
        let name = source.short();
        let folder = cache.join(digest::short(name.as_bytes(), 16));
        // Reading a local catalogue again costs little.
        let is_local = matches!(source.origin, Origin::Local(_));
        let is_fresh = !is_local
            && !refresh
            && age(&folder).is_some_and(|age| age < FRESH_FOR || fetcher.network.offline);
        debug!(catalogue = name, ?folder, is_fresh, "checked a mirror");
        let error = if is_fresh { None } else { update(fetcher, source.clone(), &folder).err() };
        Mirror { source: name, folder, error }
    }))
}

fn age(folder: &Path) -> Option<Duration> {
    folder.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn update(fetcher: &Fetcher, mut source: Source, folder: &Path) -> Result<()> {
    let remote = fetcher.open_typed(&mut source, Extent::OnDemand)?;
    let mut tree = Tree::default();
    for offer in remote.offers(&source.path, &[])? {
        let name = default_name(&offer.name);
        if offer.fault.is_some() || offer.left_out.is_some() || name.is_empty() {
            continue;
        }
        let bytes = match &*remote {
            Remote::Files(files) => files.read_through_links(&join(&offer.path, SKILL_FILE))?,
            Remote::Site(_) => summary(&offer).as_bytes().into(),
        };
        tree.0.insert(join(&name, SKILL_FILE), File::new(bytes, false));
    }
    replace_folder(folder, &tree).map_err(|error| Error::io("write", folder, error))
}

/// Written beside its place first, so that half a mirror is never taken for a fresh one.
fn replace_folder(folder: &Path, tree: &Tree) -> io::Result<()> {
    let draft = folder.with_extension("draft");
    let _ = std::fs::remove_dir_all(&draft);
    tree.write(&draft)?;
    let _ = std::fs::remove_dir_all(folder);
    savoir_system::fs::rename(&draft, folder)
}

/// A `SKILL.md` made from a site's index, which saves a download for each skill.
fn summary(offer: &Offer) -> String {
    let [name, description] =
        [&offer.name, &offer.description].map(|text| savoir_skill::text::yaml_quoted(text));
    format!("---\nname: {name}\ndescription: {description}\n---\n")
}
