//! What the commands that install share: their flags, and showing, confirming and applying a plan.

use std::path::PathBuf;
use std::time::Duration;

use savoir_check::audit::Audit;
use savoir_install::fetch::{Fetcher, Network};
use savoir_install::{Access, Change, Plan, Workspace};
use savoir_skill::text::count;
use savoir_system::{Error, Result};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::vetting::{self, RiskArgs};
use crate::{Exit, change, prompt, ui};

#[derive(clap::Args)]
pub(crate) struct NetworkArgs {
    /// Use only the cache and this machine's folders
    #[arg(long)]
    offline: bool,
    /// Give up on a server that stays silent this long
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl NetworkArgs {
    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(Network {
            offline: self.offline,
            interactive: prompt::is_possible(),
            silence_limit: Duration::from_secs(self.timeout),
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct ConsentArgs {
    /// Let this project install from a folder or an archive outside it, from now on; repeatable
    #[arg(long, value_name = "PATH")]
    allow_source: Vec<PathBuf>,
}

impl ConsentArgs {
    pub(crate) fn give(&self, workspace: &mut Workspace) {
        self.allow_source.iter().for_each(|path| workspace.allow_source(path));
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

pub(crate) fn open(environment: &Environment, global: bool, access: Access) -> Result<Workspace> {
    let workspace = Workspace::open(environment.machine()?, global, access)?;
    workspace.recovery.iter().for_each(ui::warning);
    Ok(workspace)
}

impl WriteArgs {
    pub(crate) fn access(&self) -> Access {
        if self.dry_run { Access::Read } else { Access::Write }
    }

    pub(crate) fn open(&self, environment: &Environment) -> Result<Workspace> {
        open(environment, self.global, self.access())
    }

    /// Shows a plan and applies it. New content is confirmed first, when there is someone to ask.
    pub(crate) fn carry_out(
        &self,
        workspace: &Workspace,
        plan: &Plan,
        risk: &RiskArgs,
    ) -> Result<Exit> {
        self.carry_out_audited(workspace, plan, &risk.audits(workspace.machine(), plan)?, risk)
    }

    pub(crate) fn carry_out_audited(
        &self,
        workspace: &Workspace,
        plan: &Plan,
        audits: &[Option<Audit>],
        risk: &RiskArgs,
    ) -> Result<Exit> {
        let changes = plan.changes.iter().zip(audits);
        if let Err(error) = risk.check(audits) {
            // The other skills would bury those that the user must judge.
            changes.filter(|(_, audit)| risk.refuses(audit.as_ref())).for_each(show);
            // A script still gets the findings, as from a dry run.
            self.print_json(plan, audits, None);
            return Err(error);
        }
        changes.for_each(show);
        plan.warnings.iter().for_each(ui::warning);
        let skills = count(plan.changes.len(), "skill");
        let (notes, outcome) = if self.dry_run {
            (None, format!("{skills} would change; nothing was written"))
        } else {
            self.confirm(plan)?;
            (Some(plan.apply(workspace)?), format!("{skills} changed"))
        };
        notes.iter().flatten().for_each(ui::message);
        ui::message(if plan.changes.is_empty() { "nothing to change" } else { &outcome });
        self.print_json(plan, audits, notes.as_deref());
        Ok(Exit::SUCCESS)
    }

    /// The exit code after a plan was carried out without the skills that `errors` are about. It is
    /// never 2 once a skill has changed.
    pub(crate) fn exit_despite(&self, errors: &[Error], plan: &Plan) -> Exit {
        match errors.first() {
            None => Exit::SUCCESS,
            Some(error) if self.dry_run || plan.changes.is_empty() => Exit::of(error),
            Some(_) => Exit::FINDINGS,
        }
    }

    fn confirm(&self, plan: &Plan) -> Result<()> {
        let has_new_content = plan.changes.iter().any(|change| change.action.brings_new_content());
        let must_ask = has_new_content && !self.yes && prompt::is_possible();
        if must_ask && !prompt::confirm("Go on?", true)? {
            return Err(Error::refused("nothing was changed"));
        }
        Ok(())
    }

    /// `notes` are those of applying the plan, and `None` if it was not applied.
    pub(crate) fn print_json(
        &self,
        plan: &Plan,
        audits: &[Option<Audit>],
        notes: Option<&[String]>,
    ) {
        if self.json {
            let changes = plan.changes.iter().zip(audits).map(change::to_json);
            ui::json(&json!({
                "changes": changes.collect::<Value>(),
                "warnings": plan.warnings,
                "notes": notes.unwrap_or_default(),
                "dry_run": notes.is_none(),
            }));
        }
    }
}

fn show((change, audit): (&Change, &Option<Audit>)) {
    let mut lines = change::summary(change);
    lines.extend(audit.iter().flat_map(|audit| vetting::summary(change, audit)));
    ui::message(lines.join("\n    "));
}
