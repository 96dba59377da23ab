//! How each skill fares in one agent.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use savoir_runtime::Scope;
use savoir_runtime::internal::project_switches::ProjectSwitches;
use savoir_skill::openai::{self, Dependency, OpenAiYaml, Policy};
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::{Result, fs, path};
use serde_json::Value;

use super::connection::Connection;
use super::links::{self, BadLink};
use super::{AgentReport, Gain, Repair, Status, Subject, Verdict, project, setup};
use crate::budget::{self, Listing, Loss};
use crate::reading::Reading;
use crate::registration::HookRegistration;
use crate::switches::State;
use crate::view::{Entry, View, is_copy};
use crate::{Agent, Level, Machine, Problem, folders};

const UNREAD_FOLDER: &str = "unread-folder";

pub(super) struct Exam<'a> {
    agent: Agent,
    machine: &'a Machine,
    view: &'a View,
    project: &'a Result<Option<ProjectSwitches>>,
    by_real_folder: HashMap<&'a Path, &'a Entry>,
    listing: Listing,
    /// By real folder.
    losses: HashMap<&'a Path, Loss>,
    connection: Connection,
    bad_links: Vec<BadLink>,
    /// The one skill that the user asks about.
    only: Option<&'a str>,
    /// The agent's MCP servers, each with its name.
    servers: Vec<(String, Value)>,
}

impl<'a> Exam<'a> {
    pub(super) fn new(
        view: &'a View,
        machine: &'a Machine,
        project: &'a Result<Option<ProjectSwitches>>,
        only: Option<&'a str>,
    ) -> Self {
        let agent = view.agent;
        let listing = agent.client().listing(&budget::listed(view), &view.switches);
        let losses = listing
            .losses
            .iter()
            .map(|(key, loss)| (view.entries[*key].real_folder.as_path(), *loss));
        Self {
            agent,
            machine,
            view,
            project,
            by_real_folder: view.entries.iter().map(|it| (it.real_folder.as_path(), it)).collect(),
            losses: losses.collect(),
            listing,
            connection: Connection::of(agent, &view.switches.settings, machine),
            bad_links: links::find(view),
            only,
            servers: setup::mcp_servers(agent, machine),
        }
    }

    pub(super) fn agent_report(&self, results: &[(&Subject, &Verdict)]) -> AgentReport {
        let mut problems =
            Vec::from_iter(self.connection.faults.iter().map(|it| it.problem.clone()));
        problems.extend_from_slice(&self.view.switches.problems);
        problems.extend(project::unreadable(self.project));
        problems.extend(setup::idle_rules(self.view));
        problems.extend(self.links_of_note(results).map(BadLink::problem));
        problems.extend(self.connection.partial_faults.iter().map(|it| it.problem.clone()));
        if let Some(hook_problem) = self.hook_problem() {
            problems.extend(self.agent.client().advice_without_hook(&self.listing, hook_problem));
        } else if results.iter().any(|(_, verdict)| verdict.status.needs_search()) {
            let (agent, machine) = (self.agent, self.machine);
            let obstacle = setup::search_obstacle(agent, machine, &self.view.switches.settings);
            problems.extend(obstacle.or_else(|| setup::search_prompt(agent, machine)));
        }
        // One setting may stop the hooks of both levels.
        let mut seen = BTreeSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        AgentReport {
            agent: self.agent,
            has_hook: self.has_hook(),
            hook: self.connection.status(),
            last_run: self.connection.last_run(self.agent, self.machine),
            doubts: self.connection.doubts.clone(),
            gain: self.only.is_none().then(|| self.gain(results)),
            loaded: self.view.loaded().count(),
            startup_tokens: self.listing.tokens,
            problems,
        }
    }

    pub(super) fn repairs(&self, results: &[(&Subject, &Verdict)]) -> Vec<Repair> {
        let faults = self.connection.faults.iter();
        let mut repairs = Vec::from_iter(faults.filter_map(|fault| fault.repair.clone()));
        repairs.extend(self.links_of_note(results).filter_map(|link| link.repair(self.machine)));
        for (skill, verdict) in results.iter().filter(|_| self.machine.has(self.agent)) {
            let repair = match verdict.problems.first().map(|problem| problem.kind) {
                _ if !matches!(skill.scope, Scope::Project | Scope::User) => None,
                Some(Problem::BOM) => Repair::remove_bom(&skill.file),
                Some(UNREAD_FOLDER) => self.link_into_root(skill),
                _ => None,
            };
            let name = skill.file.parent().and_then(Path::file_name).unwrap_or_default();
            let name = Some(name.to_string_lossy().into());
            repairs.extend(repair.map(|repair| Repair { skill: name, ..repair }));
        }
        repairs
    }

