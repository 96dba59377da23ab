//! `savoir.toml`: what the team wants. Edits keep its comments and its other tables.

use std::collections::BTreeMap;
use std::path::Path;

use savoir_skill::MANIFEST_VERSION;
use savoir_system::{Error, Result, toml};
use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use crate::inner_path::last_part;
use crate::lockfile::{Locked, Placement, check_entry, sorted};

pub(crate) const FILE: &str = "savoir.toml";
/// The version of a file without `dirs`, which any savoir reads.
const FIRST_VERSION: i64 = 1;

/// One skill's entry.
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) dirs: Vec<String>,
}

impl Wanted {
    /// The entry that asks for `locked`, with the `agents` and the `copy` of the entry `like`.
    pub(crate) fn of(locked: &Locked, like: Option<&Self>) -> Self {
        Self {
            source: locked.source.clone(),
            path: Some(locked.path.clone()),
            reference: locked.reference.clone(),
            agents: like.and_then(|it| it.agents.clone()),
            copy: like.and_then(|it| it.copy),
            link: locked.placement.link.then_some(true),
            library: locked.placement.library.then_some(true),
            dirs: locked.placement.dirs.clone(),
        }
    }
}

/// A source that was taken whole, so that a new skill in it is news. It installs nothing, so an
/// older savoir, which passes over it, still reads the file right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Whole {
    pub(crate) source: String,
    pub(crate) path: Option<String>,
    /// The skills that the user does without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) except: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) agents: Option<Vec<String>>,
    #[serde(default)]
    copy: bool,
    #[serde(default)]
    pub(crate) skills: BTreeMap<String, Wanted>,
    #[serde(default)]
    pub(crate) whole: Vec<Whole>,
    /// By source, the skills that wait for [`Self::note_removals`].
    #[serde(skip)]
    removed: BTreeMap<String, Vec<String>>,
    /// The file as it is written. Every change goes both here and to the fields above.
    #[serde(skip)]
    document: DocumentMut,
}

impl Manifest {
    pub(crate) fn parse(text: &str, file: &Path) -> Result<Self> {
        let manifest: Self = toml::parse_versioned(text, file, MANIFEST_VERSION)?;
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
        let agents = wanted.agents.as_ref().or(self.agents.as_ref()).filter(|_| !library);
        Placement {
            agents: sorted(agents.into_iter().flatten()),
            dirs: sorted(&wanted.dirs),
            copy: wanted.copy.unwrap_or(self.copy),
            link: wanted.link == Some(true),
            library,
        }
    }

    pub(crate) fn set_agents(&mut self, agents: Vec<String>) {
        self.document.entry("version").or_insert(toml_edit::value(FIRST_VERSION));
        self.document["agents"] = toml_edit::value(toml_edit::Array::from_iter(&agents));
        self.agents = Some(agents);
    }

    pub(crate) fn set(&mut self, name: &str, wanted: Wanted) -> Result<()> {
        if self.skills.get(name) == Some(&wanted) {
            return Ok(());
        }
        let entry = as_table(&wanted)?;
        self.document.entry("version").or_insert(toml_edit::value(FIRST_VERSION));
        if !wanted.dirs.is_empty() {
            self.raise_version();
        }
        if let Some(table) = self.table_of(name) {
            overwrite(table, &entry);
        }
        self.skills.insert(name.into(), wanted);
        Ok(())
    }

    /// The comments around the key stay.
    fn raise_version(&mut self) {
        if let Some(version) = self.document["version"].as_value_mut() {
            let comments = version.decor().clone();
            *version = MANIFEST_VERSION.into();
            *version.decor_mut() = comments;
        }
    }

