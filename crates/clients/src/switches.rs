//! Reads what an agent's own settings say of skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::Regex;
use savoir_runtime::Skill;
use serde_json::Value;
use tracing::debug;
use wildmatch::WildMatch;

use crate::settings_file::{self, AgentSettings, Layer};
use crate::{Agent, Level, Machine, Problem};

/// From the most to the least available.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    On,
    /// Only the user can call for it.
    Manual,
    Off,
}

/// The skills that a rule covers.
#[derive(Debug)]
pub(crate) enum Target {
    Name(String),
    /// The real path of a skill's folder.
    Folder(PathBuf),
    Pattern(WildMatch),
    Expression(Regex),
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) target: Target,
    pub(crate) state: State,
    pub(crate) file: PathBuf,
    /// No other rule can undo it, even in a stronger file.
    pub(crate) is_veto: bool,
}

/// One settings file, for an agent's module to find the rules in.
pub(crate) struct RuleSource<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) file: &'a Path,
    pub(crate) level: Level,
    pub(crate) content: &'a Value,
}

impl RuleSource<'_> {
    /// The items of the list at these keys, if there is one.
    pub(crate) fn items(&self, keys: &[&str]) -> impl Iterator<Item = &Value> {
        settings_file::at(self.content, keys).and_then(Value::as_array).into_iter().flatten()
    }

    /// The entries of the map at these keys, if there is one.
    pub(crate) fn entries(&self, keys: &[&str]) -> impl Iterator<Item = (&String, &Value)> {
        settings_file::at(self.content, keys).and_then(Value::as_object).into_iter().flatten()
    }

    pub(crate) fn rule(&self, target: Target, state: State) -> Rule {
        Rule { target, state, file: self.file.into(), is_veto: false }
    }
}

/// The setting that turns off an agent's own list of skills.
#[derive(Debug)]
pub(crate) struct ListSwitch {
    pub(crate) keys: &'static [&'static str],
    /// A list stands for items that are added to the user's own.
    pub(crate) off: Value,
    /// The agent's way to load a skill goes with the list, and so do its built-in skills.
    pub(crate) stops_loading: bool,
}

impl ListSwitch {
    pub(crate) fn is_off_in(&self, file: &Path) -> bool {
        self.is_off(settings_file::at(&settings_file::read(file).unwrap_or_default(), self.keys))
    }

    pub(crate) fn is_off(&self, value: Option<&Value>) -> bool {
        match (&self.off, value) {
            (Value::Array(ours), Some(Value::Array(all))) => ours.iter().all(|it| all.contains(it)),
            (off, value) => value == Some(off),
        }
    }
}

/// What an agent's settings say of skills. A file that does not parse says nothing.
#[derive(Debug)]
pub struct Switches {
    agent: Agent,
    /// The last one that covers a skill decides.
    pub(crate) rules: Vec<Rule>,
    index: RuleIndex,
    /// Rules that the agent ignores, and files that it cannot read.
    pub(crate) problems: Vec<Problem>,
    pub(crate) settings: AgentSettings,
    /// Why the agent reads none of this project's skills.
    pub(crate) project_distrust: Option<Problem>,
}

/// Positions in the list of rules, so that a prompt does not try every rule on every skill.
#[derive(Debug, Default)]
struct RuleIndex {
    last_by_name: HashMap<String, usize>,
    last_by_folder: HashMap<PathBuf, usize>,
    patterns: Vec<(WildMatch, usize)>,
    expressions: Vec<(Regex, usize)>,
}

impl RuleIndex {
    fn of(agent: Agent, rules: &[Rule]) -> Self {
        let mut index = Self::default();
        for (position, rule) in rules.iter().enumerate() {
            match &rule.target {
                Target::Name(name) => {
                    index.last_by_name.insert(agent.client().comparable_name(name), position);
                }
                Target::Folder(folder) => {
                    index.last_by_folder.insert(folder.clone(), position);
                }
                Target::Pattern(pattern) => index.patterns.push((pattern.clone(), position)),
                Target::Expression(it) => index.expressions.push((it.clone(), position)),
            }
        }
        index
    }
}

