//! GitHub Copilot CLI.

mod budget;
mod headless;
mod history;
mod hook_faults;
mod reading;
mod transcript;

use std::path::{Path, PathBuf};

use savoir_runtime::{Scope, Skill};
use savoir_skill::{Document, limits};
use serde_json::{Map, Value, json};

use crate::access::FreeReads;
use crate::budget::{Listed, Listing};
use crate::client::{Client, Facts, Namesakes, Search};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, PROMPT_SUBMIT, Resemblance};
use crate::hook_command::WindowsForm;
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::Reading;
use crate::registration::{HookCommands, HookRegistration, McpRegistration, Permission};
use crate::settings_file::{self, SettingsFile};
use crate::switches::{ListSwitch, Rule, RuleSource, State, Switches, Target};
use crate::switching::{ProjectFile, SwitchStyle};
use crate::transcript::{Collector, items, read_backwards};
use crate::{Level, Machine, Problem, Root};

const HOME_VARIABLE: &str = "COPILOT_HOME";
/// More roots, with commas between them.
const ROOTS_VARIABLE: &str = "COPILOT_SKILLS_DIRS";
const DISABLED_KEYS: &[&str] = &["disabledSkills"];
const SERVERS_KEY: &str = "mcpServers";
/// A project's servers. Where this file exists, it does not read `.github/mcp.json`.
const SHARED_SERVERS_FILE: &str = ".mcp.json";
/// It runs a folder's files from the last name to the first, and keeps only the last text that a
/// hook gives. Under this name, savoir's text never replaces that of the user's own hook.
const HOOK_FILE: &str = "hooks/zz-savoir.json";

static FACTS: Facts = Facts {
    id: "github-copilot",
    program: "copilot",
    title: "Copilot CLI",
    checked_version: "1.0.102",
    variables: &[HOME_VARIABLE, ROOTS_VARIABLE],
    search: Search {
        depth: 0..=limits::FOLDER_DEPTH,
        hidden_folders_in: &[],
        reads_linked_file: true,
        root_capacity: None,
        namesakes: Namesakes::Strongest,
    },
    plugin_folder: Some("installed-plugins"),
    skill_tool: Some("skill"),
    uses_login_shell: false,
    manual_only_fix: Some("add `disable-model-invocation: true` to the frontmatter"),
};

pub(super) struct GithubCopilot;

impl Client for GithubCopilot {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn home(&self, machine: &Machine) -> PathBuf {
        match machine.folder_in(HOME_VARIABLE) {
            Some(home) => home.into(),
            None => machine.locations.home.join(".copilot"),
        }
    }

    fn roots(&self, machine: &Machine) -> Vec<Root> {
        let mut roots =
            machine.roots_up_to_git_root(&[".github/skills", ".agents/skills", ".claude/skills"]);
        roots.push(Root::new(self.home(machine).join("skills"), Scope::User));
        if machine.folder_in(HOME_VARIABLE).is_none() {
            roots.push(Root::new(machine.locations.home.join(".agents/skills"), Scope::User));
        }
        let settings = settings_file::read(&self.settings_file(machine, Level::User));
        let settings = settings.unwrap_or_default();
        let from_variable = machine.variable(ROOTS_VARIABLE).unwrap_or_default().split(',');
        let added = texts(&settings["skillDirectories"]).chain(from_variable.map(str::trim));
        roots.extend(added.filter(|it| !it.is_empty()).map(|it| machine.added_root(Path::new(it))));
        for ignored in texts(&settings["ignoredSkillsLocations"]) {
            let ignored = machine.with_home_expanded(ignored);
            roots.retain(|root| !(ignored.is_absolute() && root.path.starts_with(&ignored)));
        }
        roots
    }

    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf {
        match level {
            Level::User => self.home(machine).join("settings.json"),
            Level::Project => machine.project().join(".github/copilot/settings.json"),
        }
    }

