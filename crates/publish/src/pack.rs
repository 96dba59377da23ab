//! Checks skills, then packs them as archives or as one plugin.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_check::audit::Audit;
use savoir_check::shareable::Shareable;
use savoir_check::{Diagnostic, Report, Severity, lint, validate, walk};
use savoir_skill::SKILL_FILE;
use savoir_skill::text::count;
use savoir_system::project::Confinement;
use savoir_system::{Error, Result, fs};

use crate::plugin::Plugin;
pub use crate::upload::Destination;
use crate::{Package, archive, package, upload};

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub paths: &'a [PathBuf],
    pub out: &'a Path,
    pub confinement: &'a Confinement,
    pub output: Output<'a>,
    pub strip_vendor_keys: bool,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Output<'a> {
    /// One for each skill, to upload to these services; to any, if none is named.
    Archives {
        extension: &'a str,
        destinations: &'a [Destination],
    },
    Plugin {
        name: Option<&'a str>,
    },
}

/// Skills that are read and checked. Nothing is written yet.
pub struct Plan<'a> {
    pub reports: Vec<Report>,
    /// What [`walk::Held::left_out`] says of the skills that are not packed.
    pub left_out: Option<String>,
    options: Options<'a>,
    contents: Contents<'a>,
}

enum Contents<'a> {
    /// Each archive's path and bytes. A dry run compresses nothing.
    Archives(Vec<(PathBuf, Vec<u8>)>),
    Plugin {
        name: Option<&'a str>,
        packages: Vec<Package>,
    },
}

/// What was written, or would be in a dry run.
#[derive(Debug, Default)]
pub struct Packed {
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
    /// The shell commands that install a plugin that was written.
    pub install_commands: Vec<String>,
}

pub fn plan(options: Options) -> Result<Plan> {
    let held = walk::Held::at(options.paths)?;
    let folders = held.offered();
    let (contents, reports) = match options.output {
        Output::Archives { extension, .. } => {
            // Only the compressed bytes wait for the other skills to be checked.
            let (archives, reports) =
                check_all(&folders, options, |it| compress(it, extension, options))?;
            (Contents::Archives(archives), reports)
        }
        Output::Plugin { name } => {
            let (packages, reports) = check_all(&folders, options, Ok)?;
            (Contents::Plugin { name, packages }, reports)
        }
    };
    Ok(Plan { reports, left_out: held.left_out(), options, contents })
}

impl Plan<'_> {
    /// Why nothing can be written, if a skill has an error.
    pub fn refusal(&self) -> Option<Error> {
        let failed = self.reports.iter().filter(|report| report.has_errors()).count();
        let message =
            format!("{} cannot be packed, so nothing was written", count(failed, "skill"));
        (failed > 0).then(|| Error::refused(message).with_hint("correct what is shown above"))
    }

    pub fn apply(&self) -> Result<Packed> {
        if let Some(refusal) = self.refusal() {
            return Err(refusal);
        }
        let Options { paths, out, confinement, dry_run, .. } = self.options;
        match &self.contents {
            Contents::Archives(archives) => {
                archives.iter().try_for_each(|(path, _)| confinement.check(path))?;
                if !dry_run {
                    archives.par_iter().try_for_each(|(path, zip)| write_archive(path, zip))?;
                }
                let files = archives.iter().map(|(path, _)| path.clone()).collect();
                Ok(Packed { files, ..Packed::default() })
            }
            Contents::Plugin { name, packages } => {
                let source = paths.first().map_or(Path::new("."), PathBuf::as_path);
                let plugin = Plugin::plan(*name, source, packages, out, confinement)?;
                let mut install_commands = Vec::new();
                if !dry_run {
                    plugin.write()?;
                    install_commands = plugin.install_commands();
                }
                Ok(Packed {
                    files: vec![plugin.folder],
                    warnings: plugin.warnings,
                    install_commands,
                })
            }
        }
    }
}

/// A link at `path` is replaced, since it may lead to any other file of the project.
fn write_archive(path: &Path, zip: &[u8]) -> Result<()> {
    if path.is_symlink() {
        std::fs::remove_file(path).map_err(|error| Error::io("replace", path, error))?;
    }
    fs::write_atomic(path, zip)
}

fn compress(package: Package, extension: &str, options: Options) -> Result<(PathBuf, Vec<u8>)> {
    let path = options.out.join(format!("{}.{extension}", package.name));
    if options.dry_run {
        return Ok((path, Vec::new()));
    }
    Ok((path, archive::zip(&package.tree, &format!("{}/", package.name))?))
}

