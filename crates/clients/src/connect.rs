//! Plans the changes that connect savoir to an agent, or take it out again.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use savoir_runtime::Runtime;
use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result};
use serde_json::Value;

use crate::receipt::{self, Receipt, Receipts};
use crate::settings_file::{SettingsFile, is_empty};
use crate::switches::State;
use crate::view::{self, View};
use crate::{Agent, Level, Machine, registration};

/// The name of savoir's MCP server in an agent's settings.
const SERVER: &str = "savoir";

#[derive(Debug)]
pub struct Connection<'a> {
    /// The command that starts savoir.
    pub program: &'a str,
    pub mcp: bool,
    pub hide_list: bool,
}

#[derive(Debug)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// What is left for the user to do.
    pub steps: Vec<&'static str>,
    receipts: Receipts,
}

impl Plan {
    pub fn apply(&self, machine: &Machine) -> Result<()> {
        if self.edits.is_empty() {
            return Ok(());
        }
        // A receipt is written before what it undoes, and dropped only after its use.
        let path = receipt::file(machine);
        let mut all = Receipts::read(&path)?;
        all.files.extend(self.receipts.files.clone());
        all.write(&path)?;
        self.edits.iter().try_for_each(Edit::apply)?;
        self.receipts.write(&path)
    }
}

/// The settings files being changed. One file may hold the hook, the server and the switch.
struct Draft {
    files: BTreeMap<PathBuf, SettingsFile>,
    receipts: Receipts,
}

impl Draft {
    fn new(machine: &Machine) -> Result<Self> {
        Ok(Self { files: BTreeMap::new(), receipts: Receipts::read(&receipt::file(machine))? })
    }

    fn file(&mut self, path: PathBuf) -> Result<&mut SettingsFile> {
        Ok(match self.files.entry(path.clone()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => {
                let previous =
                    self.receipts.files.get(&path).into_iter().flat_map(|it| &it.previous);
                let mut file = SettingsFile::open(path)?;
                file.kept = previous.map(|(keys, _)| keys.clone()).collect();
                slot.insert(file)
            }
        })
    }

    /// Opens a file to add something at `keys`, noting the empty values on the way.
    fn for_adding(
        &mut self,
        path: PathBuf,
        keys: &[&str],
    ) -> Result<(&mut SettingsFile, &mut Receipt)> {
        self.file(path.clone())?;
        let file =
            self.files.get_mut(&path).ok_or_else(|| Error::invalid("the file is not open"))?;
        let receipt = self.receipts.files.entry(path).or_default();
        receipt.created |= !file.exists();
        for above in (1..=keys.len()).map(|length| &keys[..length]) {
            receipt
                .previous
                .extend(file.get(above).filter(is_empty).map(|empty| (owned(above), empty)));
        }
        Ok((file, receipt))
    }
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|key| key.to_string()).collect()
}

pub fn connect(
    agent: Agent,
    machine: &Machine,
    level: Level,
    connection: &Connection<'_>,
) -> Result<Plan> {
    let mut draft = Draft::new(machine)?;
    let hook_file = registration::hook_file(agent, machine, level);
    let mut edits = Vec::new();
    if agent == Agent::OpenCode {
        edits.extend(plugin_edit(hook_file, Some(registration::plugin(connection.program)))?);
    } else {
        for (event, group) in registration::hook_groups(agent, connection.program) {
            let (file, _) = draft.for_adding(hook_file.clone(), &["hooks", event])?;
            file.replace_items(&["hooks", event], registration::is_our_group, &[group])?;
        }
    }
    if connection.mcp {
        let (path, key) = registration::servers(agent, machine, level);
        let (file, _) = draft.for_adding(path, &[key, SERVER])?;
        add_server(file, key, registration::server(agent, connection.program))?;
    }
    if connection.hide_list {
        let (keys, off) = registration::list_switch(agent);
        let (file, receipt) = draft.for_adding(machine.settings_file(agent, level), keys)?;
        let current = file.get(keys);
        if current.as_ref() != Some(&off) {
            receipt.hid_list = true;
            receipt.previous.extend(current.map(|value| (owned(keys), value)));
            file.set(keys, &off)?;
        }
    }
    edits.extend(draft.files.into_values().filter_map(SettingsFile::into_edit));
    Ok(Plan { edits, steps: steps(agent, level, connection), receipts: draft.receipts })
}

/// An entry that is already there keeps the user's own arguments and keys.
fn add_server(file: &mut SettingsFile, key: &str, server: Value) -> Result<()> {
    match file.get(&[key, SERVER]) {
        None => file.set(&[key, SERVER], &server),
        Some(present) if registration::is_our_server(&present) => {
            let mut command = present["command"].clone();
            match command.get_mut(0) {
                Some(program) => *program = server["command"][0].clone(),
                None => command = server["command"].clone(),
            }
            file.set(&[key, SERVER, "command"], &command)
        }
        Some(_) => Err(Error::refused(format!(
            "`{}` already has another MCP server named `{SERVER}`",
            file.path.display()
        ))
        .with_hint("rename that server, or connect without `--mcp`")),
    }
}

