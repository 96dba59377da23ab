//! Lets a model search and load skills with no prompt, and no more than that.

use serde_json::{Value, json};

use super::receipt::Receipt;
use crate::registration::PROGRAM;
use crate::settings_file::SettingsFile;
use crate::{ACTIVATE_TOOL, READ_TOOL, SEARCH_TOOL, shell};

/// What a model may do unasked. All of it only reads skills.
#[derive(Debug)]
pub(crate) struct Permitted {
    /// How a shell line may start.
    pub(crate) commands: Vec<String>,
    /// Tools of savoir's MCP server.
    pub(crate) tools: &'static [&'static str],
    /// It may load a skill and read its files with the agent's own tools too.
    pub(crate) loading: bool,
}

impl Permitted {
    /// An agent compares a command as text, and the hook names savoir by `program` only where its
    /// name is not on the `PATH`. So both are needed.
    pub(crate) fn new(program: &str, has_server: bool) -> Self {
        let programs = [PROGRAM, program].map(shell::program);
        let mut commands = Vec::from(programs.map(|program| format!("{program} find")));
        commands.dedup();
        let tools: &[&str] =
            if has_server { &[SEARCH_TOOL, ACTIVATE_TOOL, READ_TOOL] } else { &[] };
        Self { commands, tools, loading: false }
    }

    pub(crate) fn and_loading(self) -> Self {
        Self { loading: true, ..self }
    }
}

/// Makes the list at `keys` hold `wanted`, and none of savoir's other rules. A rule that the user
/// wrote is theirs, even if savoir wants the same.
pub(super) fn set_rules(
    file: &mut SettingsFile,
    keys: &[&str],
    wanted: &[String],
    receipt: &mut Receipt,
) -> savoir_system::Result<()> {
    let present = file.get(keys).unwrap_or_default();
    let is_present = |rule: &String| present.as_array().is_some_and(|it| it.contains(&json!(rule)));
    let stale: Vec<String> = receipt.rules.extract_if(.., |rule| !wanted.contains(rule)).collect();
    let missing: Vec<&String> = wanted.iter().filter(|rule| !is_present(rule)).collect();
    let added: Vec<Value> = missing.iter().map(|rule| json!(rule)).collect();
    file.replace_items(keys, |item| stale.iter().any(|rule| item == rule), &added)?;
    for rule in missing {
        if !receipt.rules.contains(rule) {
            receipt.rules.push(rule.clone());
        }
    }
    Ok(())
}
