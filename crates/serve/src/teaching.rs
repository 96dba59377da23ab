//! Edits the files of teachings, keeping whatever else people wrote in them.

use std::path::PathBuf;

use savoir_clients::Machine;
use savoir_runtime::internal::is_teachable;
use savoir_runtime::internal::teachings::{FILE_BYTES, VERSION};
pub use savoir_runtime::internal::teachings::{Teacher, Teaching};
use savoir_skill::text::one_line;
use savoir_system::fs::{Lock, TextFile};
use savoir_system::{Error, Result, toml};
use toml_edit::{ArrayOfTables, DocumentMut, Table, value};

/// More is a conversation, and not the gist of a request.
const REQUEST_CHARS: usize = 500;

/// It replaces an earlier teaching of the same request for the same skill. Returns the file.
pub fn add(machine: &Machine, teaching: &Teaching) -> Result<PathBuf> {
    let request: String = one_line(&teaching.request).chars().take(REQUEST_CHARS).collect();
    let teaching = Teaching { request, ..teaching.clone() };
    if !is_teachable(&teaching) {
        return Err(Error::invalid(format!("`{}` has no word to go by", teaching.request))
            .with_hint(
                "give a request that names the task, such as \"prepare the monthly report\"",
            ));
    }
    let mut file = File::open(machine, teaching.teacher)?;
    file.remove(|it| it.skill == teaching.skill && is_same_request(it, &teaching.request));
    let mut table = Table::new();
    table["skill"] = value(&teaching.skill);
    table["request"] = value(&teaching.request);
    if teaching.not {
        table["not"] = value(true);
    }
    file.tables.push(table);
    file.save()
}

/// Removes a skill's teachings, or only that of one request. With no skill, it removes the last
/// teaching. Returns those that are gone.
pub fn undo(
    machine: &Machine,
    teacher: Teacher,
    skill: Option<&str>,
    request: Option<&str>,
) -> Result<Vec<Teaching>> {
    let mut file = File::open(machine, teacher)?;
    let last = file.teachings.last().cloned();
    let gone = file.remove(|it| match skill {
        Some(skill) => it.skill == skill && request.is_none_or(|text| is_same_request(it, text)),
        None => Some(it) == last.as_ref(),
    });
    if !gone.is_empty() {
        file.save()?;
    }
    Ok(gone)
}

fn is_same_request(teaching: &Teaching, request: &str) -> bool {
    teaching.request.to_lowercase() == one_line(request).to_lowercase()
}

/// One file, which no other savoir edits meanwhile.
struct File {
    path: PathBuf,
    before: TextFile,
    document: DocumentMut,
    /// As it was read: one for each of `tables`.
    teachings: Vec<Teaching>,
    tables: ArrayOfTables,
    _lock: Lock,
}

impl File {
    fn open(machine: &Machine, teacher: Teacher) -> Result<Self> {
        let path = teacher.file(&machine.locations).ok_or_else(|| {
            Error::invalid("the home is no project").with_hint("run this in the project's folder")
        })?;
        let lock = Lock::acquire(&machine.state.join("teachings.lock"))?;
        let teachings = teacher.read(&machine.locations)?;
        let before = TextFile::read(&path)?;
        let mut document = toml::document(&before.text, &path)?;
        document.entry("version").or_insert(value(VERSION));
        let tables = document.remove("teachings").and_then(|it| it.into_array_of_tables().ok());
        let tables = tables.unwrap_or_default();
        Ok(Self { path, before, document, teachings, tables, _lock: lock })
    }

    fn remove(&mut self, is_gone: impl Fn(&Teaching) -> bool) -> Vec<Teaching> {
        let mut marks = self.teachings.iter().map(&is_gone);
        self.tables.retain(|_| marks.next() != Some(true));
        self.teachings.extract_if(.., |it| is_gone(it)).collect()
    }

    fn save(mut self) -> Result<PathBuf> {
        self.document.insert("teachings", self.tables.into());
        let text = self.document.to_string();
        if text.len() as u64 > FILE_BYTES {
            return Err(Error::refused(format!("`{}` is full", self.path.display()))
                .with_hint("`savoir teach --undo NAME` removes a skill's teachings"));
        }
        self.before.write(&self.path, &text)?;
        Ok(self.path)
    }
}
