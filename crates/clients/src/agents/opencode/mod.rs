//! OpenCode. It has no hooks: savoir's plugin, `plugin.js`, sends the events and reads the reply.

mod headless;
mod history;
mod hook_faults;
mod transcript;

use std::path::PathBuf;

use savoir_runtime::{Scope, Skill};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, Quirk, QuirkKind, limits};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::access::FreeReads;
use crate::budget::{self, Listed, Listing};
use crate::client::{Client, Facts, Namesakes, Search};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, PROMPT_SUBMIT, Resemblance};
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::{self, Reading};
use crate::registration::{HookRegistration, McpRegistration, Permission};
use crate::settings_file::{self, SettingsFile};
use crate::switches::{ListSwitch, Rule, RuleSource, State, Switches, Target};
use crate::switching::{ProjectFile, SwitchStyle};
use crate::transcript::Collector;
use crate::{Level, Machine, Problem, Root};

const CONFIG_VARIABLE: &str = "XDG_CONFIG_HOME";
const DATA_VARIABLE: &str = "XDG_DATA_HOME";
const PERMISSION_KEYS: &[&str] = &["permission", "skill"];

static FACTS: Facts = Facts {
    id: "opencode",
    program: "opencode",
    title: "OpenCode",
    checked_version: "1.19.5",
    variables: &[
        CONFIG_VARIABLE,
        DATA_VARIABLE,
        hook_faults::NO_PLUGINS_VARIABLE,
        hook_faults::NO_PROJECT_VARIABLE,
    ],
    search: Search {
        depth: 0..=limits::FOLDER_DEPTH,
        hidden_folders_in: &[".agents/skills", ".claude/skills"],
        reads_linked_file: true,
        root_capacity: None,
        namesakes: Namesakes::Random,
    },
    plugin_folder: None,
    skill_tool: Some("skill"),
    uses_login_shell: false,
    manual_only_fix: None,
};

pub(super) struct OpenCode;

impl Client for OpenCode {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn home(&self, machine: &Machine) -> PathBuf {
        match machine.folder_in(CONFIG_VARIABLE) {
            Some(config) => config.join("opencode"),
            None => machine.locations.home.join(".config").join("opencode"),
        }
    }

