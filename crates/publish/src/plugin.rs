//! One plugin and its marketplace, in the layout that both Codex and Claude Code install.

use std::path::{Path, PathBuf};

use savoir_check::walk;
use savoir_skill::name;
use savoir_skill::openai::{self, Dependency, OpenAiYaml};
use savoir_skill::text::shorten;
use savoir_skill::tree::{File, Tree};
use savoir_system::fs::TextFile;
use savoir_system::project::Confinement;
use savoir_system::{Error, Result, path};
use serde_json::{Map, Value, json};

use crate::staging::Staging;
use crate::{Package, reserved};

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// Holds the hash of the rest, so that a plugin that was edited or made by hand is never replaced.
const RECEIPT: &str = walk::PLUGIN_MARKER;

#[derive(Debug)]
pub(crate) struct Plugin {
    pub(crate) folder: PathBuf,
    pub(crate) warnings: Vec<String>,
    name: String,
    out: PathBuf,
    /// Its folder, relative to `out`.
    entry: String,
    tree: Tree,
    marketplace: Value,
}

impl Plugin {
    /// Without a name, it takes its only skill's, or that of the folder that they came from.
    pub(crate) fn plan(
        name: Option<&str>,
        source: &Path,
        packages: &[Package],
        out: &Path,
        confinement: &Confinement,
    ) -> Result<Self> {
        let name = match (name, packages) {
            (Some(name), _) => name.into(),
            (None, [only]) => only.name.clone(),
            _ => name_after(source),
        };
        check_name(&name)?;
        let entry = format!("plugins/{name}");
        let folder = out.join(&entry);
        confinement.check(&folder)?;
        confinement.check(&out.join(MARKETPLACE))?;
        check_replaceable(&folder)?;

        let skills: Vec<&str> = packages.iter().map(|package| package.name.as_str()).collect();
        let description = shorten(&format!("Skills: {}", skills.join(", ")), 200).into_owned();
        let (servers, warnings) = servers(packages)?;
        let tree = files(&name, &description, packages, servers);
        let listing = json!({
            "name": name,
            "source": format!("./{entry}"),
            "description": description,
        });
        let marketplace = marketplace(&out.join(MARKETPLACE), &name, listing)?;
        Ok(Self { folder, warnings, name, out: out.into(), entry, tree, marketplace })
    }

    pub(crate) fn install_commands(&self) -> Vec<String> {
        let out = std::path::absolute(&self.out).unwrap_or(self.out.clone());
        let out = shlex::try_quote(&out.to_string_lossy()).unwrap_or_default().into_owned();
        let id =
            format!("{}@{}", self.name, self.marketplace["name"].as_str().unwrap_or(&self.name));
        vec![
            format!("codex plugin marketplace add {out} && codex plugin add {id}"),
            format!("claude plugin marketplace add {out} && claude plugin install {id}"),
        ]
    }

    pub(crate) fn write(&self) -> Result<()> {
        let staging = Staging::inside(&self.out)?;
        self.tree
            .write(&staging.path(&self.entry)?)
            .map_err(|error| staging.failure(&self.entry, error))?;
        staging.write(MARKETPLACE, format!("{:#}\n", self.marketplace))?;
        staging.replace(&[&self.entry, MARKETPLACE])
    }
}

fn check_name(name: &str) -> Result<()> {
    match name::fault(name) {
        Some(fault) => Err(bad_name(name, &fault)),
        None if !name.is_ascii() => Err(bad_name(name, "must be in ASCII")),
        None if reserved::is_plugin(name) => {
            Err(bad_name(name, "is reserved by Claude Code for Anthropic's own plugins"))
        }
        None => Ok(()),
    }
}

fn bad_name(name: &str, fault: &str) -> Error {
    Error::invalid(format!("the plugin's name `{name}` {fault}"))
        .with_hint("choose one with `--plugin=NAME`")
}

/// The nearest folder whose name tells something: not a skill, `skills`, or a hidden one.
fn name_after(source: &Path) -> String {
    path::real(source)
        .ancestors()
        .filter(|folder| folder.is_dir() && !folder.join(savoir_skill::SKILL_FILE).exists())
        .map(walk::folder_name)
        .find(|name| name != "skills" && !name.starts_with('.'))
        .map(|found| name::slug(&found))
        .unwrap_or_default()
}

