use savoir_install::update::{self, OnConflict, Options, Update};
use savoir_skill::text::some_of;
use savoir_system::Result;

use crate::environment::Environment;
use crate::installing::{NetworkArgs, WriteArgs};
use crate::vetting::RiskArgs;
use crate::{Exit, change, prompt, ui};

/// Take the new versions of installed skills, keeping your edits
///
/// Your edits are merged three ways. On a conflict, nothing is changed.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skills [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take only corrections, such as 2.1 → 2.2. A change with no new version is never one
    #[arg(long, alias = "corrections-only")]
    corrections: bool,
    /// On a conflict, take the new version and keep a backup of yours
    #[arg(long)]
    force: bool,
    /// On a conflict, keep your lines, and take the rest of the new version
    #[arg(long, conflicts_with = "force")]
    keep_mine: bool,
    /// Print the changed lines
    #[arg(long, conflicts_with = "json")]
    diff: bool,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    risk: RiskArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let workspace = args.write.open(environment)?;
    let on_conflict = match (args.keep_mine, args.force) {
        (true, _) => OnConflict::KeepMine,
        (_, true) => OnConflict::TakeTheirs,
        _ => OnConflict::Refuse,
    };
    let options = Options { corrections_only: args.corrections, on_conflict };
    let Update { plan, held_back, errors } = prompt::spinning("asking the sources", || {
        update::plan(&workspace, &args.network.fetcher(), &args.names, &options)
    })?;
    workspace.emptiness().iter().for_each(ui::warning);
    if !held_back.is_empty() {
        ui::message(format!("held back, as more than a correction: {}", some_of(&held_back)));
    }
    if args.diff {
        plan.changes.iter().flat_map(change::diffs).for_each(ui::line);
    }
    errors.iter().for_each(ui::error);
    args.write.carry_out(&workspace, &plan, &args.risk)?;
    Ok(args.write.exit_despite(&errors, &plan))
}
