//! Codex.

mod budget;
mod headless;
mod history;
mod hook_faults;
mod hook_trust;
mod plugins;
mod reading;
mod transcript;

use std::path::{Path, PathBuf};

use savoir_runtime::internal::{self, Extra, Owner};
use savoir_runtime::{Scope, Skill};
use savoir_skill::Document;
use serde_json::{Value, json};

use crate::access::FreeReads;
use crate::budget::{Listed, Listing, Loss};
use crate::client::{Client, Facts, Namesakes, ReadSettings, Search};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, PROMPT_SUBMIT, Resemblance};
use crate::hook_command::WindowsForm;
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::Reading;
use crate::registration::{self, HookCommands, HookRegistration, McpRegistration, Permission};
use crate::settings_file::AgentSettings;
use crate::switches::{self, ListSwitch, Rule, RuleSource, State, Switches, Target};
use crate::switching::{ProjectFile, RulesFile, SwitchStyle};
use crate::transcript::Collector;
use crate::view::Entry;
use crate::{Level, Machine, Problem, Root};

/// The folder, in its own root, where it writes out the skills that it ships.
const BUNDLED: &str = ".system";

static FACTS: Facts = Facts {
    id: "codex",
    program: "codex",
    title: "Codex",
    checked_version: "0.177.3",
    // `CODEX_HOME` moves `Locations::codex`, which the runtime needs too.
    variables: &[],
    search: Search {
        depth: 0..=6,
        hidden_folders_in: &[],
        reads_linked_file: false,
        root_capacity: Some(1999),
        namesakes: Namesakes::All,
    },
    plugin_folder: None,
    skill_tool: None,
    uses_login_shell: true,
    manual_only_fix: Some(
        "put `allow_implicit_invocation: false`, unquoted, under `policy:` in `agents/openai.yaml`",
    ),
};

pub(super) struct Codex;

impl Codex {
    fn folder(&self, machine: &Machine, level: Level) -> PathBuf {
        match level {
            Level::User => self.home(machine),
            Level::Project => machine.project().join(".codex"),
        }
    }
}

impl Client for Codex {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn home(&self, machine: &Machine) -> PathBuf {
        machine.locations.codex.clone()
    }

    fn roots(&self, machine: &Machine) -> Vec<Root> {
        let own = self.home(machine).join("skills");
        let mut roots = machine.roots_up_to_git_root(&[".agents/skills", ".codex/skills"]);
        roots.extend([
            Root::new(machine.locations.home.join(".agents/skills"), Scope::User),
            Root::new(&own, Scope::User),
            Root::new("/etc/codex/skills", Scope::Admin),
            Root::new(own.join(BUNDLED), Scope::Builtin),
        ]);
        roots
    }

    fn extra_skills(&self, machine: &Machine, settings: ReadSettings<'_>) -> Vec<Extra> {
        plugins::skills(&self.home(machine), settings)
    }

    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf {
        self.folder(machine, level).join("config.toml")
    }

    fn is_bundled(&self, file: &Path) -> bool {
        file.iter().any(|part| part == BUNDLED)
    }

    fn read(&self, folder_name: &str, document: &Document) -> Result<Reading, Problem> {
        reading::read(folder_name, document)
    }

    fn read_other_files(&self, folder: &Path, reading: Reading) -> Result<Reading, Problem> {
        reading::apply_policy(folder, reading)
    }

    fn listing(&self, skills: &[Listed<'_>], switches: &Switches) -> Listing {
        budget::listing(skills, switches)
    }

    fn list_switch(&self) -> Option<ListSwitch> {
        Some(ListSwitch {
            keys: &["skills", "include_instructions"],
            off: json!(false),
            stops_loading: false,
        })
    }

    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
        source.items(&["skills", "config"]).map(|written| read_rule(written, source)).collect()
    }

    fn switch_style(&self, machine: &Machine) -> SwitchStyle {
        let path = self.settings_file(machine, Level::User);
        SwitchStyle::Rules(RulesFile { path, owner: Owner::Codex })
    }

    fn project_file(&self, _machine: &Machine) -> Option<ProjectFile> {
        None
    }

    fn name_of(&self, skill: Skill<'_>) -> String {
        skill.name().into()
    }

