//! Gemini CLI.

mod extensions;
mod headless;
mod history;
mod hook_faults;
mod permission;
mod transcript;
mod trust;

use std::path::{Path, PathBuf};

use savoir_runtime::internal::Extra;
use savoir_runtime::{Scope, Skill};
use savoir_skill::text::one_line;
use savoir_skill::{Document, Quirk, QuirkKind};
use serde_json::{Value, json};

use crate::access::FreeReads;
use crate::budget::{self, Listed, Listing};
use crate::client::{Client, Facts, Namesakes, ReadSettings, Search};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, Resemblance, SESSION_START};
use crate::hook_command::WindowsForm;
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::{self, Reading};
use crate::registration::{
    self, HookCommands, HookRegistration, McpRegistration, Permission, StartEvent,
};
use crate::settings_file::{self, AgentSettings, Layer, SettingsFile};
use crate::switches::{ListSwitch, Rule, RuleSource, State, Switches, Target};
use crate::switching::{ProjectFile, SwitchStyle};
use crate::transcript::{Collector, read_backwards};
use crate::{Level, Machine, Problem, Root};

/// Names the folder that it takes for the user's home, which holds `.gemini` and `.agents`.
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SYSTEM_SETTINGS_VARIABLE: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
const DISABLED_KEYS: &[&str] = &["skills", "disabled"];
const SKILL_TOOL: &str = "activate_skill";
const PROMPT_EVENT: &str = "BeforeAgent";
/// An automatic one comes on every turn, before it decides whether to compress.
const COMPRESS_EVENT: &str = "PreCompress";
/// It writes `-` for each of these in a skill's name.
const NOT_IN_NAMES: [char; 9] = [':', '\\', '/', '<', '>', '*', '?', '"', '|'];

static FACTS: Facts = Facts {
    id: "gemini-cli",
    program: "gemini",
    title: "Gemini CLI",
    checked_version: "0.72.0",
    variables: &[
        HOME_VARIABLE,
        SYSTEM_SETTINGS_VARIABLE,
        hook_faults::DEFAULTS_VARIABLE,
        trust::TRUST_VARIABLE,
        trust::RESTRICTED_VARIABLE,
        trust::FILE_VARIABLE,
    ],
    search: Search {
        depth: 0..=1,
        hidden_folders_in: &[],
        reads_linked_file: true,
        root_capacity: None,
        namesakes: Namesakes::Strongest,
    },
    plugin_folder: None,
    skill_tool: Some(SKILL_TOOL),
    uses_login_shell: false,
    manual_only_fix: None,
};

pub(super) struct GeminiCli;

impl Client for GeminiCli {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn home(&self, machine: &Machine) -> PathBuf {
        user_home(machine).join(".gemini")
    }

    fn roots(&self, machine: &Machine) -> Vec<Root> {
        let mut roots = machine.roots_in_cwd(&[".agents/skills", ".gemini/skills"]);
        roots.extend([
            Root::new(user_home(machine).join(".agents/skills"), Scope::User),
            Root::new(self.home(machine).join("skills"), Scope::User),
        ]);
        roots
    }

