//! Connects savoir to agents, and takes it out again.

mod adopt;
mod draft;
mod groups;
mod hidden_list;
mod permit;
mod receipt;
mod server;

use std::path::Path;

use savoir_runtime::Runtime;
use savoir_skill::text::one_line;
use savoir_system::fs::Edit;
use savoir_system::{Error, Result};
use tracing::debug;

use self::draft::Draft;
pub(crate) use self::permit::Permitted;
use crate::doctor::{self, HookStatus};
use crate::registration::SERVER;
use crate::{Agent, Level, Machine, view};

/// Which settings to change.
#[derive(Debug)]
pub struct Request<'a> {
    /// With none, those on this machine.
    pub agents: &'a [Agent],
    pub level: Level,
    pub dry_run: bool,
}

/// What to add to them.
#[derive(Debug)]
pub struct Connection<'a> {
    /// The command that starts savoir.
    pub program: &'a str,
    pub mcp: bool,
    pub hide_list: bool,
}

/// What was changed for one agent, or would be on a dry run.
#[derive(Debug, Default)]
pub struct Change {
    pub edits: Vec<Edit>,
    /// What the model may now do with no prompt, in the agent's own terms.
    pub permissions: Vec<String>,
    /// What works otherwise than the user would expect.
    pub warnings: Vec<String>,
    /// What is left for the user to do.
    pub steps: Vec<&'static str>,
    /// The skills of a hidden list that savoir cannot offer in its place, in words for the user.
    pub unroutable: Vec<String>,
    /// A hook that was to go has to stay, until the user takes a step.
    pub is_unfinished: bool,
}

/// Each agent has a result of its own, so that one's broken settings do not stop the others.
pub type Changes = Vec<(Agent, Result<Change>)>;

pub fn connect(
    machine: &Machine,
    request: &Request<'_>,
    connection: &Connection<'_>,
) -> Result<Changes> {
    let change = |agent| connect_one(agent, machine, request, connection);
    for_each_agent(machine, request, machine.present(), change)
}

pub fn disconnect(machine: &Machine, request: &Request<'_>) -> Result<Changes> {
    // A project may be connected for an agent that only a colleague has.
    let found = Agent::all().filter(|it| machine.has(*it) || has_hook(*it, machine, request.level));
    let change = |agent| disconnect_one(agent, machine, request);
    for_each_agent(machine, request, found.collect(), change)
}

fn has_hook(agent: Agent, machine: &Machine, level: Level) -> bool {
    agent.client().hook_registration(machine, level).registered_program().is_some()
}

/// `found` are the agents to change when the request names none.
fn for_each_agent(
    machine: &Machine,
    request: &Request<'_>,
    found: Vec<Agent>,
    change: impl Fn(Agent) -> Result<Change>,
) -> Result<Changes> {
    let agents = if request.agents.is_empty() { found } else { request.agents.into() };
    if agents.is_empty() {
        return Err(Error::refused("no agent was found on this machine")
            .with_hint(format!("name one: {}", Agent::choices())));
    }
    let _lock = machine.lock_settings(request.dry_run)?;
    Ok(agents.into_iter().map(|agent| (agent, change(agent))).collect())
}

fn connect_one(
    agent: Agent,
    machine: &Machine,
    request: &Request<'_>,
    connection: &Connection<'_>,
) -> Result<Change> {
    debug!(?agent, level = ?request.level, ?connection, "connecting");
    let mut draft = Draft::new(agent, machine, request.level)?;
    draft.add_hook(connection.program)?;
    // savoir's own server is brought up to date even without the flag.
    let is_asked = connection.mcp || agent.client().needs_server();
    let has_server = is_asked || agent.client().mcp_registration(machine, request.level).is_made();
    if has_server {
        draft.add_server(connection.program, is_asked)?;
    }
    let permitted = Permitted::new(connection.program, has_server).and_loading();
    draft.add_permission(&permitted)?;
    if connection.hide_list {
        draft.hide_list()?;
    }
    let plan = draft.into_plan();

    let mut unroutable = Vec::new();
    if connection.hide_list || !request.dry_run {
        // Loading also writes the index, so that the first prompt does not wait for it.
        let runtime = Runtime::load(&view::options_for(agent, machine, machine.options()?));
        if connection.hide_list && agent.client().list_switch().is_some() {
            unroutable = hidden_list::losses(agent, machine, &runtime, has_server);
        }
    }
    if !request.dry_run {
        plan.apply(machine)?;
    }
    let steps = steps_after_connect(agent, request.level, connection);
    let permissions = agent.client().permission(machine, request.level, &permitted).allows();
    let mut warnings = Vec::from_iter(library_warning(agent, connection));
    if plan.edits.is_empty() {
        warnings.extend(obstacles(agent, machine, &[]));
    } else if !request.dry_run {
        warnings.extend(obstacles(agent, machine, &steps));
    }
    Ok(Change { edits: plan.edits, permissions, warnings, steps, unroutable, is_unfinished: false })
}