fn files(name: &str, description: &str, packages: &[Package], servers: Map<String, Value>) -> Tree {
    let mut tree = Tree::default();
    for package in packages {
        for (path, file) in &package.tree.0 {
            tree.0.insert(format!("skills/{}/{path}", package.name), file.clone());
        }
    }
    if !servers.is_empty() {
        tree.0.insert(".mcp.json".into(), json_file(&json!({"mcpServers": servers})));
    }
    // Clients cache a plugin by its version, so that must follow the content.
    let version = format!("1.0.0+{}", &tree.hash()["blake3:".len()..][..12]);
    // It has no `skills` key, which Claude Code adds to `skills/` and Codex takes in its place.
    let manifest = json!({"name": name, "version": version, "description": description});
    tree.0.insert(".claude-plugin/plugin.json".into(), json_file(&manifest));
    // Last, since it holds the hash of all the others.
    tree.0.insert(RECEIPT.into(), File::new(tree.hash().into_bytes(), false));
    tree
}

fn json_file(value: &Value) -> File {
    File::new(format!("{value:#}\n").into_bytes(), false)
}

fn check_replaceable(folder: &Path) -> Result<()> {
    if folder.symlink_metadata().is_err() || is_as_written(folder) {
        return Ok(());
    }
    Err(Error::refused(format!("`{}` holds work that `pack` did not write", folder.display()))
        .with_hint("move it away, or choose another `--out`"))
}

fn is_as_written(folder: &Path) -> bool {
    let Ok(mut tree) = Tree::read(folder, |_| true) else { return false };
    let Some(receipt) = tree.0.remove(RECEIPT) else { return false };
    // A tree leaves `.git` out, so the hash would not show one.
    *receipt.bytes == *tree.hash().as_bytes() && !folder.join(".git").exists()
}

/// The marketplace at `file` with this plugin in it. Its other plugins and keys are kept.
fn marketplace(file: &Path, name: &str, listing: Value) -> Result<Value> {
    let old = TextFile::read(file)?;
    let mut marketplace: Value = if old.exists {
        serde_json::from_str(&old.text)
            .map_err(|error| not_a_marketplace(file, &error.to_string()).with_cause(error))?
    } else if reserved::is_marketplace(name) {
        return Err(bad_name(
            name,
            "would name its marketplace too, and Claude Code reserves that",
        ));
    } else {
        json!({"name": name, "owner": {"name": name}, "plugins": []})
    };
    let Some(plugins) = marketplace.get_mut("plugins").and_then(Value::as_array_mut) else {
        return Err(not_a_marketplace(file, "it has no `plugins` list"));
    };
    match plugins.iter_mut().find(|plugin| plugin["name"] == name) {
        Some(listed) => {
            listed["source"] = listing["source"].clone();
            listed["description"] = listing["description"].clone();
        }
        None => plugins.push(listing),
    }
    Ok(marketplace)
}

fn not_a_marketplace(file: &Path, cause: &str) -> Error {
    Error::invalid(format!("`{}` is not a marketplace: {cause}", file.display()))
        .with_hint("correct it, or remove it")
}

/// The MCP servers that the skills declare, and why some were left out.
fn servers(packages: &[Package]) -> Result<(Map<String, Value>, Vec<String>)> {
    let (mut servers, mut warnings) = (Map::new(), Vec::new());
    for package in packages {
        let Some(file) = package.tree.0.get(openai::FILE) else { continue };
        let path = package.folder.join(openai::FILE);
        let declared = OpenAiYaml::parse(&file.bytes).map_err(|fault| fault.in_file(&path))?;
        for dependency in declared.dependencies().into_iter().filter(|it| it.kind == "mcp") {
            let (name, path) = (dependency.value, path.display());
            let Some(server) = server(&dependency) else {
                warnings.push(format!(
                    "`{path}` gives no `url` or `command` for `{name}`, \
                     so users must add that server"
                ));
                continue;
            };
            if servers.get(name).is_some_and(|other| *other != server) {
                let message =
                    format!("`{path}` and another skill declare different servers named `{name}`");
                return Err(Error::refused(message).with_hint("rename one"));
            }
            servers.insert(name.into(), server);
        }
    }
    Ok((servers, warnings))
}

fn server(dependency: &Dependency) -> Option<Value> {
    if let Some(url) = dependency.url {
        let transport = if dependency.transport == Some("sse") { "sse" } else { "http" };
        return Some(json!({"type": transport, "url": url}));
    }
    let words = shlex::split(dependency.command?)?;
    words.split_first().map(|(command, args)| json!({"command": command, "args": args}))
}
