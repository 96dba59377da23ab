//! What savoir adds to an agent's settings, and how to recognise it there.

use std::path::{Path, PathBuf};

use savoir_system::fs::TextFile;
use serde_json::{Value, json};

use crate::hook::{SESSION_START, SUBAGENT_START};
use crate::hook_command::{self, WindowsForm, program_of_hook};
use crate::{Agent, note, settings_file};

/// savoir's command, where it is on the `PATH`.
pub(crate) const PROGRAM: &str = "savoir";
/// The name of savoir's MCP server in an agent's settings.
pub(crate) const SERVER: &str = "savoir";
/// The tools of that server that only read skills.
pub const SEARCH_TOOL: &str = "search_skills";
pub const ACTIVATE_TOOL: &str = "activate_skill";
pub const READ_TOOL: &str = "read_skill_resource";
/// Tells a file that savoir wrote whole from one of the user's.
pub(crate) const OWN_FILE_MARK: &str =
    "Written by `savoir connect` and removed by `savoir disconnect`: edits here do not last.";
/// Starts the line of a plugin that names savoir's program.
const PLUGIN_PROGRAM: &str = "const SAVOIR = ";

/// How an agent is made to call savoir's hook.
#[derive(Debug)]
pub(crate) enum HookRegistration {
    /// Commands under the key `hooks` of a settings file.
    Commands(HookCommands),
    /// A JavaScript file that is savoir's alone. `source` has the line `const SAVOIR = "savoir";`.
    Plugin { file: PathBuf, source: &'static str },
    /// It has no hook. A note in a file of instructions tells its model to search with `server`.
    Note { file: PathBuf, text: &'static str, server: McpRegistration },
}

#[derive(Debug)]
pub(crate) struct HookCommands {
    pub(crate) file: PathBuf,
    pub(crate) prompt_event: &'static str,
    /// The events for a model that starts, or loses what it was told.
    pub(crate) start_events: &'static [StartEvent],
    /// Ten seconds, in the agent's unit.
    pub(crate) timeout: u32,
    pub(crate) on_windows: WindowsForm,
}

#[derive(Debug)]
pub(crate) struct StartEvent {
    pub(crate) name: &'static str,
    pub(crate) matcher: Option<&'static str>,
}

/// The start events of most agents. A resumed conversation still has what it was told.
pub(crate) const USUAL_START_EVENTS: &[StartEvent] = &[
    StartEvent { name: SESSION_START, matcher: Some("startup|clear|compact") },
    StartEvent { name: SUBAGENT_START, matcher: None },
];

/// How an agent is told to let the model search and load skills with no prompt.
#[derive(Debug)]
pub(crate) enum Permission {
    /// It needs no telling, or cannot be told at this level.
    Nothing,
    /// Rules in a list of a settings file.
    Rules { file: PathBuf, keys: &'static [&'static str], rules: Vec<String> },
    /// One value of a settings file.
    Value { file: PathBuf, keys: Vec<String>, value: Value },
    /// A file that is savoir's alone. `text` has [`OWN_FILE_MARK`], and `allows` sums it up.
    File { file: PathBuf, text: String, allows: Vec<String> },
    /// All of these.
    Several(Vec<Permission>),
}

/// Where an agent lists its MCP servers.
#[derive(Clone, Debug)]
pub(crate) struct McpRegistration {
    pub(crate) file: PathBuf,
    /// The key that holds the servers: by name, or in a list if an entry has its own `name`.
    pub(crate) key: &'static str,
    /// The entry that starts `savoir mcp`, given savoir's program. [`for_agent`] completes it.
    pub(crate) server: fn(&str) -> Value,
}

impl HookRegistration {
    pub(crate) fn file(&self) -> &Path {
        match self {
            Self::Commands(commands) => &commands.file,
            Self::Plugin { file, .. } | Self::Note { file, .. } => file,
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
            Self::Note { file, server, .. } => {
                let server = server.our_server().filter(|_| note::is_in(file))?;
                program_of_server(&server).map(String::from)
            }
        }
    }
}

impl McpRegistration {
    /// Whether the agent now has savoir's server here.
    pub(crate) fn is_made(&self) -> bool {
        self.our_server().is_some()
    }

