//! `claude --print`.

use savoir_runtime::Scope;
use savoir_system::Result;
use serde_json::{Value, json};

use super::{BUDGET_KEY, ClaudeCode, DEFAULT_BUDGET_FRACTION, transcript};
use crate::client::Client;
use crate::headless::{Driver, Happening, Launch, Layout, Rights, Setup, sum_of};
use crate::transcript::{items, text_of};
use crate::{Level, settings_file};

const SHELLS: &str = "Bash,PowerShell";
const TOKENS: [&str; 4] =
    ["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens", "/output_tokens"];

impl Driver for ClaudeCode {
    fn layout(&self) -> Layout {
        Layout {
            skills_folder: ".claude/skills",
            settings_paths: &[".claude", ".mcp.json"],
            has_sandbox: false,
        }
    }

    fn launch(&self, setup: &Setup<'_>) -> Result<Launch> {
        let mut launch = Launch::new(
            "--print --output-format stream-json --verbose --no-session-persistence \
             --strict-mcp-config",
        );
        launch.flags("--model", setup.model);
        grant(&mut launch, setup.task.rights);
        let mut settings = without_copies(setup, &mut launch)?;
        settings["disableAllHooks"] = json!(true);
        // A skill can hold commands that run as it loads.
        settings["disableSkillShellExecution"] = json!(setup.task.rights < Rights::Run);
        if setup.switches.hides_list() {
            settings[BUDGET_KEY] = json!(DEFAULT_BUDGET_FRACTION);
        }
        let file = setup.task.side.join("settings.json");
        launch.flag("--settings", &file);
        launch.files.push((file, settings));
        Ok(launch)
    }

    fn read_row(&self, row: &Value) -> Vec<Happening> {
        match row["type"].as_str().unwrap_or_default() {
            "assistant" => read_message(row),
            "result" if row["is_error"] == true => {
                let why = row["result"].as_str().or(row["subtype"].as_str());
                vec![Happening::Failed(why.unwrap_or_default().into())]
            }
            "result" => {
                sum_of(&row["usage"], &TOKENS).into_iter().chain([Happening::Finished]).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A denial outranks the `allowed-tools` with which a skill would grant itself more.
fn grant(launch: &mut Launch, rights: Rights) {
    let (mode, allowed, denied) = match rights {
        Rights::Read => ("default", "Skill".into(), Some(format!("{SHELLS},Edit,Write"))),
        Rights::Write => ("acceptEdits", "Skill".into(), Some(SHELLS.into())),
        Rights::Run => ("acceptEdits", format!("Skill,{SHELLS}"), None),
    };
    launch.flag("--permission-mode", mode);
    launch.flag("--allowedTools", allowed);
    launch.flags("--disallowedTools", denied);
}

/// The user's copy wins over the folder's, and goes only with the user's whole level. So this gives
/// back that level's settings, such as the model and the permissions, but for its plugins.
fn without_copies(setup: &Setup<'_>, launch: &mut Launch) -> Result<Value> {
    if let Some(copy) = setup.copies.iter().find(|copy| copy.scope == Scope::Admin) {
        return Err(setup.cannot_hide("Claude Code", copy));
    } else if setup.copies.is_empty() {
        return Ok(json!({}));
    }
    launch.flag("--setting-sources", "project");
    launch.notes.push(
        "Claude Code leaves out your own copy only with all your other skills, your plugins and \
         your CLAUDE.md"
            .into(),
    );
    let own = settings_file::read(&ClaudeCode.settings_file(setup.machine, Level::User))?;
    let mut own = own.as_object().cloned().unwrap_or_default();
    own.retain(|key, _| key != super::plugins::ENABLED_KEY);
    Ok(own.into())
}

fn read_message(row: &Value) -> Vec<Happening> {
    let content = &row["message"]["content"];
    let is_of_subagent = row["parent_tool_use_id"].is_string();
    let said = (!is_of_subagent).then(|| Happening::Said(text_of(content)));
    let calls = items(content).filter(|block| block["type"] == "tool_use");
    let calls = calls.map(|call| transcript::call_steps(&text_of(&call["name"]), &call["input"]));
    said.into_iter().chain(calls.map(Happening::called)).collect()
}