    /// Only for a skill in the folder that is meant for all agents, and that nothing keeps manual.
    fn link_into_root(&self, skill: &Subject) -> Option<Repair> {
        let folder = skill.file.parent().filter(|_| skill.is_offered)?;
        let shared = folder.parent().filter(|root| root.ends_with(folders::SHARED))?;
        let base = shared.ancestors().nth(2);
        let root = self.view.roots.iter().find(|root| root.path.ancestors().nth(2) == base)?;
        let name = folder.file_name()?;
        // A namesake in any root would shadow the link, or be shadowed by it.
        let is_free = self.namesake_of(skill).is_none()
            && self.view.roots.iter().all(|it| it.path.join(name).symlink_metadata().is_err());
        let target = path::relative(&path::real(&root.path), &path::real(shared).join(name));
        is_free.then(|| Repair::link(root.path.join(name), target))
    }

    /// The skill or command that the agent already has under a name that a link would take.
    fn namesake_of(&self, skill: &Subject) -> Option<&'a Entry> {
        let folder = skill.file.parent()?;
        let (entry, _) = self.view.loaded().find(|(_, reading)| {
            folder.file_name() == Some(reading.name.as_ref()) || reading.name == skill.name
        })?;
        Some(entry)
    }

    /// All the bad links, or those that concern the skill that the user asks about.
    fn links_of_note(&self, results: &[(&Subject, &Verdict)]) -> impl Iterator<Item = &BadLink> {
        self.bad_links.iter().filter(move |link| {
            let mut problems = results.iter().flat_map(|(_, verdict)| &verdict.problems);
            self.only
                .is_none_or(|name| link.is_for(name) || problems.any(|it| *it == link.problem()))
        })
    }

    fn gain(&self, results: &[(&Subject, &Verdict)]) -> Gain {
        let offered = results.iter().filter(|(skill, verdict)| match verdict.status {
            _ if self.project_against(skill).is_some() => false,
            // The hook reads the agent's own roots too.
            Status::Ok | Status::NameOnly | Status::Cut | Status::Omitted => true,
            Status::ByHook if self.entry_of(skill).is_some() => true,
            _ => {
                skill.is_offered
                    && self.view.switches.state(&skill.name, &skill.real_folder) == State::On
            }
        });
        Gain::of(self.view, self.machine, &self.listing, offered.map(|(_, it)| it.status))
    }

    pub(super) fn verdict(&self, skill: &Subject) -> Verdict {
        let Some(entry) = self.entry_of(skill) else { return self.verdict_on_unseen(skill) };
        if let Some(link) = self.bad_links.iter().find(|link| link.hides(&entry.file)) {
            return Verdict { status: Status::Dropped, problems: vec![link.problem()] };
        }
        let reading = match &entry.reading {
            Ok(reading) => reading,
            Err(problem) => {
                return Verdict { status: Status::Dropped, problems: vec![problem.clone()] };
            }
        };
        if let Some(problem) = self.disabling_rule(skill, &reading.name) {
            return Verdict { status: Status::Off, problems: vec![problem] };
        }

        let (status, cause_of_loss) = self.place_in_list(entry, reading);
        let mut problems = Vec::from_iter(cause_of_loss.map(|cause| self.budget_problem(cause)));
        if self.project_against(skill).is_some() {
            problems = vec![project::still_on(skill, self.view, self.machine)];
            return Verdict { status, problems };
        }
        problems.extend(self.disabled_in_savoir_only(skill, &reading.name));
        problems.extend(reading.misread.clone());
        let openai_yaml = OpenAiYaml::read(&skill.real_folder).ok().flatten();
        problems.extend(self.manual_only_elsewhere(entry));
        for dependency in openai_yaml.iter().flat_map(OpenAiYaml::dependencies) {
            problems.extend(self.missing_server(&dependency));
        }
        problems.extend(self.agent.client().advice_on_skill(self.machine, entry));
        Verdict { status, problems }
    }

    /// The project's switches, if they have the skill off.
    fn project_against(&self, skill: &Subject) -> Option<&ProjectSwitches> {
        let project = self.project.as_ref().ok()?.as_ref();
        project.filter(|it| it.is_off_by_name(&skill.plain_name, skill.scope))
    }

    fn hook_runs(&self) -> bool {
        self.hook_problem().is_none()
    }

    fn has_hook(&self) -> bool {
        let registration = self.agent.client().hook_registration(self.machine, Level::User);
        !matches!(registration, HookRegistration::Note { .. })
    }

    fn hook_problem(&self) -> Option<&Problem> {
        self.connection.faults.first().map(|fault| &fault.problem)
    }

    /// The link that was meant to show this skill to the agent.
    fn bad_link_to(&self, skill: &Subject) -> Option<&BadLink> {
        let file = Path::new(skill.real_folder.file_name()?).join(SKILL_FILE);
        let mut roots = self.view.roots.iter().filter(|root| root.scope == skill.scope);
        roots.find_map(|root| self.bad_links.iter().find(|it| it.hides(&root.path.join(&file))))
    }

    /// The skill as the agent finds it: its own folder, or else a copy at the top of a root.
    fn entry_of(&self, skill: &Subject) -> Option<&'a Entry> {
        if let Some(entry) = self.by_real_folder.get(skill.real_folder.as_path()) {
            return Some(entry);
        }
        let folder_name = skill.real_folder.file_name()?;
        self.view.roots.iter().find_map(|root| {
            let folder = fs::canonicalize(root.path.join(folder_name)).ok()?;
            let entry = self.by_real_folder.get(folder.as_path())?;
            is_copy(&folder, &skill.real_folder).then_some(*entry)
        })
    }

    fn verdict_on_unseen(&self, skill: &Subject) -> Verdict {
        if let Some(project) = self.project_against(skill).filter(|_| !skill.is_extra) {
            return Verdict { status: Status::Off, problems: vec![project::off(project)] };
        }
        if let Some(file) = skill.disabled_by.as_ref().filter(|_| skill.scope == Scope::Library) {
            let fix = format!("run `savoir enable {}` to have it back", skill.name);
            return Verdict { status: Status::Off, problems: vec![disabled(file, fix)] };
        }
        if let Some(verdict) = self.verdict_of_rules(skill) {
            return verdict;
        }
        if let Some(link) = self.bad_link_to(skill) {
            return Verdict { status: Status::Unseen, problems: vec![link.problem()] };
        }
        let id = self.agent.id();
        let fix = match skill.scope {
            _ if skill.is_extra => return Verdict { status: Status::Unseen, problems: Vec::new() },
            // A library is meant to be out of the agent's sight.
            Scope::Library if self.hook_runs() => {
                return Verdict { status: Status::ByHook, problems: Vec::new() };
            }
            // Once the hook is registered, connecting again is not what it lacks.
            Scope::Library => self.hook_problem().map(|it| it.fix.clone()).unwrap_or_default(),
            scope => match self.namesake_of(skill) {
                Some(entry) => format!(
                    "it has `{}` under that name; rename one of the two before you link the skill",
                    entry.file.display()
                ),
                None => format!(
                    "if savoir installed it, add it again with `--agent {id}`; or else link its \
                     folder into `{}`",
                    self.root_to_link_into(scope).display()
                ),
            },
        };
        let cause = format!("it does not read the folder `{}`", root_of(&skill.file).display());
        Verdict { status: Status::Unseen, problems: vec![Problem::new(UNREAD_FOLDER, cause, fix)] }
    }

    /// savoir obeys the agent's rules for a library skill too, though the agent never sees one.
    fn verdict_of_rules(&self, skill: &Subject) -> Option<Verdict> {
        if skill.scope != Scope::Library {
            return None;
        }
        if let Some(problem) = self.disabling_rule(skill, &skill.plain_name) {
            return Some(Verdict { status: Status::Off, problems: vec![problem] });
        }
        let state = self.view.switches.state(&skill.plain_name, &skill.real_folder);
        (state == State::Manual).then(|| Verdict { status: Status::Manual, problems: Vec::new() })
    }

    /// For a skill that the agent has on, though `disable` covers it: the agent has another name
    /// for it in this folder, or came later.
    fn disabled_in_savoir_only(&self, skill: &Subject, name: &str) -> Option<Problem> {
        let file = skill.disabled_by.as_ref();
        let file = file.filter(|it| **it == self.machine.locations.settings_file())?;
        let cause = format!(
            "it is disabled in `{}`, and savoir does not offer it, but the agent has it on, as \
             `{name}`",
            file.display()
        );
        let fix =
            "run `savoir disable` on it here; if another skill has that name, rename one first";
        Some(Problem::new(Problem::AGENT_LIMIT, cause, fix))
    }

    fn root_to_link_into(&self, scope: Scope) -> &Path {
        let scope = if scope == Scope::Project { Scope::Project } else { Scope::User };
        let root = self.view.roots.iter().find(|root| root.scope == scope);
        root.map_or(Path::new(""), |root| &root.path)
    }

    fn disabling_rule(&self, skill: &Subject, name: &str) -> Option<Problem> {
        let rule = self.view.switches.rule_for(name, &skill.real_folder)?;
        (rule.state == State::Off).then(|| {
            // `enable` takes out only the veto that `disable` writes, for a plugin's skill.
            let fix = match rule.is_veto && !skill.is_extra {
                true => "remove the rule that denies it from that file to have it back".into(),
                false => project::undoing(rule, &skill.name, self.agent, self.machine),
            };
            disabled(&rule.file, fix)
        })
    }

    /// How much of a skill the agent's list shows, and why that is a loss, if it is one.
    fn place_in_list(&self, entry: &Entry, reading: &Reading) -> (Status, Option<&'static str>) {
        if entry.state == State::Manual {
            return (Status::Manual, None);
        }
        if self.view.switches.hides_list() {
            if self.hook_runs() {
                return (Status::ByHook, None);
            }
            let cause = match self.has_hook() {
                true => "its list is hidden, and savoir's hook is not running",
                false => "its list is hidden, and its model cannot search with savoir",
            };
            return (Status::Omitted, Some(cause));
        }
        if reading.description.is_none() {
            return (Status::Omitted, Some("it lists no skill that lacks a description"));
        }
        match self.losses.get(entry.real_folder.as_path()) {
            Some(Loss::Omitted) => {
                (Status::Omitted, Some("its budget leaves the skill out of the list"))
            }
            Some(Loss::Shortened) => (Status::Cut, Some("its budget cuts the description")),
            Some(Loss::Description) => (Status::NameOnly, Some("its budget drops the description")),
            // That is so for every skill, and is told once, of the agent.
            Some(Loss::NamesOnly) => (Status::NameOnly, None),
            None => (Status::Ok, None),
        }
    }

    fn budget_problem(&self, cause: &str) -> Problem {
        let fix = match self.hook_problem() {
            Some(problem) => {
                format!("{}, or disable the skills that you do not use", problem.fix)
            }
            None => "savoir's hook offers it when a request needs it; \
                     `savoir connect --hide-list` saves the list's cost"
                .into(),
        };
        Problem::new(Problem::BUDGET, cause, fix)
    }

    /// The author made the skill manual-only, in a way that this agent does not read.
    fn manual_only_elsewhere(&self, entry: &Entry) -> Option<Problem> {
        if entry.state != State::On {
            return None;
        }
        let policy = Policy::read(&entry.real_folder);
        let is_manual =
            policy.is_manual || Document::read(&entry.file).is_ok_and(|it| it.is_manual());
        let fix = self.agent.facts().manual_only_fix.unwrap_or(
            "it has no manual-only switch; disable the skill there if it must never start unasked",
        );
        let mut cause = String::from("the skill is manual-only elsewhere, and automatic here");
        if let Some(fault) = policy.fault.filter(|_| policy.is_manual) {
            cause += &format!(" (`{}`: {})", openai::FILE, fault.message);
        }
        is_manual.then(|| Problem::new("manual-only", cause, fix))
    }

    fn missing_server(&self, dependency: &Dependency<'_>) -> Option<Problem> {
        let is_configured = self.servers.iter().any(|(name, server)| {
            name.eq_ignore_ascii_case(dependency.value)
                || dependency.url.is_some_and(|url| has_url(server, url))
        });
        (dependency.kind == "mcp" && !is_configured).then(|| {
            Problem::new(
                "mcp-dependency",
                format!("the MCP server `{}` is not configured", dependency.value),
                format!("add it with `{} mcp add`", self.agent.facts().program),
            )
        })
    }
}

fn disabled(file: &Path, fix: String) -> Problem {
    Problem::new(Problem::DISABLED, format!("it is disabled in `{}`", file.display()), fix)
}

fn has_url(server: &Value, url: &str) -> bool {
    server["url"] == url || server["httpUrl"] == url
}

/// The folder that looks like the root of this `SKILL.md`.
fn root_of(file: &Path) -> &Path {
    let named_skills = file.ancestors().find(|folder| folder.ends_with("skills"));
    named_skills.or(file.ancestors().nth(2)).unwrap_or(file)
}
