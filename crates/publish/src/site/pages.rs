//! Fills in the site's templates.

use std::collections::BTreeSet;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, Value};
use savoir_check::audit::Audit;
use savoir_check::{is_markdown, walk};
use savoir_clients::{Agent, folders};
use savoir_skill::SKILL_FILE;
use savoir_skill::files::is_script;
use savoir_skill::text::{fold, one_line, printable, shorten, tokens};
use savoir_skill::tree::File;
use savoir_system::{Error, Result, fs};
use serde_json::json;

use super::conduct::{self, Sources};
use super::hidden::{self, Shown};
use super::links::{Links, image_of, page_of};
use super::markdown::{self, Heading};
use super::versions::Version;
use super::{Options, Site, changes, source};
use crate::collection::Listed;
use crate::{Package, pack};

/// A larger file is only in the zip.
pub(super) const SHOWN_BYTES: usize = 1 << 20;
/// A page has a table of contents from this size, and this many headings.
const LONG_PAGE: (usize, usize) = (3000, 4);

/// What a skill's own page takes from the pages of its files.
#[derive(Default)]
struct Gathered<'a> {
    sources: Sources<'a>,
    hosts: BTreeSet<String>,
    /// Of the files other than `SKILL.md`.
    tokens: usize,
    /// In all its files, each with its page.
    hidden: Vec<serde_json::Value>,
}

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
        ("history.html", include_str!("../../site/history.html")),
        ("parts.html", include_str!("../../site/parts.html")),
    ] {
        templates.add_template(name, source).map_err(failed)?;
    }
    let folder =
        |agent: Agent| Ok(json!({"title": agent.title(), "folder": folders::of(agent.id())?.user}));
    templates.add_global(
        "agents",
        Value::from(Serde(Agent::all().map(folder).collect::<Result<Vec<_>>>()?)),
    );
    templates.add_filter("url_encoded", |text: &str| savoir_skill::files::url_encoded(text));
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
        let categories = BTreeSet::from_iter(skills.iter().flat_map(|it| &it.categories));
        let mut categories = Vec::from_iter(categories);
        categories.sort_by_cached_key(|name| fold(name));
        let context = json!({
            "root": "",
            "skills": skills.iter().map(card).collect::<Vec<_>>(),
            "categories": categories,
        });
        self.write_page("index.html", "index.html", context)
    }

    /// The skill's own page, one for each of its files, and one for its history.
    pub(super) fn write_pages(
        &self,
        skill: &Listed,
        package: &Package,
        audit: &Audit,
        versions: &[Version<'_>],
        zip_bytes: usize,
    ) -> Result<()> {
        let Package { tree, document, .. } = package;
        let links = Links::new(&self.folders, skill, tree);
        let mut gathered = Gathered::default();
        for (path, file) in &tree.0 {
            self.write_file_page(skill, path, file, &links, &mut gathered)?;
        }
        let releases = changes::releases(versions);
        if releases.len() > 1 {
            let context = json!({"root": "../../", "skill": card(skill), "releases": releases});
            self.write_page(
                &format!("skills/{}/history.html", skill.name),
                "history.html",
                context,
            )?;
        }

        let visible = |text| printable(&hidden::spell_out(text)).into_owned();
        let article = article(&visible(document.body()), SKILL_FILE, &links, &mut gathered);
        let catalog_tokens = tokens(skill.name.len() + skill.description.len());
        let files = tree.0.iter().map(|(path, file)| {
            let size = self.words.size(file.bytes.len());
            json!({"path": one_line(path), "page": page_of(path), "size": size})
        });
        let field = |key| document.field(key).map(|text| one_line(&text));
        let has_history = versions.iter().any(|it| it.commit.is_some() || it.number.is_some());
        let context = json!({
            "root": "../../",
            "skill": card(skill),
            "license": field("license").map(|text| shorten(&text, 80).into_owned()),
            "compatibility": field("compatibility"),
            "frontmatter": visible(document.text[..document.body_start].trim()),
            "source_page": page_of(SKILL_FILE),
            "article": article,
            "hidden": gathered.hidden,
            "uploadable": pack::is_uploadable(package),
            "zip_size": self.words.size(zip_bytes),
            "files": files.collect::<Vec<_>>(),
            "costs": cost_bars([catalog_tokens, tokens(document.body().len()), gathered.tokens]),
            "capabilities": conduct::capabilities(audit, &gathered.sources, &gathered.hosts),
            "findings": conduct::findings(audit, &gathered.sources, self.words),
            "releases": has_history.then_some(releases),
            "relations": self.relations.of_skill(skill, &links.other_skills()),
        });
        self.write_page(&format!("skills/{}/index.html", skill.name), "skill.html", context)
    }

    fn write_file_page<'a>(
        &self,
        skill: &Listed,
        path: &'a str,
        file: &File,
        links: &Links<'_>,
        gathered: &mut Gathered<'a>,
    ) -> Result<()> {
        let (page, image, decoded) = (page_of(path), image_of(path, file), fs::decode(&file.bytes));
        // A stray byte must not keep a page or a script from its reader.
        let is_text = is_markdown(path)
            || is_script(path, &file.bytes)
            || !(decoded.damaged || decoded.text.contains('\0'));
        let is_shown = is_text && image.is_none() && file.bytes.len() <= SHOWN_BYTES;
        let shown = is_shown.then(|| Shown::new(&decoded.text, is_markdown(path)));
        let mut hidden = shown.as_ref().map(source::hidden_passages).unwrap_or_default();
        for passage in &mut hidden {
            (passage["page"], passage["file"]) = (json!(page), json!(one_line(path)));
        }
        // The skill's own page shows its instructions.
        let prose = shown.as_ref().filter(|_| is_markdown(path) && path != SKILL_FILE);
        let context = json!({
            "root": "../../",
            "skill": card(skill),
            "path": one_line(path),
            "size": self.words.size(file.bytes.len()),
            "source": shown.as_ref().map(source::render),
            "article": prose.map(|shown| article(&shown.text, path, links, gathered)),
            "hidden": hidden,
            "image": image,
        });
        self.write_page(&format!("skills/{}/{page}", skill.name), "file.html", context)?;
        if let Some(image) = image {
            self.staging.write(&format!("skills/{}/{image}", skill.name), &file.bytes)?;
        }
        gathered.sources.extend(shown.filter(|it| !it.text.is_empty()).map(|_| path));
        gathered.tokens +=
            if is_text && path != SKILL_FILE { tokens(decoded.text.len()) } else { 0 };
        gathered.hidden.extend(hidden);
        Ok(())
    }
}

