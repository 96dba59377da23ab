use savoir_clients::Agent;
use savoir_runtime::Runtime;
use savoir_serve::caller::{Caller, Channel};
use savoir_serve::search::{Answer, Found, Search};
use savoir_serve::tools;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

// `connect` lets a model run this command with any arguments and no prompt. So it must never gain
// a flag that names a folder, downloads or runs anything.

/// Find the skill for a task, or load one: the search that a model runs
///
/// It lists at most three skills, and gives the instructions at once when one of your own clearly
/// fits. It only reads skills and adds to `savoir log`, so it is safe to allow without a prompt.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task, in a few plain words
    #[arg(required_unless_present = "load", conflicts_with_all = ["load", "file", "offset"])]
    task: Vec<String>,
    /// Print the instructions of this skill: a name, `scope:name` or the path of a listed skill
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    load: Option<String>,
    /// Print this file of the skill instead, up to 64 KiB of it
    #[arg(long, value_name = "PATH", requires = "load")]
    file: Option<String>,
    /// Go on with a long file from this byte
    #[arg(long, value_name = "N", requires = "file")]
    offset: Option<usize>,
    /// The agent that the model runs in, whose own folders and switches then count
    #[arg(short, long)]
    agent: Option<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let (machine, skills) = (environment.machine()?, SkillArgs::default());
    let caller = skills.caller(args.agent, Channel::Command, machine).logged();
    let options = skills.options_for(args.agent, machine)?.short_lived();
    let report = match &args.load {
        Some(name) => load(&caller.load(&options), &caller, name, &args)?,
        None => {
            let choice = RankerArgs::default().choice(machine);
            let ranked = choice.and_then(|choice| choice.without_waiting(options.clone()));
            // Words alone still give the model an answer.
            let options = ranked.inspect_err(|it| ui::warning(it.one_line())).unwrap_or(options);
            let runtime = caller.load(&options);
            answer_to_json(&Search::new(&args.task.join(" ")).answer(&runtime, &caller))
        }
    };
    match args.json {
        true => ui::json(&report),
        false => ui::line(report["text"].as_str().unwrap_or_default().trim_end_matches('\n')),
    }
    Ok(Exit::SUCCESS)
}

fn load(runtime: &Runtime, caller: &Caller, name: &str, args: &Args) -> Result<Value> {
    let skill = runtime.find(name)?;
    let text = match &args.file {
        Some(file) => tools::read(runtime, caller, skill, file, args.offset.unwrap_or(0))?,
        None => caller.with_way_to_files(caller.activate(runtime, skill)?).text,
    };
    Ok(json!({
        "name": skill.id(),
        "path": skill.path().to_string_lossy(),
        "file": args.file,
        "text": text,
    }))
}

fn answer_to_json(answer: &Answer<'_>) -> Value {
    json!({
        "skills": answer.found.iter().map(found_to_json).collect::<Value>(),
        "loaded": answer.activation.as_ref().map(|activation| activation.skill.id()),
        "text": answer.text(),
    })
}

fn found_to_json(found: &Found<'_>) -> Value {
    json!({
        "name": found.skill.id(),
        "description": found.skill.description(),
        "path": found.skill.path().to_string_lossy(),
        "scope": found.skill.scope().as_str(),
        "reason": found.reason.map(|reason| reason.as_str()),
        "probability": ui::rounded(found.probability),
    })
}
