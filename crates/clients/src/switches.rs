//! Each agent's own settings for switching skills off.

use std::path::{Path, PathBuf};

use savoir_runtime::{Scope, Skill};
use savoir_skill::SKILL_FILE;
use savoir_system::Result;
use savoir_system::fs::{self, Edit};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::settings_file::{self, SettingsFile};
use crate::{Agent, Gap, Level, Machine, registration};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    On,
    /// Only the user can call for it.
    Manual,
    Off,
}

#[derive(Debug)]
pub(crate) enum Target {
    Name(String),
    Pattern(WildMatch),
    Folder(PathBuf),
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) target: Target,
    pub(crate) state: State,
    pub(crate) file: PathBuf,
}

/// What an agent's settings say of skills. A file that does not parse says nothing.
#[derive(Debug)]
pub struct Switches {
    agent: Agent,
    /// The last one that covers a skill decides.
    pub(crate) rules: Vec<Rule>,
    /// Rules that the agent ignores, and files that it cannot read.
    pub(crate) faults: Vec<Gap>,
    /// Its settings files, weakest first.
    settings: Vec<Value>,
    is_trusted: bool,
}

impl Switches {
    pub fn read(agent: Agent, machine: &Machine) -> Self {
        let is_trusted = agent != Agent::Gemini || gemini_trusts(machine);
        let mut switches =
            Self { agent, rules: Vec::new(), faults: Vec::new(), settings: Vec::new(), is_trusted };
        let mut files = machine.settings_files(agent);
        files.dedup();
        for (rank, file) in files.iter().enumerate() {
            match settings_file::read(file) {
                Ok(settings) => {
                    switches.add_rules(
                        &settings,
                        file,
                        if rank == 0 { Level::User } else { Level::Project },
                    );
                    switches.settings.push(settings);
                }
                Err(error) => switches.faults.push(Gap::new(
                    "settings",
                    error.to_string(),
                    error.hint().unwrap_or_default(),
                )),
            }
        }
        switches
    }

    fn add_rules(&mut self, settings: &Value, file: &Path, level: Level) {
        let mut add = |target, state| self.rules.push(Rule { target, state, file: file.into() });
        let list =
            |pointer| settings.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let map =
            |pointer| settings.pointer(pointer).and_then(Value::as_object).into_iter().flatten();
        match self.agent {
            Agent::Codex => {
                for rule in list("/skills/config") {
                    match codex_target(rule, file, level) {
                        Ok(target) => add(
                            target,
                            if rule["enabled"] == false { State::Off } else { State::On },
                        ),
                        Err(fix) => self.faults.push(no_effect(&rule.to_string(), file, fix)),
                    }
                }
            }
            Agent::Claude => map("/skillOverrides").for_each(|(name, value)| {
                let states = [("off", State::Off), ("user-invocable-only", State::Manual)];
                add(
                    Target::Name(name.clone()),
                    states.iter().find(|it| value == it.0).map_or(State::On, |it| it.1),
                );
            }),
            Agent::Gemini => list("/skills/disabled")
                .filter_map(Value::as_str)
                .for_each(|name| add(Target::Name(name.into()), State::Off)),
            Agent::OpenCode => {
                let for_all = settings
                    .pointer("/permission/skill")
                    .filter(|it| it.is_string())
                    .map(|it| ("*", it));
                for (pattern, value) in for_all
                    .into_iter()
                    .chain(map("/permission/skill").map(|(key, it)| (key.as_str(), it)))
                {
                    add(
                        Target::Pattern(WildMatch::new(pattern)),
                        if value == "deny" { State::Off } else { State::On },
                    );
                }
            }
        }
    }

    pub(crate) fn covers(&self, rule: &Rule, name: &str, real_folder: &Path) -> bool {
        match &rule.target {
            Target::Name(own) => {
                own == name || (self.agent == Agent::Gemini && own.eq_ignore_ascii_case(name))
            }
            Target::Pattern(pattern) => pattern.matches(name),
            Target::Folder(folder) => folder == real_folder,
        }
    }

    pub(crate) fn rule_for(&self, name: &str, real_folder: &Path) -> Option<&Rule> {
        self.rules.iter().rfind(|rule| self.covers(rule, name, real_folder))
    }

    pub(crate) fn state(&self, name: &str, real_folder: &Path) -> State {
        self.rule_for(name, real_folder).map_or(State::On, |rule| rule.state)
    }

    /// What the rules say of one of savoir's skills, whether the agent can see it or not.
    pub fn state_of(&self, skill: Skill<'_>) -> State {
        if self.rules.is_empty() {
            return State::On;
        }
        let real = skill.real_folder();
        self.state(skill.name(), &real).max(self.state(&name_in(self.agent, skill), &real))
    }

