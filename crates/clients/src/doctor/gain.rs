//! What savoir's hook adds to one agent, with the skills of this machine.

use super::Status;
use crate::Machine;
use crate::budget::{self, Listing};
use crate::settings_file::Layer;
use crate::switches::Switches;
use crate::view::View;

/// Among this many names, a model finds its way without descriptions.
const FEW_NAMES: usize = 10;
/// Hiding a smaller list hardly pays for the note and the searches that take its place.
const FEW_TOKENS: usize = 2000;

/// Counts the skills that a model may pick by itself.
#[derive(Debug, Default)]
pub struct Gain {
    /// The agent lists them whole, so the hook adds little.
    pub described: usize,
    /// It lists them with no description, or a part of one.
    pub named: usize,
    /// The model hears of them only through savoir.
    pub missing: usize,
    /// What hiding the agent's list saves in each conversation.
    pub tokens: usize,
}

impl Gain {
    pub(super) fn of(
        view: &View,
        machine: &Machine,
        listing: &Listing,
        offered: impl Iterator<Item = Status>,
    ) -> Self {
        let hidden = tokens_when_hidden(view, machine).unwrap_or(listing.tokens);
        let tokens = listing.tokens.saturating_sub(hidden);
        let mut gain = Self { tokens, ..Self::default() };
        for status in offered {
            match status {
                Status::Ok => gain.described += 1,
                Status::NameOnly | Status::Cut => gain.named += 1,
                Status::Omitted | Status::ByHook | Status::Unseen | Status::Dropped => {
                    gain.missing += 1;
                }
                Status::Manual | Status::Off => {}
            }
        }
        gain
    }

    pub fn skills(&self) -> usize {
        self.described + self.named + self.missing
    }

    pub fn is_little(&self) -> bool {
        self.missing == 0 && self.named <= FEW_NAMES && !self.saves_context()
    }

    pub fn saves_context(&self) -> bool {
        self.tokens >= FEW_TOKENS
    }
}

/// `None` for an agent whose list cannot be hidden.
fn tokens_when_hidden(view: &View, machine: &Machine) -> Option<usize> {
    let client = view.agent.client();
    let mut switches = Switches::read(view.agent, machine);
    let switch = client.list_switch()?;
    let keys = switch.keys.iter().rev();
    let content = keys.fold(switch.off, |value, key| serde_json::json!({*key: value}));
    switches.settings.add_stronger(Layer { file: "".into(), is_managed: false, content });
    Some(client.listing(&budget::listed(view), &switches).tokens)
}
