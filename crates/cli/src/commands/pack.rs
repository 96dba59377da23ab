use std::path::PathBuf;

use rayon::prelude::*;
use savoir_check::{Report, Severity};
use savoir_publish::pack::{self, Destination, Purpose};
use savoir_publish::{Package, archive, plugin};
use savoir_skill::text::count;
use savoir_system::{Error, ErrorKind, Result, fs};
use serde_json::{Value, json};

use crate::{Exit, findings, ui};

/// Make a zip of each skill to upload, or one plugin of them all
///
/// It validates first, and writes nothing on a failure. The same skill always gives the same
/// bytes. Secrets, caches, evals and what git ignores are left out.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, its SKILL.md, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, default_value = "dist", value_name = "DIR")]
    out: PathBuf,
    /// The archive's extension
    #[arg(long, default_value = "zip", value_parser = ["zip", "skill"])]
    format: String,
    /// Check only these upload rules: claude-ai, claude-api or openai [default: all three]
    #[arg(long = "for", value_name = "SERVICE", value_delimiter = ',')]
    destinations: Vec<Destination>,
    /// Leave the keys beyond the standard's six out of the packed copy
    #[arg(long)]
    strip_vendor_keys: bool,
    /// Write a plugin and its marketplace, for Codex and Claude Code [default name: the folder's]
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, conflicts_with_all = ["format", "destinations"])]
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

pub(crate) fn run(args: Args) -> Result<Exit> {
    let Args { paths, out, strip_vendor_keys, .. } = &args;
    let Some(name) = &args.plugin else {
        // Only the compressed bytes wait for the other skills to be checked.
        let zip = |package: Package| {
            let path = out.join(format!("{}.{}", package.name, args.format));
            if args.dry_run {
                return Ok((path, Vec::new()));
            }
            Ok((path, archive::zip(&package.tree, &format!("{}/", package.name))?))
        };
        let prepared = pack::prepare(
            paths,
            out,
            Purpose::Upload(&args.destinations),
            *strip_vendor_keys,
            zip,
        )?;
        return finish(&args, prepared, |zips| {
            zips.par_iter()
                .filter(|_| !args.dry_run)
                .try_for_each(|(path, bytes)| fs::write_atomic(path, bytes))?;
            Ok(zips.into_iter().map(|(path, _)| path).collect())
        });
    };
    let prepared =
        pack::prepare(paths, out, Purpose::Plugin, *strip_vendor_keys, Ok).map_err(|error| {
            match name.is_none() && error.kind() == ErrorKind::NotFound {
                true => {
                    error.with_hint("check the path; to name the plugin, write `--plugin=NAME`")
                }
                false => error,
            }
        })?;
    finish(&args, prepared, |packages| {
        Ok(vec![write_plugin(&args, name.as_ref().or(args.name.as_ref()), &packages)?])
    })
}

/// Calls `write` unless a skill has an error, and reports.
fn finish<T>(
    args: &Args,
    (packages, reports): (Vec<T>, Vec<Report>),
    write: impl FnOnce(Vec<T>) -> Result<Vec<PathBuf>>,
) -> Result<Exit> {
    findings::tell(&reports);
    let failed = reports.iter().filter(|it| it.count(Severity::Error) > 0).count();
    let written = if failed > 0 { Vec::new() } else { write(packages)? };
    if args.json {
        let files: Value = written.iter().map(|it| it.to_string_lossy()).collect();
        ui::json(&json!({"skills": reports, "files": files, "dry_run": args.dry_run}));
    } else {
        written.iter().for_each(|path| ui::line(path.display()));
    }
    if failed > 0 {
        let message =
            format!("{} cannot be packed, so nothing was written", count(failed, "skill"));
        return Err(Error::refused(message).with_hint("correct what is shown above"));
    }
    let done = if args.dry_run { "would be packed; nothing was written" } else { "packed" };
    ui::message(format!("{} {done}", count(reports.len(), "skill")));
    Ok(Exit::SUCCESS)
}

fn write_plugin(args: &Args, name: Option<&String>, packages: &[Package]) -> Result<PathBuf> {
    let plugin =
        plugin::Plugin::plan(name.map(String::as_str), &args.paths[0], packages, &args.out)?;
    plugin.warnings.iter().for_each(ui::warning);
    if !args.dry_run {
        plugin.write()?;
        let out = std::path::absolute(&args.out).unwrap_or(args.out.clone());
        let (out, id) =
            (shlex::try_quote(&out.to_string_lossy()).unwrap_or_default().into_owned(), &plugin.id);
        ui::hint(format!("codex plugin marketplace add {out} && codex plugin add {id}"));
        ui::hint(format!("claude plugin marketplace add {out} && claude plugin install {id}"));
    }
    Ok(plugin.folder)
}
