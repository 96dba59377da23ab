//! A site with a well-known index of skills, in version 0.1 or 0.2.

use std::sync::Arc;

use savoir_skill::text::one_line;
use savoir_skill::tree::{self, File, Tree};
use savoir_skill::{SKILL_FILE, version_address};
use savoir_system::{Error, ErrorKind, Result, digest, fs};
use serde::{Deserialize, Deserializer};
use tracing::debug;
use url::Url;

use super::{Fetched, Offer, archive, offers};
use crate::address::Address;
use crate::http::Downloader;
use crate::inner_path;
use crate::lockfile::Locked;

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "$schema")]
    /// Version 0.1 has none.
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
    /// This and the rest are in version 0.2.
    r#type: String,
    url: String,
    digest: String,
    /// savoir's own key.
    #[serde(deserialize_with = "if_readable")]
    earlier: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Earlier {
    url: String,
    digest: String,
}

/// Another tool may give the key another shape.
fn if_readable<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<Earlier>, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(value)?).unwrap_or_default())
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
        // The second is the older name.
        for folder in ["agent-skills", "skills"] {
            let mut index_url = base.clone();
            index_url.set_path(&format!("{above}/.well-known/{folder}/index.json"));
            if let Some(index) = Index::get(&Address::new(index_url.as_str()), downloader)? {
                return Ok(Self { index_url, index, downloader: Arc::clone(downloader) });
            }
        }
        let message = format!(
            "`{site}` has no `.well-known/agent-skills/index.json`, and is no git repository"
        );
        Err(Error::new(ErrorKind::NotFound, message).with_hint(
            "check the address: for a site, it is that of the first page, not of a skill's",
        ))
    }

    pub(super) fn offers(&self) -> Vec<Offer> {
        let offers = self.index.skills.iter().map(|listed| Offer {
            name: one_line(&listed.name),
            description: one_line(&listed.description),
            path: listed.name.clone(),
            ..Offer::default()
        });
        offers.collect()
    }

    pub(super) fn skill(&self, name: &str) -> Result<Fetched> {
        let Some(listed) = self.index.skills.iter().find(|it| it.name == name) else {
            let message = format!("`{}` no longer lists `{name}`", self.address());
            return Err(Error::new(ErrorKind::NotFound, message).with_hint("remove the skill"));
        };
        if name.is_empty() || name.contains('/') || !inner_path::is_safe(name) {
            return Err(self.refuse(listed, "has a path for a name"));
        }
        match self.index.schema {
            None => self.file_by_file(listed),
            Some(_) => self.in_one_download(listed),
        }
    }

    /// A locked version that is no longer the latest, if the site still serves it.
    pub(super) fn earlier(&self, locked: &Locked) -> Option<Fetched> {
        // A skill that was installed under another name has another hash, and the same archive.
        let mut listed = self.index.skills.iter().flat_map(|it| &it.earlier);
        let listed = listed.find(|it| Some(&it.digest) == locked.digest.as_ref());
        let url = listed.map(|it| it.url.clone()).or_else(|| version_address(&locked.hash))?;
        let bytes = self.download(&Listed::default(), &url).ok()?;
        archive::read(&locked.path, &bytes).and_then(|snapshot| snapshot.skill("")).ok()
    }

    /// Version 0.1.
    fn file_by_file(&self, listed: &Listed) -> Result<Fetched> {
        let mut tree = Tree::default();
        for file in &listed.files {
            if file.is_empty() || !inner_path::is_safe(file) || inner_path::enters_git(file) {
                return Err(self.refuse(listed, &format!("lists the unsafe path `{file}`")));
            }
            let path = format!("./{}/{file}", listed.name);
            let url = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
            let bytes = self.download(listed, &url)?;
            // This version of the index has no modes.
            tree.0.insert(file.clone(), File::new(&bytes[..], bytes.starts_with(b"#!")));
            tree::check_size(&listed.name, listed.files.len(), tree.size())?;
        }
        if !tree.0.contains_key(SKILL_FILE) {
            return Err(self.refuse(listed, &format!("does not list a {SKILL_FILE}")));
        }
        Ok(Fetched { tree, ..Fetched::default() })
    }

    /// Version 0.2.
    fn in_one_download(&self, listed: &Listed) -> Result<Fetched> {
        let bytes = self.download(listed, &listed.url)?;
        let digest = digest::sha256(&bytes);
        if digest != listed.digest {
            let reason = format!(
                "has a wrong digest: the index says `{}`, and the download is `{digest}`",
                listed.digest
            );
            return Err(self.refuse(listed, &reason));
        }
        let snapshot = match listed.r#type.as_str() {
            "skill-md" => archive::read(&format!("{}/{SKILL_FILE}", listed.name), &bytes)?,
            "archive" => archive::read(&listed.name, &bytes)?,
            other => return Err(self.refuse(listed, &format!("has the unknown type `{other}`"))),
        };
        // An archive may hold the skill at its top, or in a folder.
        let offers = offers::read(&snapshot, "", &[])?;
        snapshot.skill(offers.first().map_or("", |offer| &offer.path))
    }

    /// `url` may be relative to the index. It may not be less secure than the index's own.
    fn download(&self, listed: &Listed, url: &str) -> Result<Vec<u8>> {
        match self.index_url.join(url) {
            Ok(url) if url.scheme() == "https" || url.scheme() == self.index_url.scheme() => {
                self.downloader.require(&Address::new(url.as_str()))
            }
            _ => Err(self.refuse(listed, "has a URL that is not on the web")),
        }
    }

    fn address(&self) -> Address {
        Address::new(self.index_url.as_str())
    }

    fn refuse(&self, listed: &Listed, reason: &str) -> Error {
        Error::refused(format!("`{}` in `{}` {reason}", listed.name, self.address()))
            .with_hint("nothing was installed; tell the site's author")
    }
}

impl Index {
    /// `None` if there is no index at this address.
    fn get(address: &Address, downloader: &Downloader) -> Result<Option<Self>> {
        let Some(bytes) = downloader.get(address)? else { return Ok(None) };
        let text = fs::decode(&bytes).text;
        // Many hosts answer with a page for any path.
        if text.trim_start().starts_with('<') {
            debug!(%address, "the answer is a page, not an index");
            return Ok(None);
        }
        let index: Self = serde_json::from_str(&text)
            .map_err(|error| unreadable(address, &error.to_string()).with_cause(error))?;
        match &index.schema {
            Some(schema) if schema != savoir_skill::DISCOVERY_SCHEMA => {
                Err(unreadable(address, &format!("its schema is `{schema}`")))
            }
            _ => Ok(Some(index)),
        }
    }
}

fn unreadable(address: &Address, reason: &str) -> Error {
    Error::invalid(format!("`{address}` is not an index that savoir reads: {reason}"))
        .with_hint("upgrade savoir, or tell the site's author")
}
