//! Sets the skills against the agents, and explains each problem.

mod connection;
mod dependencies;
mod exam;
mod gain;
mod links;
mod project;
mod repair;
mod setup;

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use savoir_runtime::internal::project_switches::{ProjectSwitches, disabled_by};
use savoir_runtime::{Runtime, Scope, Skill};
use savoir_system::fs;
use tracing::debug;

pub use self::connection::LastRun;
pub(crate) use self::connection::connection_faults;
use self::dependencies::Present;
use self::exam::Exam;
pub use self::gain::Gain;
pub use self::repair::{Action, FileChange, Repair};
pub use self::setup::disabled_plugin;
use crate::view::{Entry, View, is_copy};
use crate::{Agent, Machine, Problem};

#[derive(Debug)]
pub struct Report {
    pub agents: Vec<AgentReport>,
    pub skills: Vec<SkillReport>,
    pub repairs: Vec<Repair>,
}

#[derive(Debug)]
pub struct AgentReport {
    pub agent: Agent,
    /// False for an agent that only has a note and the server, of which no use is recorded.
    pub has_hook: bool,
    pub hook: HookStatus,
    pub last_run: LastRun,
    /// What could stop the hook, and cannot be seen on disk.
    pub doubts: Vec<String>,
    /// `None` in a report on one skill.
    pub gain: Option<Gain>,
    /// How many skills it loads.
    pub loaded: usize,
    pub startup_tokens: usize,
    /// Those that concern no skill in particular.
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
pub struct SkillReport {
    pub name: String,
    pub file: PathBuf,
    /// One for each of [`Report::agents`], in that order.
    pub verdicts: Vec<Verdict>,
}

/// How one skill fares in one agent.
#[derive(Debug)]
pub struct Verdict {
    pub status: Status,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The agent lists it whole.
    Ok,
    NameOnly,
    /// The agent lists it with part of its description.
    Cut,
    /// The agent loads it, and leaves it out of its list.
    Omitted,
    Manual,
    Off,
    /// The agent finds it, and does not load it.
    Dropped,
    /// It is in no folder that the agent reads.
    Unseen,
    /// The model hears of it only from savoir's hook.
    ByHook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookStatus {
    /// Nothing that can be seen stops it.
    Connected,
    Absent,
    /// The program that it runs is gone, or the agent cannot read its file.
    Broken,
    /// The agent skips it until the user trusts it.
    Untrusted,
    /// A setting or a variable turns it off.
    Off,
}

impl Status {
    /// Whether the model learns what such a skill is for only through savoir.
    fn needs_search(self) -> bool {
        matches!(self, Self::NameOnly | Self::Omitted | Self::ByHook)
    }

    /// Its word in tables and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::NameOnly => "name only",
            Self::Cut => "cut",
            Self::Omitted => "omitted",
            Self::Manual => "manual",
            Self::Off => "off",
            Self::Dropped => "dropped",
            Self::Unseen => "unseen",
            Self::ByHook => "by hook",
        }
    }
}

impl AgentReport {
    /// Whether the hook seems to be in order, and no run shows that it is.
    pub fn is_unconfirmed(&self) -> bool {
        self.has_hook
            && self.hook == HookStatus::Connected
            && !matches!(self.last_run, LastRun::Current(_))
    }

    /// The hook's state, as a word for tables and JSON.
    pub fn hook_word(&self) -> &'static str {
        match self.hook {
            HookStatus::Connected if self.is_unconfirmed() => "unconfirmed",
            HookStatus::Connected => "connected",
            HookStatus::Absent => "no",
            HookStatus::Broken => "broken",
            HookStatus::Untrusted => "untrusted",
            HookStatus::Off => "off",
        }
    }
}

impl Report {
    pub fn has_bad_link(&self) -> bool {
        let mut problems = self.agents.iter().flat_map(|agent| &agent.problems);
        problems.any(|it| [Problem::DANGLING_LINK, Problem::LINK_AS_FILE].contains(&it.kind))
    }

    /// Each skill, with how it fares in the agent at this position of [`Self::agents`].
    pub fn verdicts_of(&self, position: usize) -> impl Iterator<Item = (&SkillReport, &Verdict)> {
        self.skills.iter().map(move |skill| (skill, &skill.verdicts[position]))
    }

    /// Whether the user has something to mend.
    pub fn needs_attention(&self) -> bool {
        self.agents.iter().enumerate().any(|(position, agent)| {
            let of_skills = self.verdicts_of(position).flat_map(|(_, verdict)| &verdict.problems);
            agent.problems.iter().chain(of_skills).any(|problem| match problem.kind {
                Problem::DISABLED | Problem::AGENT_LIMIT => false,
                // The hook makes up for what the list leaves out.
                Problem::BUDGET => agent.hook != HookStatus::Connected,
                _ => true,
            })
        })
    }
}

impl SkillReport {
    /// Whether it has a problem other than a full list, which hundreds of skills may share.
    pub fn has_own_problem(&self) -> bool {
        let mut problems = self.verdicts.iter().flat_map(|verdict| &verdict.problems);
        problems.any(|problem| problem.kind != Problem::BUDGET)
    }
}

