//! A site with a well-known index of skills, in version 0.1 or 0.2.

use std::sync::Arc;

use savoir_skill::SKILL_FILE;
use savoir_skill::text::one_line;
use savoir_skill::tree::{self, File, Tree};
use savoir_system::{Error, ErrorKind, Result, digest, fs};
use serde::Deserialize;
use url::Url;

use super::{Fetched, Offer, archive, layout};
use crate::address::Address;
use crate::http::Downloader;
use crate::source::is_inner_path;

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "$schema")]
    schema: Option<String>,
    skills: Vec<Listed>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    name: String,
    description: String,
    /// In version 0.1.
    files: Vec<String>,
    r#type: String,
    url: String,
    digest: String,
}

pub(crate) struct Site {
    index_url: Url,
    index: Index,
    downloader: Arc<Downloader>,
}

impl Site {
    pub(super) fn open(site: &Address, downloader: &Arc<Downloader>) -> Result<Self> {
        let base = Url::parse(&site.full).map_err(|error| site.failure(error))?;
        let above =
            base.path().split("/.well-known/").next().unwrap_or_default().trim_end_matches('/');
        for folder in ["agent-skills", "skills"] {
            let mut index_url = base.clone();
            index_url.set_path(&format!("{above}/.well-known/{folder}/index.json"));
            let address = Address::new(index_url.as_str());
            // Many hosts answer with a page for any path.
            let Some(text) = downloader
                .get(&address)?
                .map(|it| fs::decode(&it).text)
                .filter(|it| !it.trim_start().starts_with('<'))
            else {
                continue;
            };
            let invalid = |cause: String| {
                Error::invalid(format!("`{address}` is not an index that savoir reads: {cause}"))
                    .with_hint("upgrade savoir, or tell the site's author")
            };
            let index: Index =
                serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
            return match index.schema.as_ref().filter(|it| *it != savoir_skill::DISCOVERY_SCHEMA) {
                Some(schema) => Err(invalid(format!("its schema is `{schema}`"))),
                None => Ok(Self { index_url, index, downloader: Arc::clone(downloader) }),
            };
        }
        Err(Error::new(
            ErrorKind::NotFound,
            format!(
                "`{site}` has no `.well-known/agent-skills/index.json`, and is no git repository"
            ),
        )
        .with_hint("check the address: for a site, it is that of the first page, not of a skill's"))
    }

    pub(super) fn offers(&self) -> Vec<Offer> {
        let offer = |it: &Listed| Offer {
            name: one_line(&it.name),
            description: one_line(&it.description),
            path: it.name.clone(),
            ..Offer::default()
        };
        self.index.skills.iter().map(offer).collect()
    }

    pub(super) fn skill(&self, name: &str) -> Result<Fetched> {
        let site = Address::new(self.index_url.as_str());
        let listed = self.index.skills.iter().find(|it| it.name == name);
        let listed = listed.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("`{site}` no longer lists `{name}`"))
                .with_hint("remove the skill")
        })?;
        let refuse = |cause: String| {
            Error::refused(format!("`{name}` in `{site}` {cause}"))
                .with_hint("nothing was installed; tell the site's author")
        };
        let download = |url: &str| {
            let url = self
                .index_url
                .join(url)
                .ok()
                .filter(|it| it.scheme() == "https" || it.scheme() == self.index_url.scheme());
            self.downloader.require(&Address::new(
                url.ok_or_else(|| refuse("has a URL that is not on the web".into()))?.as_str(),
            ))
        };
        if name.is_empty() || name.contains('/') || !is_inner_path(name) {
            return Err(refuse("has a path for a name".into()));
        } else if self.index.schema.is_none() {
            let mut tree = Tree::default();
            for file in &listed.files {
                if file.is_empty()
                    || !is_inner_path(file)
                    || file.split('/').any(|part| part.eq_ignore_ascii_case(".git"))
                {
                    return Err(refuse(format!("lists the unsafe path `{file}`")));
                }
                let bytes = download(
                    &format!("./{name}/{file}")
                        .replace('%', "%25")
                        .replace('#', "%23")
                        .replace('?', "%3F"),
                )?;
                // This version of the index has no modes.
                tree.0.insert(file.clone(), File::new(&bytes[..], bytes.starts_with(b"#!")));
                tree::check_size(name, listed.files.len(), tree.size())?;
            }
            let complete = tree.0.contains_key(SKILL_FILE).then_some(Fetched {
                tree,
                commit: None,
                digest: None,
            });
            return complete.ok_or_else(|| refuse(format!("does not list a {SKILL_FILE}")));
        }
        let bytes = download(&listed.url)?;
        let digest = digest::sha256(&bytes);
        if digest != listed.digest {
            return Err(refuse(format!(
                "has a wrong digest: the index says `{}`, and the download is `{digest}`",
                listed.digest
            )));
        }
        let snapshot = match listed.r#type.as_str() {
            "skill-md" => archive::read(&format!("{name}/{SKILL_FILE}"), &bytes)?,
            "archive" => archive::read(name, &bytes)?,
            other => return Err(refuse(format!("has the unknown type `{other}`"))),
        };
        let folder = layout::offers(&snapshot, "", &[])?
            .into_iter()
            .next()
            .map(|offer| offer.path)
            .unwrap_or_default();
        snapshot.skills(&[&folder])?.remove(0)
    }
}
