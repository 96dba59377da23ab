//! Finds the receipts of a connection whose files are not where, or not as, this user made them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Permitted;
use super::receipt::Receipts;
use crate::registration::{HookRegistration, Permission};
use crate::{Agent, Level, Machine, settings_file};

impl Receipts {
    /// Takes over a connection with no receipt: a colleague's, or that of a project that has moved.
    /// A plugin never has a receipt, so it does not tell.
    pub(super) fn adopt(&mut self, agent: Agent, machine: &Machine, level: Level) {
        let client = agent.client();
        let hook = client.hook_registration(machine, level);
        let file_with_receipt = match &hook {
            HookRegistration::Commands(commands) => &commands.file,
            HookRegistration::Note { server, .. } => &server.file,
            HookRegistration::Plugin { .. } => return,
        };
        if self.files.contains_key(file_with_receipt) {
            return;
        }
        let Some(program) = hook.registered_program() else { return };

        let file = client.settings_file(machine, level);
        if client.list_switch().is_some_and(|switch| switch.is_off_in(&file)) {
            self.files.entry(file).or_default().hid_list = true;
        }
        let permitted = Permitted::new(&program, true).and_loading();
        self.adopt_permission(client.permission(machine, level, &permitted));
    }

    fn adopt_permission(&mut self, permission: Permission) {
        match permission {
            Permission::Rules { file, keys, mut rules } => {
                let settings = settings_file::read(&file).unwrap_or_default();
                let present = settings_file::at(&settings, keys).and_then(|it| it.as_array());
                rules.retain(|rule| present.is_some_and(|it| it.contains(&json!(rule))));
                self.files.entry(file).or_default().rules.extend(rules);
            }
            Permission::Value { file, keys, .. } => {
                self.files.entry(file).or_default().previous.push((keys, Value::Null));
            }
            Permission::Several(parts) => {
                parts.into_iter().for_each(|it| self.adopt_permission(it))
            }
            Permission::Nothing | Permission::File { .. } => {}
        }
    }

    /// Gives `file` the receipt that it had under another extension, as `.json` for `.jsonc`.
    pub(super) fn follow_renaming(&mut self, file: &Path) {
        let Some(former) = self.namesakes(file).into_iter().find(|it| !it.exists()) else { return };
        if file.exists()
            && !self.files.contains_key(file)
            && let Some(receipt) = self.files.remove(&former)
        {
            self.files.insert(file.into(), receipt);
        }
    }

    /// The files with a receipt that differ from `file` by their extension alone. savoir edited
    /// one of them before the user made `file`, and the agent reads both.
    pub(super) fn namesakes(&self, file: &Path) -> Vec<PathBuf> {
        let stem = file.with_extension("");
        let others = self.files.keys().filter(|it| *it != file && it.with_extension("") == stem);
        others.cloned().collect()
    }
}
