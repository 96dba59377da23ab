use savoir_clients::history::Time;
use savoir_serve::stats::{
    Action, Advice, LEAST_DAYS, LEAST_SESSIONS, Report, SkillStats, Standing,
};
use savoir_skill::text::{count, some_of};

use super::timestamp;
use crate::ui::{self, BOLD};

const BAR_WIDTH: usize = 10;
const SHOWN_PROJECTS: usize = 2;
const SHOWN_ERRORS: usize = 3;
/// A command with more names would push the report off the screen.
const SHOWN_NAMES: usize = 60;
/// Of fewer loads, a percentage would claim too much.
const LOADS_FOR_PERCENT: usize = 20;

pub(super) fn warn_of_unread(report: &Report) {
    report.unreadable.iter().take(SHOWN_ERRORS).for_each(ui::warning);
    if let more @ 1.. = report.unreadable.len().saturating_sub(SHOWN_ERRORS) {
        ui::warning(format!("and {} cannot be read", count(more, "more transcript")));
    }
    let (damaged, unknown) = (report.skipped.damaged, report.skipped.unknown);
    if damaged + unknown > 0 {
        let lines = count(damaged + unknown, "line");
        ui::message(format!("skipped {lines}: {damaged} cut or damaged, {unknown} unknown"));
    }
}

pub(super) fn print(report: &Report, is_filtered: bool) {
    let used = Vec::from_iter(report.skills.iter().filter(|it| it.standing == Standing::Used));
    if report.agents.is_empty() && used.is_empty() {
        return ui::message(match is_filtered {
            true => "no session matches; try without `--since` or `--project`",
            false => "no agent has kept a conversation on this machine yet",
        });
    }
    for kept in &report.agents {
        let sessions = count(kept.sessions, "session");
        ui::line(format!("{}: {sessions} since {}", kept.agent, date(kept.oldest)));
    }
    ui::line("");
    match used.first() {
        Some(most_used) => ui::table(
            &["SKILL", "LOADS", "", "YOU", "MODEL", "HOOK", "LAST", "TOKENS", "PROJECTS"],
            used.iter().map(|skill| row(skill, most_used.usage.loads())),
        ),
        None => ui::line("No skill was loaded."),
    }
    section("Not used", &not_used(report));
    section("Routing", &routing(report));
    section("What to do", &what_to_do(report));
}

fn section(title: &str, lines: &[String]) {
    if !lines.is_empty() {
        ui::styled(format!("\n{BOLD}{title}{BOLD:#}"));
        lines.iter().for_each(|line| ui::line(format!("  {line}")));
    }
}

fn date(time: Time) -> String {
    timestamp(time).strftime("%Y-%m-%d").to_string()
}

fn row(skill: &SkillStats, most_loads: usize) -> Vec<String> {
    let usage = &skill.usage;
    let projects = usage.projects();
    let names =
        projects.iter().take(SHOWN_PROJECTS).map(|it| it.file_name().unwrap_or(it.as_ref()));
    let mut shown = Vec::from_iter(names.map(|name| name.to_string_lossy())).join(", ");
    if let more @ 1.. = projects.len().saturating_sub(SHOWN_PROJECTS) {
        shown += &format!(" +{more}");
    }
    vec![
        skill.name.clone(),
        usage.loads().to_string(),
        "█".repeat((usage.loads() * BAR_WIDTH).div_ceil(most_loads)),
        usage.by_user.to_string(),
        usage.by_model.to_string(),
        usage.by_hook.to_string(),
        usage.last_used.map(date).unwrap_or_default(),
        skill.most_tokens().to_string(),
        shown,
    ]
}

