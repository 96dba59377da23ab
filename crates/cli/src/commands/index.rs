use std::path::Path;
use std::process::Command;

use savoir_clients::Agent;
use savoir_serve::loading::index::{Index, Updated};
use savoir_skill::text::count;
use savoir_system::Result;
use serde_json::json;

use crate::environment::Environment;
use crate::ranker::{Bars, RankerArgs};
use crate::selection::{SkillArgs, warn_of_some_problems};
use crate::{Exit, ui};

/// Update the index, fetch the sentence model, and build the hybrid ranker's vectors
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
    let index = Index::open(machine);
    let options = args.skills.options_for(args.agent, machine)?;
    let choice = args.ranker.choice(machine)?;
    if args.background {
        return index.update_in_background(options, &choice).map(|()| Exit::SUCCESS);
    }
    if args.rebuild {
        index.delete()?;
    }
    let updated = index.update(options, &choice, &Bars)?;
    warn_of_some_problems(&updated.runtime);
    match args.json {
        true => print_json(&updated, &index.folder),
        false => print(&updated, &index.folder),
    }
    if updated.sentence_model.is_some() && choice.ranker.is_none() {
        ui::hint(format!(
            "to use them, pass `--ranker hybrid`, or put `ranker = \"hybrid\"` at the top of `{}`",
            machine.locations.settings_file().display()
        ));
    }
    Ok(Exit::SUCCESS)
}

fn print(updated: &Updated, folder: &Path) {
    let skills = count(updated.runtime.skills().len(), "skill");
    let vectors = match updated.sentence_model {
        Some(_) => format!(", with {},", count(updated.new_vectors, "new vector")),
        None => String::new(),
    };
    ui::message(format!("indexed {skills}{vectors} in `{}`", folder.display()));
}

fn print_json(updated: &Updated, folder: &Path) {
    ui::json(&json!({
        "skills": updated.runtime.skills().len(),
        "path": folder.to_string_lossy(),
        "sentence_model": updated.sentence_model.as_ref().map(|it| it.to_string_lossy()),
        "new_vectors": updated.new_vectors,
    }));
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
