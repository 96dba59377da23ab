use std::path::PathBuf;

use savoir_install::import;
use savoir_system::Result;

use crate::environment::Environment;
use crate::installing::{ConsentArgs, NetworkArgs, WriteArgs};
use crate::vetting::RiskArgs;
use crate::{Exit, prompt, ui};

/// Adopt the skills that `npx skills` installed
///
/// Each recorded hash is checked against the source and its recent history. The other tool's file
/// is left as it is.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The lock file [default: skills-lock.json, or with --global .skill-lock.json]
    file: Option<PathBuf>,
    /// Skills to leave out, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    exclude: Vec<String>,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    risk: RiskArgs,
    #[command(flatten)]
    consent: ConsentArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    args.write.global |= args.file.as_deref().is_some_and(import::is_user_file);
    let mut workspace = args.write.open(environment)?;
    args.consent.give(&mut workspace);
    let (plan, errors) = prompt::spinning("checking the sources", || {
        import::plan(&workspace, &args.network.fetcher(), args.file.as_deref(), &args.exclude)
    })?;
    args.write.carry_out(&workspace, &plan, &args.risk)?;
    errors.iter().for_each(ui::error);
    Ok(args.write.exit_despite(&errors, &plan))
}
