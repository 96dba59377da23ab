use savoir_install::{Access, sync};
use savoir_system::Result;
use serde_json::json;

use crate::environment::Environment;
use crate::installing::{self, ConsentArgs, NetworkArgs, WriteArgs};
use crate::vetting::RiskArgs;
use crate::{Exit, prompt, ui};

/// Make the disk match the lockfile
///
/// Skills that are new in savoir.toml are locked first. An edited skill is kept, with a warning.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Fail if savoir.toml and savoir.lock disagree
    #[arg(long)]
    locked: bool,
    /// Write nothing, and exit with 1 on any difference
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Restore edited skills too, and keep backups of them
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    risk: RiskArgs,
    #[command(flatten)]
    consent: ConsentArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    if args.check {
        return check(&args.write, environment);
    }
    let mut workspace = args.write.open(environment)?;
    workspace.emptiness().iter().for_each(ui::warning);
    args.consent.give(&mut workspace);
    if args.locked {
        sync::require_locked(&workspace)?;
    }
    let plan = prompt::spinning("fetching the skills", || {
        sync::plan(&workspace, &args.network.fetcher(), args.force)
    })?;
    args.write.carry_out(&workspace, &plan, &args.risk)
}

fn check(args: &WriteArgs, environment: &Environment) -> Result<Exit> {
    let workspace = installing::open(environment, args.global, Access::Read)?;
    let differences = sync::differences(&workspace)?;
    if args.json {
        ui::json(&json!({"differences": differences}));
    } else if let Some(emptiness) = workspace.emptiness().filter(|_| differences.is_empty()) {
        ui::warning(emptiness);
    } else if differences.is_empty() {
        ui::message("the disk matches the lockfile");
    } else {
        differences.iter().for_each(ui::line);
    }
    Ok(Exit::findings_if(!differences.is_empty()))
}