fn not_used(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    let too_new =
        format!("too new to judge (under {LEAST_SESSIONS} sessions or {LEAST_DAYS} days)");
    for (standing, words) in [(Standing::Unused, "unused"), (Standing::TooNew, &too_new)] {
        let mut skills = Vec::from_iter(report.skills.iter().filter(|it| it.standing == standing));
        skills.sort_by_key(|skill| std::cmp::Reverse(skill.most_tokens()));
        let names = Vec::from_iter(skills.iter().map(|skill| skill.name.as_str()));
        if !names.is_empty() {
            lines.push(format!("{} {words}: {}", names.len(), some_of(&names)));
        }
    }
    let ignored = counted(report, |skill| if skill.is_ignored() { skill.usage.offers } else { 0 });
    lines.extend(ignored.map(|names| format!("Offered, and always ignored: {names}")));
    lines
}

/// `pdf (3), forms (1)`, for the skills whose number is not 0.
fn counted(report: &Report, number_of: impl Fn(&SkillStats) -> usize) -> Option<String> {
    let mut skills = Vec::from_iter(report.skills.iter().filter(|skill| number_of(skill) > 0));
    skills.sort_by_key(|skill| std::cmp::Reverse(number_of(skill)));
    let names = Vec::from_iter(skills.iter().map(|it| format!("{} ({})", it.name, number_of(it))));
    (!names.is_empty()).then(|| some_of(&names))
}

fn routing(report: &Report) -> Vec<String> {
    let (Report { replay, searches, .. }, total) = (report, report.replay.total());
    let mut lines = Vec::new();
    if total.loads > 0 {
        let percent = match total.loads >= LOADS_FOR_PERCENT {
            true => format!(" ({}%)", (100 * total.offered + total.loads / 2) / total.loads),
            false => String::new(),
        };
        lines.push(format!(
            "From your words alone, savoir would have offered the skill for {} of {}{percent}.",
            total.offered,
            count(total.loads, "load"),
        ));
    }
    if replay.after_an_offer > 0 {
        lines.push(format!("{} of those loads followed its own offer.", replay.after_an_offer));
    }
    if let Some(names) = counted(report, |skill| skill.missed) {
        lines.push(format!("Called by hand, where it would have missed: {names}"));
    }
    lines.push(match searches.count {
        0 => "The model never searched the skills.".into(),
        times => format!(
            "The model searched {}, and loaded what it found after {}.",
            count(times, "time"),
            searches.followed,
        ),
    });
    lines
}

fn what_to_do(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if !report.plan.to_connect.is_empty() {
        lines.push("Connect first, since only a connected agent finds the library:".into());
        lines.extend(report.plan.connect_commands().map(|command| format!("  {command}")));
    }
    for advice in &report.plan.advice {
        let skills = count(advice.skills.len(), "skill");
        let what = match advice.action {
            Action::MoveToLibrary => format!("Move {skills} that you never use to the library"),
            Action::DisableHere => {
                format!("Switch off {skills} that you never use in this project")
            }
        };
        lines.push(format!("{what}. {}:", saving(advice)));
        lines.push(match advice.skills.len() > SHOWN_NAMES {
            true => "  `savoir stats --commands` prints the command, with every name".into(),
            false => format!("  {}", advice.command()),
        });
    }
    if report.skills.iter().any(|skill| skill.missed > 0) {
        lines.push("Teach routing a request that it missed:".into());
        lines.push("  savoir teach NAME \"REQUEST\"".into());
    }
    if report.skills.iter().any(SkillStats::is_ignored) {
        lines.push("Teach it a request that an ignored skill is not for:".into());
        lines.push("  savoir teach --not NAME \"REQUEST\"".into());
    }
    if !report.unreadable.is_empty() {
        lines.push("No skill is advised against while some transcripts cannot be read.".into());
    } else if lines.is_empty() {
        lines.push("Nothing for now.".into());
    }
    lines
}

fn saving(advice: &Advice) -> String {
    let saved = advice.tokens_saved.iter().filter(|(_, tokens)| **tokens > 0);
    let saved = saved.map(|(agent, tokens)| format!("{} in {agent}", count(*tokens, "token")));
    match Vec::from_iter(saved).join(", ") {
        saved if saved.is_empty() => "That leaves more of the list to the others".into(),
        saved => format!("Each session saves {saved}"),
    }
}
