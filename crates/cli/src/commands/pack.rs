use std::path::{Path, PathBuf};

use savoir_check::defaults::Defaults;
use savoir_publish::pack::{self, Destination, Options, Output, Packed};
use savoir_skill::text::count;
use savoir_system::project::Confinement;
use savoir_system::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::{Exit, findings, ui};

const EXTENSIONS: [&str; 2] = ["zip", "skill"];

/// Make a zip of each skill to upload, or one plugin of them all
///
/// It validates first, and writes nothing on a failure. The same skill always gives the same
/// bytes. Secrets, caches, evals and what git ignores are left out.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, its SKILL.md, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to [default: dist]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The archive's extension [default: zip]
    #[arg(long, value_parser = EXTENSIONS)]
    format: Option<String>,
    /// Check only these upload rules: claude-ai, claude-api or openai [default: all three]
    #[arg(long = "for", value_name = "SERVICE", value_delimiter = ',')]
    destinations: Vec<Destination>,
    /// Leave the keys beyond the standard's six out of the packed copy
    #[arg(long)]
    strip_vendor_keys: bool,
    /// Write a plugin and its marketplace, for Codex and Claude Code [default name: the folder's]
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    #[arg(conflicts_with_all = ["format", "destinations"])]
    plugin: Option<Option<String>>,
    /// The plugin's name, as `--plugin=NAME` gives it
    #[arg(long, requires = "plugin")]
    name: Option<String>,
    /// Check, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// `[pack]` in savoir.toml.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    out: Option<PathBuf>,
    format: Option<String>,
    #[serde(rename = "for")]
    destinations: Vec<String>,
    strip_vendor_keys: bool,
    name: Option<String>,
}

impl Args {
    fn take_defaults(&mut self) -> Result<()> {
        let defaults = Defaults::around(&self.paths[0])?;
        let table: Table = defaults.get("pack")?;
        if self.out.is_none() {
            self.out = defaults.path(table.out)?;
        }
        if table.format.as_deref().is_some_and(|it| !EXTENSIONS.contains(&it)) {
            return Err(defaults.fault("`pack.format` is `zip` or `skill`"));
        }
        if self.destinations.is_empty() {
            let named = table.destinations.iter().map(|name| name.parse());
            let named = named.collect::<Result<_, _>>();
            self.destinations = named.map_err(|it| defaults.fault(&format!("`pack.for`: {it}")))?;
        }
        self.format = self.format.take().or(table.format);
        self.name = self.name.take().or(table.name);
        self.strip_vendor_keys |= table.strip_vendor_keys;
        Ok(())
    }

    fn options<'a>(&'a self, confinement: &'a Confinement) -> Options<'a> {
        let output = match &self.plugin {
            Some(name) => Output::Plugin { name: name.as_deref().or(self.name.as_deref()) },
            None => Output::Archives {
                extension: self.format.as_deref().unwrap_or(EXTENSIONS[0]),
                destinations: &self.destinations,
            },
        };
        Options {
            paths: &self.paths,
            out: self.out.as_deref().unwrap_or(Path::new("dist")),
            confinement,
            output,
            strip_vendor_keys: self.strip_vendor_keys,
            dry_run: self.dry_run,
        }
    }

    /// In `--plugin NAME`, with a space, the name is taken for a path.
    fn explain_missing_path(&self, error: Error) -> Error {
        if self.plugin == Some(None) && error.kind() == ErrorKind::NotFound {
            return error.with_hint("check the path; to name the plugin, write `--plugin=NAME`");
        }
        error
    }
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    args.take_defaults()?;
    let confinement = environment.confinement(&args.paths)?;
    let plan =
        pack::plan(args.options(&confinement)).map_err(|error| args.explain_missing_path(error))?;
    findings::tell(&plan.reports);
    plan.left_out.iter().for_each(|skills| ui::message(format!("left out: {skills}")));
    let refusal = plan.refusal();
    // A refusal still prints the reports as JSON.
    let packed = if refusal.is_some() { Packed::default() } else { plan.apply()? };
    packed.warnings.iter().for_each(ui::warning);
    packed.install_commands.iter().for_each(ui::hint);
    if args.json {
        let files: Value = packed.files.iter().map(|path| path.to_string_lossy()).collect();
        ui::json(&json!({"skills": plan.reports, "files": files, "dry_run": args.dry_run}));
    } else {
        packed.files.iter().for_each(|path| ui::line(path.display()));
    }
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    let done = if args.dry_run { "would be packed; nothing was written" } else { "packed" };
    ui::message(format!("{} {done}", count(plan.reports.len(), "skill")));
    Ok(Exit::SUCCESS)
}
