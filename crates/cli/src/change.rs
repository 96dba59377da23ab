//! One change of an install, for a person and as JSON.

use savoir_check::audit::Audit;
use savoir_install::{Action, Change};
use savoir_skill::text::some_of;
use savoir_skill::text::{count, tokens};
use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, files, version};
use savoir_system::fs;
use serde_json::{Value, json};

fn scripts(tree: &Tree) -> Vec<String> {
    tree.0
        .iter()
        .filter(|(path, file)| files::is_script(path, &file.bytes))
        .map(|(path, _)| path.clone())
        .collect()
}

/// Its tokens in a catalog, and when it is loaded.
fn cost(tree: &Tree) -> (usize, usize) {
    let sizes = tree
        .document()
        .map(|it| (it.field("description").unwrap_or_default().len(), it.body().len()));
    sizes.map_or((0, 0), |(description, body)| (tokens(description), tokens(body)))
}

/// `+added`, `~changed` and `-removed` files.
fn changed_files(change: &Change) -> Vec<String> {
    let Some((old, new)) = change.old.as_ref().zip(change.new.as_ref()) else { return Vec::new() };
    let sign = |old: bool, new: bool| {
        if !old {
            '+'
        } else if new {
            '~'
        } else {
            '-'
        }
    };
    old.changes(new)
        .into_iter()
        .map(|(path, old, new)| format!("{}{path}", sign(old.is_some(), new.is_some())))
        .collect()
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
    if let Some(tree) = change.new.as_ref().filter(|_| change.action == Action::Add) {
        let ((described, loaded), size) = (cost(tree), fs::human_size(tree.size()));
        lines.push(format!(
            "{}, {size}; tokens: {described} for its description, {loaded} for its {SKILL_FILE}",
            count(tree.0.len(), "file")
        ));
    }
    lines.extend(
        Some(changed_files(change))
            .filter(|it| !it.is_empty())
            .map(|it| format!("files: {}", some_of(&it))),
    );
    lines.extend(change.merged.then(|| "your edits are merged in".into()));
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
        "tokens": tree.map(cost).map(|(catalog, body)| json!({"catalog": catalog, "body": body})),
        "merged": change.merged,
        "audit": audit,
    })
}