/// Examines every skill, or `only` those that a name, a `scope:name` or a path stands for. With no
/// `agents`, it takes those on this machine, or else all.
pub fn examine(
    machine: &Machine,
    runtime: &Runtime,
    agents: &[Agent],
    only: Option<&str>,
) -> Report {
    let mut agents = if agents.is_empty() { machine.present() } else { agents.into() };
    if agents.is_empty() {
        agents.extend(Agent::all());
    }
    let views: Vec<View> = agents.iter().map(|agent| View::of(*agent, machine)).collect();
    let project = ProjectSwitches::read(&machine.locations);
    let exams = Vec::from_iter(views.iter().map(|view| Exam::new(view, machine, &project, only)));
    let mut subjects = subjects(runtime, &views);
    let present = Present::of(&subjects);
    if let Some(reference) = only {
        subjects.retain(|subject| subject.answers_to(reference));
    }
    debug!(?agents, skills = subjects.len(), "examining");
    let skills = subjects.iter().map(|subject| skill_report(subject, &exams, &present));
    let mut report = Report { agents: Vec::new(), skills: skills.collect(), repairs: Vec::new() };
    for (position, exam) in exams.iter().enumerate() {
        let verdicts = report.skills.iter().map(|skill| &skill.verdicts[position]);
        let results = Vec::from_iter(subjects.iter().zip(verdicts));
        report.agents.push(exam.agent_report(&results));
        report.repairs.extend(exam.repairs(&results));
    }
    // Agents that share a folder have the same repairs for it.
    let mut seen = HashSet::new();
    report.repairs.retain(|it| seen.insert(it.summary.clone()) && it.is_confined(machine));
    report
}

fn skill_report(subject: &Subject, exams: &[Exam<'_>], present: &Present) -> SkillReport {
    let mut verdicts: Vec<Verdict> = exams.iter().map(|exam| exam.verdict(subject)).collect();
    let lacks = present.lacks_for(subject);
    for verdict in &mut verdicts {
        // A skill that the agent cannot use needs nothing there.
        if !matches!(verdict.status, Status::Off | Status::Dropped | Status::Unseen) {
            verdict.problems.extend_from_slice(&lacks);
        }
    }
    SkillReport { name: subject.name.clone(), file: subject.file.clone(), verdicts }
}

/// A skill that savoir or some agent has found.
struct Subject {
    name: String,
    /// Without the scope or the path that tells namesakes apart.
    plain_name: String,
    /// The file that keeps savoir from serving it.
    disabled_by: Option<PathBuf>,
    has_enabled_namesake: bool,
    file: PathBuf,
    real_folder: PathBuf,
    scope: Scope,
    /// It is one agent's plugin or command, which no other agent is meant to see.
    is_extra: bool,
    /// savoir may offer it unasked, whether an agent sees it or not.
    is_offered: bool,
}

impl Subject {
    fn of_skill(skill: Skill<'_>) -> Self {
        Self {
            name: skill.id(),
            plain_name: skill.name().into(),
            disabled_by: disabled_by(skill).map(PathBuf::from),
            has_enabled_namesake: skill.namesakes().any(|it| it != skill && it.is_enabled()),
            file: skill.path(),
            real_folder: skill.real_folder(),
            scope: skill.scope(),
            is_extra: false,
            is_offered: skill.is_enabled() && skill.is_implicit(),
        }
    }

    fn of_entry(entry: &Entry) -> Self {
        let name = match (&entry.reading, entry.origin) {
            (Ok(reading), Some(_)) => reading.name.clone(),
            _ => entry.real_folder.file_name().unwrap_or_default().to_string_lossy().into(),
        };
        Self {
            plain_name: entry.reading.as_ref().map_or(&name, |it| &it.name).clone(),
            name,
            disabled_by: None,
            has_enabled_namesake: false,
            file: entry.file.clone(),
            real_folder: entry.real_folder.clone(),
            scope: entry.scope,
            is_extra: entry.origin.is_some(),
            is_offered: false,
        }
    }

    fn answers_to(&self, reference: &str) -> bool {
        self.name == reference
            || self.name.ends_with(&format!(":{reference}"))
            || self.real_folder.ends_with(reference)
            || (reference.contains(std::path::is_separator) && self.is_at(Path::new(reference)))
    }

    /// Whether `path` is its folder, or a file in it.
    fn is_at(&self, path: &Path) -> bool {
        fs::canonicalize(path)
            .is_ok_and(|real| real == self.real_folder || real.parent() == Some(&self.real_folder))
    }
}

/// savoir's skills, then those that only an agent finds. Built-in ones are left out.
fn subjects(runtime: &Runtime, views: &[View]) -> Vec<Subject> {
    let known: Vec<Subject> = runtime.skills().map(Subject::of_skill).collect();
    let by_folder_name: HashMap<Option<&OsStr>, &Path> =
        known.iter().map(|it| (it.real_folder.file_name(), it.real_folder.as_path())).collect();
    let names: HashSet<&str> = runtime.skills().map(Skill::name).collect();
    let mut others = Vec::new();
    for entry in views.iter().flat_map(|view| &view.entries) {
        let is_known = by_folder_name.get(&entry.real_folder.file_name()).is_some_and(|folder| {
            *folder == entry.real_folder || is_copy(folder, &entry.real_folder)
        });
        let is_bundled = Agent::all().any(|agent| agent.client().is_bundled(&entry.file));
        if !is_known && !is_bundled && !entry.is_backup_of(&names) {
            others.push(Subject::of_entry(entry));
        }
    }
    let mut seen = HashSet::new();
    let all = known.into_iter().chain(others);
    all.filter(|it| it.scope != Scope::Builtin && seen.insert(it.real_folder.clone())).collect()
}
