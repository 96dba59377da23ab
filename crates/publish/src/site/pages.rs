//! Fills in the site's templates.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, Value};
use savoir_check::audit::{Audit, Kind};
use savoir_check::{is_markdown, walk};
use savoir_clients::{Agent, folders};
use savoir_skill::text::{one_line, printable, shorten, tokens};
use savoir_skill::tree::File;
use savoir_skill::{SKILL_FILE, name};
use savoir_system::{Error, Result, digest, fs};
use serde_json::json;

use super::markdown::{self, Address};
use super::{Options, Site};
use crate::collection::Listed;
use crate::{Package, pack};

/// A larger file is only in the zip.
const SHOWN_BYTES: usize = 1 << 20;
/// Details shown of each kind of capability, and findings shown.
const SHOWN_DETAILS: usize = 12;

fn failed(error: minijinja::Error) -> Error {
    Error::invalid(format!("cannot render a page: {error}")).with_cause(error)
}

/// The address goes into commands that people paste, so a shell must find nothing special in it.
fn is_plain(url: &str) -> bool {
    url.starts_with("http")
        && url.contains("://")
        && url.chars().all(|c| c.is_alphanumeric() || ":/.-_~%".contains(c))
}

pub(super) fn templates(options: &Options, root: &Path) -> Result<Environment<'static>> {
    let url = options.base_url.as_deref().map(|it| it.trim_end_matches('/'));
    if url.is_some_and(|it| !is_plain(it)) {
        return Err(Error::invalid("`--base-url` is not a plain web address")
            .with_hint("write it as `https://example.com/skills`"));
    }
    let mut templates = Environment::new();
    for (name, source) in [
        ("base.html", include_str!("../../site/base.html")),
        ("index.html", include_str!("../../site/index.html")),
        ("skill.html", include_str!("../../site/skill.html")),
        ("file.html", include_str!("../../site/file.html")),
    ] {
        templates.add_template(name, source).map_err(failed)?;
    }
    let folder =
        |agent: Agent| Ok(json!({"title": agent.title(), "folder": folders::of(agent.id())?.user}));
    templates.add_global(
        "agents",
        Value::from(Serde(Agent::all().map(folder).collect::<Result<Vec<_>>>()?)),
    );
    templates.add_global("t", Value::from(Serde(&options.words)));
    templates.add_global("title", options.title.clone().unwrap_or_else(|| walk::folder_name(root)));
    templates.add_global("base_url", url.map(String::from));
    Ok(templates)
}