    fn roots(&self, machine: &Machine) -> Vec<Root> {
        let mut roots = machine.roots_up_to_git_root(&[
            ".opencode/skills",
            ".opencode/skill",
            ".agents/skills",
            ".claude/skills",
        ]);
        roots.extend([
            Root::new(self.home(machine).join("skills"), Scope::User),
            Root::new(self.home(machine).join("skill"), Scope::User),
            Root::new(machine.locations.home.join(".agents/skills"), Scope::User),
            Root::new(machine.locations.home.join(".claude/skills"), Scope::User),
        ]);
        roots
    }

    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().into(),
        };
        let with_comments = folder.join("opencode.jsonc");
        if with_comments.exists() { with_comments } else { folder.join("opencode.json") }
    }

    fn read(&self, _folder_name: &str, document: &Document) -> Result<Reading, Problem> {
        reading::check_quirks(document, forgives)?;
        let description = document.frontmatter.get("description").map(description).transpose()?;
        let name = reading::required_name(document)?;
        if document.frontmatter.get("name").is_some_and(|node| node.non_text().is_some()) {
            let cause = "its name reads as a number";
            return Err(Problem::new("name", cause, "put the name in quotes"));
        }
        Ok(Reading::new(name, description))
    }

    fn listing(&self, skills: &[Listed<'_>], switches: &Switches) -> Listing {
        budget::whole_xml_listing(skills, switches)
    }

    fn list_switch(&self) -> Option<ListSwitch> {
        Some(ListSwitch { keys: &["tools", "skill"], off: json!(false), stops_loading: true })
    }

    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
        match settings_file::at(source.content, PERMISSION_KEYS) {
            Some(word @ Value::String(_)) => vec![Ok(rule("*", word, source))],
            _ => source
                .entries(PERMISSION_KEYS)
                .map(|(pattern, word)| Ok(rule(pattern, word, source)))
                .collect(),
        }
    }

    fn switch_style(&self, _machine: &Machine) -> SwitchStyle {
        SwitchStyle::ByName(switch)
    }

    fn project_file(&self, machine: &Machine) -> Option<ProjectFile> {
        let users = self.settings_file(machine, Level::User);
        let content = settings_file::read(&users).unwrap_or_default();
        let word = settings_file::at(&content, PERMISSION_KEYS).and_then(Value::as_str);
        // A project's map replaces the user's one word, which would allow every other skill.
        let obstacle = word.filter(|word| *word != "allow").map(|word| {
            format!(
                "a project's switch would lift your `\"skill\": \"{word}\"` in `{}`, so write \
                 that as `{{\"*\": \"{word}\"}}`",
                users.display()
            )
        });
        Some(ProjectFile {
            obstacle,
            ..ProjectFile::at(self.settings_file(machine, Level::Project))
        })
    }

    fn name_of(&self, skill: Skill<'_>) -> String {
        skill.name().into()
    }

    fn driver(&self) -> &'static dyn Driver {
        &Self
    }

    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        hook_faults::find(hook)
    }

    fn hook_doubts(&self, _hook: &RegisteredHook<'_>) -> Vec<String> {
        vec!["the flag `--pure`".into()]
    }

    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration {
        let folder = match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().join(".opencode"),
        };
        let file = folder.join("plugins").join("savoir.js");
        HookRegistration::Plugin { file, source: include_str!("plugin.js") }
    }

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration {
        McpRegistration {
            file: self.settings_file(machine, level),
            key: "mcp",
            server: |program| json!({"type": "local", "command": [program, "mcp"]}),
        }
    }

    /// By default it asks for no command and no tool.
    fn permission(&self, _: &Machine, _: Level, _: &Permitted) -> Permission {
        Permission::Nothing
    }

    fn free_reads(&self, _machine: &Machine) -> FreeReads {
        FreeReads::OwnSkills
    }

    fn steps_after_connect(&self, _: Level, _: &Connection<'_>) -> Vec<&'static str> {
        Vec::new()
    }

    fn history(&self, machine: &Machine) -> Sources {
        let usual = machine.locations.home.join(".local").join("share");
        let data = machine.folder_in(DATA_VARIABLE).unwrap_or(&usual);
        history::sources(&data.join("opencode").join("opencode.db"))
    }

    /// The plugin always passes `--agent`.
    fn resemblance(&self, _event: &Event) -> Resemblance {
        Resemblance::None
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a> {
        event.usual_kind(PROMPT_SUBMIT)
    }

    fn reply(&self, event: &Event, context: &str) -> Value {
        event.usual_reply(PROMPT_SUBMIT, context)
    }

    fn read_transcript(&self, event: &Event, collector: &mut Collector<'_>) {
        transcript::read(&event.messages, collector);
    }

    /// The plugin has no message to put it in, only the system prompt of each request.
    fn keeps_start_reply(&self) -> bool {
        false
    }
}

fn forgives(document: &Document, quirk: &Quirk) -> bool {
    match &quirk.kind {
        QuirkKind::Bom("UTF-8") | QuirkKind::TabIndent => true,
        QuirkKind::Bom(_) | QuirkKind::Preamble | QuirkKind::RepeatedKey(_) => false,
        QuirkKind::Unquoted { .. } => {
            // It quotes only the values that hold a colon.
            let value = reading::text_of(document, quirk);
            reading::can_be_quoted(value) && value.contains(':')
        }
    }
}

fn description(node: &Node) -> Result<String, Problem> {
    let text = reading::description_text(node)?;
    if node.non_text().is_some() {
        return Err(reading::bad_description("its description does not read as a text"));
    }
    Ok(text.into())
}

fn rule(pattern: &str, permission: &Value, source: &RuleSource<'_>) -> Rule {
    let target = if pattern.contains(['*', '?']) {
        Target::Pattern(WildMatch::new(pattern))
    } else {
        Target::Name(pattern.into())
    };
    source.rule(target, if permission == "deny" { State::Off } else { State::On })
}

fn switch(settings: &mut SettingsFile, name: &str, enabled: bool) -> savoir_system::Result<()> {
    let keys = [PERMISSION_KEYS, &[name]].concat();
    if enabled {
        settings.remove_if(&keys, &json!("deny"));
        return Ok(());
    }
    // One word at either level is short for `{"*": word}`, and only that form has room for a name.
    for parent in [&keys[..1], &keys[..2]] {
        if let Some(word) = settings.get(parent).filter(Value::is_string) {
            settings.set(parent, &json!({"*": word}))?;
        }
    }
    settings.set(&keys, &json!("deny"))
}