    /// A skill's table in the document, which is added if need be.
    fn table_of(&mut self, name: &str) -> Option<&mut dyn TableLike> {
        let mut without_header = Table::new();
        without_header.set_implicit(true);
        let skills = self.document.entry("skills").or_insert(Item::Table(without_header));

        // Beside its neighbour by name, not at the end, where every git branch would add its own.
        let neighbour = self.skills.range(..name.to_owned()).next_back();
        let position = neighbour.and_then(|(name, _)| skills.get(name)?.as_table()?.position());
        let mut table = Table::new();
        table.set_position(position.or(Some(0)));
        let empty = if skills.is_table() {
            Item::Table(table)
        } else {
            toml_edit::value(table.into_inline_table())
        };
        skills.as_table_like_mut()?.entry(name).or_insert(empty).as_table_like_mut()
    }

    pub(crate) fn remove(&mut self, name: &str) {
        let Some(wanted) = self.skills.remove(name) else { return };
        if let Some(skills) = self.document.get_mut("skills").and_then(Item::as_table_like_mut) {
            skills.remove(name);
        }
        let in_source = wanted.path.as_deref().map(last_part).filter(|it| !it.is_empty());
        let name = in_source.unwrap_or(name).into();
        self.removed.entry(wanted.source).or_default().push(name);
    }

    /// A skill that the user removed must not come back as news. All are noted at once, since that
    /// writes a source's whole list again.
    pub(crate) fn note_removals(&mut self) -> Result<()> {
        if self.removed.is_empty() {
            return Ok(());
        }
        let removed = std::mem::take(&mut self.removed);
        let mut all = self.whole.clone();
        for whole in &mut all {
            whole.except.extend(removed.get(&whole.source).into_iter().flatten().cloned());
        }
        self.write_whole(all)
    }

    pub(crate) fn set_whole(&mut self, whole: Whole) -> Result<()> {
        self.note_removals()?;
        let mut all = self.whole.clone();
        match all.iter_mut().find(|it| it.is_of_same_place(&whole)) {
            Some(same) => *same = whole,
            None => all.push(whole),
        }
        self.write_whole(all)
    }

    /// A source is forgotten with its last skill. A table that stays keeps its comments.
    fn write_whole(&mut self, mut all: Vec<Whole>) -> Result<()> {
        all.retain(|whole| self.skills.values().any(|skill| skill.source == whole.source));
        if all == self.whole {
            return Ok(());
        }
        let written = self.document.remove("whole").and_then(|it| it.into_array_of_tables().ok());
        let mut tables = ArrayOfTables::new();
        for whole in &all {
            let position = self.whole.iter().position(|it| it.is_of_same_place(whole));
            let old = written.as_ref().zip(position).and_then(|(tables, at)| tables.get(at));
            let mut table = old.cloned().unwrap_or_default();
            overwrite(&mut table, &as_table(whole)?);
            tables.push(table);
        }
        self.document.insert("whole", Item::ArrayOfTables(tables));
        self.whole = all;
        Ok(())
    }

    pub(crate) fn text(&self) -> String {
        self.document.to_string()
    }
}

impl Whole {
    fn is_of_same_place(&self, other: &Self) -> bool {
        (&self.source, &self.path) == (&other.source, &other.path)
    }
}

fn as_table(entry: &impl Serialize) -> Result<Table> {
    toml_edit::ser::to_document(entry)
        .map(DocumentMut::into_table)
        .map_err(|error| Error::invalid(error.to_string()).with_cause(error))
}

/// Gives `table` the keys and values of `new`. A key that stays keeps its place and its comments.
fn overwrite(table: &mut dyn TableLike, new: &Table) {
    let keys: Vec<String> = table.iter().map(|(key, _)| key.to_owned()).collect();
    for key in keys.iter().filter(|key| !new.contains_key(key)) {
        table.remove(key);
    }
    for (key, item) in new {
        let mut item = item.clone();
        if let Some(value) = item.as_value_mut()
            && let Some(old) = table.get(key).and_then(Item::as_value)
        {
            *value.decor_mut() = old.decor().clone();
        }
        *table.entry(key).or_insert(Item::None) = item;
    }
}
