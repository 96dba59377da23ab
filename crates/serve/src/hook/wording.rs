//! What the hook says to make a model search. Only an offer may start a line with `- `.

use crate::caller::{Caller, Channel};
use crate::tools;

/// Comes before the skills that the note adds.
pub(super) const FOR_PROJECT: &str = "These fit this project. Load one when a task calls for it:";
/// Comes before the skills that are offered for a prompt.
pub(super) const FOR_PROMPT: &str =
    "Skills that may help with this request. Load and follow one that applies; ignore the others.";
/// Comes before instructions whose `<` and `>` the agent is about to escape.
pub(super) const BEFORE_ESCAPED: &str = "Below, &lt; and &gt; stand for the less-than and \
    greater-than signs. Write the signs themselves in any code or command.\n";

/// Opens a conversation in which the agent leaves `count` skills undescribed.
pub(super) fn note(count: usize, caller: &Caller) -> String {
    let skills = match count {
        1 => "1 skill (a written procedure for a particular task or technology) is".into(),
        _ => {
            format!("{count} skills (written procedures for particular tasks and technologies) are")
        }
    };
    format!(
        "{skills} installed beyond those described to you. When you start a new piece of work, \
        search them: {}, with the task and its technology in a few English words. Follow a skill \
        that fits. Do not search for small edits, questions or follow-ups.",
        how_to_search(caller)
    )
}

/// One line, for a prompt that seems to start new work long after the note.
pub(super) fn reminder(caller: &Caller) -> String {
    let how = how_to_search(caller);
    format!("Unless this is a small edit, a question or a follow-up, search the skills: {how}.")
}

fn how_to_search(caller: &Caller) -> String {
    match caller.channel {
        Channel::Command => format!("run `{} \"TASK\"`", caller.find_command()),
        Channel::Tools => format!("call the `{}` tool of the savoir MCP server", tools::SEARCH),
    }
}
