//! Claude Code.

mod branch;
mod commands;
mod headless;
mod history;
mod hook_faults;
mod managed;
mod permission;
mod plugins;
mod search_rules;
mod subfolders;
mod switches;
mod transcript;
mod validity;

use std::collections::HashMap;
use std::path::PathBuf;

use savoir_runtime::internal::Extra;
use savoir_runtime::{Scope, Skill};
use savoir_skill::text::{one_line, tokens};
use savoir_skill::{Document, Quirk, QuirkKind};
use savoir_system::fs;
use serde_json::{Map, Value, json};

use crate::access::FreeReads;
use crate::budget::{Listed, Listing, Loss};
use crate::client::{Client, Facts, Namesakes, ReadSettings, Search};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, PROMPT_SUBMIT, Resemblance};
use crate::hook_command::WindowsForm;
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::{self, Reading};
use crate::registration::{self, HookCommands, HookRegistration, McpRegistration, Permission};
use crate::settings_file::{self, AgentSettings};
use crate::switches::{ListSwitch, Rule, RuleSource, Switches};
use crate::switching::{PluginSwitch, ProjectFile, SwitchStyle};
use crate::transcript::{Collector, read_backwards};
use crate::{Level, Machine, Problem, Root};

const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// Tells a hook where it was started, which the working folder no longer does after a `cd`.
const START_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
const BUDGET_KEY: &str = "skillListingBudgetFraction";
const SERVERS_KEY: &str = "mcpServers";

/// It cuts a longer description.
const DESCRIPTION_CHARACTERS: usize = 1536;
/// The list's budget, at the default fraction of the window.
const DEFAULT_BUDGET_CHARACTERS: f64 = 30_000.0;
const DEFAULT_BUDGET_FRACTION: f64 = 0.01;
/// What its bundled skills take of the budget.
const BUNDLED_CHARACTERS: usize = 6500;

static FACTS: Facts = Facts {
    id: "claude-code",
    program: "claude",
    title: "Claude Code",
    checked_version: "2.1.358",
    variables: &[
        START_VARIABLE,
        HOME_VARIABLE,
        hook_faults::BARE_VARIABLE,
        hook_faults::SAFE_VARIABLE,
    ],
    search: Search {
        depth: 1..=1,
        hidden_folders_in: &["skills"],
        reads_linked_file: true,
        root_capacity: None,
        namesakes: Namesakes::Strongest,
    },
    plugin_folder: None,
    skill_tool: Some("Skill"),
    uses_login_shell: false,
    manual_only_fix: Some("add `disable-model-invocation: true` to the frontmatter"),
};

pub(super) struct ClaudeCode;

impl Client for ClaudeCode {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn home(&self, machine: &Machine) -> PathBuf {
        machine.locations.claude.clone()
    }

    /// Unlike in other agents, the user's skill wins over the project's.
    fn roots(&self, machine: &Machine) -> Vec<Root> {
        let mut roots = vec![
            Root::new(self.home(machine).join("skills"), Scope::User),
            Root::new(managed::folder().join(".claude/skills"), Scope::Admin),
        ];
        roots.extend(machine.roots_up_to_git_root(&[".claude/skills"]));
        roots
    }

