//! Sets the skills against the agents, and explains each gap.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use savoir_runtime::{Runtime, Scope};
use savoir_skill::openai::OpenAiYaml;
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::fs;
use serde_json::Value;

use crate::budget::{Listing, Loss};
use crate::switches::{State, Target, no_effect};
use crate::view::{Entry, View, is_copy};
use crate::{Agent, Gap, Level, Machine, registration, settings_file};

/// A skill that savoir or some agent has found.
#[derive(Debug)]
pub struct Row {
    pub name: String,
    pub file: PathBuf,
    pub real_folder: PathBuf,
    scope: Scope,
}

/// How one skill fares in one agent.
#[derive(Debug)]
pub struct Cell {
    /// `ok`, `name only`, `cut`, `omitted`, `manual`, `off`, `dropped`, `unseen` or `by hook`.
    pub status: &'static str,
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Column {
    pub agent: Agent,
    pub is_connected: bool,
    pub loaded: usize,
    pub startup_tokens: usize,
    /// What concerns no skill in particular.
    pub gaps: Vec<Gap>,
    /// One for each row.
    pub cells: Vec<Cell>,
}

pub fn examine(agents: &[Agent], machine: &Machine, runtime: &Runtime) -> (Vec<Row>, Vec<Column>) {
    let views: Vec<View> = agents.iter().map(|agent| View::of(*agent, machine)).collect();
    let rows = rows(runtime, &views);
    let column = |view| Exam::new(view, machine).column(&rows);
    let columns = views.iter().map(column).collect();
    (rows, columns)
}

fn rows(runtime: &Runtime, views: &[View]) -> Vec<Row> {
    let known = runtime.skills().map(|it| Row {
        name: it.id(),
        file: it.path(),
        real_folder: it.real_folder(),
        scope: it.scope(),
    });
    let found = views
        .iter()
        .flat_map(|view| &view.entries)
        .filter(|it| !it.file.components().any(|part| part.as_os_str() == ".system"));
    let by_name: HashMap<_, _> = runtime
        .skills()
        .map(|it| it.real_folder())
        .map(|it| (it.file_name().map(ToOwned::to_owned), it))
        .collect();
    let is_known = |folder: &Path| {
        by_name
            .get(&folder.file_name().map(ToOwned::to_owned))
            .is_some_and(|it| it == folder || is_copy(it, folder))
    };
    let found = found.filter(|it| !is_known(&it.real_folder)).map(|it| {
        let name = it.real_folder.file_name().unwrap_or_default().to_string_lossy().into();
        Row { name, file: it.file.clone(), real_folder: it.real_folder.clone(), scope: it.scope }
    });
    let mut seen = HashSet::new();
    known
        .chain(found)
        .filter(|row| row.scope != Scope::Builtin && seen.insert(row.real_folder.clone()))
        .collect()
}

struct Exam<'a> {
    view: &'a View,
    machine: &'a Machine,
    entries: HashMap<&'a Path, &'a Entry>,
    listing: Listing,
    hook_fault: Option<Gap>,
    servers: Vec<(String, Value)>,
}

impl<'a> Exam<'a> {
    fn new(view: &'a View, machine: &'a Machine) -> Self {
        let entries =
            view.entries.iter().map(|entry| (entry.real_folder.as_path(), entry)).collect();
        let (listing, hook_fault) = (Listing::of(view), hook_fault(view, machine));
        Self { view, machine, entries, listing, hook_fault, servers: servers(view.agent, machine) }
    }

    fn column(&self, rows: &[Row]) -> Column {
        let mut gaps: Vec<Gap> =
            self.hook_fault.iter().chain(&self.view.switches.faults).cloned().collect();
        gaps.extend(self.idle_rules());
        if let Some(fault) = &self.hook_fault
            && self.listing.losses.values().any(|loss| *loss == Loss::NamesOnly)
        {
            let fix = format!("{}, or set `features.omit_skill_descriptions = false`", fault.fix);
            gaps.push(Gap::new("names-only", "it sends the model names and no descriptions", fix));
        }
        Column {
            agent: self.view.agent,
            is_connected: self.hook_fault.is_none(),
            loaded: self.view.loaded().count(),
            startup_tokens: self.listing.tokens,
            gaps,
            cells: rows.iter().map(|row| self.cell(row)).collect(),
        }
    }