/// The Markdown of the file at `path`, with its table of contents if it is long.
fn article(
    text: &str,
    path: &str,
    links: &Links<'_>,
    gathered: &mut Gathered<'_>,
) -> serde_json::Value {
    let rendered = markdown::render(text, &|url| links.target(path, url));
    gathered.hosts.extend(rendered.hosts);
    let is_long = text.len() >= LONG_PAGE.0 && rendered.headings.len() >= LONG_PAGE.1;
    json!({"html": rendered.html, "contents": is_long.then(|| contents(rendered.headings))})
}

/// The two highest levels, numbered from 1, and without the title of the whole page.
fn contents(mut headings: Vec<Heading>) -> Vec<Heading> {
    if headings[1..].iter().all(|heading| heading.level > headings[0].level) {
        headings.remove(0);
    }
    let top = headings.iter().map(|heading| heading.level).min().unwrap_or(1);
    headings.iter_mut().for_each(|heading| heading.level -= top - 1);
    headings.retain(|heading| heading.level <= 2);
    headings
}

fn card(skill: &Listed) -> serde_json::Value {
    json!({
        "name": skill.name,
        "description": skill.description,
        "version": skill.version,
        "categories": skill.categories,
    })
}

/// Each cost with the width of its bar, as a percentage of the widest.
fn cost_bars(costs: [usize; 3]) -> [serde_json::Value; 3] {
    let widest = costs.into_iter().max().unwrap_or(0).max(1);
    costs.map(|cost| json!({"tokens": cost, "width": (100 * cost).div_ceil(widest)}))
}
