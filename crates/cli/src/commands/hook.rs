use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use savoir_clients::Agent;
use savoir_clients::hook::Event;
use savoir_runtime::Runtime;
use savoir_serve::caller::Channel;
use savoir_serve::hook;
use savoir_system::{Result, process};
use serde_json::Value;

use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::selection::SkillArgs;
use crate::{Exit, requests, ui};

/// How long a prompt may be kept waiting.
const DEADLINE: Duration = Duration::from_secs(2);

/// Answer an agent's prompt hook with the skills for that prompt
///
/// Reads the event on standard input. Whatever goes wrong, it exits with 0 within two seconds, so
/// that the prompt goes through. `savoir connect` registers it.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent that sends the event [default: told from the event]
    #[arg(short, long)]
    agent: Option<Agent>,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
}

enum Progress {
    /// The skills are loading. This command does the same with no deadline.
    Loading(Box<Command>),
    /// The index and the vectors are complete.
    Indexed,
    Done(Result<Option<Value>>),
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let (started, (sender, progress)) = (Instant::now(), mpsc::channel());
    let environment = environment.clone();
    std::thread::spawn(move || {
        let tell = |progress| drop(sender.send(progress));
        tell(Progress::Done(answer(&args, &environment, tell)));
    });
    let mut unfinished = None;
    while let Ok(news) = progress.recv_timeout(DEADLINE.saturating_sub(started.elapsed())) {
        match news {
            Progress::Loading(command) => unfinished = Some(*command),
            Progress::Indexed => unfinished = None,
            Progress::Done(answer) => {
                answer.inspect_err(ui::error).iter().flatten().for_each(ui::json_line_or_nothing);
                break;
            }
        }
    }
    // Left to later hooks, a first index of very many skills would never be finished.
    let _ = unfinished.map(process::detach);
    Ok(Exit::SUCCESS)
}

fn answer(
    args: &Args,
    environment: &Environment,
    tell: impl Fn(Progress),
) -> Result<Option<Value>> {
    let event = Event::parse(&requests::read_stdin()?)?;
    let mut machine = environment.machine()?.clone();
    machine.locations.cwd =
        event.cwd.clone().filter(|it| it.is_absolute()).unwrap_or(machine.locations.cwd);
    let agent = args.agent.unwrap_or_else(|| event.sender());
    let load = || {
        let options = args.skills.options_for(Some(agent), &machine).inspect_err(ui::error).ok()?;
        let (options, cwd) = (options.short_lived(), &machine.locations.cwd);
        if let Some(index) =
            super::index::in_background(cwd, Some(agent), &args.skills, &args.ranker)
        {
            tell(Progress::Loading(index.into()));
        }
        let ranked =
            args.ranker.choice(&machine).and_then(|it| it.without_waiting(options.clone()));
        let runtime = Runtime::load(&ranked.inspect_err(ui::error).unwrap_or(options));
        if runtime.missing_vectors() == 0 {
            tell(Progress::Indexed);
        }
        Some(runtime)
    };
    let caller = args.skills.caller(Some(agent), Channel::Command, &machine);
    Ok(hook::answer(&event, agent, caller, load))
}
