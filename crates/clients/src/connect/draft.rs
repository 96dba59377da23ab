//! Plans the edits to one agent's files, and keeps the receipts that undo them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result};
use serde_json::Value;
use tracing::debug;

use super::groups::Groups;
use super::permit::{self, Permitted};
use super::receipt::{self, Receipt, Receipts};
use crate::registration::{self, HookRegistration, OWN_FILE_MARK, PROGRAM, Permission, SERVER};
use crate::settings_file::{self, SettingsFile};
use crate::switches::ListSwitch;
use crate::{Agent, Level, Machine, note};

pub(super) struct Plan {
    pub(super) edits: Vec<Edit>,
    /// As they are to be once the edits are made.
    receipts: Receipts,
}

impl Plan {
    pub(super) fn apply(&self, machine: &Machine) -> Result<()> {
        if self.edits.is_empty() {
            return Ok(());
        }
        // A receipt is written before what it undoes, and dropped only after its use, so that a
        // crash at any point leaves what `disconnect` needs.
        let path = receipt::file(machine);
        let mut old_and_new = Receipts::read(&path)?;
        old_and_new.files.extend(self.receipts.files.clone());
        old_and_new.write(&path)?;
        for edit in &self.edits {
            debug!(file = ?edit.path, removes = edit.after.is_none(), "editing the agent's file");
            edit.apply()?;
        }
        self.receipts.write(&path)
    }
}

/// One agent's files at one level, while they are being changed.
pub(super) struct Draft<'a> {
    agent: Agent,
    machine: &'a Machine,
    level: Level,
    /// Each is opened once, since one file may hold the hook, the server and the list's switch.
    files: BTreeMap<PathBuf, SettingsFile>,
    /// To the files that are not settings, or are savoir's alone.
    whole_edits: Vec<Edit>,
    receipts: Receipts,
}

impl<'a> Draft<'a> {
    pub(super) fn new(agent: Agent, machine: &'a Machine, level: Level) -> Result<Self> {
        let mut receipts = Receipts::read(&receipt::file(machine))?;
        receipts.follow_renaming(&agent.client().settings_file(machine, level));
        receipts.adopt(agent, machine, level);
        Ok(Self {
            agent,
            machine,
            level,
            files: BTreeMap::new(),
            whole_edits: Vec::new(),
            receipts,
        })
    }

    pub(super) fn add_hook(&mut self, program: &str) -> Result<()> {
        match self.agent.client().hook_registration(self.machine, self.level) {
            HookRegistration::Commands(commands) => {
                for (event, group) in commands.groups(self.agent, program) {
                    let agent = self.agent;
                    let (file, _) = self.open_to_add(&commands.file, &["hooks", event])?;
                    Groups::new(agent, file, event).put(group)?;
                }
            }
            HookRegistration::Plugin { file, source } => {
                let text = registration::plugin(source, program);
                self.whole_edits.extend(write_whole(self.confined(file)?, text)?);
            }
            HookRegistration::Note { file, text, .. } => {
                self.whole_edits.extend(note::plan_adding(self.confined(&file)?, text)?);
            }
        }
        Ok(())
    }

    pub(super) fn remove_hook(&mut self) -> Result<()> {
        match self.agent.client().hook_registration(self.machine, self.level) {
            HookRegistration::Commands(commands) => {
                for event in commands.events() {
                    Groups::new(self.agent, self.open(&commands.file)?, event).remove()?;
                }
            }
            HookRegistration::Note { file, .. } => {
                self.whole_edits.extend(note::plan_removal(self.confined(&file)?)?);
            }
            HookRegistration::Plugin { file, .. } => {
                self.whole_edits.extend(remove_whole(self.confined(file)?)?)
            }
        }
        Ok(())
    }

    pub(super) fn add_server(&mut self, program: &str) -> Result<()> {
        let mcp = self.agent.client().mcp_registration(self.machine, self.level);
        let (agent, keys) = (self.agent, [mcp.key, SERVER]);
        let (file, _) = self.open_to_add(&mcp.file, &keys)?;
        let server = (mcp.server)(program);
        match file.get(&keys) {
            None if server["name"] == SERVER => {
                file.replace_items(&[mcp.key], |_| false, &[registration::for_agent(server, agent)])
            }
            None => file.set(&keys, &registration::for_agent(server, agent)),
            // An entry that is already there keeps the user's own arguments and keys.
            Some(mut present) if registration::is_our_server(&present) => {
                present["command"] = with_new_program(&present["command"], &server["command"]);
                let wanted = registration::for_agent(present, agent);
                for key in ["command", "args"].into_iter().filter(|it| wanted.get(it).is_some()) {
                    file.set(&[mcp.key, SERVER, key], &wanted[key])?;
                }
                Ok(())
            }
            Some(_) => {
                let path = mcp.file.display();
                let message = format!("`{path}` already has another MCP server named `{SERVER}`");
                Err(Error::refused(message).with_hint(match agent.client().needs_server() {
                    true => "rename that server",
                    false => "rename that server, or connect without `--mcp`",
                }))
            }
        }
    }

