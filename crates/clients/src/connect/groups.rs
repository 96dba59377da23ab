//! Puts savoir's group among an event's hooks, and takes it out, with no harm to the user's.

use savoir_system::Result;
use serde_json::{Value, json};

use crate::Agent;
use crate::hook_command::{keep_environment, program_of_hook};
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

    /// Makes the handler of `group` savoir's only one, in the place that it has or had.
    pub(super) fn put(&mut self, mut group: Value) -> Result<()> {
        let list = self.list();
        let mut places = list.iter().enumerate();
        let Some((place, at)) = places.find_map(|(place, it)| Some((place, *ours_in(it).first()?)))
        else {
            return match self.kept_place() {
                Some(place) => self.file.replace_item(&self.keys, place, Some(&group)),
                None => self.file.replace_items(&self.keys, |_| false, &[group]),
            };
        };
        keep_environment(&list[place]["hooks"][at], &mut group["hooks"][0]);
        match is_our_group(&list[place]) {
            true => self.file.replace_item(&self.keys, place, Some(&group))?,
            false => self.replace_handler(place, at, Some(&group["hooks"][0]))?,
        }
        self.remove_from(place + 1)
    }

    pub(super) fn remove(&mut self) -> Result<()> {
        self.remove_from(0)
    }

    pub(super) fn has_our_handler(&self) -> bool {
        self.list().iter().any(|group| !ours_in(group).is_empty())
    }

    fn remove_from(&mut self, start: usize) -> Result<()> {
        for (place, group) in self.list().iter().enumerate().skip(start).rev() {
            if is_our_group(group) {
                let is_followed = place + 1 < self.list().len();
                let left = (self.keeps_positions && is_followed).then(placeholder);
                self.file.replace_item(&self.keys, place, left.as_ref())?;
            } else {
                self.leave_users_group(place, group)?;
            }
        }
        Ok(())
    }

    /// No placeholder can stand for a handler, so one that holds the user's in position stays.
    fn leave_users_group(&mut self, place: usize, group: &Value) -> Result<()> {
        let mut length = handlers(group).len();
        for at in ours_in(group).into_iter().rev() {
            if !self.keeps_positions || at + 1 == length {
                self.replace_handler(place, at, None)?;
                length -= 1;
            }
        }
        Ok(())
    }

    fn replace_handler(&mut self, place: usize, at: usize, handler: Option<&Value>) -> Result<()> {
        let [hooks, event] = self.keys;
        self.file.replace_item(&[hooks, event, &place.to_string(), "hooks"], at, handler)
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

fn handlers(group: &Value) -> &[Value] {
    group["hooks"].as_array().map_or(&[], Vec::as_slice)
}

/// The positions of savoir's handlers in a group.
fn ours_in(group: &Value) -> Vec<usize> {
    let handlers = handlers(group).iter().enumerate();
    handlers.filter(|(_, it)| program_of_hook(it).is_some()).map(|(at, _)| at).collect()
}

/// A group that also holds a handler of the user's is theirs.
fn is_our_group(group: &Value) -> bool {
    !handlers(group).is_empty() && ours_in(group).len() == handlers(group).len()
}

/// A group that runs nothing, and still counts.
fn placeholder() -> Value {
    json!({"hooks": []})
}