    fn cell(&self, row: &Row) -> Cell {
        let only = |status, gap| Cell { status, gaps: vec![gap] };
        let copy = || {
            self.view.roots.iter().find_map(|(root, _)| {
                let folder = fs::canonicalize(root.join(row.real_folder.file_name()?)).ok()?;
                self.entries.get(&*folder).filter(|_| is_copy(&folder, &row.real_folder))
            })
        };
        let Some(entry) = self.entries.get(row.real_folder.as_path()).or_else(copy) else {
            return match (row.scope, &self.hook_fault) {
                (Scope::Library, None) => Cell { status: "by hook", gaps: Vec::new() },
                _ => only("unseen", self.unread_folder(row)),
            };
        };
        let reading = match &entry.reading {
            Ok(reading) => reading,
            Err(gap) => return only("dropped", gap.clone()),
        };
        if let Some(rule) = self
            .view
            .switches
            .rule_for(&reading.name, &row.real_folder)
            .filter(|it| it.state == State::Off)
        {
            return only(
                "off",
                Gap::new(
                    "disabled",
                    format!("it is disabled in `{}`", rule.file.display()),
                    format!("run `savoir enable {}` to have it back", row.name),
                ),
            );
        }
        let (status, loss) = match self.listing.losses.get(&entry.real_folder) {
            _ if entry.state == State::Manual => ("manual", None),
            _ if self.view.switches.hides_list() && self.hook_fault.is_none() => ("by hook", None),
            _ if self.view.switches.hides_list() => {
                ("omitted", Some("its list is hidden, and savoir's hook is not running"))
            }
            _ if reading.description.is_none() => {
                ("omitted", Some("it lists no skill that lacks a description"))
            }
            Some(Loss::Omitted) => ("omitted", Some("its budget leaves the skill out of the list")),
            Some(Loss::Shortened) => ("cut", Some("its budget cuts the description")),
            Some(Loss::Description) => ("name only", Some("its budget drops the description")),
            Some(Loss::NamesOnly) => ("name only", None),
            None => ("ok", None),
        };
        let fix = match &self.hook_fault { Some(fault) => format!("{}, or disable the skills that you do not use", fault.fix),
            None => "savoir's hook offers it when a request needs it; `savoir connect --hide-list` saves the list's cost".into(),
        };
        let mut gaps: Vec<Gap> = loss
            .map(|cause| Gap::new("budget", cause, fix))
            .into_iter()
            .chain(reading.misread.clone())
            .collect();
        let policy = OpenAiYaml::read(&row.real_folder).ok().flatten();
        gaps.extend(self.manual_elsewhere(entry, policy.as_ref()));
        gaps.extend(policy.iter().flat_map(|policy| self.missing_servers(policy)));
        if entry.root == self.machine.locations.codex.join("skills") {
            gaps.push(Gap::new(
                "legacy-folder",
                "only Codex reads `~/.codex/skills`",
                "move the skill to `~/.agents/skills`",
            ));
        }
        Cell { status, gaps }
    }

    fn unread_folder(&self, row: &Row) -> Gap {
        let root = row
            .file
            .ancestors()
            .find(|it| it.ends_with("skills"))
            .or(row.file.ancestors().nth(2))
            .unwrap_or(&row.file);
        let scope = if row.scope == Scope::Project { Scope::Project } else { Scope::User };
        let own = self
            .view
            .roots
            .iter()
            .find(|(_, it)| *it == scope)
            .map(|(root, _)| root.display().to_string());
        let fix = match (row.scope, &self.hook_fault) {
            (Scope::Library, _) => format!("run `savoir connect {}`", self.view.agent.id()),
            _ => format!("link the skill's folder into `{}`", own.unwrap_or_default()),
        };
        Gap::new("unread-folder", format!("it does not read the folder `{}`", root.display()), fix)
    }

