//! What an agent's own settings lack, whatever the skill.

use std::collections::HashSet;

use savoir_skill::Document;
use savoir_system::{Error, ErrorKind};
use serde_json::Value;

use crate::connect::Permitted;
use crate::registration::{PROGRAM, Permission};
use crate::settings_file::AgentSettings;
use crate::switches::{Rule, State, Switches, Target, no_effect};
use crate::view::{Entry, View};
use crate::{Agent, Level, Machine, Problem};

/// What makes the agent refuse the model's searches or ask for them, even once they are permitted.
pub(super) fn search_obstacle(
    agent: Agent,
    machine: &Machine,
    settings: &AgentSettings,
) -> Option<Problem> {
    let program = machine.own_command(Some(agent));
    let command = format!("{program} find --agent {} \"TASK\"", agent.id());
    let command = (!agent.has_mcp_server(machine)).then_some(command.as_str());
    agent.client().search_obstacle(machine, settings, command)
}

/// Why no agent has the skill `plugin:name`, if one of `agents`, or of all, has its plugin off.
pub fn disabled_plugin(machine: &Machine, agents: &[Agent], reference: &str) -> Option<Error> {
    let (plugin, _) = reference.split_once(':')?;
    Agent::all().filter(|it| agents.is_empty() || agents.contains(it)).find_map(|agent| {
        let settings = Switches::read(agent, machine).settings;
        let file = agent.client().disables_plugin(machine, &settings, plugin)?;
        let message = format!("the plugin `{plugin}` is disabled in `{}`", file.display());
        let error = Error::new(ErrorKind::Disabled, message);
        Some(error.with_hint(format!("enable the plugin in {agent} to have its skills")))
    })
}

/// Why the agent asks the user before each of the model's searches.
pub(super) fn search_prompt(agent: Agent, machine: &Machine) -> Option<Problem> {
    let permitted = Permitted::new(PROGRAM, agent.client().needs_server());
    let permissions = Level::BOTH.map(|it| agent.client().permission(machine, it, &permitted));
    let is_given = permissions.iter().filter_map(Permission::is_given).max()?;
    (!is_given).then(|| {
        let cause = "it has no rule that lets the model search the skills unasked";
        Problem::new("search-not-permitted", cause, format!("run `savoir connect {}`", agent.id()))
    })
}

/// Every MCP server that the agent has in this project, each with its name.
pub(super) fn mcp_servers(agent: Agent, machine: &Machine) -> Vec<(String, Value)> {
    let mut servers = Vec::from_iter(agent.client().other_mcp_servers(machine));
    for level in Level::BOTH {
        servers.extend(agent.client().mcp_registration(machine, level).servers());
    }
    servers
}

/// The rules that are meant to switch a skill off, and do not.
pub(super) fn idle_rules(view: &View) -> Vec<Problem> {
    let names: HashSet<&str> = view.loaded().map(|(_, reading)| reading.name.as_str()).collect();
    let rules = view.switches.rules.iter().filter(|rule| rule.state == State::Off);
    let idle = rules.filter_map(|rule| match &rule.target {
        Target::Folder(folder) if !folder.exists() => {
            let fix = "that skill is gone; `savoir enable` with its name removes the rule";
            Some(no_effect(&format!("for `{}`", folder.display()), &rule.file, fix))
        }
        Target::Name(name) if !names.contains(name.as_str()) => near_miss(view, rule, name),
        _ => None,
    });
    idle.collect()
}

/// A name that the agent does not know may be of another project's skill. So it is reported only
/// when it is the folder's or the frontmatter's name for a skill that the agent calls otherwise.
fn near_miss(view: &View, rule: &Rule, name: &str) -> Option<Problem> {
    let (entry, reading) = view
        .loaded()
        .find(|(entry, _)| entry.real_folder.ends_with(name) || declares_name(entry, name))?;
    (entry.state != State::Off).then(|| {
        let fix = format!("this agent calls the skill `{}`", reading.name);
        no_effect(&format!("for `{name}`"), &rule.file, &fix)
    })
}

fn declares_name(entry: &Entry, name: &str) -> bool {
    Document::read(&entry.file).is_ok_and(|it| it.field("name").as_deref() == Some(name))
}
