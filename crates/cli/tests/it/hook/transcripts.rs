//! What each agent's transcript gives. `tests/run` checks these shapes against the real programs.

use serde_json::{Value, json};

use super::{LIKELY, LISTED, Session, send};

const PROPOSAL: &str = "Shall I calibrate the zymurgy hydrometer for this wort?";
const YES: &str = "yes, do that";

fn is_offered_after(agent: &str, rows: &[Value]) -> bool {
    let Session { sandbox, .. } = Session::with_skill_in(super::LIBRARY);
    // As a file may be after a crash, or after an editor on Windows.
    let lines: String = rows.iter().map(|row| format!("{row}\r\n\r\n")).collect();
    sandbox.write("~/rows.jsonl", [format!("\u{feff}{lines}").as_bytes(), b"{\"\xff"].concat());
    let path = sandbox.path("~/rows.jsonl");
    let event = json!({"prompt": YES, "transcript_path": path, "messages": rows});
    send(&sandbox, agent, event).contains("- zymurgy")
}

#[test]
fn claude_code_s_subject_is_in_its_main_conversation() {
    let reply = json!({"type": "assistant", "message": {"content": PROPOSAL}});
    let current = json!({"type": "user", "message": {"content": YES}});
    assert!(is_offered_after("claude", &[reply, current]));
    for row in [
        json!({"type": "assistant", "isSidechain": true, "message": {"content": PROPOSAL}}),
        json!({"type": "user", "isMeta": true, "message": {"content": PROPOSAL}}),
        json!({"type": "api-request-blob", "message": {"role": "assistant", "content": PROPOSAL}}),
        json!({"type": "attachment", "attachment": {"content": [PROPOSAL]}}),
    ] {
        assert!(!is_offered_after("claude", std::slice::from_ref(&row)), "{row}");
    }
}

#[test]
fn codex_s_subject_and_loads_are_in_its_items() {
    let row = |item: Value| json!({"payload": {"type": "item_completed", "item": item}});
    let reply = row(json!({"type": "AgentMessage", "content": [{"text": PROPOSAL}]}));
    let command = ["bash", "-lc", "pwd; cat ../zymurgy/SKILL.md"];
    let load = row(json!({"type": "CommandExecution", "command": command}));
    assert!(!is_offered_after("codex", &[load.clone(), reply.clone()]));
    assert!(is_offered_after("codex", &[load, json!({"type": "compacted"}), reply]));
}

#[test]
fn gemini_s_last_form_of_a_message_counts_unless_it_was_rewound() {
    let rows = [
        json!({"id": "1", "type": "user", "content": [{"text": "hello"}]}),
        json!({"id": "2", "type": "gemini", "content": "Let me see."}),
        json!({"id": "2", "type": "gemini", "content": PROPOSAL}),
        json!({"$rewindTo": "1"}),
    ];
    assert!(is_offered_after("gemini", &rows[..3]));
    assert!(!is_offered_after("gemini", &rows));
}

#[test]
fn opencode_s_messages_come_in_its_event() {
    let text = json!({"type": "text", "text": PROPOSAL});
    let load = json!({"type": "tool", "tool": "skill", "input": {"name": "zymurgy"}});
    let message = |parts: Value| [json!({"role": "assistant", "time": 1, "parts": parts})];
    assert!(is_offered_after("opencode", &message(json!([text]))));
    assert!(!is_offered_after("opencode", &message(json!([load, text]))));
}

#[test]
fn a_huge_result_at_the_end_hides_nothing_before_it() {
    let mut session = Session::with_skill_in(LISTED);
    session.call("Skill", json!({"skill": "zymurgy"}));
    session.result(&"log line\n".repeat(300_000), false);
    assert_eq!(session.prompt(super::REQUEST), "");
}

#[test]
fn a_transcript_that_cannot_be_read_only_costs_context() {
    let Session { sandbox, .. } = Session::with_skill_in(LISTED);
    sandbox.write("binary", [0xff; 100_000]);
    for path in ["missing", "binary", "."] {
        let event = json!({"prompt": super::REQUEST, "transcript_path": sandbox.path(path)});
        assert!(send(&sandbox, "claude", event).contains(LIKELY), "{path}");
    }
}
