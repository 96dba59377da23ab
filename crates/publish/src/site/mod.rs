//! A static catalogue of skills that is also a registry.

mod history;
mod markdown;
mod pages;

use std::path::Path;

use minijinja::Environment;
use rayon::prelude::*;
use savoir_check::Severity;
use savoir_check::audit::Audit;
use savoir_skill::text::shorten;
use savoir_skill::{DISCOVERY_SCHEMA, limits};
use savoir_system::{Error, Result, digest, fs};
use serde_json::{Value, json};

use self::history::History;
use crate::collection::Listed;
use crate::staging::{DRAFT_PREFIX, Staging};
use crate::{Collection, Package, Words, archive, package};

pub(crate) const MARKER: &str = ".savoir-site";
const REGISTRY: &str = ".well-known/agent-skills";
const FIXED: [(&str, &str); 4] = [
    (MARKER, "`savoir site` made this folder, and replaces its own files here.\n"),
    // GitHub Pages would otherwise hide `.well-known`.
    (".nojekyll", ""),
    ("savoir.css", include_str!("../../site/savoir.css")),
    ("savoir.js", include_str!("../../site/savoir.js")),
];

#[derive(Debug)]
pub struct Options {
    /// The name of the repository's folder, if none is given.
    pub title: Option<String>,
    pub words: Words,
    pub base_url: Option<String>,
}

struct Site<'a> {
    collection: &'a Collection,
    out: &'a Path,
    staging: Staging,
    templates: Environment<'static>,
    history: History,
}

/// Builds the site in `out`. On any failure, `out` is as it was.
pub fn build(collection: &Collection, options: &Options, out: &Path) -> Result<()> {
    check_place(collection, out)?;
    take_over(out)?;
    let templates = pages::templates(options, &collection.root)?;
    let site = Site {
        collection,
        out,
        templates,
        history: History::read(collection),
        staging: Staging::inside(out)?,
    };
    let entries: Vec<Value> =
        collection.skills.par_iter().map(|skill| site.publish(skill)).collect::<Result<_>>()?;
    let index = json!({"$schema": DISCOVERY_SCHEMA, "skills": entries});
    site.staging.write(&format!("{REGISTRY}/index.json"), format!("{index:#}\n"))?;
    site.write_index()?;
    FIXED.iter().try_for_each(|(name, text)| site.staging.write(name, text))?;
    site.staging
        .replace(&[&FIXED.map(|(name, _)| name)[..], &["skills", REGISTRY, "index.html"]].concat())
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

/// Refuses a folder that holds someone's files, and removes what an interrupted build left.
fn take_over(out: &Path) -> Result<()> {
    let (drafts, others): (Vec<_>, Vec<_>) = std::fs::read_dir(out)
        .into_iter()
        .flatten()
        .flatten()
        .partition(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
    let is_for_hosting_only =
        others.iter().all(|entry| entry.file_name() == ".git" || entry.file_name() == "CNAME");
    if !out.join(MARKER).exists() && !is_for_hosting_only {
        return Err(Error::refused(format!(
            "`{}` holds files that `savoir site` did not make",
            out.display()
        ))
        .with_hint("choose a new or an empty folder for `--out`"));
    }
    drafts.iter().try_for_each(|it| {
        std::fs::remove_dir_all(it.path()).map_err(|error| Error::io("remove", &it.path(), error))
    })
}

impl Site<'_> {
    /// Writes a skill's pages and archives, and returns its entry in the registry.
    fn publish(&self, skill: &Listed) -> Result<Value> {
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
        let name = &skill.name;
        // An upload wants the skill's folder in the zip, and the registry its files at the top.
        let upload = archive::zip(&package.tree, &format!("{name}/"))?;
        let served = archive::unprefixed(&upload, &package.tree)?;
        self.staging.write(&format!("skills/{name}/{name}.zip"), &upload)?;
        self.staging.write(&format!("{REGISTRY}/{name}.zip"), &served)?;
        self.write_pages(skill, &package, &audit, upload.len())?;
        let description = shorten(&skill.description, limits::DESCRIPTION_CHARS);
        Ok(json!({
            "name": name,
            "type": "archive",
            "description": description,
            "url": format!("{name}.zip"),
            "digest": digest::sha256(&served),
        }))
    }
}
