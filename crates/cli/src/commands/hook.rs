use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use savoir_agent::hook::{self, Event};
use savoir_clients::Agent;
use savoir_runtime::Runtime;
use savoir_system::{Error, Result, process};
use serde_json::Value;

use crate::ranker::RankerArgs;
use crate::selection::SkillArgs;
use crate::{Exit, environment, requests, ui};

/// How long a prompt may be kept waiting.
const DEADLINE: Duration = Duration::from_secs(2);

/// Answer an agent's prompt hook with the skills for that prompt
///
/// Reads the event on standard input. Whatever goes wrong, it exits with 0 within two seconds, so
/// that the prompt goes through. `savoir connect` registers it.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent that sends the event [default: told from the event]
    #[arg(long)]
    agent: Option<Agent>,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
}

enum Progress {
    /// The skills are loading. This command does the same with no deadline.
    Loading(Box<Command>),
    Done(Result<Option<Value>>),
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let (started, (sender, progress)) = (Instant::now(), mpsc::channel());
    std::thread::spawn(move || {
        let answer = answer(&args, |index| drop(sender.send(Progress::Loading(index.into()))));
        let _ = sender.send(Progress::Done(answer));
    });
    let mut index = None;
    loop {
        match progress.recv_timeout(DEADLINE.saturating_sub(started.elapsed())) {
            Ok(Progress::Loading(command)) => {
                index = Some(*command);
                continue;
            }
            Ok(Progress::Done(Ok(answer))) => answer.iter().for_each(ui::json_line_or_nothing),
            Ok(Progress::Done(Err(error))) => ui::error(&error),
            // Left to later hooks, a first index of very many skills would never be finished.
            Err(RecvTimeoutError::Timeout) => drop(index.map(process::detach)),
            Err(RecvTimeoutError::Disconnected) => {}
        }
        return Ok(Exit::SUCCESS);
    }
}

fn answer(args: &Args, loading: impl FnOnce(Command)) -> Result<Option<Value>> {
    let event: Event = serde_json::from_str(&requests::read_stdin()?).map_err(|error| {
        Error::invalid(format!("the hook's input is not an event: {error}"))
            .with_hint("an agent calls this command; `savoir connect` sets that up")
    })?;
    let mut machine = environment::machine()?;
    machine.locations.cwd =
        event.cwd.clone().filter(|it| it.is_absolute()).unwrap_or(machine.locations.cwd);
    let agent = args.agent.unwrap_or_else(|| event.sender());
    let load = || {
        let index = || {
            super::index::in_background(
                &machine.locations.cwd,
                Some(agent),
                &args.skills,
                &args.ranker,
            )
        };
        index().map(loading);
        let options = args
            .skills
            .options_for(Some(agent), &machine)
            .inspect_err(ui::error)
            .ok()?
            .short_lived();
        let ranked =
            args.ranker.without_waiting(&machine.locations, options.clone()).inspect_err(ui::error);
        let runtime = Runtime::load(&ranked.unwrap_or(options));
        let _ = index().filter(|_| runtime.missing_vectors() > 0).map(process::detach);
        Some(runtime)
    };
    Ok(hook::answer(&event, agent, &machine, load))
}
