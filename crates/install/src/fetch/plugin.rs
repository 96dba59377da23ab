//! Where a source's plugins say that their skills are.

use savoir_system::{Result, fs};
use serde_json::Value;

use super::snapshot::Snapshot;
use crate::inner_path::join;

const PLUGIN_FILES: [&str; 2] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// The folders of skills of the plugin at `under`, or of each plugin of the marketplace there.
pub(super) fn declared_folders(snapshot: &Snapshot, under: &str) -> Result<Vec<String>> {
    let marketplace = read_json(snapshot, &join(under, MARKETPLACE))?.unwrap_or_default();
    let root = join(under, marketplace["metadata"]["pluginRoot"].as_str().unwrap_or_default());
    let listed = marketplace["plugins"].as_array().into_iter().flatten();
    // A `source` that is no text is another repository.
    let plugins: Vec<(&str, &Value)> =
        listed.filter_map(|entry| Some((entry["source"].as_str()?, entry))).collect();
    if plugins.is_empty() {
        return folders_of_plugin(snapshot, under, None);
    }
    let mut folders = Vec::new();
    for (source, entry) in plugins {
        folders.extend(folders_of_plugin(snapshot, &join(&root, source), Some(entry))?);
    }
    Ok(folders)
}

/// The first to have `skills` decides: the marketplace's `entry`, then the plugin's own files.
fn folders_of_plugin(
    snapshot: &Snapshot,
    base: &str,
    entry: Option<&Value>,
) -> Result<Vec<String>> {
    let base = snapshot.resolve(base)?;
    let mut manifest = entry.cloned();
    for file in PLUGIN_FILES {
        if manifest.as_ref().is_none_or(|it| it["skills"].is_null()) {
            manifest = read_json(snapshot, &join(&base, file))?.or(manifest);
        }
    }
    let paths = match manifest.as_ref().map(|it| &it["skills"]) {
        None => Vec::new(),
        Some(Value::Array(paths)) => paths.iter().filter_map(Value::as_str).collect(),
        Some(other) => vec![other.as_str().unwrap_or("skills")],
    };
    paths.into_iter().map(|path| snapshot.resolve(&join(&base, path))).collect()
}

fn read_json(snapshot: &Snapshot, path: &str) -> Result<Option<Value>> {
    if !snapshot.entries.contains_key(path) {
        return Ok(None);
    }
    let text = fs::decode(&snapshot.read_through_links(path)?).text;
    serde_json::from_str(&text).map(Some).map_err(|error| {
        snapshot.refuse(path, &format!("is not valid JSON: {error}")).with_cause(error)
    })
}
