//! What the commands that install share: their flags, and showing, confirming and applying a plan.

use std::time::Duration;

use rayon::prelude::*;
use savoir_check::audit::Audit;
use savoir_install::fetch::{Fetcher, Network};
use savoir_install::{Action, Plan, Workspace};
use savoir_skill::text::count;
use savoir_system::{Error, Result};
use serde_json::{Value, json};

use crate::change::{summary, to_json};
use crate::environment::Environment;
use crate::vetting::{self, RiskArgs};
use crate::{Exit, prompt, ui};

#[derive(clap::Args)]
pub(crate) struct NetworkArgs {
    /// Use only the cache and this machine's folders
    #[arg(long)]
    offline: bool,
    /// Give up on a server that stays silent this long
    #[arg(long, default_value_t = 30, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl NetworkArgs {
    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(Network {
            offline: self.offline,
            interactive: prompt::is_possible(),
            patience: Duration::from_secs(self.timeout),
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct WriteArgs {
    /// Work on the user's skills instead of the project's
    #[arg(short, long)]
    pub(crate) global: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub(crate) yes: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

pub(crate) fn open(environment: &Environment, global: bool, writing: bool) -> Result<Workspace> {
    let workspace = Workspace::open(environment.machine()?, global, writing)?;
    workspace.recovery.iter().for_each(ui::warning);
    Ok(workspace)
}

impl WriteArgs {
    pub(crate) fn open(&self, environment: &Environment) -> Result<Workspace> {
        open(environment, self.global, !self.dry_run)
    }

    /// Shows a plan and applies it. New content is confirmed first, when there is someone to ask.
    pub(crate) fn carry_out(
        &self,
        workspace: &Workspace,
        plan: &Plan,
        risk: &RiskArgs,
    ) -> Result<Exit> {
        let audits: Vec<Option<Audit>> = plan.changes.par_iter().map(vetting::audit).collect();
        for (change, audit) in plan.changes.iter().zip(&audits) {
            let risks = audit.iter().flat_map(|audit| vetting::summary(change, audit));
            ui::message(
                summary(change).into_iter().chain(risks).collect::<Vec<_>>().join("\n    "),
            );
        }
        plan.warnings.iter().for_each(ui::warning);
        let print_json = |notes: &[String], dry_run: bool| {
            let changes = || plan.changes.iter().zip(&audits).map(to_json).collect::<Value>();
            if self.json {
                ui::json(
                    &json!({"changes": changes(), "warnings": plan.warnings, "notes": notes, "dry_run": dry_run}),
                );
            }
        };
        risk.check(&audits).inspect_err(|_| print_json(&[], true))?;
        let is_new =
            plan.changes.iter().any(|change| matches!(change.action, Action::Add | Action::Update));
        if is_new
            && !self.yes
            && !self.dry_run
            && prompt::is_possible()
            && !prompt::confirm("Go on?", true)?
        {
            return Err(Error::refused("nothing was changed"));
        }
        let notes = if self.dry_run { Vec::new() } else { plan.apply(workspace)? };
        notes.iter().for_each(ui::message);
        ui::message(match (plan.changes.len(), self.dry_run) {
            (0, _) => "nothing to change".into(),
            (changed, true) => {
                format!("{} would change; nothing was written", count(changed, "skill"))
            }
            (changed, false) => format!("{} changed", count(changed, "skill")),
        });
        print_json(&notes, self.dry_run);
        Ok(Exit::SUCCESS)
    }
}
