//! `copilot`, which is headless when its input is no terminal.

use std::path::Path;

use savoir_system::Result;
use serde_json::{Value, json};

use super::GithubCopilot;
use crate::headless::{Driver, Happening, Launch, Layout, Rights, Setup, sum_of};
use crate::settings_file;
use crate::transcript::{text_of, tool_use};

const USAGE_FILE: &str = "usage.json";

impl Driver for GithubCopilot {
    fn layout(&self) -> Layout {
        Layout {
            skills_folder: ".agents/skills",
            settings_paths: &[
                ".agents",
                ".claude",
                ".mcp.json",
                ".vscode/mcp.json",
                ".github/agents",
                ".github/copilot",
                ".github/extensions",
                ".github/hooks",
                ".github/lsp.json",
                ".github/mcp.json",
                ".github/skills",
            ],
            has_sandbox: false,
        }
    }

    /// The folder's skill wins over the user's, but no setting of one run switches a skill off.
    fn launch(&self, setup: &Setup<'_>) -> Result<Launch> {
        if let Some(copy) = setup.copies.first().filter(|_| !setup.task.has_skill) {
            return Err(setup.cannot_hide("Copilot CLI", copy));
        }
        // The other runs are in the temporary folder too.
        let mut launch =
            Launch::new("--output-format json --no-ask-user --trust-folder --disallow-temp-dir");
        launch.flags("--model", setup.model);
        launch.flag("--usage-output-file", setup.task.side.join(USAGE_FILE));
        launch.flags("--disable-mcp-server", setup.servers);
        for (tool, least) in [("write", Rights::Write), ("shell", Rights::Run)] {
            let flag = if setup.task.rights >= least { "--allow-tool" } else { "--deny-tool" };
            launch.flag(flag, tool);
        }
        let settings = setup.task.folder.join(".github/copilot/settings.json");
        launch.files.push((settings, json!({"disableAllHooks": true})));
        Ok(launch)
    }

    fn read_row(&self, row: &Value) -> Vec<Happening> {
        let data = &row["data"];
        Vec::from_iter(match row["type"].as_str().unwrap_or_default() {
            "assistant.message" if row["agentId"].is_null() => {
                Some(Happening::Said(text_of(&data["content"])))
            }
            "tool.execution_start" => Some(read_call(data)),
            "session.error" => Some(Happening::Failed(text_of(&data["message"]))),
            "result" if row["exitCode"] == 0 => Some(Happening::Finished),
            _ => None,
        })
    }

    fn read_side(&self, side: &Path) -> Vec<Happening> {
        let usage = settings_file::read(&side.join(USAGE_FILE)).unwrap_or_default();
        let models = usage["modelMetrics"].as_object().into_iter().flatten();
        models
            .filter_map(|(_, it)| sum_of(&it["usage"], &["/inputTokens", "/outputTokens"]))
            .collect()
    }
}

fn read_call(call: &Value) -> Happening {
    let text = |key: &str| call["arguments"][key].as_str().unwrap_or_default();
    match call["toolName"].as_str().unwrap_or_default() {
        "skill" => Happening::called(tool_use::load(text("skill"))),
        "view" => Happening::called(tool_use::read(text("path"))),
        _ => Happening::called(tool_use::shell_line(text("command"))),
    }
}
