use savoir_system::Result;

use crate::Exit;
use crate::environment::Environment;
use crate::installing::WriteArgs;
use crate::vetting::RiskArgs;

/// Remove skills that savoir installed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skills
    #[arg(required_unless_present = "all", value_name = "NAME")]
    names: Vec<String>,
    /// Remove every locked skill
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Remove an edited skill too, and keep a backup of it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    write: WriteArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let workspace = args.write.open(environment)?;
    let names = if args.all { workspace.locked_names() } else { args.names };
    let plan = savoir_install::remove(&workspace, &names, args.force)?;
    args.write.carry_out(&workspace, &plan, &RiskArgs::default())
}
