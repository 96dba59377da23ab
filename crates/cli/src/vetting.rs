//! The audit of what is about to be installed, and the flag that lets a high risk through.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use savoir_check::audit::{Acceptances, Audit};
use savoir_check::{Diagnostic, Severity};
use savoir_clients::Machine;
use savoir_install::{Action, Change, Plan};
use savoir_skill::text::{count, one_line, some_of};
use savoir_system::{Error, Result};

/// Findings shown for one skill, gravest first.
const SHOWN: usize = 8;

#[derive(Default, clap::Args)]
pub(crate) struct RiskArgs {
    /// Install a skill even though its audit finds a high risk; `-y` is not enough
    #[arg(long)]
    allow_high_risk: bool,
    #[command(flatten)]
    accepted: AcceptedArgs,
}

#[derive(Default, clap::Args)]
pub(crate) struct AcceptedArgs {
    /// A file of accepted findings to trust, beside your own
    #[arg(id = "accepted", long, value_name = "FILE")]
    pub(crate) file: Option<PathBuf>,
}

impl AcceptedArgs {
    /// Without a `machine` there is no home, and so no file of the user's own.
    pub(crate) fn read(&self, machine: Option<&Machine>) -> Result<Acceptances> {
        if let Some(file) = self.file.as_ref().filter(|file| !file.exists()) {
            return Err(Error::invalid(format!("there is no file `{}`", file.display()))
                .with_hint("check the path; `savoir audit --accept` creates it"));
        }
        let personal = machine.map(|it| Acceptances::personal_file(&it.locations.config));
        Acceptances::read(personal.iter().chain(&self.file))
    }
}

/// What a change brings that the user has not accepted yet.
fn audit(change: &Change, acceptances: &Acceptances) -> Option<Audit> {
    let new = change.new.as_ref().filter(|_| change.action.brings_new_content())?;
    let name = Path::new(&change.name);
    let mut audit = Audit::of(name, new);
    if let (Action::Update, Some(old)) = (change.action, &change.old) {
        audit = audit.since(&Audit::of(name, old));
    }
    acceptances.apply(&mut audit);
    Some(audit)
}

pub(crate) fn summary(change: &Change, audit: &Audit) -> Vec<String> {
    let new = if change.action == Action::Update { "new " } else { "" };
    let mut lines = Vec::new();
    for (kind, details) in audit.summary() {
        lines.push(format!("{new}{}: {}", kind.title(), some_of(&details)));
    }
    for it in audit.report.diagnostics.iter().take(SHOWN) {
        lines.push(format!("{new}{}", finding(it)));
    }
    let more = audit.report.diagnostics.len().saturating_sub(SHOWN);
    lines.extend((more > 0).then(|| format!("and {more} more, which `--json` shows")));
    if !audit.accepted.is_empty() {
        lines.push(count(audit.accepted.len(), "accepted finding"));
    }
    lines
}

pub(crate) fn finding(it: &Diagnostic) -> String {
    let level = if it.severity == Severity::Error { "HIGH RISK" } else { "warning" };
    one_line(&format!("{level}, {}: {} ({}:{})", it.rule, it.message, it.file.display(), it.line))
}

impl RiskArgs {
    /// One for each change.
    pub(crate) fn audits(&self, machine: &Machine, plan: &Plan) -> Result<Vec<Option<Audit>>> {
        let brings_content = plan.changes.iter().any(|it| it.action.brings_new_content());
        let acceptances = if brings_content {
            self.accepted.read(Some(machine))?
        } else {
            Acceptances::default()
        };
        Ok(plan.changes.par_iter().map(|change| audit(change, &acceptances)).collect())
    }

    pub(crate) fn refuses(&self, audit: Option<&Audit>) -> bool {
        !self.allow_high_risk && audit.is_some_and(|audit| audit.report.has_errors())
    }

    pub(crate) fn check(&self, audits: &[Option<Audit>]) -> Result<()> {
        let risky = audits.iter().flatten().filter(|it| self.refuses(Some(it)));
        let names: Vec<String> = risky.map(|it| it.report.path.display().to_string()).collect();
        if names.is_empty() {
            return Ok(());
        }
        Err(Error::refused(format!(
            "the audit finds a high risk in {}, so nothing was changed",
            some_of(&names)
        ))
        .with_hint(
            "read the HIGH RISK lines above; pass `--allow-high-risk` if you trust it, or \
             leave it out: `add` and `import` take `--exclude NAME`, and `update` takes names",
        ))
    }
}