    fn extra_skills(&self, machine: &Machine, _: ReadSettings<'_>) -> Vec<Extra> {
        extensions::skills(&self.home(machine), &machine.locations.cwd)
    }

    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().join(".gemini"),
        };
        folder.join("settings.json")
    }

    fn managed_settings_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let usual = if cfg!(target_os = "macos") {
            "/Library/Application Support/GeminiCli/settings.json"
        } else if cfg!(windows) {
            r"C:\ProgramData\gemini-cli\settings.json"
        } else {
            "/etc/gemini-cli/settings.json"
        };
        vec![machine.folder_in(SYSTEM_SETTINGS_VARIABLE).unwrap_or(Path::new(usual)).into()]
    }

    fn read(&self, _folder_name: &str, document: &Document) -> Result<Reading, Problem> {
        reading::check_quirks(document, forgives)?;
        let node = reading::required_description(document)?;
        let description = match node.text() {
            Some(text) => text.into(),
            // A list or a map stands as it was written.
            None => one_line(&document.text[node.span.clone()]),
        };
        let name = reading::required_name(document)?.replace(NOT_IN_NAMES, "-");
        Ok(Reading::new(name, Some(description)))
    }

    fn listing(&self, skills: &[Listed<'_>], switches: &Switches) -> Listing {
        budget::whole_xml_listing(skills, switches)
    }

    fn list_switch(&self) -> Option<ListSwitch> {
        Some(ListSwitch { keys: &["skills", "enabled"], off: json!(false), stops_loading: true })
    }

    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
        let names = source.items(DISABLED_KEYS).filter_map(Value::as_str);
        let mut rules = Vec::from_iter(
            names.map(|name| Ok(source.rule(Target::Name(name.into()), State::Off))),
        );
        if source.level == Level::Project && !rules.is_empty() && !reads_project(source.machine) {
            rules.clear();
        }
        rules
    }

    fn switch_style(&self, _machine: &Machine) -> SwitchStyle {
        SwitchStyle::ByName(switch)
    }

    fn project_file(&self, machine: &Machine) -> Option<ProjectFile> {
        let limit = Some("a project's switch holds only when it is started at the project's top");
        Some(ProjectFile { limit, ..ProjectFile::at(self.settings_file(machine, Level::Project)) })
    }

    fn name_of(&self, skill: Skill<'_>) -> String {
        skill.name().replace(':', "-")
    }

    fn comparable_name(&self, name: &str) -> String {
        name.to_ascii_lowercase()
    }

    fn distrusts_project(&self, machine: &Machine, settings: &AgentSettings) -> Option<Problem> {
        let distrust = trust::distrust(machine, &self.home(machine), settings)?;
        let cause = "it reads a project's skills only in a trusted folder";
        Some(Problem::new("untrusted", cause, distrust.fix))
    }

    fn driver(&self) -> &'static dyn Driver {
        &Self
    }

    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        hook_faults::find(hook)
    }

    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration {
        HookRegistration::Commands(HookCommands {
            file: self.settings_file(machine, level),
            prompt_event: PROMPT_EVENT,
            // Not `startup`: under `-p` the reply is put before the first prompt, and `--resume`
            // then drops both. The note comes with that prompt instead.
            start_events: &[
                StartEvent { name: SESSION_START, matcher: Some("clear") },
                StartEvent { name: COMPRESS_EVENT, matcher: Some("manual") },
            ],
            timeout: 10_000,
            on_windows: WindowsForm::PowerShell,
        })
    }

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration {
        McpRegistration {
            file: self.settings_file(machine, level),
            key: "mcpServers",
            server: registration::usual_server,
        }
    }

    /// It ignores a project's policies. `tools.allowed` is no way out: one command in that list
    /// forbids all others.
    fn permission(&self, machine: &Machine, level: Level, permitted: &Permitted) -> Permission {
        match level {
            Level::User => permission::policy(&self.home(machine), permitted),
            Level::Project => Permission::Nothing,
        }
    }

    /// Its tool for skills adds the skill's folder to the workspace.
    fn free_reads(&self, _machine: &Machine) -> FreeReads {
        FreeReads::OwnSkills
    }

    fn escapes_hook_text(&self) -> bool {
        true
    }

    /// `context.includeDirectories` is no way out: it lets the model edit the folder, and lists
    /// up to 200 of its entries in every session.
    fn library_drawback(&self) -> Option<&'static str> {
        Some("it marks what savoir loads as untrusted, and tells its model not to follow that")
    }

    fn steps_after_connect(&self, level: Level, _: &Connection<'_>) -> Vec<&'static str> {
        let mut steps =
            vec!["trust the folder when Gemini CLI asks: it runs hooks only in trusted folders"];
        if level == Level::Project {
            steps.push("connect without `--project` too, or it asks before each search and load");
        }
        steps
    }

    fn history(&self, machine: &Machine) -> Sources {
        history::sources(&self.home(machine))
    }

    fn resemblance(&self, event: &Event) -> Resemblance {
        match event.name.as_deref() {
            Some(PROMPT_EVENT | COMPRESS_EVENT) => Resemblance::Name,
            _ => Resemblance::None,
        }
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a> {
        match (event.name.as_deref(), event.trigger.as_deref()) {
            (Some(COMPRESS_EVENT), Some("auto")) => EventKind::Other,
            (Some(COMPRESS_EVENT), _) => EventKind::ContextEmptied,
            _ => event.usual_kind(PROMPT_EVENT),
        }
    }

    fn reply(&self, event: &Event, context: &str) -> Value {
        event.usual_reply(PROMPT_EVENT, context)
    }

    fn hook_reaches_subagents(&self) -> bool {
        false
    }

    fn read_transcript(&self, event: &Event, collector: &mut Collector<'_>) {
        let mut reader = transcript::Reader::default();
        read_backwards(event.transcript_path.as_deref(), collector, |row| reader.read(row));
    }
}

fn user_home(machine: &Machine) -> &Path {
    machine.folder_in(HOME_VARIABLE).unwrap_or(&machine.locations.home)
}

/// Where the YAML is invalid, it reads line by line.
fn forgives(_document: &Document, quirk: &Quirk) -> bool {
    match quirk.kind {
        QuirkKind::Preamble => false,
        QuirkKind::Bom(_)
        | QuirkKind::TabIndent
        | QuirkKind::RepeatedKey(_)
        | QuirkKind::Unquoted { .. } => true,
    }
}

/// It reads the settings of the folder that it was started in, if it trusts that folder.
fn reads_project(machine: &Machine) -> bool {
    let file = GeminiCli.settings_file(machine, Level::User);
    let content = settings_file::read(&file).unwrap_or_default();
    let users = AgentSettings::from_iter([Layer { file, is_managed: false, content }]);
    machine.locations.cwd == machine.project()
        && trust::distrust(machine, &GeminiCli.home(machine), &users).is_none()
}

fn switch(settings: &mut SettingsFile, name: &str, enabled: bool) -> savoir_system::Result<()> {
    settings.set_listed(DISABLED_KEYS, &json!(name), !enabled)
}
