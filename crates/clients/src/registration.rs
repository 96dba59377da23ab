//! What savoir adds to each agent's settings, and how to recognise it there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Agent, Level, Machine, settings_file};

const PLUGIN: &str = include_str!("opencode-plugin.js");
const PLUGIN_COMMAND: &str = "const SAVOIR = ";

pub(crate) fn hook_file(agent: Agent, machine: &Machine, level: Level) -> PathBuf {
    match agent {
        Agent::Codex => machine.folder_of(agent, level).join("hooks.json"),
        Agent::OpenCode => machine.folder_of(agent, level).join("plugins/savoir.js"),
        Agent::Claude | Agent::Gemini => machine.settings_file(agent, level),
    }
}

/// Each event with its group of hooks.
pub(crate) fn hook_groups(agent: Agent, program: &str) -> Vec<(&'static str, Value)> {
    let traits = agent.traits();
    let command =
        format!("{} hook --agent {}", shlex::try_quote(program).unwrap_or_default(), traits.id);
    let hooks = json!([{"type": "command", "command": command, "timeout": traits.hook_timeout}]);
    let resets = traits
        .reset_events
        .iter()
        .map(|(event, matcher)| (*event, json!({"matcher": matcher, "hooks": hooks})));
    [(traits.prompt_event, json!({"hooks": hooks}))].into_iter().chain(resets).collect()
}

/// The program of a hook that runs `savoir hook`.
fn program_of(hook: &Value) -> Option<String> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let [program, command, ..] = &words[..] else { return None };
    (is_savoir(program) && command == "hook").then(|| program.clone())
}

fn is_savoir(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name.to_string_lossy().starts_with("savoir"))
}

/// A group that also holds a hook of the user's is theirs.
pub(crate) fn is_our_group(group: &Value) -> bool {
    group["hooks"]
        .as_array()
        .is_some_and(|hooks| matches!(&hooks[..], [only] if program_of(only).is_some()))
}

pub(crate) fn plugin(program: &str) -> String {
    PLUGIN.replace(
        &format!("{PLUGIN_COMMAND}\"savoir\""),
        &format!("{PLUGIN_COMMAND}{}", json!(program)),
    )
}

pub(crate) fn program_of_plugin(text: &str) -> Option<String> {
    let written = text.lines().find_map(|line| line.strip_prefix(PLUGIN_COMMAND))?;
    serde_json::from_str(written.trim_end_matches(';')).ok()
}

/// The programs that an agent's prompt hooks run for savoir, at either level.
pub(crate) fn hook_programs(agent: Agent, machine: &Machine) -> Vec<String> {
    [Level::User, Level::Project]
        .into_iter()
        .filter_map(|it| hook_program(agent, machine, it))
        .collect()
}

pub(crate) fn hook_program(agent: Agent, machine: &Machine, level: Level) -> Option<String> {
    let file = hook_file(agent, machine, level);
    if agent == Agent::OpenCode {
        return program_of_plugin(&savoir_system::fs::TextFile::read(&file).ok()?.text);
    }
    let settings = settings_file::read(&file).ok()?;
    let groups = settings["hooks"][agent.traits().prompt_event].as_array()?;
    groups.iter().filter_map(|group| group["hooks"].as_array()).flatten().find_map(program_of)
}

/// The file that lists an agent's MCP servers, and the key that holds them.
pub(crate) fn servers(agent: Agent, machine: &Machine, level: Level) -> (PathBuf, &'static str) {
    match (agent, level) {
        (Agent::Codex, _) => (machine.settings_file(agent, level), "mcp_servers"),
        (Agent::Claude, Level::User) => (machine.claude_state.clone(), "mcpServers"),
        (Agent::Claude, Level::Project) => (machine.project().join(".mcp.json"), "mcpServers"),
        (Agent::Gemini, _) => (machine.settings_file(agent, level), "mcpServers"),
        (Agent::OpenCode, _) => (machine.settings_file(agent, level), "mcp"),
    }
}

pub(crate) fn server(agent: Agent, program: &str) -> Value {
    match agent {
        Agent::OpenCode => json!({"type": "local", "command": [program, "mcp"]}),
        _ => json!({"command": program, "args": ["mcp"]}),
    }
}

pub(crate) fn is_our_server(server: &Value) -> bool {
    server["command"].as_str().or(server["command"][0].as_str()).is_some_and(is_savoir)
}

/// The setting that turns off an agent's own list of skills, with the value that does it.
pub(crate) fn list_switch(agent: Agent) -> (&'static [&'static str], Value) {
    match agent {
        Agent::Codex => (&["skills", "include_instructions"], json!(false)),
        // The names always stay; this drops the descriptions.
        Agent::Claude => (&["skillListingBudgetFraction"], json!(0.0001)),
        Agent::Gemini => (&["skills", "enabled"], json!(false)),
        Agent::OpenCode => (&["tools", "skill"], json!(false)),
    }
}
