use savoir_clients::connect::{self, Change, Changes, Connection, Request};
use savoir_clients::{Agent, Level};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::{self, Environment};
use crate::{Exit, diff, ui};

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
    #[arg(
        value_name = "AGENT",
        help = format!("{} [default: those on this machine]", Agent::choices())
    )]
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
    let changes = connect::connect(machine, &args.target.request(), &connection)?;
    Ok(args.target.report(&changes, "connected"))
}

pub(crate) fn disconnect(target: Target, environment: &Environment) -> Result<Exit> {
    let changes = connect::disconnect(environment.machine()?, &target.request())?;
    Ok(target.report(&changes, "disconnected"))
}

impl Target {
    fn request(&self) -> Request<'_> {
        let level = if self.project { Level::Project } else { Level::User };
        Request { agents: &self.agents, level, dry_run: self.dry_run }
    }

    /// `done` is `connected` or `disconnected`.
    fn report(&self, changes: &Changes, done: &str) -> Exit {
        let mut exit = Exit::SUCCESS;
        for (agent, change) in changes {
            match change {
                Ok(change) => self.print(*agent, change, done),
                Err(error) => {
                    ui::error(error);
                    exit = Exit::of(error);
                }
            }
        }
        if self.json {
            let agents: Value = changes.iter().map(|(agent, it)| to_json(*agent, it)).collect();
            ui::json(&json!({"agents": agents, "dry_run": self.dry_run}));
        }
        exit
    }

    fn print(&self, agent: Agent, change: &Change, done: &str) {
        if !change.unroutable.is_empty() {
            let skills = change.unroutable.join(", ");
            ui::warning(format!("without {agent}'s own list, savoir cannot offer: {skills}"));
        }
        self.print_edits(agent, change, done);
        change.warnings.iter().for_each(ui::warning);
    }

    fn print_edits(&self, agent: Agent, change: &Change, done: &str) {
        let done = if change.is_unfinished { "still connected in part" } else { done };
        if change.edits.is_empty() && change.is_unfinished {
            ui::message(format!("{agent} is still connected"));
        } else if change.edits.is_empty() {
            ui::message(format!("{agent} is already {done}"));
        } else if self.dry_run {
            if !self.json {
                change.edits.iter().map(diff::of_edit).for_each(ui::line);
            }
            ui::message(format!("{agent} would be {done}; nothing was written"));
        } else {
            let files: Vec<String> =
                change.edits.iter().map(|edit| format!("`{}`", edit.path.display())).collect();
            ui::message(format!("{agent} is {done}: changed {}", files.join(", ")));
            if !change.permissions.is_empty() {
                let permissions = change.permissions.join("`, `");
                ui::message(format!("  allowed with no prompt: `{permissions}`"));
            }
            for step in &change.steps {
                ui::message(format!("  next: {step}"));
            }
        }
    }
}

fn to_json(agent: Agent, change: &Result<Change>) -> Value {
    match change {
        Ok(change) => {
            let edits = change.edits.iter().map(|edit| {
                json!({
                    "path": edit.path.to_string_lossy(),
                    "diff": diff::of_edit(edit),
                })
            });
            json!({
                "agent": agent.id(),
                "changes": edits.collect::<Value>(),
                "steps": change.steps,
                "permissions": change.permissions,
                "warnings": change.warnings,
            })
        }
        Err(error) => json!({
            "agent": agent.id(),
            "changes": [],
            "steps": [],
            "permissions": [],
            "warnings": [],
            "error": error.one_line(),
        }),
    }
}
