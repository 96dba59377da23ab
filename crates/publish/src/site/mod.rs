//! A static catalogue of skills that is also a registry.

mod changes;
mod conduct;
mod hidden;
mod history;
mod links;
mod markdown;
mod pages;
mod related;
mod search;
mod source;
mod versions;

use std::path::Path;

use minijinja::Environment;
use rayon::prelude::*;
use savoir_check::Severity;
use savoir_check::audit::Audit;
use savoir_skill::text::shorten;
use savoir_skill::tree::Tree;
use savoir_skill::{DISCOVERY_SCHEMA, limits, version_address};
use savoir_system::{Error, Result, digest, fs};
use serde_json::{Value, json};

use self::history::History;
use self::links::Folders;
use self::related::Relations;
use self::versions::Version;
use crate::archive::Zipper;
use crate::collection::Listed;
use crate::staging::{DRAFT_PREFIX, Staging};
use crate::{Collection, Package, Words, package};

/// The skills whose old files come from one git command.
const BATCH: usize = 64;
const SEARCH_INDEX: &str = "words.js";
pub(crate) const MARKER: &str = ".savoir-site";
const REGISTRY: &str = ".well-known/agent-skills";
const FIXED: [(&str, &str); 6] = [
    (MARKER, "`savoir site` made this folder, and replaces its own files here.\n"),
    // GitHub Pages would otherwise hide `.well-known`.
    (".nojekyll", ""),
    ("savoir.css", include_str!("../../site/savoir.css")),
    ("savoir.js", include_str!("../../site/savoir.js")),
    ("search.js", include_str!("../../site/search.js")),
    ("list.js", include_str!("../../site/list.js")),
];

#[derive(Debug)]
pub struct Options {
    /// The name of the repository's folder, if none is given.
    pub title: Option<String>,
    pub words: Words,
    pub base_url: Option<String>,
    /// How many earlier versions of each skill are shown and served.
    pub versions: usize,
}

struct Site<'a> {
    collection: &'a Collection,
    out: &'a Path,
    staging: Staging,
    templates: Environment<'static>,
    words: &'a Words,
    folders: Folders<'a>,
    relations: Relations<'a>,
}

/// Builds the site in `out`. On any failure, `out` is as it was.
pub fn build(collection: &Collection, options: &Options, out: &Path) -> Result<()> {
    check_place(collection, out)?;
    check_owner(out)?;
    let (templates, staging) =
        (pages::templates(options, &collection.root)?, Staging::inside(out)?);
    let index = search::index(collection);
    staging.write(SEARCH_INDEX, search::script(&index))?;
    let (folders, relations) = (Folders::of(collection), Relations::of(collection, &index));
    drop(index);
    let words = &options.words;
    let site = Site { collection, out, staging, templates, words, folders, relations };

    let history = History::read(collection, options.versions);
    let batches = collection.skills.par_chunks(BATCH).map(|batch| {
        let pasts = versions::read(collection, batch, &history)?;
        batch.par_iter().zip(pasts).map(|(skill, past)| site.publish(skill, past)).collect()
    });
    let entries = batches.collect::<Result<Vec<Vec<Value>>>>()?.concat();
    let index = json!({"$schema": DISCOVERY_SCHEMA, "skills": entries});
    site.staging.write(&format!("{REGISTRY}/index.json"), format!("{index:#}\n"))?;
    site.write_index()?;
    FIXED.iter().try_for_each(|(name, text)| site.staging.write(name, text))?;
    let built = ["skills", REGISTRY, SEARCH_INDEX, "index.html"];
    site.staging.replace(&[&FIXED.map(|(name, _)| name)[..], &built].concat())
}

/// A clone can commit the marker, and make `out` a link. Neither may turn the build on its sources.
fn check_place(collection: &Collection, out: &Path) -> Result<()> {
    collection.confinement.check(&out.join(REGISTRY))?;
    let Ok(real_out) = fs::canonicalize(out) else { return Ok(()) };
    let is_in_out = |folder| fs::canonicalize(folder).is_ok_and(|it| it.starts_with(&real_out));
    if out.join(MARKER).exists() && collection.skills.iter().any(|skill| is_in_out(&skill.folder)) {
        let message = format!("`{}` holds the skills that are to be published", out.display());
        return Err(
            Error::refused(message).with_hint("choose a new or an empty folder for `--out`")
        );
    }
    Ok(())
}

/// Refuses a folder that holds someone's files.
fn check_owner(out: &Path) -> Result<()> {
    let entries = std::fs::read_dir(out).into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_for_hosting_only =
        names.all(|name| name == ".git" || name == "CNAME" || name.starts_with(DRAFT_PREFIX));
    if !out.join(MARKER).exists() && !is_for_hosting_only {
        return Err(Error::refused(format!(
            "`{}` holds files that `savoir site` did not make",
            out.display()
        ))
        .with_hint("choose a new or an empty folder for `--out`"));
    }
    Ok(())
}

impl Site<'_> {
    /// Writes a skill's pages and archives, and returns its entry in the registry.
    fn publish(&self, skill: &Listed, past: Vec<Version<'_>>) -> Result<Value> {
        let package = Package::read(&skill.folder, &self.collection.shareable, self.out)?;
        let audit = Audit::of(Path::new(""), &package.tree);
        if let Some(secret) = package::secrets(&audit).find(|it| it.severity == Severity::Error) {
            let place = skill.folder.join(&secret.file);
            return Err(Error::refused(format!(
                "`{}`, line {}: {}",
                place.display(),
                secret.line,
                secret.message
            ))
            .with_hint("remove it from the skill, and revoke it"));
        }
        let (name, mut zipper) = (&skill.name, Zipper::default());
        // An upload wants the skill's folder in the zip, and the registry its files at the top.
        let upload = zipper.zip(&package.tree, &format!("{name}/"))?;
        self.staging.write(&format!("skills/{name}/{name}.zip"), &upload)?;

        let versions = versions::up_to(&package.tree, past);
        let mut archives = Vec::new();
        // Newest first. Two versions that differ only in a mode have one address.
        for version in &versions {
            let url = address_of(&version.tree);
            if !archives.iter().any(|it: &Value| it["url"] == url) {
                let zip = zipper.zip(&version.tree, "")?;
                self.staging.write(&format!("{REGISTRY}/{url}"), &zip)?;
                archives.push(
                    json!({"version": version.number, "url": url, "digest": digest::sha256(&zip)}),
                );
            }
        }
        let (latest, url) = (archives.remove(0), address_of(&package.tree));
        self.staging.copy(&format!("{REGISTRY}/{url}"), &format!("{REGISTRY}/{name}.zip"))?;
        self.write_pages(skill, &package, &audit, &versions, upload.len())?;
        Ok(json!({
            "name": name,
            "type": "archive",
            "description": shorten(&skill.description, limits::DESCRIPTION_CHARS),
            "url": url,
            "digest": latest["digest"],
            "earlier": archives,
        }))
    }
}

/// From the registry's index. It depends on the files alone, so every build gives the same.
fn address_of(tree: &Tree) -> String {
    version_address(&tree.hash()).unwrap_or_default()
}
