//! Tells a model a way to a skill, and to its files, that its agent puts no prompt on.

use savoir_clients::Loader;
use savoir_runtime::{Activation, Skill};
use savoir_skill::text::between_tags;

use crate::caller::{Caller, Channel};
use crate::tools;

impl Caller {
    /// The order to load a skill with the agent's own `tool`.
    pub(crate) fn order_with_tool(&self, tool: &str, skill: Skill<'_>) -> String {
        match self.way_to_files(skill, Loader::AgentsTool) {
            Some(way) => format!("load it with the {tool} tool; to read one of its files, {way}"),
            None => format!("load it with the {tool} tool"),
        }
    }

    /// Adds how to read the skill's files, where the agent's own tool would ask or refuse.
    pub fn with_way_to_files<'a>(&self, mut activation: Activation<'a>) -> Activation<'a> {
        if let Some(way) = self.way_to_files(activation.skill, Loader::Other) {
            activation.text += &format!("\nTo read one of its files, {}", between_tags(&way));
        }
        activation
    }

    /// `None` when the model needs no telling.
    fn way_to_files(&self, skill: Skill<'_>, loader: Loader) -> Option<String> {
        let is_plain = match self.agent {
            Some(agent) => agent.reads_unasked(&self.machine, skill, loader),
            // Nothing says that such a model has any tool but savoir's.
            None => self.channel == Channel::Tools,
        };
        if is_plain || !has_files_for_model(skill) {
            return None;
        }
        Some(match self.channel {
            Channel::Command => format!("run: {} --file PATH", self.load_command(skill)),
            Channel::Tools => format!("call savoir's {} for `{}`", tools::READ, skill.id()),
        })
    }
}

/// Many skills have no other file than their settings for an agent.
fn has_files_for_model(skill: Skill<'_>) -> bool {
    skill.resources().iter().any(|file| file != savoir_skill::openai::FILE)
}
