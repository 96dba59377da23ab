use std::collections::BTreeMap;

use savoir_clients::Agent;
use savoir_serve::stats::{Action, Advice, Coverage, Report, Score, SkillStats};
use serde_json::{Value, json};

use super::timestamp;

pub(super) fn of(report: &Report) -> Value {
    let Report { replay, searches, skipped, .. } = report;
    json!({
        "skills": report.skills.iter().map(skill).collect::<Value>(),
        "agents": report.agents.iter().map(coverage).collect::<Value>(),
        "replay": {
            "loads": replay.total().loads,
            "offered": replay.total().offered,
            "by_model": score(replay.by_model),
            "by_user": score(replay.by_user),
            "after_an_offer": replay.after_an_offer,
        },
        "searches": {"count": searches.count, "followed": searches.followed},
        "advice": report.plan.advice.iter().map(advice).collect::<Value>(),
        "commands": report.plan.commands(),
        "skipped": {"damaged": skipped.damaged, "unknown": skipped.unknown},
        "unreadable": report.unreadable.iter().map(|error| error.to_string()).collect::<Value>(),
    })
}

fn skill(skill: &SkillStats) -> Value {
    let usage = &skill.usage;
    json!({
        "name": skill.name,
        "loads": usage.loads(),
        "last_used": usage.last_used.map(|time| timestamp(time).to_string()),
        "status": skill.standing.as_str(),
        "by_user": usage.by_user,
        "by_model": usage.by_model,
        "by_hook": usage.by_hook,
        "projects": usage.projects().iter().map(|it| it.to_string_lossy()).collect::<Value>(),
        "agents": usage.agents.iter().map(|agent| agent.id()).collect::<Value>(),
        "tokens": by_agent(&skill.tokens),
        "offers": usage.offers,
        "ignored": skill.is_ignored(),
        "missed": skill.missed,
    })
}

fn coverage(coverage: &Coverage) -> Value {
    json!({
        "agent": coverage.agent.id(),
        "sessions": coverage.sessions,
        "oldest": timestamp(coverage.oldest).to_string(),
    })
}

fn score(score: Score) -> Value {
    json!({"loads": score.loads, "offered": score.offered})
}

fn advice(advice: &Advice) -> Value {
    json!({
        "action": match advice.action {
            Action::MoveToLibrary => "move",
            Action::DisableHere => "disable",
        },
        "skills": advice.skills,
        "command": advice.command(),
        "tokens_saved": by_agent(&advice.tokens_saved),
    })
}

fn by_agent(numbers: &BTreeMap<Agent, usize>) -> Value {
    numbers.iter().map(|(agent, number)| (agent.id(), *number)).collect()
}
