use serde_json::json;

use super::{Chat, lines, loads, skill, with_two_skills};
use crate::sandbox::Sandbox;

const CACHE: &str = "~/.cache/savoir/history";

#[test]
fn each_load_counts_once_with_who_made_it_when_and_where() {
    let sandbox = with_two_skills();
    let first = Chat::new(&sandbox, "a", 1)
        .prompt("rig the boat")
        .load("knots")
        .call("Skill", json!({"skill": "bread"}), Err("Permission denied"))
        .command("clear", "")
        .by_hand("knots", "")
        .by_hand("gone-since", "")
        .save(&sandbox);
    // A fork starts with the same rows, and a subagent has a file of its own.
    Chat { id: "fork".into(), ..first }.prompt("and a loaf").load("bread").save(&sandbox);
    let subagent =
        Chat::new(&sandbox, "a/subagents/agent-1", 2).in_folder(&sandbox.path("../other"));
    subagent.prompt("help").load("knots").save(&sandbox);

    let report = sandbox.json(&["stats"]);
    assert_eq!(loads(&report), "knots 3, bread 1, gone-since 1");
    let knots = skill(&report, "knots");
    assert_eq!((&knots["by_user"], &knots["by_model"]), (&json!(1), &json!(2)));
    assert_eq!(knots["last_used"], "2026-03-02T10:01:00Z");
    assert_eq!(knots["projects"], json!([sandbox.project, sandbox.path("../other")]));
    assert_eq!(knots["tokens"], json!({"claude-code": 19}));
    assert_eq!(report["agents"][0]["sessions"], 2);

    assert_eq!(loads(&sandbox.json(&["stats", "--project"])), "knots 2, bread 1, gone-since 1");
    assert_eq!(loads(&sandbox.json(&["stats", "--since", "2026-03-02"])), "knots 1");
    assert_eq!(loads(&sandbox.json(&["stats", "--since", "1h"])), "");
    assert_eq!(loads(&sandbox.json(&["stats", "--since", "5000w"])), loads(&report));
    sandbox.run(&["stats", "--since", "lately"]).exits(2).says("`7d`");
}

#[test]
fn a_file_that_is_read_in_parts_is_one_load_and_one_that_is_edited_is_none() {
    let sandbox = with_two_skills();
    let part = |lines: &str| json!({"command": format!("sed -n {lines}p skills/knots/SKILL.md")});
    let bread = json!({"file_path": "/skills/bread/SKILL.md"});
    Chat::new(&sandbox, "a", 1)
        .prompt("rig the boat, and mend the typo")
        .call("Bash", part("1,200"), Ok(""))
        .call("Bash", part("201,400"), Ok(""))
        .call("Read", bread.clone(), Ok(""))
        .call("Edit", bread, Ok(""))
        .call("Bash", json!({"command": "git log"}), Ok("<skill_content name=\"bread\">"))
        .save(&sandbox);
    assert_eq!(loads(&sandbox.json(&["stats"])), "knots 1");
}

#[test]
fn a_message_that_is_written_again_counts_once() {
    let sandbox = Sandbox::new();
    let message = |id: &str, call: &str, status: &str| {
        let args = json!({"name": "knots"});
        let call = json!({"id": call, "name": "activate_skill", "args": args, "status": status});
        json!({"id": id, "type": "gemini", "content": "", "toolCalls": [call]})
    };
    let rows = [
        json!({"id": "1", "type": "user", "content": [{"text": "rig the boat"}]}),
        message("2", "activate_skill__1", "scheduled"),
        message("2", "activate_skill__1", "success"),
        json!({"$set": {"lastUpdated": "2026-03-01T10:00:00Z"}}),
        message("2", "activate_skill__1", "success"),
        message("3", "activate_skill__2", "cancelled"),
        message("4", "activate_skill-1772359200000-1f", "success"),
    ];
    // With no time, the same id in another file is another message.
    for session in ["a", "b"] {
        sandbox.write(&format!("~/.gemini/tmp/boat/chats/session-{session}.jsonl"), lines(&rows));
    }
    let boat = sandbox.path("../boat");
    let projects = json!({"projects": {boat.to_str().unwrap(): "boat"}});
    sandbox.write("~/.gemini/projects.json", projects.to_string());
    let report = sandbox.json(&["stats"]);
    assert_eq!(loads(&report), "knots 4");
    assert_eq!(skill(&report, "knots")["by_user"], 2);
    assert_eq!(skill(&report, "knots")["projects"], json!([boat]));
}