    pub(crate) fn our_server(&self) -> Option<Value> {
        // The file may be large, and a prompt is waiting.
        TextFile::read(&self.file).ok().filter(|file| file.text.contains(SERVER))?;
        let settings = settings_file::read(&self.file).ok()?;
        settings_file::at(&settings, &[self.key, SERVER]).filter(|it| is_our_server(it)).cloned()
    }

    /// Every server that is registered here, with its name.
    pub(crate) fn servers(&self) -> Vec<(String, Value)> {
        let name_of = |server: &Value| server["name"].as_str().unwrap_or_default().into();
        match settings_file::read(&self.file).unwrap_or_default().get(self.key).cloned() {
            Some(Value::Object(by_name)) => by_name.into_iter().collect(),
            Some(Value::Array(list)) => list.into_iter().map(|it| (name_of(&it), it)).collect(),
            _ => Vec::new(),
        }
    }
}

impl Permission {
    /// What it allows, in the agent's own terms.
    pub(crate) fn allows(&self) -> Vec<String> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Rules { rules, .. } => rules.clone(),
            Self::Value { keys, value, .. } => vec![format!("{} = {value}", keys.join("."))],
            Self::Several(parts) => parts.iter().flat_map(Self::allows).collect(),
            Self::File { allows, .. } => allows.clone(),
        }
    }

    /// Whether the agent's files now have it. `None` when there is nothing to have.
    pub(crate) fn is_given(&self) -> Option<bool> {
        match self {
            Self::Nothing => None,
            Self::Rules { file, keys, rules } => {
                let settings = settings_file::read(file).unwrap_or_default();
                let present = settings_file::at(&settings, keys).and_then(Value::as_array);
                Some(rules.iter().all(|rule| present.is_some_and(|it| it.contains(&json!(rule)))))
            }
            Self::Value { file, keys, value } => {
                let settings = settings_file::read(file).unwrap_or_default();
                Some(settings_file::at(&settings, &as_keys(keys)) == Some(value))
            }
            Self::Several(parts) => parts.iter().filter_map(Self::is_given).min(),
            Self::File { file, .. } => Some(file.exists()),
        }
    }
}

impl HookCommands {
    pub(crate) fn events(&self) -> impl Iterator<Item = &'static str> {
        [self.prompt_event].into_iter().chain(self.start_events.iter().map(|event| event.name))
    }

    /// Each event, with the group of hooks that savoir adds to it.
    pub(crate) fn groups(&self, agent: Agent, program: &str) -> Vec<(&'static str, Value)> {
        let windows = cfg!(windows).then_some(self.on_windows);
        let mut entry = hook_command::entry(agent, program, windows);
        entry["timeout"] = json!(self.timeout);
        let hooks = json!([entry]);
        let mut groups = vec![(self.prompt_event, json!({"hooks": hooks}))];
        for event in self.start_events {
            let group = match event.matcher {
                Some(matcher) => json!({"matcher": matcher, "hooks": hooks}),
                None => json!({"hooks": hooks}),
            };
            groups.push((event.name, group));
        }
        groups
    }
}

pub(crate) fn as_keys(keys: &[String]) -> Vec<&str> {
    keys.iter().map(String::as_str).collect()
}

pub(crate) fn is_savoir(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name.to_string_lossy().starts_with(PROGRAM))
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
pub(crate) fn program_of_server(server: &Value) -> Option<&str> {
    server["command"].as_str().or(server["command"][0].as_str())
}

/// Whether it starts savoir, whoever wrote it.
pub(crate) fn is_our_server(server: &Value) -> bool {
    program_of_server(server).is_some_and(is_savoir)
}

/// Makes savoir's server honour the agent's own folders and switches, unless it names an agent.
pub(crate) fn for_agent(mut server: Value, agent: Agent) -> Value {
    let key = if server["command"].is_array() { "command" } else { "args" };
    if let Some(words) = server.get_mut(key).and_then(Value::as_array_mut) {
        let mut flags = words.iter().filter_map(Value::as_str);
        if !flags.any(|word| word.starts_with("--agent") || word.starts_with("-a")) {
            words.extend([json!("--agent"), json!(agent.id())]);
        }
    }
    server
}
