use savoir_install::sync;
use savoir_skill::text::some_of;
use savoir_system::{Error, Result};
use serde_json::json;

use crate::environment::Environment;
use crate::installing::{self, NetworkArgs, WriteArgs};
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
    network: NetworkArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    if args.check {
        let differences =
            sync::differences(&installing::open(environment, args.write.global, false)?)?;
        match (args.write.json, &differences[..]) {
            (true, _) => ui::json(&json!({"differences": differences})),
            (false, []) => ui::message("the disk matches the lockfile"),
            (false, _) => differences.iter().for_each(ui::line),
        }
        return Ok(Exit::findings_if(!differences.is_empty()));
    }
    let workspace = args.write.open(environment)?;
    if args.locked
        && let names @ [_, ..] = &sync::disagreements(&workspace)?[..]
    {
        return Err(Error::refused(format!(
            "savoir.toml and savoir.lock disagree on {}",
            some_of(names)
        ))
        .with_hint("run `savoir sync` without `--locked`, and commit the lockfile"));
    }
    let plan = prompt::spinning("fetching the skills", || {
        sync::plan(&workspace, &args.network.fetcher(), args.force)
    })?;
    args.write.carry_out(&workspace, &plan, &args.risk)
}