#[test]
fn a_subagent_that_inherits_a_load_does_not_repeat_it() {
    let sandbox = Sandbox::new();
    let transcript = |source, timestamp| {
        let payload = json!({
            "type": "message", "id": "m1", "role": "user",
            "content": [{"type": "input_text", "text": "<skill>\n<name>knots</name>\n</skill>"}],
            "internal_chat_message_metadata_passthrough": {"create_time": 1_772_359_200.5},
        });
        lines(&[
            json!({"type": "session_meta", "payload": {"cwd": "/boat", "source": source}}),
            json!({"timestamp": timestamp, "type": "response_item", "payload": payload}),
        ])
    };
    let subagent = transcript(json!({"subagent": {}}), "2026-03-05T10:00:00Z");
    sandbox.write("~/.codex/sessions/2026/03/05/rollout-b.jsonl", subagent);
    let parent = transcript(json!("cli"), "2026-03-01T10:00:00Z");
    sandbox.write("~/.codex/archived_sessions/rollout-a.jsonl", parent);
    let report = sandbox.json(&["stats"]);
    assert_eq!(loads(&report), "knots 1");
    assert_eq!(skill(&report, "knots")["last_used"], "2026-03-01T10:00:00Z");
}

#[test]
fn bad_lines_are_counted_and_the_rest_reads_as_a_clean_file() {
    let sandbox = with_two_skills();
    let long = "é".repeat(200_000);
    let chat = Chat::new(&sandbox, "a", 1).prompt("tie a bowline knot").reply(&long).load("knots");
    let clean = chat.clone().save(&sandbox).text();
    let mut expected = sandbox.json(&["stats"]);
    assert_eq!(expected["replay"]["offered"], 1);

    let too_long = format!("{{\"type\":\"user\",\"x\":\"{}\"}}", "x".repeat(17 << 20));
    let spaced = clean.replace("\":", "\": ").replace('\n', "\r\n\r\n");
    let mut bytes =
        format!("\u{feff}{spaced}not json\n{{\"type\":\"new\"}}\n{too_long}\n").into_bytes();
    bytes.extend(b"\xff\x00\n{\"type\":\"assistant\",\"tool_use\" \"Skill\"}\n{\"type\":\"us");
    sandbox.write(&chat.file(), bytes);
    expected["skipped"] = json!({"damaged": 5, "unknown": 1});
    assert_eq!(sandbox.json(&["stats"]), expected);
    sandbox.ok(&["stats"]).says("skipped 6 lines");
}

#[test]
fn a_second_run_reads_only_what_is_new_and_the_cache_never_changes_the_answer() {
    let sandbox = with_two_skills();
    let chat = Chat::new(&sandbox, "a", 1)
        .prompt("tie a bowline knot")
        .load("knots")
        .call("Skill", json!({"skill": "bread"}), Err("Permission denied"))
        .by_hand("bread", "score the loaf");
    let text = chat.text();
    let cold = || {
        let kept = std::fs::read(sandbox.path(CACHE)).unwrap();
        std::fs::remove_file(sandbox.path(CACHE)).unwrap();
        let report = sandbox.json(&["stats"]);
        sandbox.write(CACHE, kept);
        report
    };
    // The agent is caught in the middle of rows, and between a call and its result.
    for end in (0..text.len()).step_by(277).chain([text.len() - 1, text.len()]) {
        sandbox.write(&chat.file(), &text.as_bytes()[..end]);
        assert_eq!(sandbox.json(&["stats"]), cold(), "after {end} bytes");
    }
    sandbox.ok(&["stats", "-v"]).says("bytes=0");

    let longer = chat.prompt("again").load("knots").save(&sandbox);
    let added = longer.text().len() - text.len();
    sandbox.ok(&["stats", "-v"]).says(&format!("bytes={added}"));
    assert_eq!(loads(&sandbox.json(&["stats"])), "knots 2, bread 1");
    assert!(sandbox.is_private(CACHE));

    sandbox.write(&longer.file(), longer.text().replace("knots", "rigging"));
    assert_eq!(loads(&sandbox.json(&["stats"])), "rigging 2, bread 1");
    sandbox.write(CACHE, "damaged");
    assert_eq!(loads(&sandbox.json(&["stats"])), "rigging 2, bread 1");
    std::fs::remove_file(sandbox.path(&longer.file())).unwrap();
    sandbox.ok(&["stats"]).says("no agent has kept a conversation");
    assert!(sandbox.path(CACHE).metadata().unwrap().len() < 20);
}

#[test]
fn a_name_in_a_transcript_does_not_drive_the_terminal() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, "a", 1).prompt("go").load("red\u{1b}[31m").save(&sandbox);
    assert!(!sandbox.ok(&["stats"]).prints("red").stdout.contains('\u{1b}'));
}
