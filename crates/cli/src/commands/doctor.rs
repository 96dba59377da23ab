use std::collections::BTreeMap;

use savoir_clients::doctor::{self, AgentReport, HookStatus, Report, SkillReport};
use savoir_clients::{Agent, Problem};
use savoir_runtime::Runtime;
use savoir_skill::text::{count, one_line, some_of};
use savoir_system::{Error, ErrorKind, Result};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::{Exit, installing, ui};

const ROWS: usize = 40;

/// Show which agent sees which skill, with the cause and the fix of each gap
///
/// Exits with 1 when there is a gap, other than a skill that you disabled or a cut that the hook
/// makes up for.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this skill: a name, `scope:name` or a path
    skill: Option<String>,
    /// Only this agent; repeatable [default: those on this machine, or all]
    #[arg(short, long = "agent", value_name = "AGENT")]
    agents: Vec<Agent>,
    /// Show every skill, however many there are
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let runtime = Runtime::load(&machine.options()?);
    let report = doctor::examine(machine, &runtime, &args.agents, args.skill.as_deref());
    if let Some(name) = &args.skill
        && report.skills.is_empty()
    {
        explain_absence(name, &runtime, environment)?;
    }
    if args.json {
        ui::json(&to_json(&report));
    } else {
        print_agents(&report);
        print_skills(&report, if args.all { usize::MAX } else { ROWS });
        print_problems(&report);
    }
    Ok(Exit::findings_if(report.needs_attention()))
}

/// A name that the report lacks is either that of a built-in skill, or an error.
fn explain_absence(name: &str, runtime: &Runtime, environment: &Environment) -> Result<()> {
    let skill =
        runtime.find(name).map_err(|error| not_yet_synced(name, environment).unwrap_or(error))?;
    let id = skill.id();
    ui::message(format!("`{id}` is built into savoir, and reaches agents through its hook"));
    Ok(())
}

fn not_yet_synced(name: &str, environment: &Environment) -> Option<Error> {
    for (global, command) in [(false, "savoir sync"), (true, "savoir sync --global")] {
        let workspace = installing::open(environment, global, savoir_install::Access::Read);
        if workspace.is_ok_and(|workspace| workspace.is_locked(name)) {
            let message = format!("`{name}` is locked, and not installed");
            let error = Error::new(ErrorKind::NotFound, message);
            return Some(error.with_hint(format!("run `{command}`")));
        }
    }
    None
}

fn print_agents(report: &Report) {
    let header = ["AGENT", "RULES OF", "HOOK", "SKILLS", "TOKENS AT START-UP"];
    ui::table(&header, report.agents.iter().map(agent_row));
}

fn agent_row(report: &AgentReport) -> Vec<String> {
    let hook = match report.hook {
        HookStatus::Connected => "connected",
        HookStatus::Absent => "no",
        HookStatus::Broken => "broken",
        HookStatus::Untrusted => "untrusted",
        HookStatus::Off => "off",
    };
    vec![
        report.agent.to_string(),
        report.agent.checked_version().into(),
        hook.into(),
        report.loaded.to_string(),
        report.startup_tokens.to_string(),
    ]
}

fn print_skills(report: &Report, limit: usize) {
    if report.skills.is_empty() {
        return;
    }
    let mut shown: Vec<&SkillReport> = report.skills.iter().collect();
    let hidden = shown.len().saturating_sub(limit);
    if hidden > 0 {
        // The few rows go first to the skills that have something to mend.
        shown.sort_by_key(|skill| !skill.has_own_problem());
        shown.truncate(limit);
    }
    let mut header = vec!["SKILL"];
    header.extend(report.agents.iter().map(|it| it.agent.id()));
    ui::line("");
    ui::table(&header, shown.into_iter().map(skill_row));
    if hidden > 0 {
        ui::line(format!("… and {}, which --all shows", count(hidden, "more skill")));
    }
}

fn skill_row(skill: &SkillReport) -> Vec<String> {
    let mut row = vec![skill.name.clone()];
    row.extend(skill.verdicts.iter().map(|verdict| verdict.status.as_str().into()));
    row
}

/// One problem is told once, however many skills have it.
fn print_problems(report: &Report) {
    for (position, AgentReport { agent, problems, .. }) in report.agents.iter().enumerate() {
        for problem in problems {
            print_problem(*agent, problem, &[]);
        }
        let mut skills_with: BTreeMap<&Problem, Vec<&str>> = BTreeMap::new();
        for (skill, verdict) in report.verdicts_of(position) {
            for problem in &verdict.problems {
                skills_with.entry(problem).or_default().push(&skill.name);
            }
        }
        for (problem, skills) in skills_with {
            print_problem(*agent, problem, &skills);
        }
    }
}

fn print_problem(agent: Agent, problem: &Problem, skills: &[&str]) {
    ui::line(format!("\n{agent}: {}", one_line(&problem.cause)));
    if !skills.is_empty() {
        ui::line(format!("  for: {}", some_of(skills)));
    }
    ui::line(format!("  fix: {}", one_line(&problem.fix)));
}

fn to_json(report: &Report) -> Value {
    let skills = report.skills.iter().map(|skill| skill_to_json(skill, &report.agents));
    json!({
        "agents": report.agents.iter().map(agent_to_json).collect::<Value>(),
        "skills": skills.collect::<Value>(),
    })
}

fn agent_to_json(report: &AgentReport) -> Value {
    json!({
        "agent": report.agent.id(),
        "checked_version": report.agent.checked_version(),
        "connected": report.hook == HookStatus::Connected,
        "skills": report.loaded,
        "startup_tokens": report.startup_tokens,
        "gaps": report.problems,
    })
}

fn skill_to_json(skill: &SkillReport, agents: &[AgentReport]) -> Value {
    let verdicts = agents.iter().zip(&skill.verdicts).map(|(report, verdict)| {
        let verdict = json!({
            "status": verdict.status.as_str(),
            "gaps": verdict.problems,
        });
        (report.agent.id(), verdict)
    });
    json!({
        "name": skill.name,
        "path": skill.file.to_string_lossy(),
        "agents": verdicts.collect::<Value>(),
    })
}
