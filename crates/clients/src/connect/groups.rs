//! Puts savoir's group among an event's hooks, and takes it out, with no harm to the user's.

use savoir_system::Result;
use serde_json::{Value, json};

use crate::Agent;
use crate::registration::is_our_group;
use crate::settings_file::SettingsFile;

/// One event's groups of hooks, in a settings file.
pub(super) struct Groups<'a> {
    file: &'a mut SettingsFile,
    keys: [&'a str; 2],
    /// The user's trust would be lost for each group that moved. It may be a colleague's, on
    /// another machine, so writing it again is no way out.
    keeps_positions: bool,
}

impl<'a> Groups<'a> {
    pub(super) fn new(agent: Agent, file: &'a mut SettingsFile, event: &'a str) -> Self {
        let keeps_positions = agent.client().trusts_hooks_by_position();
        Self { file, keys: ["hooks", event], keeps_positions }
    }

    /// Makes `group` savoir's only one, in the place that it has or had.
    pub(super) fn put(&mut self, group: Value) -> Result<()> {
        let list = self.list();
        let Some(place) = list.iter().position(is_our_group).or_else(|| self.kept_place()) else {
            return self.file.replace_items(&self.keys, is_our_group, &[group]);
        };
        self.file.replace_item(&self.keys, place, Some(&group))?;
        self.remove_from(place + 1)
    }

    pub(super) fn remove(&mut self) -> Result<()> {
        self.remove_from(0)
    }

    fn remove_from(&mut self, start: usize) -> Result<()> {
        let list = self.list();
        for position in (start..list.len()).rev().filter(|it| is_our_group(&list[*it])) {
            let is_followed = position + 1 < self.list().len();
            let left = (self.keeps_positions && is_followed).then(placeholder);
            self.file.replace_item(&self.keys, position, left.as_ref())?;
        }
        Ok(())
    }

    /// A placeholder that [`Self::remove`] would leave again.
    fn kept_place(&self) -> Option<usize> {
        let list = self.list();
        let (_, followed) = list.split_last().filter(|_| self.keeps_positions)?;
        followed.iter().position(|group| *group == placeholder())
    }

    fn list(&self) -> Vec<Value> {
        self.file.get(&self.keys).and_then(|it| it.as_array().cloned()).unwrap_or_default()
    }
}

/// A group that runs nothing, and still counts.
fn placeholder() -> Value {
    json!({"hooks": []})
}