    fn local_settings_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(machine.project().join(".github/copilot/settings.local.json"))
    }

    fn searches_inside_skills(&self) -> bool {
        false
    }

    fn read(&self, folder_name: &str, document: &Document) -> Result<Reading, Problem> {
        reading::read(folder_name, document)
    }

    fn listing(&self, skills: &[Listed<'_>], _switches: &Switches) -> Listing {
        budget::listing(skills)
    }

    fn list_switch(&self) -> Option<ListSwitch> {
        None
    }

    /// A project's `disabledSkills` does nothing.
    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
        let names = source.items(DISABLED_KEYS).filter_map(Value::as_str);
        let rules = names.map(|name| Ok(source.rule(Target::Name(name.into()), State::Off)));
        rules.filter(|_| source.level == Level::User).collect()
    }

    fn switch_style(&self, _machine: &Machine) -> SwitchStyle {
        SwitchStyle::ByName(switch)
    }

    fn project_file(&self, _machine: &Machine) -> Option<ProjectFile> {
        None
    }

    fn name_of(&self, skill: Skill<'_>) -> String {
        skill.name().replace(' ', "-")
    }

    fn driver(&self) -> &'static dyn Driver {
        &Self
    }

    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        hook_faults::find(hook)
    }

    /// It needs no start event: a subagent's task is a prompt too, a cleared conversation is a new
    /// session, and the transcript shows a compaction.
    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().join(".github"),
        };
        HookRegistration::Commands(HookCommands {
            file: savoir_system::path::native(folder.join(HOOK_FILE)),
            prompt_event: PROMPT_SUBMIT,
            start_events: &[],
            timeout: 10,
            on_windows: WindowsForm::KeyPerShell,
        })
    }

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration {
        let file = match level {
            Level::User => self.home(machine).join("mcp-config.json"),
            Level::Project => machine.project().join(".github/mcp.json"),
        };
        McpRegistration {
            file,
            key: SERVERS_KEY,
            server: |program| {
                json!({
                    "type": "local", "command": program, "args": ["mcp"], "tools": ["*"]
                })
            },
        }
    }

    /// It can allow a command only as a whole program, and only in one project.
    fn needs_server(&self) -> bool {
        true
    }

    /// It asks for no tool that declares itself read-only.
    fn permission(&self, _: &Machine, _: Level, _: &Permitted) -> Permission {
        Permission::Nothing
    }

    fn free_reads(&self, _machine: &Machine) -> FreeReads {
        FreeReads::OwnUnlinkedSkills
    }

    fn other_mcp_servers(&self, machine: &Machine) -> Map<String, Value> {
        let shared = settings_file::read(&machine.project().join(SHARED_SERVERS_FILE));
        shared.unwrap_or_default()[SERVERS_KEY].as_object().cloned().unwrap_or_default()
    }

    fn steps_after_connect(&self, level: Level, connection: &Connection<'_>) -> Vec<&'static str> {
        let mut steps = Vec::new();
        if level == Level::Project {
            steps.push("trust the folder when Copilot CLI asks");
        }
        if connection.hide_list {
            steps.push(budget::HOW_TO_SHORTEN);
        }
        steps
    }

    fn history(&self, machine: &Machine) -> Sources {
        history::sources(&self.home(machine))
    }

    /// Of the agents that date their events, it alone names no transcript.
    fn resemblance(&self, event: &Event) -> Resemblance {
        match event.timestamp.is_some() && event.transcript_path.is_none() {
            true => Resemblance::Field,
            false => Resemblance::None,
        }
    }

    /// Those of a trusted project's `.claude/settings.json`.
    fn runs_hooks_of_others(&self) -> bool {
        true
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a> {
        event.usual_kind(PROMPT_SUBMIT)
    }

    fn reply(&self, _event: &Event, context: &str) -> Value {
        json!({"additionalContext": context})
    }

    fn transcript_file(&self, machine: &Machine, event: &Event) -> Option<PathBuf> {
        let session = event.session_id.as_deref()?;
        let is_plain = session.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let folder = self.home(machine).join("session-state").join(session);
        is_plain.then(|| folder.join("events.jsonl"))
    }

    fn read_transcript(&self, event: &Event, collector: &mut Collector<'_>) {
        let mut reader = transcript::Reader::default();
        read_backwards(event.transcript_path.as_deref(), collector, |row| reader.read(row));
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn switch(settings: &mut SettingsFile, name: &str, enabled: bool) -> savoir_system::Result<()> {
    settings.set_listed(DISABLED_KEYS, &json!(name), !enabled)
}
