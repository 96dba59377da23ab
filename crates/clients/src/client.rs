//! What savoir must know of an agent. Each module of `agents/` implements this once.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use savoir_runtime::Skill;
use savoir_runtime::internal::Extra;
use savoir_skill::Document;
use serde_json::{Map, Value};

use crate::access::FreeReads;
use crate::budget::{Listed, Listing};
use crate::connect::{Connection, Permitted};
use crate::headless::Driver;
use crate::history::Sources;
use crate::hook::{Event, EventKind, Resemblance};
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::reading::Reading;
use crate::registration::{HookRegistration, McpRegistration, Permission};
use crate::settings_file::AgentSettings;
use crate::switches::{ListSwitch, Rule, RuleSource, Switches};
use crate::switching::{PluginSwitch, ProjectFile, SwitchStyle};
use crate::transcript::Collector;
use crate::view::Entry;
use crate::{Level, Machine, Problem, Root};

/// The facts about an agent that are the same on every machine.
#[derive(Debug)]
pub(crate) struct Facts {
    pub(crate) id: &'static str,
    /// Its command, which is accepted for its id too.
    pub(crate) program: &'static str,
    pub(crate) title: &'static str,
    pub(crate) checked_version: &'static str,
    /// The variables that its module asks [`Machine::folder_in`] or [`Machine::variable`] for.
    pub(crate) variables: &'static [&'static str],
    pub(crate) search: Search,
    /// The folder in its home with plugins whose skills [`Client::extra_skills`] does not find.
    pub(crate) plugin_folder: Option<&'static str>,
    /// The tool that loads a skill by name. Without one, the model reads the file.
    pub(crate) skill_tool: Option<&'static str>,
    /// It runs the model's commands in a login shell, whose `PATH` may not be the hook's.
    pub(crate) uses_login_shell: bool,
    /// How an author makes a skill manual-only in it, if that can be done.
    pub(crate) manual_only_fix: Option<&'static str>,
}

/// How an agent searches a root.
#[derive(Debug)]
pub(crate) struct Search {
    /// How many levels below a root a skill's folder may be.
    pub(crate) depth: RangeInclusive<usize>,
    /// The roots, by the end of their path, in which it searches hidden folders.
    pub(crate) hidden_folders_in: &'static [&'static str],
    pub(crate) reads_linked_file: bool,
    /// Skills past this many in one root are dropped without a word.
    pub(crate) root_capacity: Option<usize>,
    pub(crate) namesakes: Namesakes,
}

/// Which of several skills with one name an agent keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Namesakes {
    All,
    /// The one in the strongest root.
    Strongest,
    /// One of them, and not always the same.
    Random,
}

pub(crate) type ReadSettings<'a> = &'a dyn Fn() -> AgentSettings;

/// An agent. A method has a default only where it describes something that most agents lack.
pub(crate) trait Client: Sync {
    fn facts(&self) -> &'static Facts;

    // Folders and files.

    /// Its folder at user level.
    fn home(&self, machine: &Machine) -> PathBuf;

    /// The folders that it searches for skills, whether they exist or not, strongest first.
    fn roots(&self, machine: &Machine) -> Vec<Root>;

    /// The skills that it has outside its roots, strongest first. This runs on every prompt, and
    /// `settings` reads files: call it once at most, and only when there is a plugin to ask about.
    fn extra_skills(&self, _machine: &Machine, _settings: ReadSettings<'_>) -> Vec<Extra> {
        Vec::new()
    }

    /// The settings file that savoir edits at this level.
    fn settings_file(&self, machine: &Machine, level: Level) -> PathBuf;

    /// A file of one user's own settings for the project, which overrides both levels.
    fn local_settings_file(&self, _machine: &Machine) -> Option<PathBuf> {
        None
    }

    /// The administrator's settings files, which override all others, weakest first.
    fn managed_settings_files(&self, _machine: &Machine) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether this `SKILL.md` is one that it ships, and writes out among the user's.
    fn is_bundled(&self, _file: &Path) -> bool {
        false
    }

    /// False if its search of a root stops at the first `SKILL.md` on each path.
    fn searches_inside_skills(&self) -> bool {
        true
    }

    // Reading a skill.

    /// What it makes of a `SKILL.md` that savoir could parse. The error says why it cannot read it.
    fn read(&self, folder_name: &str, document: &Document) -> Result<Reading, Problem>;

    /// What it lists for a `SKILL.md` that it cannot read. `None` drops the skill.
    fn salvage(&self, _folder_name: &str, _bytes: &[u8], _problem: &Problem) -> Option<Reading> {
        None
    }

    /// The reading, once the other files of the skill's folder are taken into account.
    fn read_other_files(&self, _folder: &Path, reading: Reading) -> Result<Reading, Problem> {
        Ok(reading)
    }

    // Its own list of skills.

