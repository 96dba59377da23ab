//! `savoir.toml`: what the team wants. Edits keep its comments and its other tables.

use std::collections::BTreeMap;
use std::path::Path;

use savoir_system::{Error, Result, toml};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, Table};

use crate::lockfile::{Placement, check_entry};

pub const FILE: &str = "savoir.toml";
const VERSION: i64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wanted {
    pub(crate) source: String,
    /// Without it, the skill is found by its name.
    pub(crate) path: Option<String>,
    #[serde(rename = "ref")]
    pub(crate) reference: Option<String>,
    /// These two override the manifest's own.
    pub(crate) agents: Option<Vec<String>>,
    pub(crate) copy: Option<bool>,
    pub(crate) link: Option<bool>,
    pub(crate) library: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) agents: Option<Vec<String>>,
    #[serde(default)]
    copy: bool,
    #[serde(default)]
    pub(crate) skills: BTreeMap<String, Wanted>,
    #[serde(skip)]
    document: DocumentMut,
}

impl Manifest {
    pub(crate) fn parse(text: &str, file: &Path) -> Result<Self> {
        let manifest: Self = toml::parse_versioned(text, file, VERSION)?;
        for (name, wanted) in &manifest.skills {
            check_entry(
                name,
                wanted.path.as_deref().unwrap_or_default(),
                wanted.reference.as_deref(),
                file,
            )?;
        }
        Ok(Self { document: toml::document(text, file)?, ..manifest })
    }

    pub(crate) fn placement(&self, wanted: &Wanted) -> Placement {
        let library = wanted.library == Some(true);
        let mut agents =
            wanted.agents.clone().or(self.agents.clone()).filter(|_| !library).unwrap_or_default();
        agents.sort();
        agents.dedup();
        Placement {
            agents,
            copy: wanted.copy.unwrap_or(self.copy),
            link: wanted.link == Some(true),
            library,
        }
    }

    pub(crate) fn set_agents(&mut self, agents: Vec<String>) {
        self.document.entry("version").or_insert(toml_edit::value(VERSION));
        self.document["agents"] = toml_edit::value(toml_edit::Array::from_iter(&agents));
        self.agents = Some(agents);
    }

    pub(crate) fn set(&mut self, name: &str, wanted: Wanted) -> Result<()> {
        if self.skills.get(name) == Some(&wanted) {
            return Ok(());
        }
        let entry = toml_edit::ser::to_document(&wanted)
            .map_err(|error| Error::invalid(error.to_string()))?;
        let mut parent = Table::new();
        parent.set_implicit(true);
        self.document.entry("version").or_insert(toml_edit::value(VERSION));
        let skills = self.document.entry("skills").or_insert(Item::Table(parent));
        // Beside its neighbour by name rather than at the end, where every branch would add its own.
        let before = self
            .skills
            .range(..name.to_owned())
            .next_back()
            .and_then(|(name, _)| skills.get(name)?.as_table()?.position());
        let mut table = Table::new();
        table.set_position(before.or(Some(0)));
        let empty = if skills.is_table() {
            Item::Table(table)
        } else {
            toml_edit::value(table.into_inline_table())
        };
        if let Some(table) = skills
            .as_table_like_mut()
            .and_then(|it| it.entry(name).or_insert(empty).as_table_like_mut())
        {
            let stale: Vec<String> = table
                .iter()
                .map(|(key, _)| key.to_owned())
                .filter(|key| !entry.contains_key(key))
                .collect();
            stale.iter().for_each(|key| drop(table.remove(key)));
            for (key, item) in entry.iter() {
                let mut item = item.clone();
                if let (Some(new), Some(old)) =
                    (item.as_value_mut(), table.get(key).and_then(Item::as_value))
                {
                    *new.decor_mut() = old.decor().clone();
                }
                *table.entry(key).or_insert(Item::None) = item;
            }
        }
        self.skills.insert(name.into(), wanted);
        Ok(())
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.skills.remove(name);
        self.document
            .get_mut("skills")
            .and_then(Item::as_table_like_mut)
            .map(|skills| skills.remove(name));
    }

    pub(crate) fn text(&self) -> String {
        self.document.to_string()
    }
}
