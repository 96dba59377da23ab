//! The audit of what is about to be installed, and the flag that lets a high risk through.

use std::path::Path;

use rayon::prelude::*;
use savoir_check::audit::Audit;
use savoir_check::{Diagnostic, Severity};
use savoir_install::{Action, Change, Plan};
use savoir_skill::text::{one_line, some_of};
use savoir_system::{Error, Result};

/// Findings shown for one skill, gravest first.
const SHOWN: usize = 8;

#[derive(Default, clap::Args)]
pub(crate) struct RiskArgs {
    /// Install a skill even though its audit finds a high risk; `-y` is not enough
    #[arg(long)]
    allow_high_risk: bool,
}

/// One for each change.
pub(crate) fn audits(plan: &Plan) -> Vec<Option<Audit>> {
    plan.changes.par_iter().map(audit).collect()
}

/// What a change brings that the user has not accepted yet.
fn audit(change: &Change) -> Option<Audit> {
    let new = change.new.as_ref().filter(|_| change.action.brings_new_content())?;
    let name = Path::new(&change.name);
    let audit = Audit::of(name, new);
    Some(match (change.action, &change.old) {
        (Action::Update, Some(old)) => audit.since(&Audit::of(name, old)),
        _ => audit,
    })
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
    lines
}

pub(crate) fn finding(it: &Diagnostic) -> String {
    let level = if it.severity == Severity::Error { "HIGH RISK" } else { "warning" };
    one_line(&format!("{level}, {}: {} ({}:{})", it.rule, it.message, it.file.display(), it.line))
}

impl RiskArgs {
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
