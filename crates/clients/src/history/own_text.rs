//! Reads savoir's own text back from a transcript: the hook's offers, and a search's answer.
//!
//! A transcript outlives the savoir that wrote in it. When the wording changes, add to these.

use crate::transcript::tool_use::name_in;

const LIST_TAGS: (&str, &str) = ("<available_skills>", "</available_skills>");
const INSTRUCTIONS_TAG: &str = "<skill_content name=\"";
/// Comes before the skills that the note names. They answer no prompt.
const FOR_PROJECT: &str = "These fit this project";
const REQUESTED: &str = " [the user asked for it]";

pub(super) struct Named {
    pub(super) name: String,
    /// The user wrote its `$name`.
    pub(super) is_requested: bool,
}

/// What the hook offered for a prompt.
pub(super) fn offers(text: &str) -> Vec<Named> {
    let (opening, closing) = LIST_TAGS;
    let lists = before_instructions(text).split(opening).skip(1);
    let lists = lists.filter_map(|list| list.split(closing).next()?.split(FOR_PROJECT).next());
    lists.flat_map(listed).collect()
}

/// What a search found.
pub(super) fn found(answer: &str) -> impl Iterator<Item = String> {
    listed(before_instructions(answer)).map(|named| named.name)
}

/// The skills whose instructions are in the text.
pub(crate) fn instructions_in(text: &str) -> impl Iterator<Item = String> {
    text.split(INSTRUCTIONS_TAG).skip(1).filter_map(|rest| name_in(rest.split_once('"')?.0))
}

fn before_instructions(text: &str) -> &str {
    text.split(INSTRUCTIONS_TAG).next().unwrap_or(text)
}

/// Each is a line such as `- name [most likely]: description`.
fn listed(text: &str) -> impl Iterator<Item = Named> {
    text.lines().filter_map(|line| {
        let (label, _) = line.strip_prefix("- ")?.split_once(": ")?;
        let name = name_in(label.split(" [").next()?)?;
        Some(Named { name, is_requested: label.ends_with(REQUESTED) })
    })
}
