//! Reads and checks the skills to pack.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_check::audit::Audit;
use savoir_check::shareable::Shareable;
use savoir_check::{Diagnostic, Report, Severity, lint, validate, walk};
use savoir_skill::SKILL_FILE;
use savoir_system::{Error, Result};

pub use crate::upload::Destination;
use crate::{Package, package, upload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose<'a> {
    /// To these services; to any, if none is named.
    Upload(&'a [Destination]),
    /// Agents read their own keys in a plugin, so those are no fault.
    Plugin,
}

/// What `keep` makes of each package, which is all of them only if no report has an error.
pub fn prepare<T: Send>(
    paths: &[PathBuf],
    out: &Path,
    purpose: Purpose,
    strip_vendor_keys: bool,
    keep: impl Fn(Package) -> Result<T> + Sync,
) -> Result<(Vec<T>, Vec<Report>)> {
    let (shareable, folders) = (Shareable::default(), walk::skills(paths)?);
    let unfinished =
        lint::Options { select: vec!["template-text".into()], ..lint::Options::default() };
    let prepare = |folder: &PathBuf| {
        let mut report = validated(folder, purpose, strip_vendor_keys);
        if report.count(Severity::Error) > 0 {
            return Ok((None, report));
        }
        report.diagnostics.extend(
            lint::lint(std::slice::from_ref(folder), &unfinished)?
                .0
                .into_iter()
                .flat_map(|it| it.diagnostics),
        );
        let mut package = Package::read(folder, &shareable, out)?;
        if strip_vendor_keys && !package.vendor_keys().is_empty() {
            let lost = if package.document.is_manual() {
                ", so it will fire by itself in Claude"
            } else {
                ""
            };
            let message =
                format!("the packed copy has no {}{lost}", package.vendor_keys().join(", "));
            report.diagnostics.push(Diagnostic::about(
                folder.join(SKILL_FILE),
                "vendor-key",
                Severity::Warning,
                message,
                "the source keeps them",
            ));
            package.strip_vendor_keys()?;
        }
        report.diagnostics.extend(package::secrets(&Audit::of(folder, &package.tree)).cloned());
        if let Purpose::Upload(destinations) = purpose {
            report.diagnostics.extend(upload::check(&package, destinations));
        }
        Ok((Some((package.name.clone(), keep(package)?)), report))
    };
    let (packages, reports): (Vec<_>, _) =
        folders.par_iter().map(prepare).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let named = packages
        .iter()
        .zip(&folders)
        .filter_map(|(it, folder)| Some((it.as_ref()?.0.as_str(), &**folder)));
    check_distinct(named)?;
    Ok((packages.into_iter().flatten().map(|(_, kept)| kept).collect(), reports))
}

/// What `validate` finds, with the severities that `purpose` gives it.
fn validated(folder: &Path, purpose: Purpose, strip_vendor_keys: bool) -> Report {
    let mut report = validate(folder);
    report.diagnostics.retain(|it| {
        it.rule != "unknown-key" || !(strip_vendor_keys || purpose == Purpose::Plugin)
    });
    for diagnostic in &mut report.diagnostics {
        match (diagnostic.rule, purpose) {
            ("unknown-key", _) => {
                diagnostic.hint =
                    Some("`--strip-vendor-keys` leaves it out of the packed copy".into())
            }
            ("file-name", _) => diagnostic.severity = Severity::Error,
            ("angle-brackets", Purpose::Upload(to)) if upload::refuses_tags(to) => {
                diagnostic.severity = Severity::Error
            }
            _ => {}
        }
    }
    report
}

/// Whether every service would take the package as it is.
pub(crate) fn is_uploadable(package: &Package) -> bool {
    let faults = validated(&package.folder, Purpose::Upload(&[]), false).diagnostics;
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
