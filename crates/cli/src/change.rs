//! One change of an install, for a person and as JSON.

use savoir_check::audit::Audit;
use savoir_install::{Action, Change};
use savoir_skill::text::{count, some_of, tokens};
use savoir_skill::tree::{File, Tree};
use savoir_skill::{SKILL_FILE, files, version};
use savoir_system::fs;
use serde_json::{Value, json};

use crate::diff;

fn scripts(tree: &Tree) -> Vec<String> {
    tree.0
        .iter()
        .filter(|(path, file)| files::is_script(path, &file.bytes))
        .map(|(path, _)| path.clone())
        .collect()
}

/// A skill's size in tokens.
#[derive(Default)]
struct Cost {
    /// Paid on every prompt that lists it.
    catalog: usize,
    /// Paid when it is loaded.
    body: usize,
}

fn cost(tree: &Tree) -> Cost {
    let Ok(document) = tree.document() else { return Cost::default() };
    let description = document.field("description").unwrap_or_default();
    Cost { catalog: tokens(description.len()), body: tokens(document.body().len()) }
}

/// `+added`, `~changed` and `-removed` files.
fn changed_files(change: &Change) -> Vec<String> {
    let (Some(old), Some(new)) = (&change.old, &change.new) else { return Vec::new() };
    let files = old.changes(new).into_iter().map(|file| match file {
        (path, None, _) => format!("+{path}"),
        (path, Some(_), Some(_)) => format!("~{path}"),
        (path, Some(_), None) => format!("-{path}"),
    });
    files.collect()
}

/// The changed lines of each file, as unified diffs.
pub(crate) fn diffs(change: &Change) -> Vec<String> {
    let (Some(old), Some(new)) = (&change.old, &change.new) else { return Vec::new() };
    let diffs = old.changes(new).into_iter().map(|(path, old, new)| {
        diff::unified(&format!("{}/{path}", change.name), text_of(old), text_of(new), 3)
    });
    diffs.collect()
}

fn text_of(file: Option<&File>) -> &str {
    file.map_or("", |file| file.text().unwrap_or("(binary)\n"))
}

pub(crate) fn versions(old: Option<&str>, new: Option<&str>) -> String {
    match (old, new, version::step(old, new)) {
        (Some(old), Some(new), Some(step)) => format!("{old} → {new}, {}", step.as_str()),
        (Some(old), Some(new), None) if old == new => {
            format!("content changed under the same version, {old}")
        }
        (None, None, _) => "content changed; it has no version".into(),
        _ => format!(
            "{} → {}, content changed",
            old.unwrap_or("no version"),
            new.unwrap_or("no version")
        ),
    }
}

pub(crate) fn summary(change: &Change) -> Vec<String> {
    let Change { name, source, .. } = change;
    let version = change.new_version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let mut lines = vec![match change.action {
        Action::Add => format!("+ {name}{version}, from {source}, in {}", change.folder.display()),
        Action::Update if change.old == change.new => {
            format!("~ {name}{version}: same files, new entry")
        }
        Action::Update => format!(
            "~ {name}: {}",
            versions(change.old_version.as_deref(), change.new_version.as_deref())
        ),
        Action::Restore => format!("+ {name}{version}, as locked"),
        Action::Remove => format!("- {name}"),
    }];
    lines.extend(change.needed_by.iter().map(|dependent| format!("needed by {dependent}")));
    if let Some(tree) = change.new.as_ref().filter(|_| change.action == Action::Add) {
        let Cost { catalog, body } = cost(tree);
        let size = fs::human_size(tree.size());
        lines.push(format!(
            "{}, {size}; tokens: {catalog} for its description, {body} for its {SKILL_FILE}",
            count(tree.0.len(), "file")
        ));
    }
    let changed = changed_files(change);
    if !changed.is_empty() {
        lines.push(format!("files: {}", some_of(&changed)));
    }
    if change.merged {
        lines.push("your edits are merged in".into());
    }
    lines
}

pub(crate) fn to_json((change, audit): (&Change, &Option<Audit>)) -> Value {
    let tree = change.new.as_deref();
    json!({
        "name": change.name,
        "action": change.action,
        "source": change.source,
        "path": change.folder.to_string_lossy(),
        "old_version": change.old_version,
        "version": change.new_version,
        "files": tree.map(|tree| tree.0.keys().collect::<Vec<_>>()),
        "changed_files": changed_files(change),
        "scripts": tree.map(scripts),
        "tokens": tree.map(cost).map(|it| json!({"catalog": it.catalog, "body": it.body})),
        "merged": change.merged,
        "needed_by": change.needed_by,
        "audit": audit,
    })
}