    fn driver(&self) -> &'static dyn Driver {
        &Self
    }

    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        hook_faults::find(hook, hook_faults::policy_folder())
    }

    fn hook_doubts(&self, _hook: &RegisteredHook<'_>) -> Vec<String> {
        hook_faults::doubts()
    }

    fn partial_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        Vec::from_iter(hook_faults::skipped_starts(hook))
    }

    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration {
        HookRegistration::Commands(HookCommands {
            file: self.folder(machine, level).join("hooks.json"),
            prompt_event: PROMPT_SUBMIT,
            start_events: registration::USUAL_START_EVENTS,
            timeout: 10,
            on_windows: WindowsForm::AnyShell,
        })
    }

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration {
        McpRegistration {
            file: self.settings_file(machine, level),
            key: "mcp_servers",
            server: registration::usual_server,
        }
    }

    /// A command runs unasked in its sandbox, and so does a tool that is marked as read-only.
    fn permission(&self, _: &Machine, _: Level, _: &Permitted) -> Permission {
        Permission::Nothing
    }

    fn free_reads(&self, _machine: &Machine) -> FreeReads {
        FreeReads::Anywhere
    }

    fn trusts_hooks_by_position(&self) -> bool {
        true
    }

    fn steps_after_connect(&self, level: Level, connection: &Connection<'_>) -> Vec<&'static str> {
        let mut steps =
            vec!["run `/hooks` in Codex and trust savoir's hooks: it skips them until then"];
        if connection.hide_list {
            steps.push("do that first: with its list hidden, Codex knows of no skill until then");
        }
        if level == Level::Project {
            steps.push("trust the project when Codex asks");
        }
        steps
    }

    fn history(&self, machine: &Machine) -> Sources {
        history::sources(&self.home(machine))
    }

    fn resemblance(&self, event: &Event) -> Resemblance {
        let is_own_transcript = event.transcript_path.iter().flatten().any(|it| it == ".codex");
        if event.turn_id.is_some() || is_own_transcript {
            Resemblance::Field
        } else {
            Resemblance::None
        }
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a> {
        event.usual_kind(PROMPT_SUBMIT)
    }

    fn reply(&self, event: &Event, context: &str) -> Value {
        event.usual_reply(PROMPT_SUBMIT, context)
    }

    fn read_transcript(&self, event: &Event, collector: &mut Collector<'_>) {
        transcript::read(event.transcript_path.as_deref(), collector);
    }

    /// It takes `$name`, or a Markdown link to the file. For a name that two skills share, even
    /// identical ones, it injects nothing.
    fn injects(&self, prompt: &str, skill: Skill<'_>) -> bool {
        let is_linked = prompt.contains(&format!("{})", skill.path().display()));
        let is_named = mentions(prompt).any(|name| name == skill.name());
        is_linked || (is_named && skill.id() == skill.name() && !internal::has_copy(skill))
    }

    fn advice_without_hook(&self, listing: &Listing, hook: &Problem) -> Option<Problem> {
        listing.losses.values().any(|loss| *loss == Loss::NamesOnly).then(|| {
            let fix = format!("{}, or set `features.omit_skill_descriptions = false`", hook.fix);
            Problem::new("names-only", "it sends the model names and no descriptions", fix)
        })
    }

    fn disables_plugin(
        &self,
        _: &Machine,
        settings: &AgentSettings,
        name: &str,
    ) -> Option<PathBuf> {
        plugins::disabling_file(settings, name)
    }

    fn advice_on_skill(&self, machine: &Machine, entry: &Entry) -> Option<Problem> {
        (entry.root == self.home(machine).join("skills")).then(|| {
            Problem::new(
                "legacy-folder",
                "only Codex reads `~/.codex/skills`",
                "move the skill to `~/.agents/skills`",
            )
        })
    }
}

/// One `[[skills.config]]` table.
fn read_rule(written: &Value, source: &RuleSource<'_>) -> Result<Rule, Problem> {
    let ignored = |fix| switches::no_effect(&written.to_string(), source.file, fix);
    if source.level == Level::Project {
        let fix = "Codex reads these rules in the user's settings only; use `savoir disable`";
        return Err(ignored(fix));
    }
    let name = written["name"].as_str();
    let path = written["path"].as_str().map(Path::new);
    let target = match internal::Target::of(name, path, Owner::Codex, &source.machine.locations) {
        Ok(internal::Target::Name(name)) => Target::Name(name),
        Ok(internal::Target::Folder(folder)) => Target::Folder(folder),
        Err(fix) => return Err(ignored(fix)),
    };
    let state = if written["enabled"] == false { State::Off } else { State::On };
    Ok(source.rule(target, state))
}

/// The name after each `$`, by Codex's own grammar.
fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.split('$').skip(1).filter_map(|rest| rest.split(|c| !is_in_name(c)).next())
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | ':' | '-')
}
