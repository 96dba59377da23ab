use savoir_clients::Agent;
use savoir_clients::hook::OFF_VARIABLE;
use savoir_serve::hook::Hook;
use savoir_system::Result;

use super::index;
use crate::environment::{self, Environment};
use crate::ranker::RankerArgs;
use crate::selection::SkillArgs;
use crate::{Exit, requests, ui};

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

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let Args { agent, skills, ranker } = args;
    if environment::text(OFF_VARIABLE).is_some_and(|value| value == "off") {
        return Ok(Exit::SUCCESS);
    }
    // An agent takes another exit code for "block this prompt".
    let Ok(machine) = environment.machine().inspect_err(ui::error) else {
        return Ok(Exit::SUCCESS);
    };
    let hook = Hook {
        agent,
        machine: machine.clone(),
        selection: skills.selection(),
        ranker: ranker.flags(),
        hub: environment::hub(&machine.locations),
        indexer: Box::new(move |cwd, agent| {
            index::in_background(cwd, Some(agent), &skills, &ranker)
        }),
        report: ui::error,
    };
    if let Some(reply) = hook.answer(requests::read_stdin) {
        ui::json_line_or_nothing(&reply);
    }
    Ok(Exit::SUCCESS)
}
