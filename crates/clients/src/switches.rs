//! Each agent's own settings for switching skills off.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use savoir_runtime::internal::Target::{Folder, Name};
use savoir_runtime::internal::{self, Owner};
use savoir_runtime::{Locations, Scope, Skill};
use savoir_system::Result;
use serde_json::Value;
use wildmatch::WildMatch;

use crate::settings_file;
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
    One(internal::Target),
    Pattern(WildMatch),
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
    /// The position in `rules` of the last one for each name and folder, and of each pattern.
    last: HashMap<internal::Target, usize>,
    patterns: Vec<usize>,
    /// Rules that the agent ignores, and files that it cannot read.
    pub(crate) faults: Vec<Gap>,
    /// Its settings files, weakest first.
    settings: Vec<Value>,
    is_trusted: bool,
}

impl Switches {
    pub fn read(agent: Agent, machine: &Machine) -> Self {
        let is_trusted = agent != Agent::Gemini || gemini_trusts(machine);
        let mut switches = Self {
            agent,
            rules: Vec::new(),
            last: HashMap::new(),
            patterns: Vec::new(),
            faults: Vec::new(),
            settings: Vec::new(),
            is_trusted,
        };
        let mut files = machine.settings_files(agent);
        files.dedup();
        for (rank, file) in files.iter().enumerate() {
            match settings_file::read(file) {
                Ok(settings) => {
                    switches.add_rules(
                        &settings,
                        file,
                        if rank == 0 { Level::User } else { Level::Project },
                        &machine.locations,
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
        switches.index_rules();
        switches
    }

    fn add_rules(&mut self, settings: &Value, file: &Path, level: Level, locations: &Locations) {
        let mut add = |target, state| self.rules.push(Rule { target, state, file: file.into() });
        let list =
            |pointer| settings.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let map =
            |pointer| settings.pointer(pointer).and_then(Value::as_object).into_iter().flatten();
        match self.agent {
            Agent::Codex => {
                for rule in list("/skills/config") {
                    match codex_target(rule, level, locations) {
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
                    Target::One(Name(name.clone())),
                    states.iter().find(|it| value == it.0).map_or(State::On, |it| it.1),
                );
            }),
            Agent::Gemini => list("/skills/disabled")
                .filter_map(Value::as_str)
                .for_each(|name| add(Target::One(Name(name.into())), State::Off)),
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
                        if pattern.contains(['*', '?']) {
                            Target::Pattern(WildMatch::new(pattern))
                        } else {
                            Target::One(Name(pattern.into()))
                        },
                        if value == "deny" { State::Off } else { State::On },
                    );
                }
            }
        }
    }

    fn by_name(&self, name: &str) -> internal::Target {
        Name(if self.agent == Agent::Gemini { name.to_ascii_lowercase() } else { name.into() })
    }

    fn index_rules(&mut self) {
        for (position, rule) in self.rules.iter().enumerate() {
            match &rule.target {
                Target::One(Name(name)) => drop(self.last.insert(self.by_name(name), position)),
                Target::One(folder) => drop(self.last.insert(folder.clone(), position)),
                Target::Pattern(_) => self.patterns.push(position),
            }
        }
    }

    pub(crate) fn rule_for(&self, name: &str, real_folder: &Path) -> Option<&Rule> {
        let by_pattern = self.patterns.iter().rfind(
            |at| matches!(&self.rules[**at].target, Target::Pattern(it) if it.matches(name)),
        );
        let exact = [self.by_name(name), Folder(real_folder.into())].map(|it| self.last.get(&it));
        exact.into_iter().max()?.max(by_pattern).map(|at| &self.rules[*at])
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
    pub(crate) fn hides_list(&self) -> bool {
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

fn codex_target(rule: &Value, level: Level, locations: &Locations) -> Result<Target, &'static str> {
    if level == Level::Project {
        return Err("Codex reads these rules in the user's settings only; use `savoir disable`");
    }
    let (name, path) = (rule["name"].as_str(), rule["path"].as_str().map(Path::new));
    internal::Target::of(name, path, Owner::Codex, locations).map(Target::One)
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

pub(crate) fn name_in(agent: Agent, skill: Skill<'_>) -> String {
    match agent {
        Agent::Claude => skill.folder().file_name().unwrap_or_default().to_string_lossy().into(),
        Agent::Gemini => skill.name().replace(':', "-"),
        Agent::Codex | Agent::OpenCode => skill.name().into(),
    }
}