    /// What the list costs and leaves out, on its default model.
    fn listing(&self, skills: &[Listed<'_>], switches: &Switches) -> Listing;

    /// The setting that turns the list off, if it has one.
    fn list_switch(&self) -> Option<ListSwitch>;

    // Switching a skill off.

    /// The rules in one of its settings files, weakest first. An error is a rule that it ignores.
    fn rules(&self, source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>>;

    /// How `enable` and `disable` write its switch.
    fn switch_style(&self, machine: &Machine) -> SwitchStyle;

    /// Where they write it for one project. `None` if it obeys no such switch.
    fn project_file(&self, machine: &Machine) -> Option<ProjectFile>;

    /// How they switch one skill of a plugin, where its usual switch passes those over.
    fn plugin_switch(&self) -> Option<PluginSwitch> {
        None
    }

    /// What it calls one of savoir's skills.
    fn name_of(&self, skill: Skill<'_>) -> String;

    /// The form in which it compares a rule's name with a skill's.
    fn comparable_name(&self, name: &str) -> String {
        name.into()
    }

    // Trust.

    /// Why it reads none of this project's skills.
    fn distrusts_project(&self, _machine: &Machine, _settings: &AgentSettings) -> Option<Problem> {
        None
    }

    /// Why it does not run this hook in the working folder, as far as the disk and the variables
    /// show. Only what is sure: `doctor` gives each as a fault.
    fn hook_faults(&self, hook: &RegisteredHook<'_>) -> Vec<HookFault>;

    /// What else could stop that hook, for a user whose hook has no fault and has not run.
    fn hook_doubts(&self, _hook: &RegisteredHook<'_>) -> Vec<String> {
        Vec::new()
    }

    /// What it leaves out of a hook that it runs on each prompt.
    fn partial_faults(&self, _hook: &RegisteredHook<'_>) -> Vec<HookFault> {
        Vec::new()
    }

    /// What in its settings overrules [`Self::permission`] for the model's search, which is this
    /// shell `command`, or else savoir's MCP tool.
    fn search_obstacle(
        &self,
        _machine: &Machine,
        _settings: &AgentSettings,
        _command: Option<&str>,
    ) -> Option<Problem> {
        None
    }

    // Connecting.

    fn hook_registration(&self, machine: &Machine, level: Level) -> HookRegistration;

    fn mcp_registration(&self, machine: &Machine, level: Level) -> McpRegistration;

    /// Whether `connect` always registers the MCP server, since `savoir find` alone cannot be
    /// permitted.
    fn needs_server(&self) -> bool {
        false
    }

    /// What lets a model do these things, and no others, with no prompt.
    fn permission(&self, machine: &Machine, level: Level, permitted: &Permitted) -> Permission;

    /// The MCP servers that it has outside the places of [`Self::mcp_registration`], by name.
    fn other_mcp_servers(&self, _machine: &Machine) -> Map<String, Value> {
        Map::new()
    }

    /// What the user must do in it before the connection works.
    fn steps_after_connect(&self, level: Level, connection: &Connection<'_>) -> Vec<&'static str>;

    /// Whether it keeps the user's trust in a hook under that hook's position in its list.
    fn trusts_hooks_by_position(&self) -> bool {
        false
    }

    // Loading an offered skill.

    /// Where it reads a file with no prompt, as its settings now stand.
    fn free_reads(&self, machine: &Machine) -> FreeReads;

    /// Whether it writes `&lt;` and `&gt;` for the `<` and `>` in a hook's text.
    fn escapes_hook_text(&self) -> bool {
        false
    }

    /// Why a skill that only savoir can load serves badly in it, as a sentence about "it".
    fn library_drawback(&self) -> Option<&'static str> {
        None
    }

    // The hook.

    /// How much an event looks like one of its own.
    fn resemblance(&self, event: &Event) -> Resemblance;

    /// Whether it runs the hooks that are registered for another agent too.
    fn runs_hooks_of_others(&self) -> bool {
        false
    }

    fn read_event<'a>(&self, event: &'a Event) -> EventKind<'a>;

    /// The JSON that makes it add `context` to the prompt of `event`.
    fn reply(&self, event: &Event, context: &str) -> Value;

    /// The transcript of an event that does not name its own.
    fn transcript_file(&self, _machine: &Machine, _event: &Event) -> Option<PathBuf> {
        None
    }

    /// Gives `collector` the steps of the event's conversation, newest first.
    fn read_transcript(&self, event: &Event, collector: &mut Collector<'_>);

    /// False if the model has the reply to a start only until the next prompt.
    fn keeps_start_reply(&self) -> bool {
        true
    }

    /// False if its subagents have its list of skills, and no event that savoir could answer.
    fn hook_reaches_subagents(&self) -> bool {
        true
    }

    /// The name in a prompt that it takes for a command, and expands to that skill by itself.
    fn command_in<'a>(&self, _prompt: &'a str) -> Option<&'a str> {
        None
    }

    /// Whether it puts this skill, which it has loaded, into this prompt by itself.
    fn injects(&self, _prompt: &str, _skill: Skill<'_>) -> bool {
        false
    }

    // `stats`.

    /// Every session that it has kept on this machine.
    fn history(&self, machine: &Machine) -> Sources;
    // `eval`.

    /// How to run it with nobody at the terminal.
    fn driver(&self) -> &'static dyn Driver;

    // `doctor`.

    /// What else is wrong with its list while savoir's hook does not run, for the reason `hook`.
    fn advice_without_hook(&self, _listing: &Listing, _hook: &Problem) -> Option<Problem> {
        None
    }

    /// The settings file that turns off the plugin of this name.
    fn disables_plugin(&self, _: &Machine, _: &AgentSettings, _name: &str) -> Option<PathBuf> {
        None
    }

    /// What else is wrong with a skill that it loads.
    fn advice_on_skill(&self, _machine: &Machine, _entry: &Entry) -> Option<Problem> {
        None
    }
}