    pub(super) fn remove_server(&mut self) -> Result<()> {
        let mcp = self.agent.client().mcp_registration(self.machine, self.level);
        for former in self.receipts.namesakes(&mcp.file) {
            self.remove_server_from(&former, mcp.key)?;
        }
        self.remove_server_from(&mcp.file, mcp.key)
    }

    fn remove_server_from(&mut self, path: &Path, key: &str) -> Result<()> {
        let keys = [key, SERVER];
        let file = self.open(path)?;
        if file.get(&[key]).is_some_and(|servers| servers.is_array()) {
            let is_ours = |it: &Value| it["name"] == SERVER && registration::is_our_server(it);
            return file.replace_items(&[key], is_ours, &[]);
        }
        if file.get(&keys).is_some_and(|server| registration::is_our_server(&server)) {
            file.remove(&keys);
        }
        Ok(())
    }

    pub(super) fn add_permission(&mut self, permitted: &Permitted) -> Result<()> {
        self.give(self.agent.client().permission(self.machine, self.level, permitted))
    }

    fn give(&mut self, permission: Permission) -> Result<()> {
        match permission {
            Permission::Nothing => {}
            Permission::Several(parts) => parts.into_iter().try_for_each(|it| self.give(it))?,
            Permission::Rules { file, keys, rules } => {
                let (file, receipt) = self.open_to_add(&file, keys)?;
                permit::set_rules(file, keys, &rules, receipt)?;
            }
            Permission::Value { file, keys, value } => {
                let keys = registration::as_keys(&keys);
                let (file, receipt) = self.open_to_add(&file, &keys)?;
                // A value that the user chose stays.
                if file.get(&keys).is_none() {
                    receipt.note_previous(&keys, Value::Null);
                    file.set(&keys, &value)?;
                }
            }
            Permission::File { file, text, .. } => {
                self.whole_edits.extend(write_whole(self.confined(file)?, text)?)
            }
        }
        Ok(())
    }

    pub(super) fn remove_permission(&mut self) -> Result<()> {
        let client = self.agent.client();
        let program = client.hook_registration(self.machine, self.level).registered_program();
        let permitted = Permitted::new(program.as_deref().unwrap_or(PROGRAM), true).and_loading();
        self.take_back(client.permission(self.machine, self.level, &permitted))
    }

    fn take_back(&mut self, permission: Permission) -> Result<()> {
        match permission {
            Permission::Nothing => {}
            Permission::Several(parts) => {
                parts.into_iter().try_for_each(|it| self.take_back(it))?
            }
            Permission::Rules { file, keys, .. } => {
                let receipt = self.receipts.files.get(&file);
                let ours = receipt.map(|it| it.rules.clone()).unwrap_or_default();
                let is_ours = |item: &Value| ours.iter().any(|rule| item == rule);
                self.open(&file)?.replace_items(keys, is_ours, &[])?;
            }
            Permission::Value { file, keys, value } => {
                let keys = registration::as_keys(&keys);
                let previous =
                    self.receipts.files.get(&file).and_then(|it| it.previous_value(&keys));
                if previous == Some(&Value::Null) {
                    self.open(&file)?.remove_if(&keys, &value);
                }
            }
            Permission::File { file, .. } => {
                self.whole_edits.extend(remove_whole(self.confined(file)?)?)
            }
        }
        Ok(())
    }

    pub(super) fn hide_list(&mut self) -> Result<()> {
        let Some(switch) = self.agent.client().list_switch() else { return Ok(()) };
        let (file, receipt) = self.open_to_add(&self.settings_file(), switch.keys)?;
        let current = file.get(switch.keys);
        // A list that the user turned off is not savoir's to turn on again.
        if switch.is_off(current.as_ref()) {
            return Ok(());
        }
        receipt.hid_list = true;
        if let Value::Array(items) = &switch.off {
            return file.replace_items(switch.keys, |item| items.contains(item), items);
        }
        if let Some(value) = current {
            receipt.note_previous(switch.keys, value);
        }
        file.set(switch.keys, &switch.off)
    }

    pub(super) fn into_plan(self) -> Plan {
        let mut edits = self.whole_edits;
        edits.extend(self.files.into_values().filter_map(SettingsFile::into_edit));
        Plan { edits, receipts: self.receipts }
    }

