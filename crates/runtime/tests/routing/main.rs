//! Which skills a turn gets, among a small library like a developer's own.

mod conversation;
mod quality;
mod refusals;

use std::fs;
use std::path::Path;

use savoir_runtime::{Options, Runtime, Scope, Turn};
use serde::Deserialize;
use tempfile::TempDir;

#[derive(Deserialize)]
struct Library {
    /// Turns that need no skill.
    remarks: Vec<String>,
    #[serde(rename = "skill")]
    skills: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    name: String,
    description: String,
    #[serde(default)]
    paths: Vec<String>,
    body: String,
    /// Turns that need this skill.
    requests: Vec<String>,
}

impl Library {
    fn read() -> Self {
        toml_edit::de::from_str(include_str!("library.toml")).unwrap()
    }

    /// The folder must outlive the runtime.
    fn install(&self) -> (TempDir, Options) {
        let root = tempfile::tempdir().unwrap();
        for Written { name, description, paths, body, .. } in &self.skills {
            let frontmatter =
                format!("name: {name}\ndescription: {description:?}\npaths: {paths:?}");
            let text = format!("---\n{frontmatter}\n---\n{body}\n");
            write(&root.path().join(name).join("SKILL.md"), &text);
        }
        let options = Options::new().root(root.path(), Scope::Library);
        (root, options)
    }

    fn load(&self) -> (TempDir, Runtime) {
        let (root, options) = self.install();
        (root, Runtime::load(&options))
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn offered<'a>(runtime: &'a Runtime, turn: Turn<'_>) -> Vec<&'a str> {
    runtime.route(&turn).offers.iter().map(|offer| offer.skill.name()).collect()
}