/// A report for each skill, and what `keep` makes of each that is valid.
fn check_all<T: Send>(
    folders: &[PathBuf],
    options: Options,
    keep: impl Fn(Package) -> Result<T> + Sync,
) -> Result<(Vec<T>, Vec<Report>)> {
    let shareable = Shareable::default();
    let checked: Vec<(Option<(String, T)>, Report)> = folders
        .par_iter()
        .map(|folder| match check_one(folder, &shareable, options)? {
            (Some(package), report) => Ok((Some((package.name.clone(), keep(package)?)), report)),
            (None, report) => Ok((None, report)),
        })
        .collect::<Result<_>>()?;
    let (named, reports): (Vec<_>, _) = checked.into_iter().unzip();
    let names = named.iter().zip(folders);
    check_distinct(names.filter_map(|(it, folder)| Some((it.as_ref()?.0.as_str(), &**folder))))?;
    Ok((named.into_iter().flatten().map(|(_, kept)| kept).collect(), reports))
}

/// There is no package for a skill that is not valid.
fn check_one(
    folder: &PathBuf,
    shareable: &Shareable,
    options: Options,
) -> Result<(Option<Package>, Report)> {
    options.confinement.check(&folder.join(SKILL_FILE))?;
    let mut report = validated(folder, options.output, options.strip_vendor_keys);
    if report.has_errors() {
        return Ok((None, report));
    }
    let unfinished = lint::Options { select: vec!["template-text".into()], ..Default::default() };
    let (lints, _) = lint::lint(std::slice::from_ref(folder), &unfinished)?;
    report.diagnostics.extend(lints.into_iter().flat_map(|lint| lint.diagnostics));

    let mut package = Package::read(folder, shareable, options.out)?;
    if options.strip_vendor_keys && !package.vendor_keys().is_empty() {
        report.diagnostics.push(stripping_warning(&package));
        package.strip_vendor_keys()?;
    }
    report.diagnostics.extend(package::secrets(&Audit::of(folder, &package.tree)).cloned());
    if let Output::Archives { destinations, .. } = options.output {
        report.diagnostics.extend(upload::check(&package, destinations));
    }
    Ok((Some(package), report))
}

fn stripping_warning(package: &Package) -> Diagnostic {
    let mut message = format!("the packed copy has no {}", package.vendor_keys().join(", "));
    if package.document.is_manual() {
        message += ", so it will fire by itself in Claude";
    }
    let file = package.folder.join(SKILL_FILE);
    Diagnostic::about(file, "vendor-key", Severity::Warning, message, "the source keeps them")
}

/// What `validate` finds, with the severities that `output` gives it.
fn validated(folder: &Path, output: Output, strip_vendor_keys: bool) -> Report {
    let mut report = validate(folder);
    // Agents read their own keys in a plugin, so those are no fault there.
    if strip_vendor_keys || matches!(output, Output::Plugin { .. }) {
        report.diagnostics.retain(|diagnostic| diagnostic.rule != "unknown-key");
    }
    for diagnostic in &mut report.diagnostics {
        match (diagnostic.rule, output) {
            ("unknown-key", _) => {
                diagnostic.hint =
                    Some("`--strip-vendor-keys` leaves it out of the packed copy".into())
            }
            ("file-name", _) => diagnostic.severity = Severity::Error,
            ("angle-brackets", Output::Archives { destinations, .. })
                if upload::refuses_tags(destinations) =>
            {
                diagnostic.severity = Severity::Error
            }
            _ => {}
        }
    }
    report
}

/// Whether every service would take the package as it is.
pub(crate) fn is_uploadable(package: &Package) -> bool {
    let to_any = Output::Archives { extension: "zip", destinations: &[] };
    let faults = validated(&package.folder, to_any, false).diagnostics;
    faults.iter().chain(&upload::check(package, &[])).all(|it| it.severity != Severity::Error)
}

/// Two skills with one name would be published at one address.
pub(crate) fn check_distinct<'a>(
    mut skills: impl Iterator<Item = (&'a str, &'a Path)>,
) -> Result<()> {
    let mut seen = HashMap::new();
    skills.try_for_each(|(name, folder)| match seen.insert(name, folder) {
        None => Ok(()),
        Some(first) => Err(Error::refused(format!(
            "`{}` and `{}` are both named `{name}`",
            first.display(),
            folder.display()
        ))
        .with_hint("rename one, or name a narrower folder")),
    })
}