impl Site<'_> {
    fn write_page(&self, entry: &str, template: &str, context: serde_json::Value) -> Result<()> {
        let page = self.templates.get_template(template).and_then(|it| it.render(Serde(context)));
        self.staging.write(entry, page.map_err(failed)?)
    }

    pub(super) fn write_index(&self) -> Result<()> {
        let skills = &self.collection.skills;
        let categories: BTreeSet<&String> = skills.iter().flat_map(|it| &it.category).collect();
        let context = json!({
            "root": "",
            "skills": skills.iter().map(card).collect::<Vec<_>>(),
            "categories": categories,
        });
        self.write_page("index.html", "index.html", context)
    }

    /// The skill's own page, and one for each of its other files.
    pub(super) fn write_pages(
        &self,
        skill: &Listed,
        package: &Package,
        audit: &Audit,
        zip_bytes: usize,
    ) -> Result<()> {
        let Package { tree, document, .. } = package;
        let addresses: HashMap<&str, Address> =
            tree.0.iter().map(|(path, file)| (path.as_str(), address(path, file))).collect();
        let mut resource_tokens = 0;
        for (path, file) in tree.0.iter().filter(|(path, _)| *path != SKILL_FILE) {
            resource_tokens += self.write_file_page(skill, path, file, &addresses)?;
        }
        let catalog_tokens = tokens(skill.name.len() + skill.description.len());
        let costs = [catalog_tokens, tokens(document.body().len()), resource_tokens];
        let files = tree.0.iter().map(|(path, file)| file_link(path, file, &addresses[&**path]));
        let license = document.field("license");
        let context = json!({
            "root": "../../",
            "skill": card(skill),
            "license": license.map(|text| shorten(&one_line(&text), 80).into_owned()),
            "html": markdown::render(&printable(document.body()), SKILL_FILE, &addresses),
            "uploadable": pack::is_uploadable(package),
            "zip_size": size(zip_bytes),
            "files": files.collect::<Vec<_>>(),
            "costs": cost_bars(costs),
            "capabilities": audit.summary().into_iter().map(capability).collect::<Vec<_>>(),
            "findings": audit.report.diagnostics.iter().take(SHOWN_DETAILS).collect::<Vec<_>>(),
            "releases": self.history.of(skill),
        });
        self.write_page(&format!("skills/{}/index.html", skill.name), "skill.html", context)
    }

    /// Returns the file's cost in tokens, which is nothing for a binary one.
    fn write_file_page(
        &self,
        skill: &Listed,
        path: &str,
        file: &File,
        addresses: &HashMap<&str, Address>,
    ) -> Result<usize> {
        let Address { page, image } = &addresses[path];
        let decoded = fs::decode(&file.bytes);
        let text = Some(&*decoded.text).filter(|text| !decoded.damaged && !text.contains('\0'));
        let shown = text.filter(|text| text.len() <= SHOWN_BYTES).map(printable);
        let markdown = shown.as_ref().filter(|_| is_markdown(path));
        let context = json!({
            "root": "../../",
            "skill": card(skill),
            "path": one_line(path),
            "size": size(file.bytes.len()),
            "text": shown,
            "html": markdown.map(|text| markdown::render(text, path, addresses)),
            "image": image,
        });
        self.write_page(&format!("skills/{}/{page}", skill.name), "file.html", context)?;
        if let Some(image) = image {
            self.staging.write(&format!("skills/{}/{image}", skill.name), &file.bytes)?;
        }
        Ok(tokens(text.map_or(0, str::len)))
    }
}

fn size(bytes: usize) -> String {
    fs::human_size(bytes as u64)
}

fn card(skill: &Listed) -> serde_json::Value {
    json!({
        "name": skill.name,
        "description": skill.description,
        "version": skill.version,
        "category": skill.category,
    })
}

fn file_link(path: &str, file: &File, address: &Address) -> serde_json::Value {
    json!({"path": one_line(path), "page": address.page, "size": size(file.bytes.len())})
}

/// Each cost with the width of its bar, as a percentage of the widest.
fn cost_bars(costs: [usize; 3]) -> [serde_json::Value; 3] {
    let widest = costs.into_iter().max().unwrap_or(0).max(1);
    costs.map(|cost| json!({"tokens": cost, "width": (100 * cost).div_ceil(widest)}))
}

fn capability((kind, details): (Kind, Vec<String>)) -> serde_json::Value {
    let (shown, more) = details.split_at(details.len().min(SHOWN_DETAILS));
    json!({"kind": kind, "more": more.len(), "details": shown})
}

/// A file is never served under its own name or type: HTML and SVG would run their scripts.
fn address(path: &str, file: &File) -> Address {
    if path == SKILL_FILE {
        return Address { page: "index.html#instructions".into(), image: None };
    }
    let readable = name::slug(path).replace(|c: char| !c.is_ascii(), "");
    let stem = format!("{readable}-{}", digest::short(path.as_bytes(), 12));
    let kinds: [(&[u8], &str); 4] =
        [(b"\x89PNG", "png"), (b"\xff\xd8\xff", "jpg"), (b"GIF8", "gif"), (b"RIFF", "webp")];
    let kind = kinds.iter().find(|(magic, kind)| {
        file.bytes.starts_with(magic) && (*kind != "webp" || path.ends_with(".webp"))
    });
    Address { page: format!("{stem}.html"), image: kind.map(|(_, kind)| format!("{stem}.{kind}")) }
}