    fn extra_skills(&self, machine: &Machine, settings: ReadSettings<'_>) -> Vec<Extra> {
        let roots = self.roots(machine);
        let mut skills = commands::beside(&roots);
        skills.extend(plugins::skills(machine, &roots, settings));
        skills.extend(subfolders::skills(machine, &roots));
        skills
    }

    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().join(".claude"),
        };
        folder.join("settings.json")
    }

    fn local_settings_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(machine.project().join(".claude/settings.local.json"))
    }

    fn managed_settings_files(&self, _machine: &Machine) -> Vec<PathBuf> {
        managed::settings_files(managed::folder())
    }

    /// It names a skill after its folder, and ends the frontmatter at a `---` even within a line.
    fn read(&self, folder_name: &str, document: &Document) -> Result<Reading, Problem> {
        let find_end = |yaml: &str| yaml.find("---");
        reading::up_to_dashes(document, find_end, |document| {
            reading::check_quirks(document, forgives)?;
            let reading = Reading::new(folder_name, Some(description(document)?));
            Ok(Reading { manual: document.is_manual(), ..reading })
        })
    }

    /// It drops nothing: the first line of text that it meets stands as the description.
    fn salvage(&self, folder_name: &str, bytes: &[u8], problem: &Problem) -> Option<Reading> {
        let text = fs::decode(bytes).text;
        let document = Document::parse(bytes).ok().filter(|_| text.starts_with("---"));
        let body = document.as_ref().map_or(&*text, Document::body);
        let first_line = body.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let description = as_listed(first_line.trim_start_matches('#'));
        let cause =
            format!("{}, so its first line of text stands as the description", problem.cause);
        let misread = Some(Problem { cause, ..problem.clone() });
        Some(Reading { misread, ..Reading::new(folder_name, Some(description)) })
    }

    /// It keeps every name, and whole descriptions while they fit.
    fn listing(&self, skills: &[Listed<'_>], switches: &Switches) -> Listing {
        let fraction = switches.settings.get(&[BUDGET_KEY]).and_then(Value::as_f64);
        let scale = fraction.map_or(1.0, |fraction| fraction / DEFAULT_BUDGET_FRACTION);
        let budget = (DEFAULT_BUDGET_CHARACTERS * scale) as usize;
        let is_hidden = switches.hides_list();
        let mut used: usize = skills.iter().map(|skill| "- \n".len() + skill.name.len()).sum();
        let mut losses = HashMap::new();
        for skill in skills {
            let size = ": ".len() + skill.description.chars().count();
            if BUNDLED_CHARACTERS + used + size <= budget {
                used += size;
            } else if !is_hidden {
                losses.insert(skill.key, Loss::Description);
            }
        }
        Listing { tokens: tokens(used), losses, ..Listing::default() }
    }

    /// The names always stay. A budget this small drops the descriptions.
    fn list_switch(&self) -> Option<ListSwitch> {
        Some(ListSwitch { keys: &[BUDGET_KEY], off: json!(0.0001), stops_loading: false })
    }

    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
        switches::rules(source)
    }

    fn switch_style(&self, _machine: &Machine) -> SwitchStyle {
        SwitchStyle::ByName(switches::switch)
    }

    fn plugin_switch(&self) -> Option<PluginSwitch> {
        Some(switches::FOR_PLUGINS)
    }

    /// Unlike the shared settings, these hold when it is started in a subfolder.
    fn project_file(&self, machine: &Machine) -> Option<ProjectFile> {
        self.local_settings_file(machine).map(ProjectFile::at)
    }

    fn name_of(&self, skill: Skill<'_>) -> String {
        skill.folder().file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn driver(&self) -> &'static dyn Driver {
        &Self
    }

    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        hook_faults::find(hook, managed::folder())
    }

    fn hook_doubts(&self, hook: &RegisteredHook<'_>) -> Vec<String> {
        hook_faults::doubts(hook, &state_file(hook.machine))
    }

    fn search_obstacle(
        &self,
        machine: &Machine,
        settings: &AgentSettings,
        command: Option<&str>,
    ) -> Option<Problem> {
        search_rules::obstacle(machine, settings, command)
    }

    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration {
        HookRegistration::Commands(HookCommands {
            file: self.settings_file(machine, level),
            prompt_event: PROMPT_SUBMIT,
            start_events: registration::USUAL_START_EVENTS,
            timeout: 10,
            on_windows: WindowsForm::Arguments,
        })
    }

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration {
        let file = match level {
            Level::User => state_file(machine),
            Level::Project => machine.project().join(".mcp.json"),
        };
        McpRegistration { file, key: SERVERS_KEY, server: registration::usual_server }
    }

    /// It keeps a project's personal servers in the user's file.
    fn other_mcp_servers(&self, machine: &Machine) -> Map<String, Value> {
        let state = settings_file::read(&state_file(machine)).unwrap_or_default();
        let project = &state["projects"][savoir_skill::files::slashed(machine.project())];
        project[SERVERS_KEY].as_object().cloned().unwrap_or_default()
    }

    fn permission(&self, machine: &Machine, level: Level, permitted: &Permitted) -> Permission {
        permission::rules(machine, level, permitted)
    }

    fn free_reads(&self, machine: &Machine) -> FreeReads {
        FreeReads::Below(permission::readable_folders(machine))
    }

    fn steps_after_connect(&self, level: Level, connection: &Connection<'_>) -> Vec<&'static str> {
        if level == Level::Project && connection.mcp {
            vec!["approve the `savoir` server when Claude Code asks"]
        } else {
            Vec::new()
        }
    }

    fn history(&self, machine: &Machine) -> Sources {
        history::sources(&self.home(machine))
    }

    fn resemblance(&self, _event: &Event) -> Resemblance {
        Resemblance::Shape
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a> {
        event.usual_kind(PROMPT_SUBMIT)
    }

    fn reply(&self, event: &Event, context: &str) -> Value {
        event.usual_reply(PROMPT_SUBMIT, context)
    }

    fn read_transcript(&self, event: &Event, collector: &mut Collector<'_>) {
        let mut reader = transcript::Reader::default();
        read_backwards(event.transcript_path.as_deref(), collector, |row| reader.read(row));
    }

    fn command_in<'a>(&self, prompt: &'a str) -> Option<&'a str> {
        prompt.strip_prefix('/')?.split_whitespace().next()
    }

    fn disables_plugin(
        &self,
        machine: &Machine,
        settings: &AgentSettings,
        name: &str,
    ) -> Option<PathBuf> {
        plugins::disabling_file(machine, settings, name)
    }
}

/// `~/.claude.json`, which is beside its folder unless the variable moves both.
fn state_file(machine: &Machine) -> PathBuf {
    machine.folder_in(HOME_VARIABLE).unwrap_or(&machine.locations.home).join(".claude.json")
}

fn forgives(document: &Document, quirk: &Quirk) -> bool {
    match &quirk.kind {
        QuirkKind::Bom("UTF-8") | QuirkKind::TabIndent | QuirkKind::RepeatedKey(_) => true,
        QuirkKind::Bom(_) | QuirkKind::Preamble => false,
        QuirkKind::Unquoted { .. } => reading::can_be_quoted(reading::text_of(document, quirk)),
    }
}

fn description(document: &Document) -> Result<String, Problem> {
    let description = reading::filled_description(document)?.trim();
    Ok(match document.field("when_to_use") {
        Some(when) => as_listed(&format!("{description} - {when}")),
        None => as_listed(description),
    })
}

fn as_listed(description: &str) -> String {
    let text = one_line(description).replace('<', "&lt;").replace('>', "&gt;");
    if text.chars().count() <= DESCRIPTION_CHARACTERS {
        return text;
    }
    text.chars().take(DESCRIPTION_CHARACTERS - 1).chain(['…']).collect()
}