/// What `doctor` would say of the connection, but for the trust that a step already asks for.
fn obstacles(agent: Agent, machine: &Machine, steps: &[&str]) -> Vec<String> {
    let asks_for_trust = steps.iter().any(|step| step.contains("trust"));
    let mut faults = doctor::connection_faults(agent, machine);
    faults.retain(|fault| !(asks_for_trust && fault.status == HookStatus::Untrusted));
    let problems = faults.into_iter().map(|fault| fault.problem);
    problems.map(|it| one_line(&format!("{agent}: {}; {}", it.cause, it.fix))).collect()
}

fn disconnect_one(agent: Agent, machine: &Machine, request: &Request<'_>) -> Result<Change> {
    debug!(?agent, level = ?request.level, "disconnecting");
    let mut draft = Draft::new(agent, machine, request.level)?;
    draft.remove_permission()?;
    let file_with_hook = draft.remove_hook()?;
    let files_with_server = draft.remove_server()?;
    let plan = draft.into_restoring_plan()?;
    let mut warnings = Vec::from_iter(file_with_hook.as_deref().map(|it| hook_left(agent, it)));
    warnings.extend(files_with_server.iter().map(|file| {
        let file = file.display();
        format!("the MCP server `{SERVER}` stays in `{file}`, as you wrote or edited it")
    }));
    if !request.dry_run {
        plan.apply(machine)?;
        warnings.extend(list_left_off(agent, machine, request.level));
    }
    let steps = Vec::from_iter(step_for_other_level(agent, machine, request.level));
    let is_unfinished = file_with_hook.is_some();
    Ok(Change { edits: plan.edits, steps, warnings, is_unfinished, ..Change::default() })
}

fn hook_left(agent: Agent, file: &Path) -> String {
    format!(
        "savoir's hook shares a group with yours in `{}`, and {agent} trusts yours by its \
         position: remove savoir's by hand, then trust your hooks again",
        file.display()
    )
}

/// The user may expect `disconnect` to undo this, and it is not savoir's to change.
fn list_left_off(agent: Agent, machine: &Machine, level: Level) -> Option<String> {
    let file = agent.client().settings_file(machine, level);
    let switch = agent.client().list_switch().filter(|switch| switch.is_off_in(&file))?;
    let key = switch.off[0].as_str().map_or(switch.keys.join("."), String::from);
    Some(format!(
        "{agent}'s own list of skills stays off, as savoir has no record of hiding it: \
         to have it back, remove `{key}` from `{}`",
        file.display()
    ))
}

fn library_warning(agent: Agent, connection: &Connection<'_>) -> Option<String> {
    let drawback = agent.library_drawback()?;
    let advice = match connection.hide_list {
        true => "With its list hidden that goes for every skill: `savoir disconnect` undoes it",
        false => "Keep the skills that it needs in its own folders",
    };
    Some(format!("the library serves {agent} badly: {drawback}. {advice}"))
}

fn steps_after_connect(
    agent: Agent,
    level: Level,
    connection: &Connection<'_>,
) -> Vec<&'static str> {
    let mut steps = agent.client().steps_after_connect(level, connection);
    if level == Level::Project {
        steps.push("have `savoir` on the PATH of everyone who works on the project");
    }
    steps.push("restart any session that is open");
    steps
}

/// The step that removes the hook of the other level, if there is one.
fn step_for_other_level(agent: Agent, machine: &Machine, level: Level) -> Option<&'static str> {
    let (other_level, step) = match level {
        Level::User => {
            (Level::Project, "this project has a hook too: run it again with `--project`")
        }
        Level::Project => {
            (Level::User, "your own settings have a hook too: run it again without `--project`")
        }
    };
    let here = agent.client().hook_registration(machine, level);
    let there = agent.client().hook_registration(machine, other_level);
    // For someone who works in the home, the two levels are one file.
    (here.file() != there.file() && there.registered_program().is_some()).then_some(step)
}
