//! Adds savoir's MCP server and takes it out, with no harm to an entry that the user wrote for it.

use savoir_system::Result;
use serde_json::{Value, json};

use super::receipt::Receipt;
use crate::Agent;
use crate::registration::{self, McpRegistration, SERVER};
use crate::settings_file::{self, SettingsFile};

/// The keys of an entry that `connect` brings up to date.
const START_KEYS: [&str; 2] = ["command", "args"];

/// The entry named after savoir, among one agent's servers at one level.
#[derive(Clone)]
pub(super) struct Server {
    pub(super) agent: Agent,
    pub(super) mcp: McpRegistration,
    /// Some `connect` has run at this level: today's, a release's, or a colleague's.
    pub(super) was_connected: bool,
}

impl Server {
    pub(super) fn keys(&self) -> [&'static str; 2] {
        [self.mcp.key, SERVER]
    }

    pub(super) fn add(
        &self,
        file: &mut SettingsFile,
        receipt: &mut Receipt,
        program: &str,
    ) -> Result<()> {
        // The user has since removed an entry of their own.
        receipt.previous.retain(|(keys, _)| *keys != self.keys());
        let entry = registration::for_agent((self.mcp.server)(program), self.agent);
        match entry["name"] == SERVER {
            true => file.replace_items(&[self.mcp.key], |_| false, &[entry]),
            false => file.set(&self.keys(), &entry),
        }
    }

    /// Makes the entry that is there start `program`. The user's own changes only if `is_asked`.
    pub(super) fn update(
        &self,
        file: &mut SettingsFile,
        receipt: &mut Receipt,
        program: &str,
        is_asked: bool,
    ) -> Result<()> {
        let present = file.get(&self.keys()).unwrap_or_default();
        if self.is_users(&present, receipt) {
            let start = self.as_written(&present, receipt);
            if receipt.previous_value(&self.keys()) != Some(&start) {
                receipt.note_previous(&self.keys(), start);
            }
            if !is_asked {
                return Ok(());
            }
        }
        self.set_start(file, &self.updated(&present, program))
    }

    /// Removes savoir's entry, or restores the user's. Returns whether the user's stays.
    pub(super) fn remove(&self, file: &mut SettingsFile, receipt: &Receipt) -> Result<bool> {
        let Some(present) = file.get(&self.keys()).filter(registration::is_our_server) else {
            return Ok(false);
        };
        if self.is_users(&present, receipt) {
            self.set_start(file, &self.as_written(&present, receipt))?;
            return Ok(true);
        }
        match file.get(&[self.mcp.key]).is_some_and(|servers| servers.is_array()) {
            true => file.replace_items(&[self.mcp.key], |it| *it == present, &[])?,
            false => file.remove(&self.keys()),
        }
        Ok(false)
    }

    /// It was there before `connect`, or holds something that no `connect` writes.
    fn is_users(&self, entry: &Value, receipt: &Receipt) -> bool {
        !self.was_connected
            || receipt.previous_value(&self.keys()).is_some()
            || !self.is_plain(entry)
    }

    /// A release's entry names no agent. An agent that rewrites its file may add empty values.
    fn is_plain(&self, entry: &Value) -> bool {
        let program = registration::program_of_server(entry).unwrap_or_default();
        let plain = registration::for_agent((self.mcp.server)(program), self.agent);
        let entry = registration::for_agent(entry.clone(), self.agent);
        let mut fields = entry.as_object().into_iter().flatten();
        fields.all(|(key, value)| plain[key] == *value || settings_file::is_empty(value))
    }

    /// How the user had the entry start, before any change of savoir's.
    fn as_written(&self, present: &Value, receipt: &Receipt) -> Value {
        let program = registration::program_of_server(present).unwrap_or_default();
        let noted = receipt.previous_value(&self.keys());
        let unedited = noted.filter(|noted| self.updated(noted, program) == start_of(present));
        unedited.cloned().unwrap_or_else(|| start_of(present))
    }

    /// A `command` is either the program, or a list that starts with it.
    fn updated(&self, entry: &Value, program: &str) -> Value {
        let mut start = start_of(entry);
        match start["command"].get_mut(0) {
            Some(first) => *first = json!(program),
            None => start["command"] = json!(program),
        }
        registration::for_agent(start, self.agent)
    }

    fn set_start(&self, file: &mut SettingsFile, start: &Value) -> Result<()> {
        for (key, value) in start.as_object().into_iter().flatten() {
            file.set(&[self.mcp.key, SERVER, key], value)?;
        }
        Ok(())
    }
}

/// An entry without its other keys, such as `env`, whose secrets must not go in a receipt.
fn start_of(entry: &Value) -> Value {
    START_KEYS.into_iter().filter_map(|key| Some((key, entry.get(key)?.clone()))).collect()
}
