//! Finds the skill that a conversation refers to.

use savoir_runtime::internal::short_name;
use savoir_runtime::{Runtime, Skill};

/// The skill that the agent, the model or a path calls so.
pub(crate) fn skill_called<'a>(runtime: &'a Runtime, name: &str) -> Option<Skill<'a>> {
    called_among(runtime.skills(), name)
}

pub(crate) fn called_among<'a>(
    mut skills: impl Iterator<Item = Skill<'a>> + Clone,
    name: &str,
) -> Option<Skill<'a>> {
    let named = |name: &str| skills.clone().find(|skill| skill.name() == name);
    let by_name = named(name).or_else(|| named(short_name(name)));
    by_name.or_else(|| skills.find(|skill| skill.folder().ends_with(name)))
}
