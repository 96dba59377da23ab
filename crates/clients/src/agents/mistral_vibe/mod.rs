//! Mistral Vibe. It has no hook for a prompt, so a note in its `AGENTS.md` tells the model to
//! search.

mod headless;
mod history;
mod permission;
mod reading;
mod switches;
mod tools;

use std::path::{Component, Path, PathBuf};

use savoir_runtime::{Scope, Skill};
use savoir_skill::Document;
use savoir_system::path;
use serde_json::{Value, json};

use crate::access::FreeReads;
use crate::budget::{self, Listed, Listing};
use crate::client::{Client, Facts, Namesakes, Search};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, PROMPT_SUBMIT, Resemblance};
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::Reading;
use crate::registration::{HookRegistration, McpRegistration, Permission, SEARCH_TOOL, SERVER};
use crate::settings_file::{self, AgentSettings};
use crate::switches::{ListSwitch, Rule, RuleSource, Switches};
use crate::switching::{ProjectFile, SwitchStyle};
use crate::transcript::{Collector, items};
use crate::{Level, Machine, Problem, Root};

const HOME_VARIABLE: &str = "VIBE_HOME";
const TRUST_FIX: &str = "start Mistral Vibe in the folder, and trust it when asked";

static FACTS: Facts = Facts {
    id: "mistral-vibe",
    program: "vibe",
    title: "Mistral Vibe",
    checked_version: "3.0.2",
    variables: &[HOME_VARIABLE],
    search: Search {
        depth: 1..=1,
        // Every path ends so.
        hidden_folders_in: &[""],
        reads_linked_file: true,
        root_capacity: None,
        namesakes: Namesakes::Strongest,
    },
    plugin_folder: Some("plugins"),
    skill_tool: Some("skill"),
    uses_login_shell: false,
    manual_only_fix: Some("add `disable-model-invocation: true` to the frontmatter"),
};

pub(super) struct MistralVibe;

impl Client for MistralVibe {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn home(&self, machine: &Machine) -> PathBuf {
        match machine.folder_in(HOME_VARIABLE) {
            Some(home) => home.into(),
            None => machine.locations.home.join(".vibe"),
        }
    }

