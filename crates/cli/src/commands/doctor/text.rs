//! The report, for a person.

use std::collections::BTreeMap;

use savoir_clients::doctor::{AgentReport, Gain, HookStatus, LastRun, Report, SkillReport, Status};
use savoir_clients::{Agent, Problem};
use savoir_skill::text::{count, one_line, some_of};

use crate::ui::{self, ago};

/// `rows` is the most skills that the table shows.
pub(super) fn print(report: &Report, rows: usize) {
    let header = ["AGENT", "HOOK LAST RAN", "HOOK", "SKILLS", "TOKENS AT START-UP", "RULES OF"];
    ui::table(&header, report.agents.iter().map(agent_row));
    report.agents.iter().filter(|agent| agent.is_unconfirmed()).for_each(print_unconfirmed);
    print_skills(report, rows);
    print_problems(report);
    print_gains(report);
}

fn agent_row(report: &AgentReport) -> Vec<String> {
    let last_run = match &report.last_run {
        _ if !report.has_hook => "has no hook".into(),
        LastRun::Never => "never".into(),
        LastRun::Elsewhere(_) => "never in this project".into(),
        LastRun::Outdated(run, _) => format!("{}, before an edit", ago(run.time)),
        LastRun::Current(run) => ago(run.time),
    };
    vec![
        report.agent.to_string(),
        last_run,
        report.hook_word().into(),
        report.loaded.to_string(),
        report.startup_tokens.to_string(),
        report.agent.checked_version().into(),
    ]
}

fn print_unconfirmed(report: &AgentReport) {
    let history = match &report.last_run {
        LastRun::Elsewhere(run) => {
            format!("in this project; it ran in `{}` {}", run.project.display(), ago(run.time))
        }
        LastRun::Outdated(_, file) => format!("here since `{}` changed", file.display()),
        LastRun::Never | LastRun::Current(_) => "yet".into(),
    };
    let (agent, history) = (report.agent, one_line(&history));
    ui::line(format!("\n{agent}: savoir's hook is registered, and has not run {history}"));
    ui::line("  next: send a prompt in a new session, then run `savoir doctor` again");
    if !report.doubts.is_empty() {
        ui::line(format!("  if it still has not, check {}", one_line(&report.doubts.join("; "))));
    }
}

/// For each agent that is not connected. One whose hook has a fault has its next step already.
fn print_gains(report: &Report) {
    for AgentReport { agent, hook, gain, .. } in &report.agents {
        if let Some(gain) = gain.as_ref().filter(|_| *hook == HookStatus::Absent) {
            ui::line(format!("\n{agent}: connecting would gain {}", in_words(gain)));
        }
    }
}

fn in_words(gain: &Gain) -> String {
    if gain.skills() == 0 {
        return "nothing yet: there is no skill to offer".into();
    }
    let shares = [
        (gain.missing, "does not hear of"),
        (gain.named, "lacks all or part of the description of"),
        (gain.described, "already has the whole description of"),
    ];
    let shares = shares.iter().filter(|(number, _)| *number > 0);
    let shares = Vec::from_iter(shares.map(|(number, what)| format!("{what} {number}")));
    let verdict = match gain.missing + gain.named {
        _ if gain.is_little() => "little".into(),
        0 => "only context".into(),
        skills => format!("a way to find {}", count(skills, "skill")),
    };
    let total = count(gain.skills(), "skill");
    let mut text = format!("{verdict}\n  of {total}, its model {}", shares.join(", and "));
    if gain.saves_context() {
        text +=
            &format!("\n  `--hide-list` would save about {} tokens a conversation", gain.tokens);
    }
    text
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
    ui::table(&header, shown.into_iter().map(|skill| skill_row(skill, &report.agents)));
    if hidden > 0 {
        ui::line(format!("… and {}, which --all shows", count(hidden, "more skill")));
    }
}

fn skill_row(skill: &SkillReport, agents: &[AgentReport]) -> Vec<String> {
    let mut row = vec![skill.name.clone()];
    row.extend(skill.verdicts.iter().zip(agents).map(|(verdict, agent)| match verdict.status {
        Status::ByHook if !agent.has_hook => "by search".into(),
        status => status.as_str().into(),
    }));
    row
}

/// One problem is told once, however many skills have it.
fn print_problems(report: &Report) {
    for (position, AgentReport { agent, problems, .. }) in report.agents.iter().enumerate() {
        let mut skills_with: BTreeMap<&Problem, Vec<&str>> = BTreeMap::new();
        for (skill, verdict) in report.verdicts_of(position) {
            for problem in &verdict.problems {
                skills_with.entry(problem).or_default().push(&skill.name);
            }
        }
        for problem in problems.iter().filter(|problem| !skills_with.contains_key(problem)) {
            print_problem(*agent, problem, &[]);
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
