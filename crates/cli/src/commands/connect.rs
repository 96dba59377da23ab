use savoir_clients::connect::{self, Connection, Plan};
use savoir_clients::{Agent, Level, Machine, view};
use savoir_runtime::Runtime;
use savoir_system::fs::Lock;
use savoir_system::{Error, Result};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::{Exit, diff, environment, ui};

/// Give your agents savoir's routing, through their prompt hook
///
/// Every other setting and comment is kept, and running it again changes nothing.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Register the MCP server too
    #[arg(long)]
    mcp: bool,
    /// Turn off the agent's own list of skills, to save its tokens. Claude Code keeps the names
    #[arg(long)]
    hide_list: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// codex, claude-code, gemini-cli or opencode [default: those on this machine]
    #[arg(value_name = "AGENT")]
    agents: Vec<Agent>,
    /// Change the project's settings instead of the user's
    #[arg(long)]
    project: bool,
    /// Change the user's settings, which is the default
    #[arg(short, long, conflicts_with = "project")]
    global: bool,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    // A project's files are shared, so they hold no path of this machine.
    let program =
        if args.target.project { "savoir".into() } else { environment::lasting_command(machine)? };
    let connection = Connection { program: &program, mcp: args.mcp, hide_list: args.hide_list };
    args.target.change(machine, "connected", |agent, level| {
        let plan = connect::connect(agent, machine, level, &connection)?;
        if args.hide_list
            && let lost @ [_, ..] = &connect::unroutable(agent, machine)?[..]
        {
            ui::warning(format!(
                "without {agent}'s own list, savoir cannot offer: {}",
                lost.join(", ")
            ));
        }
        if !args.target.dry_run {
            // The first prompt should not have to wait for the index.
            Runtime::load(&view::options_for(agent, machine, machine.options()?));
        }
        Ok(plan)
    })
}

pub(crate) fn disconnect(target: Target, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    target
        .change(machine, "disconnected", |agent, level| connect::disconnect(agent, machine, level))
}

impl Target {
    /// One agent's broken settings do not stop the others.
    fn change(
        &self,
        machine: &Machine,
        done: &str,
        plan: impl Fn(Agent, Level) -> Result<Plan>,
    ) -> Result<Exit> {
        let agents = if self.agents.is_empty() { machine.present() } else { self.agents.clone() };
        if agents.is_empty() {
            return Err(Error::refused("no agent was found on this machine")
                .with_hint("name one: codex, claude-code, gemini-cli or opencode"));
        }
        let _lock = (!self.dry_run)
            .then(|| Lock::acquire(&machine.state.join("settings.lock")))
            .transpose()?;
        let level = if self.project { Level::Project } else { Level::User };
        let (mut exit, mut reports) = (Exit::SUCCESS, Vec::new());
        for agent in agents {
            let applied = plan(agent, level).and_then(|plan| {
                if self.dry_run { Ok(plan) } else { plan.apply(machine).map(|()| plan) }
            });
            reports.push(match applied {
                Ok(plan) => self.report(agent, &plan, done),
                Err(error) => {
                    ui::error(&error);
                    exit = Exit::of(&error);
                    json!({"agent": agent.id(), "changes": [], "steps": [], "error": error.one_line()})
                }
            });
        }
        if self.json {
            ui::json(&json!({"agents": reports, "dry_run": self.dry_run}));
        }
        Ok(exit)
    }

    fn report(&self, agent: Agent, plan: &Plan, done: &str) -> Value {
        let diffs: Vec<String> = plan.edits.iter().map(diff::of_edit).collect();
        let files: Vec<String> =
            plan.edits.iter().map(|edit| format!("`{}`", edit.path.display())).collect();
        if files.is_empty() {
            ui::message(format!("{agent} is already {done}"));
        } else if self.dry_run {
            diffs.iter().filter(|_| !self.json).for_each(ui::line);
            ui::message(format!("{agent} would be {done}; nothing was written"));
        } else {
            ui::message(format!("{agent} is {done}: changed {}", files.join(", ")));
            plan.steps.iter().for_each(|step| ui::message(format!("  next: {step}")));
        }
        let changes = plan
            .edits
            .iter()
            .zip(diffs)
            .map(|(edit, diff)| json!({"path": edit.path.to_string_lossy(), "diff": diff}));
        json!({"agent": agent.id(), "changes": changes.collect::<Value>(), "steps": plan.steps})
    }
}
