//! One plugin and its marketplace, in the layout that both Codex and Claude Code install.

use std::path::{Path, PathBuf};

use savoir_check::walk;
use savoir_skill::name;
use savoir_skill::openai::{self, Dependency, OpenAiYaml};
use savoir_skill::text::shorten;
use savoir_skill::tree::{File, Tree};
use savoir_system::fs::TextFile;
use savoir_system::{Error, Result, path};
use serde_json::{Map, Value, json};

use crate::Package;
use crate::staging::Staging;

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// Holds the hash of the rest, so that a plugin that was edited or made by hand is never replaced.
const RECEIPT: &str = walk::PLUGIN_MARKER;

#[derive(Debug)]
pub struct Plugin {
    /// `plugin@marketplace`.
    pub id: String,
    pub folder: PathBuf,
    pub warnings: Vec<String>,
    out: PathBuf,
    entry: String,
    tree: Tree,
    marketplace: Value,
}

impl Plugin {
    /// Without a name, it takes its only skill's, or that of the folder that they came from.
    pub fn plan(
        name: Option<&str>,
        source: &Path,
        packages: &[Package],
        out: &Path,
    ) -> Result<Self> {
        let name = match (name, packages) {
            (Some(name), _) => name.into(),
            (None, [only]) => only.name.clone(),
            _ => name_after(source),
        };
        if let Some(fault) =
            name::fault(&name).or((!name.is_ascii()).then(|| "must be in ASCII".into()))
        {
            return Err(Error::invalid(format!("the plugin's name `{name}` {fault}"))
                .with_hint("choose one with `--plugin=NAME`"));
        }
        let entry = format!("plugins/{name}");
        check_replaceable(&out.join(&entry))?;

        let mut tree = Tree::default();
        for package in packages {
            tree.0.extend(
                package
                    .tree
                    .0
                    .iter()
                    .map(|(path, file)| (format!("skills/{}/{path}", package.name), file.clone())),
            );
        }
        let file = |json: Value| File::new(format!("{json:#}\n").into_bytes(), false);
        let (servers, warnings) = servers(packages)?;
        if !servers.is_empty() {
            tree.0.insert(".mcp.json".into(), file(json!({"mcpServers": servers})));
        }
        let names: Vec<&str> = packages.iter().map(|it| it.name.as_str()).collect();
        let description = shorten(&format!("Skills: {}", names.join(", ")), 200).into_owned();
        // Clients cache a plugin by its version, so that must follow the content.
        let version = format!("1.0.0+{}", &tree.hash()["blake3:".len()..][..12]);
        tree.0.insert(
            ".claude-plugin/plugin.json".into(),
            file(json!({"name": name, "version": version, "description": description})),
        );
        tree.0.insert(RECEIPT.into(), File::new(tree.hash().into_bytes(), false));

        let listing =
            json!({"name": name, "source": format!("./{entry}"), "description": description});
        let marketplace = marketplace(&out.join(MARKETPLACE), &name, listing)?;
        let id = format!("{name}@{}", marketplace["name"].as_str().unwrap_or(&name));
        Ok(Self {
            id,
            folder: out.join(&entry),
            warnings,
            out: out.into(),
            entry,
            tree,
            marketplace,
        })
    }

    pub fn write(&self) -> Result<()> {
        let staging = Staging::inside(&self.out)?;
        self.tree
            .write(&staging.path(&self.entry)?)
            .map_err(|error| staging.failure(&self.entry, error))?;
        staging.write(MARKETPLACE, format!("{:#}\n", self.marketplace))?;
        staging.replace(&[&self.entry, MARKETPLACE])
    }
}

fn name_after(source: &Path) -> String {
    let real = path::real(source);
    let telling = real
        .ancestors()
        .filter(|it| !it.join(savoir_skill::SKILL_FILE).exists() && it.is_dir())
        .map(walk::folder_name);
    telling
        .filter(|it| it != "skills" && !it.starts_with('.'))
        .map(|it| name::slug(&it))
        .next()
        .unwrap_or_default()
}

fn check_replaceable(folder: &Path) -> Result<()> {
    let is_as_written = || {
        let mut tree = Tree::read(folder, |_| true).ok()?;
        let receipt = tree.0.remove(RECEIPT)?;
        Some(*receipt.bytes == *tree.hash().as_bytes() && !folder.join(".git").exists())
    };
    if folder.symlink_metadata().is_err() || is_as_written() == Some(true) {
        return Ok(());
    }
    Err(Error::refused(format!("`{}` holds work that `pack` did not write", folder.display()))
        .with_hint("move it away, or choose another `--out`"))
}

/// The marketplace at `file` with this plugin in it. Its other plugins and keys are kept.
fn marketplace(file: &Path, name: &str, listing: Value) -> Result<Value> {
    let (old, fresh) =
        (TextFile::read(file)?, json!({"name": name, "owner": {"name": name}, "plugins": []}));
    let invalid = |cause: String| {
        Error::invalid(format!("`{}` is not a marketplace: {cause}", file.display()))
            .with_hint("correct it, or remove it")
    };
    let mut marketplace = if old.exists {
        serde_json::from_str(&old.text).map_err(|error| invalid(error.to_string()))?
    } else {
        fresh
    };
    let plugins = marketplace
        .get_mut("plugins")
        .and_then(Value::as_array_mut)
        .ok_or_else(|| invalid("it has no `plugins` list".into()))?;
    match plugins.iter_mut().find(|it| it["name"] == name) {
        Some(same) => {
            ["source", "description"].into_iter().for_each(|key| same[key] = listing[key].clone())
        }
        None => plugins.push(listing),
    }
    Ok(marketplace)
}

/// The MCP servers that the skills declare, and why some were left out.
fn servers(packages: &[Package]) -> Result<(Map<String, Value>, Vec<String>)> {
    let (mut servers, mut warnings) = (Map::new(), Vec::new());
    for package in packages {
        let (file, path) = (package.tree.0.get(openai::FILE), package.folder.join(openai::FILE));
        let declared = file.map(|it| OpenAiYaml::parse(&it.bytes)).transpose();
        let declared = declared.map_err(|fault| fault.in_file(&path))?;
        for dependency in
            declared.iter().flat_map(OpenAiYaml::dependencies).filter(|it| it.kind == "mcp")
        {
            let (name, path) = (dependency.value, path.display());
            match server(&dependency) {
                None => warnings.push(format!("`{path}` gives no `url` or `command` for `{name}`, so users must add that server")),
                Some(server) if servers.get(name).is_some_and(|other| *other != server) => {
                    return Err(Error::refused(format!("`{path}` and another skill declare different servers named `{name}`")).with_hint("rename one"));
                }
                Some(server) => drop(servers.insert(name.into(), server)),
            }
        }
    }
    Ok((servers, warnings))
}

fn server(dependency: &Dependency) -> Option<Value> {
    if let Some(url) = dependency.url {
        return Some(
            json!({"type": if dependency.transport == Some("sse") { "sse" } else { "http" }, "url": url}),
        );
    }
    let words = shlex::split(dependency.command?)?;
    words.split_first().map(|(command, args)| json!({"command": command, "args": args}))
}
