//! `gemini`, which is headless when its input is no terminal.

use savoir_system::Result;
use serde_json::{Value, json};

use super::{GeminiCli, SKILL_TOOL, transcript, trust};
use crate::headless::{Driver, Happening, Launch, Layout, Rights, Setup, sum_of};
use crate::transcript::text_of;

const SHELL: &str = "run_shell_command";

impl Driver for GeminiCli {
    fn layout(&self) -> Layout {
        Layout {
            skills_folder: ".agents/skills",
            settings_paths: &[".agents", ".gemini", ".env"],
            has_sandbox: false,
        }
    }

    fn launch(&self, setup: &Setup<'_>) -> Result<Launch> {
        let (mode, allowed, excluded): (_, &[&str], &[&str]) = match setup.task.rights {
            Rights::Read => ("default", &[SKILL_TOOL], &[SHELL, "write_file", "replace"]),
            Rights::Write => ("auto_edit", &[SKILL_TOOL], &[SHELL]),
            Rights::Run => ("auto_edit", &[SKILL_TOOL, SHELL], &[]),
        };
        let mut launch = Launch::new("--output-format stream-json");
        launch.flags("--model", setup.model);
        launch.flag("--approval-mode", mode);
        launch.flags("--allowed-tools", allowed);
        // Else it reads neither the folder's skills nor these settings.
        launch.variables.push((trust::TRUST_VARIABLE, "true".into()));
        let settings = json!({
            "hooksConfig": {"enabled": false},
            "skills": {"enabled": true, "disabled": setup.names_to_hide()},
            "mcp": {"excluded": setup.servers},
            "tools": {"exclude": excluded},
        });
        launch.files.push((setup.task.folder.join(".gemini/settings.json"), settings));
        Ok(launch)
    }

    fn read_row(&self, row: &Value) -> Vec<Happening> {
        match row["type"].as_str().unwrap_or_default() {
            "message" if row["role"] == "assistant" => {
                vec![Happening::SaidMore(text_of(&row["content"]))]
            }
            "tool_use" => {
                let call = json!({"name": row["tool_name"], "args": row["parameters"]});
                vec![Happening::called(transcript::call_steps(&call))]
            }
            "result" if row["status"] == "success" => {
                let tokens = sum_of(&row["stats"], &["/total_tokens"]);
                tokens.into_iter().chain([Happening::Finished]).collect()
            }
            "result" => vec![Happening::Failed(text_of(&row["error"]["message"]))],
            _ => Vec::new(),
        }
    }
}
