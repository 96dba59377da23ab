use serde_json::json;

use super::{Chat, age, lines, skill, with_two_skills};
use crate::sandbox::Sandbox;

/// `knots` is used here, `bread` elsewhere, and `falcon` nowhere.
fn with_history(days: impl Iterator<Item = usize>) -> Sandbox {
    let sandbox = with_two_skills();
    sandbox.skill("~/.claude/skills/falcon", "Trains a falcon to the lure.");
    for (number, day) in days.enumerate() {
        Chat::new(&sandbox, &number.to_string(), day).prompt("rig it").load("knots").save(&sandbox);
    }
    let elsewhere = Chat::new(&sandbox, "elsewhere", 1).in_folder(&sandbox.path("../bakery"));
    elsewhere.prompt("bake a sourdough loaf").load("bread").save(&sandbox);
    age(&sandbox, "~/.claude/skills");
    sandbox
}

fn commands(sandbox: &Sandbox) -> String {
    sandbox.ok(&["stats", "--commands"]).stdout
}

#[test]
fn the_advice_runs_as_printed_and_saves_what_it_says() {
    let sandbox = with_history(1..=20);
    let report = sandbox.json(&["stats"]);
    assert_eq!(skill(&report, "falcon")["status"], "unused");
    let expected = [
        "savoir connect claude-code",
        "savoir move falcon --to library",
        "savoir disable --project bread",
    ];
    assert_eq!(report["commands"], json!(expected));
    // A filter hides uses, and so must not change the advice.
    let filtered = sandbox.json(&["stats", "--project", "--since", "2026-03-02"]);
    assert_eq!(filtered["advice"], report["advice"]);

    let tokens = || {
        let doctor = sandbox.json(&["doctor", "--agent", "claude-code"]);
        doctor["agents"][0]["startup_tokens"].as_u64().unwrap()
    };
    sandbox.ok(&["connect", "claude-code"]);
    for advice in report["advice"].as_array().unwrap() {
        let before = tokens();
        sandbox.ok(&Vec::from_iter(advice["command"].as_str().unwrap().split(' ').skip(1)));
        assert_eq!(advice["tokens_saved"], json!({"claude-code": before - tokens()}));
    }
    assert_eq!(commands(&sandbox), "");
}

#[test]
fn thin_evidence_gives_no_advice() {
    let few_sessions = with_history([1, 10, 20, 28].into_iter());
    let few_days = with_history([1, 2, 3].into_iter().cycle().take(30));
    let new_skills = with_history(1..=20);
    new_skills.skill("~/.claude/skills/tea", "Brews tea.");
    for sandbox in [few_sessions, few_days, new_skills] {
        let report = sandbox.json(&["stats"]);
        assert_eq!(skill(&report, "falcon")["status"], "too new");
        assert_eq!(report["commands"], json!([]));
    }
}

#[test]
fn what_a_used_skill_requires_stays_and_so_do_the_teams_skills_and_namesakes() {
    let sandbox = with_history(1..=20);
    sandbox.skill("~/.claude/skills/knots", "Ties knots.\nmetadata:\n  requires: falcon");
    sandbox.skill(".claude/skills/release", "Cuts a release.");
    sandbox.skill(".claude/skills/bread", "Another skill.");
    age(&sandbox, ".claude/skills");
    assert_eq!(skill(&sandbox.json(&["stats"]), "release")["status"], "unused");
    assert_eq!(commands(&sandbox), "");
}

#[test]
fn a_transcript_that_cannot_be_read_stops_the_advice() {
    for file in ["~/.codex/sessions/rollout.jsonl.zst", "~/.local/share/opencode/opencode.db"] {
        let sandbox = with_history(1..=20);
        sandbox.write(file, "something else entirely");
        sandbox.ok(&["stats"]).says("cannot read").prints("knots");
        assert_eq!(commands(&sandbox), "");
    }
}

#[test]
fn a_skill_is_judged_by_the_agents_that_list_it_and_kept_from_a_library_that_serves_them_badly() {
    let sandbox = with_history(1..=20);
    sandbox.skill("~/.agents/skills/tea", "Brews tea.");
    age(&sandbox, "~/.agents/skills");
    let gemini_session = |day: usize| {
        let time = format!("2026-03-{day:02}T10:00:00Z");
        let prompt = json!({"id": "1", "timestamp": time, "type": "user", "content": "hello"});
        sandbox.write(&format!("~/.gemini/tmp/x/chats/session-{day}.jsonl"), lines(&[prompt]));
    };
    gemini_session(1);
    assert_eq!(skill(&sandbox.json(&["stats"]), "tea")["status"], "too new");
    (2..=20).for_each(gemini_session);
    assert_eq!(skill(&sandbox.json(&["stats"]), "tea")["status"], "unused");
    assert!(!commands(&sandbox).contains("tea"));
}
