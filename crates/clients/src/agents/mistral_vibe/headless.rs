//! `vibe -p`.

use std::path::Path;

use savoir_system::{Error, Result};
use serde_json::{Value, json};

use super::{MistralVibe, listed_at};
use crate::headless::{Driver, Happening, Launch, Layout, Rights, Setup, sum_of};
use crate::transcript::{text_of, tool_use};
use crate::{Level, settings_file};

impl Driver for MistralVibe {
    fn layout(&self) -> Layout {
        Layout {
            skills_folder: ".agents/skills",
            settings_paths: &[".agents", ".vibe"],
            has_sandbox: false,
        }
    }

    fn launch(&self, setup: &Setup<'_>) -> Result<Launch> {
        check_lists(setup)?;
        let mut launch = Launch::new("--trust --output streaming");
        launch.flag("--output-dir", setup.task.side);
        let profile = match setup.task.rights {
            Rights::Read => "ask",
            Rights::Write => "accept-edits",
            Rights::Run => "auto-approve",
        };
        launch.flag("--agent", profile);
        launch.flags("--disabled-tools", (setup.task.rights < Rights::Run).then_some("*bash*"));
        launch.flags("--disabled-tools", setup.servers.iter().map(|name| format!("{name}_*")));
        launch.arguments.push("-p".into());

        let mut disabled = listed_at(setup.machine, Level::User, "disabled_skills");
        disabled.extend(setup.names_to_hide().into_iter().map(String::from));
        launch.variables.push(("VIBE_DISABLED_SKILLS", json!(disabled).to_string()));
        launch.variables.extend(setup.model.map(|model| ("VIBE_ACTIVE_MODEL", model.into())));
        if !setup.servers.is_empty() {
            let note = "Mistral Vibe still reads savoir's note in its AGENTS.md, and cannot search";
            launch.notes.push(note.into());
        }
        Ok(launch)
    }

    fn read_row(&self, row: &Value) -> Vec<Happening> {
        let text = |key: &str| row["detail"]["input"][key].as_str().unwrap_or_default();
        vec![match row["detail"]["toolName"].as_str() {
            None if row["role"] == "assistant" => Happening::Said(text_of(&row["content"])),
            None => return Vec::new(),
            Some("skill") => Happening::called(tool_use::load(text("name"))),
            Some(tool) if tool.ends_with("read_file") => {
                Happening::called(tool_use::read(text("filePath")))
            }
            Some(_) => Happening::called(tool_use::shell_line(text("command"))),
        }]
    }

    fn read_side(&self, side: &Path) -> Vec<Happening> {
        let export = settings_file::read(&side.join("export.json")).unwrap_or_default();
        let end = match export["outcome"].as_str() {
            Some("finished") => Some(Happening::Finished),
            outcome => {
                let why = export["error"]["message"].as_str().or(export["error"].as_str());
                why.or(outcome).map(|why| Happening::Failed(why.into()))
            }
        };
        let tokens = sum_of(&export["usage"], &["/input_tokens", "/output_tokens"]);
        tokens.into_iter().chain(end).collect()
    }
}

/// Neither of these lists can be undone for one run.
fn check_lists(setup: &Setup<'_>) -> Result<()> {
    let is_chosen = !listed_at(setup.machine, Level::User, "enabled_skills").is_empty();
    if setup.switches.hides_list() {
        return Err(Error::refused("Mistral Vibe's tool for skills is turned off")
            .with_hint("take `skill` out of its `disabled_tools`, or test with another agent"));
    }
    match setup.copies.first().filter(|_| is_chosen && !setup.task.has_skill) {
        Some(copy) => Err(setup.cannot_hide("Mistral Vibe, with `enabled_skills` set,", copy)),
        None => Ok(()),
    }
}