    /// As [`Self::into_plan`], and puts back what the receipts of these files say `connect` found.
    pub(super) fn into_restoring_plan(mut self) -> Result<Plan> {
        // The list's switch may be in a file that has neither the hook nor the server.
        self.open(&self.settings_file())?;
        for former in self.receipts.namesakes(&self.settings_file()) {
            self.open(&former)?;
        }
        let switch = self.agent.client().list_switch();
        let mut edits = self.whole_edits;
        for (path, mut file) in self.files {
            let receipt = self.receipts.files.remove(&path).unwrap_or_default();
            if let Some(switch) = &switch {
                restore_list(&mut file, switch, &receipt)?;
            }
            let Some(mut edit) = file.into_edit() else { continue };
            if receipt.created && edit.after.as_deref().is_some_and(is_blank) {
                edit.after = None;
            }
            edits.push(edit);
        }
        Ok(Plan { edits, receipts: self.receipts })
    }

    fn settings_file(&self) -> PathBuf {
        self.agent.client().settings_file(self.machine, self.level)
    }

    /// The user's own settings may be links to anywhere, and a project's may not.
    fn confined<P: AsRef<Path>>(&self, file: P) -> Result<P> {
        if self.level == Level::Project {
            self.machine.confinement().check(file.as_ref())?;
        }
        Ok(file)
    }

    fn open(&mut self, path: &Path) -> Result<&mut SettingsFile> {
        self.confined(path)?;
        open_once(&mut self.files, path, self.receipts.files.get(path))
    }

    /// Opens a file to add something at `keys`. The empty values on the way there are noted, so
    /// that `disconnect` leaves them in place.
    fn open_to_add(
        &mut self,
        path: &Path,
        keys: &[&str],
    ) -> Result<(&mut SettingsFile, &mut Receipt)> {
        self.confined(path)?;
        let receipt = self.receipts.files.entry(path.into()).or_default();
        let file = open_once(&mut self.files, path, Some(receipt))?;
        receipt.created |= !file.exists();
        for length in 1..=keys.len() {
            if let Some(empty) = file.get(&keys[..length]).filter(settings_file::is_empty) {
                receipt.note_previous(&keys[..length], empty);
            }
        }
        Ok((file, receipt))
    }
}

fn open_once<'a>(
    files: &'a mut BTreeMap<PathBuf, SettingsFile>,
    path: &Path,
    receipt: Option<&Receipt>,
) -> Result<&'a mut SettingsFile> {
    match files.entry(path.into()) {
        Entry::Occupied(open) => Ok(open.into_mut()),
        Entry::Vacant(slot) => {
            let mut file = SettingsFile::open(path.into())?;
            if let Some(receipt) = receipt {
                file.kept = receipt.previous.iter().map(|(keys, _)| keys.clone()).collect();
            }
            Ok(slot.insert(file))
        }
    }
}

/// A server's `command` is either the program, or a list that starts with it.
fn with_new_program(present: &Value, wanted: &Value) -> Value {
    let mut command = present.clone();
    match command.get_mut(0) {
        Some(program) => *program = wanted[0].clone(),
        None => command = wanted.clone(),
    }
    command
}

/// Turns the agent's list back on, unless the user has set its switch since.
fn restore_list(file: &mut SettingsFile, switch: &ListSwitch, receipt: &Receipt) -> Result<()> {
    if !receipt.hid_list || !switch.is_off(file.get(switch.keys).as_ref()) {
        return Ok(());
    }
    if let Value::Array(items) = &switch.off {
        return file.replace_items(switch.keys, |item| items.contains(item), &[]);
    }
    match receipt.previous_value(switch.keys) {
        Some(value) => file.set(switch.keys, value)?,
        None => file.remove(switch.keys),
    }
    Ok(())
}

/// Whether a file has neither a setting nor a comment.
fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}'))
}

fn write_whole(path: PathBuf, text: String) -> Result<Option<Edit>> {
    let before = TextFile::read(&path)?;
    if before.exists && !is_ours_alone(&before) {
        return Err(Error::refused(format!("`{}` was not written by savoir", path.display()))
            .with_hint("rename it, and try again"));
    }
    Ok((before.text != text).then_some(Edit { path, before, after: Some(text) }))
}

fn remove_whole(path: PathBuf) -> Result<Option<Edit>> {
    let before = TextFile::read(&path)?;
    Ok(is_ours_alone(&before).then_some(Edit { path, before, after: None }))
}

fn is_ours_alone(file: &TextFile) -> bool {
    file.text.contains(OWN_FILE_MARK) || registration::program_of_plugin(&file.text).is_some()
}
