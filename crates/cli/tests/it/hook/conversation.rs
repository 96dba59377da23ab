//! What the hook remembers from one prompt to the next.

use serde_json::json;

use super::{LIBRARY, LIKELY, LISTED, REQUEST, Session, send};

#[test]
fn an_offer_that_was_not_taken_comes_again_after_two_prompts() {
    let mut session = Session::with_skill_in(LISTED);
    let offered = [(); 4].map(|()| session.prompt(REQUEST).contains(LIKELY));
    assert_eq!(offered, [true, false, false, true]);
}

#[test]
fn a_weak_mention_does_not_use_a_skill_up() {
    let mut session = Session::with_skill_in(LIBRARY);
    // Talk of a skill never loads it, however well it matches.
    let talk = "Review the wording of the zymurgy skill about the hydrometer and the wort";
    let mentioned = [(); 4].map(|()| session.prompt(talk).contains("- zymurgy:"));
    assert_eq!(mentioned, [true, false, false, true]);
    assert!(session.prompt(REQUEST).contains(LIKELY));
}

#[test]
fn a_loaded_skill_is_not_offered_until_the_context_is_emptied() {
    for (tool, input) in [
        ("Skill", json!({"skill": "zymurgy"})),
        ("Read", json!({"file_path": "/any/zymurgy/SKILL.md"})),
        ("Bash", json!({"command": "savoir find --agent claude-code --load zymurgy"})),
        ("mcp__savoir__activate_skill", json!({"name": "user:zymurgy"})),
    ] {
        let mut session = Session::with_skill_in(LISTED);
        session.call(tool, input);
        session.chat(4);
        assert_eq!(session.prompt(REQUEST), "", "{tool}");
        session.start("compact");
        assert!(session.prompt(REQUEST).contains(LIKELY), "{tool}");
    }
}

#[test]
fn a_load_that_failed_does_not_count_and_a_search_that_gave_the_body_does() {
    let mut session = Session::with_skill_in(LISTED);
    session.call("Skill", json!({"skill": "zymurgy"}));
    session.result("The user doesn't want to proceed with this tool use.", true);
    assert!(session.prompt(REQUEST).contains(LIKELY));
    session.result("<skill_content name=\"zymurgy\">\nSteps", false);
    session.chat(3);
    assert_eq!(session.prompt(REQUEST), "");
}

#[test]
fn a_body_comes_once_and_again_after_a_compaction_that_sent_no_event() {
    let mut session = Session::with_skill_in(LIBRARY);
    assert!(session.prompt(REQUEST).contains("Steps of zymurgy"));
    session.chat(3);
    assert_eq!(session.prompt(REQUEST), "");
    session.record_compaction();
    assert!(session.prompt(REQUEST).contains("Steps of zymurgy"));
    assert_eq!(session.prompt(REQUEST), "");
}

#[test]
fn a_refusal_outlasts_the_transcript_and_a_compaction_but_not_a_clear() {
    let mut session = Session::with_skill_in(LIBRARY);
    session.prompt("don't use the zymurgy skill");
    session.chat(4);
    session.start("compact");
    assert!(!session.prompt(REQUEST).contains("zymurgy"));
    session.chat(4);
    session.start("clear");
    assert!(session.prompt(REQUEST).contains(LIKELY));
}

#[test]
fn a_skill_is_offered_once_for_its_files() {
    let mut session = Session::with_skill_in(LISTED);
    let skill = "---\ndescription: House rules.\npaths: [\"db/*.sql\"]\n---\nSteps.\n";
    session.sandbox.write(&format!("{LISTED}/migrations/SKILL.md"), skill);
    let offered = [(); 5].map(|()| {
        session.call("Edit", json!({"file_path": session.sandbox.path("db/one.sql")}));
        session.prompt("now add a column").contains("- migrations [for the files")
    });
    assert_eq!(offered, [true, false, false, false, false]);
}

#[test]
fn of_two_hooks_for_one_event_only_one_speaks() {
    let session = Session::with_skill_in(LIBRARY);
    for event in [
        json!({"hook_event_name": "SessionStart", "source": "startup"}),
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "$zymurgy now"}),
        json!({"hook_event_name": "SubagentStart", "agent_id": "one"}),
    ] {
        let replies = std::thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| session.send(event.clone()))).map(|it| it.join())
        });
        let spoken = replies.into_iter().filter(|reply| !reply.as_ref().unwrap().is_empty());
        assert_eq!(spoken.count(), 1, "{event}");
    }
}

#[test]
fn only_a_real_compression_empties_gemini_s_context() {
    let session = Session::with_skill_in(LIBRARY);
    let tell = |mut event: serde_json::Value| {
        event["session_id"] = json!("a");
        send(&session.sandbox, "gemini", event)
    };
    let has_body = || tell(json!({"prompt": REQUEST})).contains("Steps of zymurgy");
    assert!(has_body());
    for (trigger, empties) in [("auto", false), ("manual", true)] {
        tell(json!({"prompt": "thanks"}));
        assert_eq!(tell(json!({"hook_event_name": "PreCompress", "trigger": trigger})), "");
        assert_eq!(has_body(), empties, "{trigger}");
    }
}
