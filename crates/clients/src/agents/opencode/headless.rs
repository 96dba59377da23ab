//! `opencode run`.

use savoir_system::Result;
use serde_json::{Map, Value, json};

use super::{OpenCode, transcript};
use crate::headless::{Driver, Happening, Launch, Layout, Rights, Setup, sum_of};
use crate::transcript::text_of;

const TOKENS: [&str; 5] = ["/input", "/output", "/reasoning", "/cache/read", "/cache/write"];

impl Driver for OpenCode {
    fn layout(&self) -> Layout {
        Layout {
            skills_folder: ".opencode/skills",
            settings_paths: &[".opencode", ".agents", ".claude", "opencode.json", "opencode.jsonc"],
            has_sandbox: false,
        }
    }

    /// Its plugins stay, since some sign the user in. savoir's only calls the hook, which is off.
    fn launch(&self, setup: &Setup<'_>) -> Result<Launch> {
        // With a title, it does not ask the model for one.
        let mut launch = Launch::new("run --format json --title eval");
        launch.flags("--model", setup.model);
        if setup.task.rights == Rights::Run {
            launch.arguments.push("--auto".into());
        }
        leave_out_copies(setup, &mut launch)?;
        launch.files.push((setup.task.folder.join("opencode.json"), settings(setup)));
        Ok(launch)
    }

    fn read_row(&self, row: &Value) -> Vec<Happening> {
        let part = &row["part"];
        match row["type"].as_str().unwrap_or_default() {
            "text" => vec![Happening::Said(text_of(&part["text"]))],
            "tool_use" => {
                let call = json!({"tool": part["tool"], "input": part["state"]["input"]});
                vec![Happening::called(transcript::call_steps(&call))]
            }
            "step_finish" => {
                let end = (part["reason"] == "stop").then_some(Happening::Finished);
                sum_of(&part["tokens"], &TOKENS).into_iter().chain(end).collect()
            }
            "error" => vec![Happening::Failed(text_of(&row["error"]["data"]["message"]))],
            _ => Vec::new(),
        }
    }
}

/// It picks one of two namesakes at random, and a rule on the name would stop both.
fn leave_out_copies(setup: &Setup<'_>, launch: &mut Launch) -> Result<()> {
    let is_shared = |root: &std::path::Path| {
        root.ends_with(".agents/skills") || root.ends_with(".claude/skills")
    };
    if let Some(copy) = setup.copies.iter().find(|copy| !is_shared(&copy.root)) {
        return Err(setup.cannot_hide("OpenCode", copy));
    } else if !setup.copies.is_empty() {
        launch.variables.push(("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1".into()));
        launch.notes.push(
            "OpenCode leaves out your own copy only with all of `~/.agents/skills` and \
             `~/.claude/skills`"
                .into(),
        );
    }
    Ok(())
}

/// A question that nobody answers ends its run, so each permission is decided beforehand.
fn settings(setup: &Setup<'_>) -> Value {
    let permission = match setup.task.rights {
        Rights::Read => json!({"edit": "deny", "bash": "deny", "external_directory": "deny"}),
        Rights::Write => json!({"edit": "allow", "bash": "deny", "external_directory": "deny"}),
        // `--auto` grants what the user's rules do not deny.
        Rights::Run => json!({}),
    };
    let servers: Map<String, Value> =
        setup.servers.iter().map(|name| (name.clone(), json!({"enabled": false}))).collect();
    json!({"mcp": servers, "tools": {"skill": true}, "permission": permission})
}
