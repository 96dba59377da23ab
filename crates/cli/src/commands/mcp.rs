use std::net::SocketAddr;

use savoir_clients::Agent;
use savoir_runtime::{Budget, ScriptOptions};
use savoir_serve::caller::Channel;
use savoir_serve::mcp::{self, Http};
use savoir_system::Result;

use crate::budget::BudgetArgs;
use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::selection::SkillArgs;
use crate::{Exit, environment, ui};

/// Serve the skills over the Model Context Protocol
///
/// A skill that is edited, added, removed or disabled shows without a restart.
#[derive(clap::Args)]
#[command(mut_arg("budget", |arg| arg.help(budget_help())))]
pub(crate) struct Args {
    /// Serve HTTP instead of standard input and output. Any address but loopback needs a bearer
    /// token in SAVOIR_MCP_TOKEN
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1)]
    #[arg(default_missing_value = "127.0.0.1:8747", value_parser = address)]
    http: Option<SocketAddr>,
    /// Let this web origin call the HTTP server; repeatable
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    allow_origin: Vec<String>,
    /// Offer a tool that runs a skill's scripts, with your rights
    #[arg(long, conflicts_with = "http")]
    allow_scripts: bool,
    /// The agent that is served, whose own folders and switches then count
    #[arg(short, long)]
    agent: Option<Agent>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
}

fn budget_help() -> String {
    let default = mcp::DESCRIPTION_CHARACTERS;
    format!("The size limit of the tools' descriptions, catalog included [default: {default}]")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.replace("localhost", "127.0.0.1");
    text.parse()
        .or_else(|_| format!("127.0.0.1:{text}").parse())
        .map_err(|_| "give a port, or an IP address and a port")
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let http = args
        .http
        .map(|address| Http::new(address, environment::text("SAVOIR_MCP_TOKEN"), args.allow_origin))
        .transpose()?;
    let scripts = args.allow_scripts.then(|| ScriptOptions::new(&machine.locations.cwd));
    let caller = args.skills.caller(args.agent, Channel::Tools, machine);
    let watcher = args.skills.watch(&args.ranker, &caller)?;
    let budget = args.budget.budget_or(Budget::characters(mcp::DESCRIPTION_CHARACTERS));
    match http {
        Some(http) => mcp::serve_http(watcher, caller, budget, http, |url| {
            ui::message(format!("serving {url}"))
        })?,
        None => mcp::serve_stdio(watcher, caller, budget, scripts)?,
    }
    Ok(Exit::SUCCESS)
}
