//! What savoir adds to an agent's settings, and how to recognise it there.

use std::path::{Path, PathBuf};

use savoir_system::fs::TextFile;
use serde_json::{Value, json};

use crate::{Agent, settings_file};

/// Starts the line of a plugin that names savoir's program.
const PLUGIN_PROGRAM: &str = "const SAVOIR = ";

/// How an agent is made to call savoir's hook.
#[derive(Debug)]
pub(crate) enum HookRegistration {
    /// Commands under the key `hooks` of a settings file.
    Commands(HookCommands),
    /// A JavaScript file that is savoir's alone. `source` has the line `const SAVOIR = "savoir";`.
    Plugin { file: PathBuf, source: &'static str },
}

#[derive(Debug)]
pub(crate) struct HookCommands {
    pub(crate) file: PathBuf,
    pub(crate) prompt_event: &'static str,
    /// The events for a compacted or cleared conversation.
    pub(crate) reset_events: &'static [ResetEvent],
    /// Ten seconds, in the agent's unit.
    pub(crate) timeout: u32,
}

#[derive(Debug)]
pub(crate) struct ResetEvent {
    pub(crate) name: &'static str,
    pub(crate) matcher: &'static str,
}

/// Where an agent lists its MCP servers.
#[derive(Debug)]
pub(crate) struct McpRegistration {
    pub(crate) file: PathBuf,
    /// The key that holds the servers, by name.
    pub(crate) key: &'static str,
    /// The entry that starts `savoir mcp`, given savoir's program.
    pub(crate) server: fn(&str) -> Value,
}

impl HookRegistration {
    pub(crate) fn file(&self) -> &Path {
        match self {
            Self::Commands(commands) => &commands.file,
            Self::Plugin { file, .. } => file,
        }
    }

    /// The program that the agent now runs for savoir on a prompt, if any.
    pub(crate) fn registered_program(&self) -> Option<String> {
        match self {
            Self::Commands(commands) => {
                let settings = settings_file::read(&commands.file).ok()?;
                let groups = settings["hooks"][commands.prompt_event].as_array()?;
                let mut hooks = groups.iter().filter_map(|it| it["hooks"].as_array()).flatten();
                hooks.find_map(program_of_hook)
            }
            Self::Plugin { file, .. } => program_of_plugin(&TextFile::read(file).ok()?.text),
        }
    }
}

impl HookCommands {
    pub(crate) fn events(&self) -> impl Iterator<Item = &'static str> {
        [self.prompt_event].into_iter().chain(self.reset_events.iter().map(|event| event.name))
    }

    /// Each event, with the group of hooks that savoir adds to it.
    pub(crate) fn groups(&self, agent: Agent, program: &str) -> Vec<(&'static str, Value)> {
        let program = shlex::try_quote(program).unwrap_or_default();
        let hooks = json!([{
            "type": "command",
            "command": format!("{program} hook --agent {}", agent.id()),
            "timeout": self.timeout,
        }]);
        let mut groups = vec![(self.prompt_event, json!({"hooks": hooks}))];
        for event in self.reset_events {
            groups.push((event.name, json!({"matcher": event.matcher, "hooks": hooks})));
        }
        groups
    }
}

/// A group that also holds a hook of the user's is theirs.
pub(crate) fn is_our_group(group: &Value) -> bool {
    match group["hooks"].as_array().map(Vec::as_slice) {
        Some([only]) => program_of_hook(only).is_some(),
        _ => false,
    }
}

/// The program of a hook that runs `savoir hook`.
fn program_of_hook(hook: &Value) -> Option<String> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let [program, command, ..] = &words[..] else { return None };
    (is_savoir(program) && command == "hook").then(|| program.clone())
}

fn is_savoir(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name.to_string_lossy().starts_with("savoir"))
}

/// The text of a plugin that runs `program`.
pub(crate) fn plugin(source: &str, program: &str) -> String {
    source.replace(
        &format!("{PLUGIN_PROGRAM}\"savoir\""),
        &format!("{PLUGIN_PROGRAM}{}", json!(program)),
    )
}

/// `None` for a file that is not savoir's plugin.
pub(crate) fn program_of_plugin(text: &str) -> Option<String> {
    let written = text.lines().find_map(|line| line.strip_prefix(PLUGIN_PROGRAM))?;
    serde_json::from_str(written.trim_end_matches(';')).ok()
}

/// The entry for savoir's MCP server in the form that most agents take.
pub(crate) fn usual_server(program: &str) -> Value {
    json!({"command": program, "args": ["mcp"]})
}

/// A server's `command` is either the program, or a list that starts with it.
pub(crate) fn is_our_server(server: &Value) -> bool {
    server["command"].as_str().or(server["command"][0].as_str()).is_some_and(is_savoir)
}
