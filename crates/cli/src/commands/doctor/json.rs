//! The report, for a script.

use std::time::UNIX_EPOCH;

use savoir_clients::doctor::{AgentReport, Gain, HookStatus, LastRun, Report, SkillReport};
use serde_json::{Value, json};

use super::fix::Fix;

pub(super) fn of(report: &Report, fixes: &[Fix]) -> Value {
    let skills = report.skills.iter().map(|skill| skill_to_json(skill, &report.agents));
    json!({
        "agents": report.agents.iter().map(agent_to_json).collect::<Value>(),
        "skills": skills.collect::<Value>(),
        "fixes": fixes.iter().map(fix_to_json).collect::<Value>(),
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
        "hook": report.hook_word(),
        "last_run": last_run_to_json(&report.last_run),
        "gain": report.gain.as_ref().map(gain_to_json),
    })
}

fn last_run_to_json(last_run: &LastRun) -> Option<Value> {
    let run = last_run.run()?;
    Some(json!({
        "time": run.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "project": run.project.to_string_lossy(),
        "current": matches!(last_run, LastRun::Current(_)),
    }))
}

fn gain_to_json(gain: &Gain) -> Value {
    json!({
        "little": gain.is_little(),
        "described": gain.described,
        "named": gain.named,
        "missing": gain.missing,
        "tokens": gain.tokens,
    })
}

fn fix_to_json(fix: &Fix) -> Value {
    json!({"summary": fix.repair.summary, "diff": fix.diff, "applied": fix.is_applied})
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
