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
use super::server::Server;
use crate::registration::{self, HookRegistration, OWN_FILE_MARK, PROGRAM, Permission, SERVER};
use crate::settings_file::{self, SettingsFile, is_blank};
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
    server: Server,
}

impl<'a> Draft<'a> {
    pub(super) fn new(agent: Agent, machine: &'a Machine, level: Level) -> Result<Self> {
        let mut receipts = Receipts::read(&receipt::file(machine))?;
        receipts.follow_renaming(&agent.client().settings_file(machine, level));
        let mcp = agent.client().mcp_registration(machine, level);
        let was_connected = super::has_hook(agent, machine, level)
            || receipts.files.contains_key(&mcp.file)
            || !receipts.namesakes(&mcp.file).is_empty();
        receipts.adopt(agent, machine, level);
        Ok(Self {
            agent,
            machine,
            level,
            files: BTreeMap::new(),
            whole_edits: Vec::new(),
            receipts,
            server: Server { agent, mcp, was_connected },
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

    /// Returns the file in which a hook has to stay, if there is one.
    pub(super) fn remove_hook(&mut self) -> Result<Option<PathBuf>> {
        match self.agent.client().hook_registration(self.machine, self.level) {
            HookRegistration::Commands(commands) => {
                let mut stays = false;
                for event in commands.events() {
                    let mut groups = Groups::new(self.agent, self.open(&commands.file)?, event);
                    groups.remove()?;
                    stays |= groups.has_our_handler();
                }
                return Ok(stays.then_some(commands.file));
            }
            HookRegistration::Note { file, .. } => {
                self.whole_edits.extend(note::plan_removal(self.confined(&file)?)?);
            }
            HookRegistration::Plugin { file, .. } => {
                self.whole_edits.extend(remove_whole(self.confined(file)?)?)
            }
        }
        Ok(None)
    }

    /// Unless `is_asked`, an entry that the user wrote stays as it is.
    pub(super) fn add_server(&mut self, program: &str, is_asked: bool) -> Result<()> {
        let server = self.server.clone();
        let (file, receipt) = self.open_to_add(&server.mcp.file, &server.keys())?;
        match file.get(&server.keys()) {
            None => server.add(file, receipt, program),
            Some(present) if registration::is_our_server(&present) => {
                server.update(file, receipt, program, is_asked)
            }
            Some(_) => {
                let path = server.mcp.file.display();
                let message = format!("`{path}` already has another MCP server named `{SERVER}`");
                Err(Error::refused(message).with_hint(match server.agent.client().needs_server() {
                    true => "rename that server",
                    false => "rename that server, or connect without `--mcp`",
                }))
            }
        }
    }

    /// Returns the files in which the user's own entry stays.
    pub(super) fn remove_server(&mut self) -> Result<Vec<PathBuf>> {
        let server = self.server.clone();
        let mut paths = self.receipts.namesakes(&server.mcp.file);
        paths.push(server.mcp.file.clone());
        let mut kept = Vec::new();
        for path in paths {
            let receipt = self.receipts.files.get(&path).cloned().unwrap_or_default();
            if server.remove(self.open(&path)?, &receipt)? {
                kept.push(path);
            }
        }
        Ok(kept)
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
