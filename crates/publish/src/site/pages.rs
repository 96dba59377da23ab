//! Fills in the site's templates.

use std::collections::{BTreeSet, HashMap};

use minijinja::value::Serde;
use minijinja::{Environment, Value};
use savoir_check::audit::Audit;
use savoir_check::is_markdown;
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
    Error::invalid(format!("cannot render a page: {error}"))
}

pub(super) fn templates(options: &Options) -> Result<Environment<'static>> {
    let url = options.base_url.as_deref().map(|it| it.trim_end_matches('/'));
    // It goes into commands that people paste.
    let is_plain = |url: &str| {
        url.starts_with("http")
            && url.contains("://")
            && url.chars().all(|c| c.is_alphanumeric() || ":/.-_~%".contains(c))
    };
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
    templates.add_global("title", options.title.clone());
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
        self.write_page("index.html", "index.html", json!({"root": "", "skills": skills.iter().map(card).collect::<Vec<_>>(), "categories": categories}))
    }

    pub(super) fn write_pages(
        &self,
        skill: &Listed,
        package: &Package,
        audit: &Audit,
        zip_bytes: usize,
    ) -> Result<()> {
        let (tree, document, folder) =
            (&package.tree, &package.document, format!("skills/{}", skill.name));
        let addresses: HashMap<&str, Address> =
            tree.0.iter().map(|(path, file)| (path.as_str(), address(path, file))).collect();
        let size = |bytes: usize| fs::human_size(bytes as u64);
        let mut resource_tokens = 0;
        for (path, file) in tree.0.iter().filter(|(path, _)| *path != SKILL_FILE) {
            let Address { page, image } = &addresses[path.as_str()];
            let text = Some(fs::decode(&file.bytes))
                .filter(|it| !it.damaged && !it.text.contains('\0'))
                .map(|it| it.text);
            resource_tokens += tokens(text.as_ref().map_or(0, String::len));
            let text = text.as_deref().filter(|it| it.len() <= SHOWN_BYTES).map(printable);
            let html = text
                .as_ref()
                .filter(|_| is_markdown(path))
                .map(|it| markdown::render(it, path, &addresses));
            let context = json!({"root": "../../", "skill": card(skill), "path": one_line(path), "size": size(file.bytes.len()), "text": text, "html": html, "image": image});
            self.write_page(&format!("{folder}/{page}"), "file.html", context)?;
            image.iter().try_for_each(|image| {
                self.staging.write(&format!("{folder}/{image}"), &file.bytes)
            })?;
        }
        let costs = [
            tokens(skill.name.len() + skill.description.len()),
            tokens(document.body().len()),
            resource_tokens,
        ];
        let widest = costs.into_iter().max().unwrap_or(0).max(1);
        let link = |(path, file): (&String, &File)| json!({"path": one_line(path), "page": addresses[path.as_str()].page, "size": size(file.bytes.len())});
        let capability = |(kind, details): (_, Vec<String>)| json!({"kind": kind, "more": details.len().saturating_sub(SHOWN_DETAILS), "details": details[..details.len().min(SHOWN_DETAILS)]});
        let context = json!({
            "root": "../../",
            "skill": card(skill),
            "license": document.field("license").map(|it| shorten(&one_line(&it), 80).into_owned()),
            "html": markdown::render(&printable(document.body()), SKILL_FILE, &addresses),
            "uploadable": pack::is_uploadable(package),
            "zip_size": size(zip_bytes),
            "files": tree.0.iter().map(link).collect::<Vec<_>>(),
            "costs": costs.map(|cost| json!({"tokens": cost, "width": (100 * cost).div_ceil(widest)})),
            "capabilities": audit.summary().into_iter().map(capability).collect::<Vec<_>>(),
            "findings": audit.report.diagnostics.iter().take(SHOWN_DETAILS).collect::<Vec<_>>(),
            "releases": self.history.of(skill),
        });
        self.write_page(&format!("{folder}/index.html"), "skill.html", context)
    }
}

fn card(skill: &Listed) -> serde_json::Value {
    json!({"name": skill.name, "description": skill.description, "version": skill.version, "category": skill.category})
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