fn steps(agent: Agent, level: Level, connection: &Connection<'_>) -> Vec<&'static str> {
    let in_project = level == Level::Project;
    let all = [
        (
            agent == Agent::Codex,
            "run `/hooks` in Codex and trust savoir's hooks: it skips them until then",
        ),
        (
            agent == Agent::Codex && connection.hide_list,
            "do that first: with its list hidden, Codex knows of no skill until then",
        ),
        (agent == Agent::Codex && in_project, "trust the project when Codex asks"),
        (
            agent == Agent::Claude && in_project && connection.mcp,
            "approve the `savoir` server when Claude Code asks",
        ),
        (
            agent == Agent::Gemini,
            "trust the folder when Gemini CLI asks: it runs hooks only in trusted folders",
        ),
        (in_project, "have `savoir` on the PATH of everyone who works on the project"),
        (true, "restart any session that is open"),
    ];
    all.into_iter().filter_map(|(applies, step)| applies.then_some(step)).collect()
}

pub fn disconnect(agent: Agent, machine: &Machine, level: Level) -> Result<Plan> {
    let mut draft = Draft::new(machine)?;
    let hook_file = registration::hook_file(agent, machine, level);
    let mut edits = Vec::new();
    if agent == Agent::OpenCode {
        edits.extend(plugin_edit(hook_file, None)?);
    } else {
        for (event, _) in registration::hook_groups(agent, SERVER) {
            draft.file(hook_file.clone())?.replace_items(
                &["hooks", event],
                registration::is_our_group,
                &[],
            )?;
        }
    }
    let (path, key) = registration::servers(agent, machine, level);
    let file = draft.file(path)?;
    if file.get(&[key, SERVER]).is_some_and(|server| registration::is_our_server(&server)) {
        file.remove(&[key, SERVER]);
    }
    draft.file(machine.settings_file(agent, level))?;
    for (path, file) in draft.files {
        edits.extend(restore(agent, file, draft.receipts.files.remove(&path).unwrap_or_default())?);
    }
    let steps = Vec::from_iter(hook_left(agent, machine, level));
    Ok(Plan { edits, steps, receipts: draft.receipts })
}

/// The step that removes the hook of the other level, if there is one.
fn hook_left(agent: Agent, machine: &Machine, level: Level) -> Option<&'static str> {
    let (other, step) = match level {
        Level::User => {
            (Level::Project, "this project has a hook too: run it again with `--project`")
        }
        Level::Project => {
            (Level::User, "your own settings have a hook too: run it again without `--project`")
        }
    };
    let [here, there] = [level, other].map(|it| registration::hook_file(agent, machine, it));
    registration::hook_program(agent, machine, other).filter(|_| here != there).map(|_| step)
}

/// Puts back what `connect` replaced, unless the user has set it since.
fn restore(agent: Agent, mut file: SettingsFile, receipt: Receipt) -> Result<Option<Edit>> {
    let (switch, off) = registration::list_switch(agent);
    if receipt.hid_list && file.get(switch) == Some(off) {
        match receipt.previous.iter().rfind(|(keys, _)| keys == switch) {
            Some((_, value)) => file.set(switch, value)?,
            None => file.remove(switch),
        }
    }
    let is_blank =
        |text: &mut String| text.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}'));
    Ok(file.into_edit().map(|mut edit| {
        edit.after.take_if(|text| receipt.created && is_blank(text));
        edit
    }))
}

fn plugin_edit(path: PathBuf, after: Option<String>) -> Result<Option<Edit>> {
    let before = TextFile::read(&path)?;
    if before.exists && registration::program_of_plugin(&before.text).is_none() {
        let error = Error::refused(format!("`{}` is not savoir's plugin", path.display()))
            .with_hint("rename it, and try again");
        return if after.is_some() { Err(error) } else { Ok(None) };
    }
    Ok((before.exists.then_some(&before.text) != after.as_ref()).then_some(Edit {
        path,
        before,
        after,
    }))
}

/// The skills in an agent's own list that savoir could not offer in its place.
pub fn unroutable(agent: Agent, machine: &Machine) -> Result<Vec<String>> {
    let routed =
        view::real_folders(&Runtime::load(&view::options_for(agent, machine, machine.options()?)));
    let view = View::of(agent, machine);
    let lost = view
        .loaded()
        .filter(|(entry, _)| entry.state == State::On && !routed.contains(&entry.real_folder));
    let mut names: Vec<String> = lost.map(|(_, reading)| format!("`{}`", reading.name)).collect();
    let packaged = ["plugins/cache", "extensions"]
        .map(|folder| view::files_below(&machine.home_of(agent).join(folder)));
    let folders = packaged.iter().flatten().filter_map(|file| file.parent()?.file_name());
    names.extend(folders.map(|name| format!("`{}` (from a plugin)", name.display())));
    if matches!(agent, Agent::Gemini | Agent::OpenCode) {
        names.push(format!("the skills built into {agent}"));
    }
    Ok(names)
}