    fn roots(&self, machine: &Machine) -> Vec<Root> {
        let mut roots = added_roots(machine);
        roots.extend(machine.roots_in_cwd(&[".vibe/skills", ".agents/skills"]));
        roots.extend([
            Root::new(self.home(machine).join("skills"), Scope::User),
            Root::new(machine.locations.home.join(".agents/skills"), Scope::User),
        ]);
        roots
    }

    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().join(".vibe"),
        };
        folder.join("config.toml")
    }

    fn read(&self, _folder_name: &str, document: &Document) -> Result<Reading, Problem> {
        reading::read(document)
    }

    fn read_other_files(&self, folder: &Path, reading: Reading) -> Result<Reading, Problem> {
        Ok(reading::apply_policy(folder, reading))
    }

    fn listing(&self, skills: &[Listed<'_>], switches: &Switches) -> Listing {
        budget::whole_xml_listing(skills, switches)
    }

    fn list_switch(&self) -> Option<ListSwitch> {
        Some(ListSwitch { keys: &["disabled_tools"], off: json!(["skill"]), stops_loading: true })
    }

    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
        switches::rules(source)
    }

    fn switch_style(&self, _machine: &Machine) -> SwitchStyle {
        SwitchStyle::ByName(switches::switch)
    }

    fn project_file(&self, machine: &Machine) -> Option<ProjectFile> {
        Some(ProjectFile::at(self.settings_file(machine, Level::Project)))
    }

    fn name_of(&self, skill: Skill<'_>) -> String {
        skill.name().into()
    }

    fn comparable_name(&self, name: &str) -> String {
        name.to_lowercase()
    }

    fn distrusts_project(&self, machine: &Machine, _: &AgentSettings) -> Option<Problem> {
        let cause = "it reads a project's skills only in a trusted folder";
        let is_trusted = is_trusted(machine, &machine.locations.cwd);
        (!is_trusted).then(|| Problem::new("untrusted", cause, TRUST_FIX))
    }

    fn driver(&self) -> &'static dyn Driver {
        &Self
    }

    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        let mut faults = Vec::new();
        if hook.level == Level::Project && !is_trusted(hook.machine, hook.machine.project()) {
            let cause = "it reads a project's note and server only in a trusted folder";
            faults.push(HookFault::untrusted(cause, TRUST_FIX));
        }
        let mcp = self.mcp_registration(hook.machine, hook.level);
        let server = mcp.our_server().unwrap_or_default();
        if server["disabled"] == true {
            let cause = format!("savoir's MCP server is disabled in `{}`", mcp.file.display());
            faults.push(HookFault::off(cause, "remove its `disabled` key"));
        }
        if items(&server[tools::DISABLED_KEY]).any(|tool| tool == SEARCH_TOOL) {
            let cause = format!("`{SEARCH_TOOL}` is disabled in `{}`", mcp.file.display());
            faults.push(HookFault::off(cause, "remove it from the server's `disabled_tools`"));
        }
        faults.extend(tools::fault(hook.machine));
        faults
    }

    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().into(),
        };
        HookRegistration::Note {
            file: folder.join("AGENTS.md"),
            text: include_str!("note.md").trim_end(),
            server: self.mcp_registration(machine, level),
        }
    }

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration {
        McpRegistration {
            file: self.settings_file(machine, level),
            key: "mcp_servers",
            server: |program| {
                json!({
                    "name": SERVER, "transport": "stdio", "command": program, "args": ["mcp"]
                })
            },
        }
    }

    /// A list of allowed commands would replace its default one, and it would then write the
    /// user's settings anew, without their comments.
    fn needs_server(&self) -> bool {
        true
    }

    fn permission(&self, machine: &Machine, level: Level, permitted: &Permitted) -> Permission {
        permission::needed(machine, level, permitted)
    }

    fn free_reads(&self, machine: &Machine) -> FreeReads {
        FreeReads::Below(permission::readable_folders(machine))
    }

    fn steps_after_connect(&self, level: Level, _: &Connection<'_>) -> Vec<&'static str> {
        Vec::from_iter((level == Level::Project).then_some(TRUST_FIX))
    }

    fn history(&self, machine: &Machine) -> Sources {
        history::sources(&self.home(machine))
    }

    // It sends no event. What follows serves someone who runs `savoir hook` by hand.

    fn resemblance(&self, _event: &Event) -> Resemblance {
        Resemblance::None
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a> {
        event.usual_kind(PROMPT_SUBMIT)
    }

    fn reply(&self, event: &Event, context: &str) -> Value {
        event.usual_reply(PROMPT_SUBMIT, context)
    }

    fn read_transcript(&self, _event: &Event, _collector: &mut Collector<'_>) {}
}

/// The texts in a list of its settings at one level. It joins the lists of the two levels.
fn listed_at(machine: &Machine, level: Level, key: &str) -> Vec<String> {
    let file = MistralVibe.settings_file(machine, level);
    let is_read = level == Level::User || (file.exists() && is_trusted(machine, machine.project()));
    let settings = is_read.then(|| settings_file::read(&file).ok()).flatten().unwrap_or_default();
    items(&settings[key]).filter_map(Value::as_str).map(|text| text.trim().into()).collect()
}

fn added_roots(machine: &Machine) -> Vec<Root> {
    let mut roots = Vec::new();
    for level in Level::BOTH {
        for written in listed_at(machine, level, "skill_paths") {
            let folder = machine.with_home_expanded(&written);
            // A project's files never lead savoir outside it.
            let stays_inside = folder
                .components()
                .all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            if level == Level::User || stays_inside {
                roots.push(machine.added_root(&folder));
            }
        }
    }
    roots
}

/// The nearest folder that the user has decided on counts.
fn is_trusted(machine: &Machine, folder: &Path) -> bool {
    let file = MistralVibe.home(machine).join("trusted_folders.toml");
    let decisions = settings_file::read(&file).unwrap_or_default();
    let is_in = |key: &str, folder: &Path| {
        items(&decisions[key]).filter_map(Value::as_str).any(|it| Path::new(it) == folder)
    };
    let real = path::real(folder);
    let decided = real.ancestors().find(|it| is_in("trusted", it) || is_in("untrusted", it));
    decided.is_some_and(|it| is_in("trusted", it))
}