    /// The value that the strongest settings file gives a key.
    pub(crate) fn setting(&self, keys: &[&str]) -> Option<&Value> {
        self.settings.iter().rev().find_map(|settings| settings_file::at(settings, keys))
    }

    /// Whether the agent's own list of skills is turned off.
    pub fn hides_list(&self) -> bool {
        let (keys, off) = registration::list_switch(self.agent);
        self.setting(keys) == Some(&off)
    }

    /// Whether the agent can still load a skill by itself.
    pub fn loads_skills(&self) -> bool {
        matches!(self.agent, Agent::Codex | Agent::Claude) || !self.hides_list()
    }

    pub(crate) fn distrust(&self, scope: Scope) -> Option<Gap> {
        let checks_trust =
            self.setting(&["security", "folderTrust", "enabled"]) != Some(&Value::Bool(false));
        (scope == Scope::Project && checks_trust && !self.is_trusted).then(|| {
            Gap::new(
                "untrusted",
                "it reads a project's skills only in a trusted folder",
                "run `/permissions` in Gemini CLI to trust the folder",
            )
        })
    }
}

pub(crate) fn no_effect(rule: &str, file: &Path, fix: &str) -> Gap {
    Gap::new("idle-rule", format!("the rule {rule} in `{}` has no effect", file.display()), fix)
}

fn codex_target(rule: &Value, file: &Path, level: Level) -> Result<Target, &'static str> {
    match (rule["name"].as_str(), rule["path"].as_str().map(|path| file.with_file_name(path))) {
        _ if level == Level::Project => {
            Err("Codex reads these rules in the user's settings only; use `savoir disable`")
        }
        (Some(name), None) => Ok(Target::Name(name.into())),
        (None, Some(path)) if path.ends_with(SKILL_FILE) => {
            let folder = path.with_file_name("");
            Ok(Target::Folder(fs::canonicalize(&folder).unwrap_or(folder)))
        }
        (None, Some(_)) => Err("end its path with `/SKILL.md`"),
        _ => Err("give it either `name` or `path`"),
    }
}

/// The most specific entry of `trustedFolders.json` decides.
fn gemini_trusts(machine: &Machine) -> bool {
    let folders = settings_file::read(&machine.home_of(Agent::Gemini).join("trustedFolders.json"))
        .unwrap_or_default();
    let covering = folders.as_object().into_iter().flatten().filter(|(folder, trust)| {
        let folder = Path::new(folder);
        machine
            .locations
            .cwd
            .starts_with(folder.parent().filter(|_| *trust == "TRUST_PARENT").unwrap_or(folder))
    });
    covering
        .max_by_key(|(folder, _)| folder.len())
        .is_some_and(|(_, trust)| trust != "DO_NOT_TRUST")
}

fn name_in(agent: Agent, skill: Skill<'_>) -> String {
    match agent {
        Agent::Claude => skill.folder().file_name().unwrap_or_default().to_string_lossy().into(),
        Agent::Gemini => skill.name().replace(':', "-"),
        Agent::Codex | Agent::OpenCode => skill.name().into(),
    }
}

/// Whether an agent's switch, which goes by name, would catch a skill other than this one.
pub fn shares_its_switch(skill: Skill<'_>) -> bool {
    skill.namesakes().any(|other| other != skill && other.is_enabled())
}

/// The change to an agent's user settings that switches a skill. The runtime plans Codex's.
pub fn plan(
    agent: Agent,
    machine: &Machine,
    skill: Skill<'_>,
    enabled: bool,
) -> Result<Option<Edit>> {
    // The agents never see these, and their own built-in skills go by the same names.
    let is_unseen = matches!(skill.scope(), Scope::Builtin | Scope::Library);
    if agent == Agent::Codex || (!enabled && (is_unseen || shares_its_switch(skill))) {
        return Ok(None);
    }
    let mut file = SettingsFile::open(machine.settings_file(agent, Level::User))?;
    let name = name_in(agent, skill);
    let (keys, off) = match agent {
        Agent::Claude => (vec!["skillOverrides", &name], "off"),
        Agent::OpenCode => (vec!["permission", "skill", &name], "deny"),
        _ => {
            let wanted = Vec::from_iter((!enabled).then(|| json!(name)));
            file.replace_items(&["skills", "disabled"], |it| it == name.as_str(), &wanted)?;
            return Ok(file.into_edit());
        }
    };
    if enabled && file.get(&keys).is_some_and(|it| it == off) {
        file.remove(&keys);
    } else if !enabled {
        // OpenCode takes one word at either level as short for `{"*": word}`.
        for parent in (1..keys.len()).map(|length| &keys[..length]) {
            if let Some(word) = file.get(parent).filter(Value::is_string) {
                file.set(parent, &json!({"*": word}))?;
            }
        }
        file.set(&keys, &json!(off))?;
    }
    Ok(file.into_edit())
}
