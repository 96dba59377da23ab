use savoir_clients::Agent;
use savoir_runtime::Runtime;
use savoir_skill::text::count;
use savoir_system::{Error, Result, fs};
use serde_json::json;

use crate::selection::{SkillArgs, warn_of_problems};
use crate::{Exit, environment, ui};

/// Bring the index up to date, so that the next request is fast
///
/// Every command does this as needed. The index is only a cache, and is safe to delete.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Delete the index first
    #[arg(long)]
    rebuild: bool,
    /// Index what the hook of this agent reads, unless another process is at it
    #[arg(long, hide = true)]
    for_hook: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let machine = environment::machine()?;
    let folder = machine.locations.cache.join("index");
    let lock = fs::Lock::try_acquire(&folder.with_extension("lock"));
    if args.for_hook.is_some() && lock.is_none() {
        return Ok(Exit::SUCCESS);
    }
    if args.rebuild
        && let Err(error) = std::fs::remove_dir_all(&folder)
        && !fs::is_absent(&error)
    {
        return Err(Error::io("remove", &folder, error));
    }
    // Other commands do without a cache in silence; storing it is this one's whole job.
    let ignore_file = folder.join(".gitignore");
    fs::write_cache(&ignore_file, b"*\n").map_err(|error| Error::io("write to", &folder, error))?;
    let runtime = Runtime::load(&args.skills.options_for(args.for_hook, &machine)?);
    warn_of_problems(&runtime, 3);
    if args.json {
        ui::json(&json!({"skills": runtime.skills().len(), "path": folder.to_string_lossy()}));
    } else {
        ui::message(format!(
            "indexed {} in `{}`",
            count(runtime.skills().len(), "skill"),
            folder.display()
        ));
    }
    Ok(Exit::SUCCESS)
}
