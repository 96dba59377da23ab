//! The policy that lets Gemini CLI's model search and load skills with no prompt.

use std::path::Path;

use serde_json::json;

use super::SKILL_TOOL;
use crate::connect::Permitted;
use crate::registration::{OWN_FILE_MARK, Permission, SERVER};

/// For savoir's own command and tools, above a user's general rule that asks for any.
const OVER_GENERAL_RULES: u32 = 100;
/// For its own tool: above its defaults, and below any rule of the user's.
const UNDER_USERS_RULES: u32 = 0;

pub(super) fn policy(home: &Path, permitted: &Permitted) -> Permission {
    // JSON's strings and lists are valid TOML.
    let prefixes = json!(permitted.commands);
    let commands = format!("toolName = \"run_shell_command\"\ncommandPrefix = {prefixes}");
    let mut text = format!("# {OWN_FILE_MARK}\n{}", rule(&commands, OVER_GENERAL_RULES));
    let mut allows = permitted.commands.clone();
    for tool in permitted.tools {
        let target = format!("mcpName = \"{SERVER}\"\ntoolName = \"{tool}\"");
        text += &rule(&target, OVER_GENERAL_RULES);
        allows.push(format!("mcp_{SERVER}_{tool}"));
    }
    // A rule for some names only would miss the next skill, and a project's may take any name.
    if permitted.loading {
        text += &rule(&format!("toolName = \"{SKILL_TOOL}\""), UNDER_USERS_RULES);
        allows.push(SKILL_TOOL.into());
    }
    Permission::File { file: home.join("policies").join("savoir.toml"), text, allows }
}

fn rule(target: &str, priority: u32) -> String {
    format!("\n[[rule]]\n{target}\ndecision = \"allow\"\npriority = {priority}\n")
}
