//! Named sets of skills. The user's are in `sets.toml`, and a project's are with its switches.

use std::collections::BTreeMap;
use std::path::PathBuf;

use savoir_runtime::internal::names::composed;
use savoir_runtime::internal::project_switches::ProjectSwitches;
use savoir_skill::text::some_of;
use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, ErrorKind, Result, toml};
use serde::Deserialize;
use toml_edit::{DocumentMut, value};

use crate::picking::Pick;
use crate::{Level, Machine, name_list};

const VERSION: i64 = 1;

type Sets = BTreeMap<String, Vec<String>>;

fn users_file(machine: &Machine) -> PathBuf {
    machine.locations.config.join("sets.toml")
}

fn users_sets(machine: &Machine) -> Result<Sets> {
    #[derive(Deserialize)]
    struct File {
        #[serde(default)]
        sets: Sets,
    }
    let file = users_file(machine);
    Ok(toml::parse_versioned::<File>(&TextFile::read(&file)?.text, &file, VERSION)?.sets)
}

/// The members of a set. A project's own sets count only at its `level`, where they come first: a
/// clone must not choose what is switched in the user's settings.
pub fn members(machine: &Machine, name: &str, level: Level) -> Result<Vec<Pick>> {
    let mut sets = Vec::from_iter(users_sets(machine)?);
    if level == Level::Project {
        let of_project = ProjectSwitches::read(&machine.locations)?;
        sets.extend(of_project.into_iter().flat_map(|switches| switches.lists.sets));
    }
    if let Some((_, members)) = sets.iter().rfind(|(it, _)| composed(it) == composed(name)) {
        return Ok(members.iter().map(|member| Pick::matching(member, true)).collect());
    }
    let names = Vec::from_iter(sets.iter().map(|(name, _)| format!("`{name}`")));
    let hint = match level {
        _ if !names.is_empty() => format!("the sets are {}", some_of(&names)),
        Level::User => "`--save-set` makes one; a project's own sets need `--project`".into(),
        Level::Project => "`savoir enable` and `savoir disable` make one with `--save-set`".into(),
    };
    Err(Error::new(ErrorKind::NotFound, format!("no set is named `{name}`")).with_hint(hint))
}

/// The edit that saves one of the user's sets.
pub(crate) fn plan_saving(machine: &Machine, name: &str, members: &[String]) -> Result<Edit> {
    users_sets(machine)?;
    let path = users_file(machine);
    let before = TextFile::read(&path)?;
    let mut document = toml::document(&before.text, &path)?;
    document.entry("version").or_insert(value(VERSION));
    save_in(&mut document, name, members);
    Ok(Edit { path, before, after: Some(document.to_string()) })
}

/// The document has been read as sets already, so its `sets` is a table.
pub(crate) fn save_in(document: &mut DocumentMut, name: &str, members: &[String]) {
    if let Some(sets) = document.entry("sets").or_insert(toml_edit::table()).as_table_like_mut() {
        name_list::set(sets, &composed(name), members);
    }
}