impl Switches {
    pub fn read(agent: Agent, machine: &Machine) -> Self {
        let mut rules = Vec::new();
        let mut problems = Vec::new();
        let mut settings = AgentSettings::default();
        for SettingsSource { file, level, is_managed } in settings_files(agent, machine) {
            let content = match settings_file::read(&file) {
                Ok(content) => content,
                Err(error) => {
                    debug!(?agent, ?file, "cannot read the agent's settings");
                    let fix = error.hint().unwrap_or_default();
                    problems.push(Problem::new("settings", error.to_string(), fix));
                    continue;
                }
            };
            let source = RuleSource { machine, file: &file, level, content: &content };
            let found = agent.client().rules(&source);
            debug!(?agent, ?file, rules = found.len(), "looked for the agent's switches");
            for rule in found {
                match rule {
                    Ok(rule) => rules.push(rule),
                    Err(problem) => problems.push(problem),
                }
            }
            settings.add_stronger(Layer { file, is_managed, content });
        }
        rules.sort_by_key(|rule| rule.is_veto);
        let index = RuleIndex::of(agent, &rules);
        let project_distrust = agent.client().distrusts_project(machine, &settings);
        Self { agent, rules, index, problems, settings, project_distrust }
    }

    /// The files that [`Self::read`] looks at, whether they exist or not.
    pub fn files(agent: Agent, machine: &Machine) -> Vec<PathBuf> {
        settings_files(agent, machine).into_iter().map(|source| source.file).collect()
    }

    /// The rule that decides for the skill that the agent calls `name`.
    pub(crate) fn rule_for(&self, name: &str, real_folder: &Path) -> Option<&Rule> {
        let by_name = self.index.last_by_name.get(&self.agent.client().comparable_name(name));
        let by_folder = self.index.last_by_folder.get(real_folder);
        let by_pattern = self.index.patterns.iter().rfind(|(pattern, _)| pattern.matches(name));
        let by_expression = self.index.expressions.iter().rfind(|(it, _)| it.is_match(name));
        let by_form = by_pattern.map(|(_, at)| at).max(by_expression.map(|(_, at)| at));
        let last = by_name.max(by_folder).max(by_form)?;
        Some(&self.rules[*last])
    }

    pub(crate) fn state(&self, name: &str, real_folder: &Path) -> State {
        self.rule_for(name, real_folder).map_or(State::On, |rule| rule.state)
    }

    /// What the rules say of one of savoir's skills, whether the agent can see it or not.
    pub fn state_of(&self, skill: Skill<'_>) -> State {
        self.deciding_rule(skill).map_or(State::On, |rule| rule.state)
    }

    /// The user may have written either savoir's name for the skill or the agent's.
    pub(crate) fn deciding_rule(&self, skill: Skill<'_>) -> Option<&Rule> {
        if self.rules.is_empty() {
            return None;
        }
        // Finding it can take system calls, for each skill on each prompt.
        let needs_folder = !self.index.last_by_folder.is_empty();
        let real_folder = if needs_folder { skill.real_folder() } else { PathBuf::new() };
        let names = [skill.name(), &self.agent.name_of(skill)];
        let rules = names.map(|name| self.rule_for(name, &real_folder));
        rules.into_iter().flatten().max_by_key(|rule| rule.state)
    }

    /// Whether the agent's own list of skills is turned off.
    pub(crate) fn hides_list(&self) -> bool {
        let switch = self.agent.client().list_switch();
        switch.is_some_and(|it| it.is_off(self.settings.get(it.keys)))
    }

    /// Whether the agent can still load a skill by itself.
    pub fn loads_skills(&self) -> bool {
        !(self.agent.client().list_switch().is_some_and(|it| it.stops_loading) && self.hides_list())
    }
}

struct SettingsSource {
    file: PathBuf,
    level: Level,
    is_managed: bool,
}

/// Every settings file that applies in the working folder, weakest first.
fn settings_files(agent: Agent, machine: &Machine) -> Vec<SettingsSource> {
    let client = agent.client();
    let mut files = Vec::from(Level::BOTH.map(|it| (client.settings_file(machine, it), it)));
    files.extend(client.local_settings_file(machine).map(|file| (file, Level::Project)));
    // For someone who works in the home, the project's file is the user's.
    files.dedup_by(|(later, _), (earlier, _)| later == earlier);
    let own =
        files.into_iter().map(|(file, level)| SettingsSource { file, level, is_managed: false });
    // Like the user's, they hold in every project.
    let managed = client.managed_settings_files(machine).into_iter().map(|file| SettingsSource {
        file,
        level: Level::User,
        is_managed: true,
    });
    own.chain(managed).collect()
}

pub(crate) fn no_effect(rule: &str, file: &Path, fix: &str) -> Problem {
    let cause = format!("the rule {rule} in `{}` has no effect", file.display());
    Problem::new("idle-rule", cause, fix)
}
