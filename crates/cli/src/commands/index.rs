use std::path::Path;
use std::process::Command;

use savoir_clients::Agent;
use savoir_runtime::Runtime;
use savoir_runtime::internal::Ranker;
use savoir_skill::text::count;
use savoir_system::{Error, Result, fs};
use serde_json::json;

use crate::environment::Environment;
use crate::ranker::{self, RankerArgs};
use crate::selection::{SkillArgs, warn_of_some_problems};
use crate::{Exit, ui};

/// Bring the index up to date, fetch the sentence model, and build the hybrid ranker's vectors
///
/// The default model is a download of 480 MB; `--ranker lexical` does without it. The index and the
/// vectors are only a cache, and are safe to delete.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Delete the index and the vectors first
    #[arg(long)]
    rebuild: bool,
    /// Download nothing, and do nothing if another process is at it
    #[arg(long, hide = true)]
    background: bool,
    /// Index what the hook of this agent reads
    #[arg(short, long, hide = true)]
    agent: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let (locations, folder) = (&machine.locations, machine.locations.cache.join("index"));
    let lock = fs::Lock::try_acquire(&folder.with_extension("lock"));
    let options = args.skills.options_for(args.agent, machine)?;
    let choice = args.ranker.choice(machine)?;
    if args.background {
        // One core is left to the prompts that come meanwhile.
        let threads = std::thread::available_parallelism().map_or(1, |it| (it.get() - 1).max(1));
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        lock.as_ref().map(|_| ranker::embedded(choice.without_waiting(options)?)).transpose()?;
        return Ok(Exit::SUCCESS);
    }
    if args.rebuild
        && let Err(error) = std::fs::remove_dir_all(&folder)
        && !fs::is_absent(&error)
    {
        return Err(Error::io("remove", &folder, error));
    }
    // Other commands do without a cache in silence; storing it is this one's whole job.
    fs::write_cache(&folder.join(".gitignore"), b"*\n")
        .map_err(|error| Error::io("write to", &folder, error))?;
    let model = match choice.ranker {
        Some(Ranker::Lexical) => None,
        Some(Ranker::Hybrid) => Some(choice.fetch_model()?),
        None => choice.fetch_model().inspect_err(|error| ui::warning(error.one_line())).ok(),
    };
    let (runtime, built) = match &model {
        Some(model) => ranker::embedded(options.sentence_model(model))?,
        None => (Runtime::load(&options), 0),
    };
    warn_of_some_problems(&runtime);
    if args.json {
        let model = model.as_ref().map(|it| it.to_string_lossy());
        ui::json(
            &json!({"skills": runtime.skills().len(), "path": folder.to_string_lossy(), "sentence_model": model, "new_vectors": built}),
        );
    } else {
        let vectors = if model.is_some() {
            format!(", with {},", count(built, "new vector"))
        } else {
            String::new()
        };
        ui::message(format!(
            "indexed {}{vectors} in `{}`",
            count(runtime.skills().len(), "skill"),
            folder.display()
        ));
    }
    if model.is_some() && choice.ranker.is_none() {
        ui::hint(format!(
            "to use them, pass `--ranker hybrid`, or put `ranker = \"hybrid\"` at the top of `{}`",
            locations.settings_file().display()
        ));
    }
    Ok(Exit::SUCCESS)
}

/// This command, for a process that cannot wait for it.
pub(crate) fn in_background(
    cwd: &Path,
    agent: Option<Agent>,
    skills: &SkillArgs,
    ranker: &RankerArgs,
) -> Option<Command> {
    let mut command = Command::new(std::env::current_exe().ok()?);
    command
        .args(["index", "--background"])
        .args(agent.map(|it| format!("--agent={}", it.id())))
        .current_dir(cwd);
    ranker.pass_to(&mut command);
    for folder in &skills.skills_dir {
        command.arg("--skills-dir").arg(std::path::absolute(folder).ok()?);
    }
    Some(command)
}
