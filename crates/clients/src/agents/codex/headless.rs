//! `codex exec`.

use savoir_system::{Error, Result, path};
use serde_json::{Value, json};

use super::Codex;
use crate::headless::{Driver, Happening, Launch, Layout, Rights, Setup, sum_of};
use crate::transcript::{items, text_of, tool_use};

impl Driver for Codex {
    fn layout(&self) -> Layout {
        Layout {
            skills_folder: ".agents/skills",
            settings_paths: &[".agents", ".codex"],
            has_sandbox: true,
        }
    }

    fn launch(&self, setup: &Setup<'_>) -> Result<Launch> {
        let mut launch = Launch::new("exec --json --ephemeral --disable hooks");
        let is_read_only = setup.task.rights == Rights::Read;
        launch.flag("--sandbox", if is_read_only { "read-only" } else { "workspace-write" });
        launch.flags("--model", setup.model);
        launch.flag("--config", "approval_policy=never");
        launch.flag("--config", "skills.include_instructions=true");
        for server in setup.servers {
            launch.flag("--config", format!("mcp_servers.{server}.enabled=false"));
        }
        if !setup.copies.is_empty() {
            launch.flag("--config", format!("skills.config={}", rules(setup)?));
        }
        launch.arguments.push("-".into());
        Ok(launch)
    }

    fn read_row(&self, row: &Value) -> Vec<Happening> {
        match row["type"].as_str().unwrap_or_default() {
            "item.completed" => Vec::from_iter(read_item(&row["item"])),
            "turn.completed" => {
                let tokens = sum_of(&row["usage"], &["/input_tokens", "/output_tokens"]);
                tokens.into_iter().chain([Happening::Finished]).collect()
            }
            "turn.failed" => vec![Happening::Failed(text_of(&row["error"]["message"]))],
            "error" => vec![Happening::Failed(text_of(&row["message"]))],
            _ => Vec::new(),
        }
    }
}

/// The user's rules, since the flag may replace them, and one against each copy, as TOML.
fn rules(setup: &Setup<'_>) -> Result<String> {
    let own = setup.switches.settings.get(&["skills", "config"]).into_iter().flat_map(items);
    let off = setup
        .copies
        .iter()
        .map(|copy| json!({"path": path::real(&copy.file).to_string_lossy(), "enabled": false}));
    let rules: Value = own.cloned().chain(off).collect();
    let toml = serde::Serialize::serialize(&rules, toml_edit::ser::ValueSerializer::new());
    toml.map(|toml| toml.to_string())
        .map_err(|error| Error::invalid(format!("cannot pass on Codex's skill rules: {error}")))
}

fn read_item(item: &Value) -> Option<Happening> {
    match item["type"].as_str()? {
        "agent_message" => Some(Happening::Said(text_of(&item["text"]))),
        "command_execution" => {
            // The line is the last word of a call to the user's shell.
            let command = text_of(&item["command"]);
            let line = shlex::split(&command).and_then(|mut words| words.pop());
            Some(Happening::called(tool_use::shell_line(&line.unwrap_or(command))))
        }
        _ => None,
    }
}
