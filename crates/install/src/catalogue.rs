//! The repositories in which a bare name is looked up, and that `search` ranks.

use std::path::PathBuf;
use std::time::Duration;

use savoir_clients::Machine;
use savoir_skill::SKILL_FILE;
use savoir_skill::tree::{File, Tree};
use savoir_system::fs::Lock;
use savoir_system::{Error, ErrorKind, Result, digest};

use crate::entry::default_name;
use crate::fetch::snapshot::join;
use crate::fetch::{Appetite, Fetcher, Offer, Remote, in_parallel};
use crate::source::Source;

const DEFAULT: [&str; 3] =
    ["openai/skills/skills/.curated", "openai/skills/skills/.experimental", "anthropics/skills"];
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);

/// Only the user's settings name them: a project could otherwise redirect a name.
fn sources(machine: &Machine) -> Result<Vec<Source>> {
    let locations = &machine.locations;
    let written =
        machine.settings()?.catalogues.clone()?.unwrap_or(DEFAULT.map(String::from).into());
    written.iter().map(|text| Source::parse(text, &locations.config, &locations.home)).collect()
}

/// The first catalogue that has a skill of this name.
pub(crate) fn find(machine: &Machine, fetcher: &Fetcher, name: &str) -> Result<Source> {
    for mut source in sources(machine)? {
        // One that fails is an error: going on could install another author's namesake.
        let offers = fetcher
            .open_typed(&mut source, Appetite::Some)?
            .offers(&source.path, &[name.into()])?;
        if offers.iter().any(|offer| offer.is_named(name)) {
            return Ok(Source { skill: Some(name.into()), ..source });
        }
    }
    Err(Error::new(ErrorKind::NotFound, format!("no catalogue has a skill named `{name}`"))
        .with_hint(format!("try `savoir search {name}`; for a folder, write `./{name}`")))
}

/// A catalogue's `SKILL.md` files, kept in the cache for the ranker.
pub struct Mirror {
    /// What to give to `savoir add`.
    pub source: String,
    pub folder: PathBuf,
    /// Why it could not be brought up to date.
    pub error: Option<Error>,
}

pub fn mirrors(machine: &Machine, fetcher: &Fetcher, refresh: bool) -> Result<Vec<Mirror>> {
    let cache = machine.locations.cache.join("catalogues");
    let _lock = Lock::acquire(&cache.join("lock"))?;
    Ok(in_parallel(&sources(machine)?, |source| {
        let name = source.short();
        let folder = cache.join(digest::short(name.as_bytes(), 16));
        let age = folder
            .metadata()
            .and_then(|it| it.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        let is_local = matches!(source.origin, crate::source::Origin::Local(_));
        let is_fresh = !is_local
            && !refresh
            && age.is_some_and(|age| age < FRESH_FOR || fetcher.network.offline);
        let error = if is_fresh { None } else { mirror(fetcher, source.clone(), &folder).err() };
        Mirror { source: name, folder, error }
    }))
}

fn mirror(fetcher: &Fetcher, mut source: Source, folder: &std::path::Path) -> Result<()> {
    let remote = fetcher.open_typed(&mut source, Appetite::Some)?;
    let mut tree = Tree::default();
    for offer in remote
        .offers(&source.path, &[])?
        .iter()
        .filter(|it| it.fault.is_none() && !it.is_internal && !default_name(&it.name).is_empty())
    {
        let bytes = match &*remote {
            Remote::Files(snapshot) => {
                snapshot.read(&snapshot.resolve(&join(&offer.path, SKILL_FILE))?)?
            }
            Remote::Site(_) => summary(offer).as_bytes().into(),
        };
        tree.0.insert(join(&default_name(&offer.name), SKILL_FILE), File::new(bytes, false));
    }
    let draft = folder.with_extension("draft");
    let _ = std::fs::remove_dir_all(&draft);
    let replaced = tree.write(&draft).and_then(|()| {
        let _ = std::fs::remove_dir_all(folder);
        std::fs::rename(&draft, folder)
    });
    replaced.map_err(|error| Error::io("write", folder, error))
}

fn summary(offer: &Offer) -> String {
    let [name, description] =
        [&offer.name, &offer.description].map(|text| savoir_skill::text::yaml_quoted(text));
    format!("---\nname: {name}\ndescription: {description}\n---\n")
}
