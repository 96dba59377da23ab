//! The findings that a reviewer has read and accepted.
//!
//! They come from the user's own file, and from one that the user names. None is ever looked for in
//! a skill, a source or a project, whose author could then accept their own findings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use savoir_skill::text::one_line;
use savoir_system::fs::{Lock, TextFile};
use savoir_system::{Error, Result, toml};
use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, Item, Table, value};

use super::{Audit, SHORT_ID};
use crate::Diagnostic;

const VERSION: i64 = 1;

#[derive(Deserialize)]
struct Record {
    #[serde(default)]
    accepted: Vec<Entry>,
}

/// An entry's other keys are for people.
#[derive(Deserialize)]
struct Entry {
    id: String,
    reason: String,
}

#[derive(Debug, Serialize)]
pub struct AcceptedFinding {
    #[serde(flatten)]
    pub finding: Diagnostic,
    pub reason: String,
}

/// The reason for each accepted finding, by its id.
#[derive(Debug, Default)]
pub struct Acceptances(HashMap<String, String>);

impl Acceptances {
    /// The user's own file, in the folder of their settings.
    pub fn personal_file(config: &Path) -> PathBuf {
        config.join("accepted.toml")
    }

    /// A missing file accepts nothing.
    pub fn read<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let mut reasons = HashMap::new();
        for file in files {
            let record: Record = toml::parse_versioned(&TextFile::read(file)?.text, file, VERSION)?;
            for Entry { id, reason } in record.accepted {
                if reason.trim().is_empty() {
                    let (file, id) = (file.display(), one_line(&id));
                    return Err(Error::invalid(format!("`{file}` accepts `{id}` with no reason"))
                        .with_hint("write its `reason`, or remove the entry"));
                }
                reasons.insert(id, reason);
            }
        }
        Ok(Self(reasons))
    }

    /// Moves the accepted findings of an audit out of its report.
    pub fn apply(&self, audit: &mut Audit) {
        for finding in std::mem::take(&mut audit.report.diagnostics) {
            match finding.id.as_ref().and_then(|id| self.0.get(id)) {
                Some(reason) => {
                    audit.accepted.push(AcceptedFinding { finding, reason: reason.clone() });
                }
                None => audit.report.diagnostics.push(finding),
            }
        }
    }

    /// Writes in `file` that the findings whose ids start with `ids` are accepted. The rest of the
    /// file stays as it is. `lock` keeps two reviews from losing each other's entries.
    pub fn record(
        file: &PathBuf,
        lock: &Path,
        audits: &[Audit],
        ids: &[String],
        reason: &str,
    ) -> Result<()> {
        if reason.trim().is_empty() {
            return Err(Error::invalid("the reason is empty").with_hint("say why it is harmless"));
        }
        let chosen: Vec<_> = ids.iter().map(|id| find(audits, id)).collect::<Result<_>>()?;
        let _lock = Lock::acquire(lock)?;
        Self::read([file])?;
        let saved = TextFile::read(file)?;
        let mut document = toml::document(&saved.text, file)?;
        document.entry("version").or_insert(value(VERSION));
        let entries = document.entry("accepted").or_insert(Item::None);
        let mut tables = match std::mem::take(entries).into_array_of_tables() {
            Ok(tables) => tables,
            // The file was read above, so the key is missing or its list is empty.
            Err(_) => ArrayOfTables::new(),
        };
        for (audit, finding) in chosen {
            tables.retain(|it| it.get("id").and_then(Item::as_str) != finding.id.as_deref());
            tables.push(entry(audit, finding, reason));
        }
        *entries = Item::ArrayOfTables(tables);
        saved.write(file, &document.to_string())
    }
}

fn entry(audit: &Audit, finding: &Diagnostic, reason: &str) -> Table {
    let file = finding.file.strip_prefix(&audit.report.path).unwrap_or(&finding.file);
    Table::from_iter([
        ("id", finding.id.clone().unwrap_or_default()),
        ("skill", audit.name.clone()),
        ("file", savoir_skill::files::slashed(file)),
        ("finding", format!("{}: {}", finding.rule, finding.message)),
        ("reason", reason.trim().into()),
    ])
}

/// The one finding whose id starts with `start`.
fn find<'a>(audits: &'a [Audit], start: &str) -> Result<(&'a Audit, &'a Diagnostic)> {
    let mut found = audits
        .iter()
        .flat_map(|audit| audit.report.diagnostics.iter().map(move |finding| (audit, finding)))
        .filter(|(_, it)| it.id.as_ref().is_some_and(|id| id.starts_with(start)));
    let Some(first) = found.next().filter(|_| start.len() >= SHORT_ID) else {
        return Err(Error::invalid(format!("no finding has the id `{}`", one_line(start)))
            .with_hint("audit the same skills again, and copy the id that is shown"));
    };
    if found.any(|(_, other)| other.id != first.1.id) {
        return Err(Error::invalid(format!("the ids of several findings start with `{start}`"))
            .with_hint("give the whole id, which `--json` shows"));
    }
    Ok(first)
}