    fn manual_elsewhere(&self, entry: &Entry, policy: Option<&OpenAiYaml>) -> Option<Gap> {
        let by_key =
            || Document::read(&entry.real_folder.join(SKILL_FILE)).is_ok_and(|it| it.is_manual());
        let fix = match self.view.agent {
            Agent::Codex => {
                "set `policy.allow_implicit_invocation: false`, unquoted, in `agents/openai.yaml`"
            }
            Agent::Claude => "add `disable-model-invocation: true` to the frontmatter",
            _ => {
                "it has no manual-only switch; disable the skill there if it must never start unasked"
            }
        };
        (entry.state == State::On && (policy.is_some_and(OpenAiYaml::is_manual) || by_key())).then(
            || {
                Gap::new(
                    "manual-only",
                    "the skill is manual-only elsewhere, and automatic here",
                    fix,
                )
            },
        )
    }

    fn missing_servers(&self, policy: &OpenAiYaml) -> Vec<Gap> {
        let needed = policy.dependencies().into_iter().filter(|tool| tool.kind == "mcp");
        let missing = needed.filter(|tool| {
            let has_url = |server: &Value| {
                tool.url.is_some_and(|url| server["url"] == url || server["httpUrl"] == url)
            };
            !self
                .servers
                .iter()
                .any(|(name, server)| name.eq_ignore_ascii_case(tool.value) || has_url(server))
        });
        let fix = format!("add it with `{} mcp add`", self.view.agent.traits().program);
        missing
            .map(|tool| {
                Gap::new(
                    "mcp-dependency",
                    format!("the MCP server `{}` is not configured", tool.value),
                    &fix,
                )
            })
            .collect()
    }

    /// A rule by name may be for another project's skill, so only a near miss is reported.
    fn idle_rules(&self) -> Vec<Gap> {
        let names: HashSet<&str> =
            self.view.loaded().map(|(_, reading)| reading.name.as_str()).collect();
        let meant = |name: &str| {
            let declares = |entry: &Entry| {
                Document::read(&entry.file)
                    .is_ok_and(|it| it.field("name").as_deref() == Some(name))
            };
            self.view
                .loaded()
                .find(|(entry, _)| entry.real_folder.ends_with(name) || declares(entry))
        };
        let rules = self.view.switches.rules.iter().filter(|rule| rule.state == State::Off);
        let idle = rules.filter_map(|rule| match &rule.target {
            Target::Folder(folder) if !folder.exists() => Some(no_effect(
                &format!("for `{}`", folder.display()),
                &rule.file,
                "that skill is gone; remove the rule",
            )),
            Target::Name(name) if !names.contains(name.as_str()) => {
                let (entry, reading) = meant(name)?;
                (entry.state != State::Off).then(|| {
                    no_effect(
                        &format!("for `{name}`"),
                        &rule.file,
                        &format!("this agent calls the skill `{}`", reading.name),
                    )
                })
            }
            _ => None,
        });
        idle.collect()
    }
}

fn hook_fault(view: &View, machine: &Machine) -> Option<Gap> {
    let programs = registration::hook_programs(view.agent, machine);
    let connect = format!("run `savoir connect {}`", view.agent.id());
    let Some(first) = programs.first() else {
        return Some(Gap::new("not-connected", "savoir's hook is not connected", connect));
    };
    if programs.iter().all(|program| machine.find_program(program).is_none()) {
        return Some(Gap::new(
            "command-gone",
            format!("the hook's command `{first}` is gone"),
            connect,
        ));
    }
    let trusted = view.switches.setting(&["hooks", "state"]).and_then(Value::as_object);
    let is_trusted =
        trusted.is_some_and(|hooks| hooks.keys().any(|key| key.contains("user_prompt_submit")));
    (view.agent == Agent::Codex && !is_trusted).then(|| {
        Gap::new(
            "hook-untrusted",
            "it skips savoir's hook until you trust it",
            "run `/hooks` in Codex",
        )
    })
}

fn servers(agent: Agent, machine: &Machine) -> Vec<(String, Value)> {
    let mut servers = Vec::new();
    for level in [Level::User, Level::Project] {
        let (file, key) = registration::servers(agent, machine, level);
        let settings = settings_file::read(&file).unwrap_or_default();
        // Claude Code keeps a project's personal servers in the user's file.
        let personal = &settings["projects"][&*machine.project().to_string_lossy()];
        servers.extend(
            [&settings[key], &personal[key]]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(Clone::clone),
        );
    }
    servers
}
