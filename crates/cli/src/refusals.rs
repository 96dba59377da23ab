//! The skills that `add` refuses among several: all of them at once, with an offer of the others.

use savoir_check::Severity;
use savoir_check::audit::Audit;
use savoir_install::Plan;
use savoir_install::add::{Refusal, Selection};
use savoir_skill::text::{count, one_line};
use savoir_system::{Error, Result};

use crate::installing::WriteArgs;
use crate::vetting::{self, RiskArgs};
use crate::{prompt, ui};

/// A plan, with the audit of each change.
pub(crate) struct Vetted {
    pub(crate) plan: Plan,
    pub(crate) audits: Vec<Option<Audit>>,
    /// The faulty skills, then the risky ones.
    pub(crate) refusals: Vec<Refusal>,
    has_risks: bool,
    selected: usize,
}

impl Vetted {
    pub(crate) fn new(
        selection: &Selection,
        plan: Plan,
        audits: Vec<Option<Audit>>,
        mut refusals: Vec<Refusal>,
        risk: &RiskArgs,
    ) -> Self {
        let selected = selection.offers().len();
        let faulty = refusals.len();
        // A skill alone is refused later, with its whole audit.
        if selected > 1 {
            let changes = plan.changes.iter().zip(&audits);
            let risky = changes.filter(|(_, audit)| risk.refuses(audit.as_ref()));
            refusals.extend(risky.filter_map(|(change, audit)| {
                let offer = selection.offer_of(&change.name)?.clone();
                Some(Refusal { offer, reason: first_risk(audit.as_ref()?)? })
            }));
        }
        Self { has_risks: refusals.len() > faulty, plan, audits, refusals, selected }
    }

    pub(crate) fn has_others(&self) -> bool {
        self.others() > 0
    }

    fn others(&self) -> usize {
        self.selected - self.refusals.len()
    }

    /// Fails unless the user wants the others.
    pub(crate) fn confirm_skipping(&self) -> Result<()> {
        ui::message(self.decision(""));
        let question = format!("Install the {}?", count(self.others(), "other skill"));
        if prompt::confirm(&question, true)? {
            Ok(())
        } else {
            Err(Error::refused("nothing was changed"))
        }
    }

    /// What the user is told once the others are installed.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.lines().map(|line| format!("skipped {line}")).collect()
    }

    pub(crate) fn refuse(&self, write: &WriteArgs) -> Error {
        if self.has_risks {
            // A script still gets the findings, as from a dry run.
            write.print_json(&self.plan, &self.audits, None);
        }
        let mut hints = Vec::new();
        if self.has_others() {
            let names: Vec<&str> = self.refusals.iter().map(|it| it.offer.name.as_str()).collect();
            let (others, names) = (count(self.others(), "other skill"), names.join(","));
            hints.push(format!("`--skip-refused` or `--exclude {names}` installs the {others}"));
        }
        hints.push("`--skill NAME` tells more of one, and `--as` renames it".into());
        if self.has_risks {
            hints.push("`--allow-high-risk` takes those that you trust".into());
        }
        Error::refused(self.decision(", so nothing was changed")).with_hint(hints.join("; "))
    }

    fn decision(&self, consequence: &str) -> String {
        let (refused, selected) = (self.refusals.len(), self.selected);
        let lines: String = self.lines().map(|line| format!("\n    {line}")).collect();
        format!("{refused} of the {selected} skills cannot be installed{consequence}:{lines}")
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.refusals.iter().map(|it| one_line(&format!("{}: {}", it.offer.name, it.reason)))
    }
}

fn first_risk(audit: &Audit) -> Option<String> {
    let first = vetting::finding(audit.report.diagnostics.first()?);
    Some(match audit.report.count(Severity::Error) {
        0 | 1 => first,
        all => format!("{first}, and {} more", all - 1),
    })
}
