//! Why an agent does without a skill, and what to do about it.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// A stable name for scripts. It is no enum, since the parser and each agent add their own.
    pub kind: &'static str,
    pub cause: String,
    pub fix: String,
}

impl Problem {
    /// The kind for a skill that the agent's list has too little room for.
    pub const BUDGET: &str = "budget";
    /// The kind for a skill that the user has switched off.
    pub const DISABLED: &str = "disabled";
    /// The kind for what the agent has no way to do, such as obeying a switch of the project.
    pub const AGENT_LIMIT: &str = "agent-limit";
    /// The kind for a file that starts with a UTF-8 byte order mark.
    pub const BOM: &str = "bom";
    /// The kind for a `---` inside the frontmatter.
    pub const DASHES: &str = "dashes";
    /// The kind for a `SKILL.md` that is a link.
    pub const LINKED_FILE: &str = "linked-file";
    /// The kind for a link that leads nowhere.
    pub const DANGLING_LINK: &str = "dangling-link";
    /// The kind for a link that git checked out as a file.
    pub const LINK_AS_FILE: &str = "link-as-file";

    pub(crate) fn new(
        kind: &'static str,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { kind, cause: cause.into(), fix: fix.into() }
    }
}
