//! Sets the skills against the agents, and explains each gap.

mod exam;
mod setup;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use savoir_runtime::{Runtime, Scope};

use self::exam::Exam;
use crate::view::{View, is_copy};
use crate::{Agent, Gap, Machine};

/// A skill that savoir or some agent has found.
#[derive(Debug)]
pub struct Row {
    pub name: String,
    pub file: PathBuf,
    pub real_folder: PathBuf,
    scope: Scope,
}

/// How one skill fares in one agent.
#[derive(Debug)]
pub struct Cell {
    /// `ok`, `name only`, `cut`, `omitted`, `manual`, `off`, `dropped`, `unseen` or `by hook`.
    pub status: &'static str,
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Column {
    pub agent: Agent,
    pub is_connected: bool,
    pub loaded: usize,
    pub startup_tokens: usize,
    /// What concerns no skill in particular.
    pub gaps: Vec<Gap>,
    /// One for each row.
    pub cells: Vec<Cell>,
}

pub fn examine(agents: &[Agent], machine: &Machine, runtime: &Runtime) -> (Vec<Row>, Vec<Column>) {
    let views: Vec<View> = agents.iter().map(|agent| View::of(*agent, machine)).collect();
    let rows = rows(runtime, &views);
    let column = |view| Exam::new(view, machine).column(&rows);
    let columns = views.iter().map(column).collect();
    (rows, columns)
}

fn rows(runtime: &Runtime, views: &[View]) -> Vec<Row> {
    let known = runtime.skills().map(|it| Row {
        name: it.id(),
        file: it.path(),
        real_folder: it.real_folder(),
        scope: it.scope(),
    });
    let found = views
        .iter()
        .flat_map(|view| &view.entries)
        .filter(|it| !it.file.components().any(|part| part.as_os_str() == ".system"));
    let by_name: HashMap<_, _> = runtime
        .skills()
        .map(|it| it.real_folder())
        .map(|it| (it.file_name().map(ToOwned::to_owned), it))
        .collect();
    let is_known = |folder: &Path| {
        by_name
            .get(&folder.file_name().map(ToOwned::to_owned))
            .is_some_and(|it| it == folder || is_copy(it, folder))
    };
    let found = found.filter(|it| !is_known(&it.real_folder)).map(|it| {
        let name = it.real_folder.file_name().unwrap_or_default().to_string_lossy().into();
        Row { name, file: it.file.clone(), real_folder: it.real_folder.clone(), scope: it.scope }
    });
    let mut seen = HashSet::new();
    known
        .chain(found)
        .filter(|row| row.scope != Scope::Builtin && seen.insert(row.real_folder.clone()))
        .collect()
}
