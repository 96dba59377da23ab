//! The note that tells a model how to search, and the reminder.

use serde_json::json;

use super::{DESCRIPTION, LIBRARY, LISTED, REQUEST, Session, send};
use crate::sandbox::{Ran, Sandbox};

const NOTE: &str = "installed beyond those described to you";
const COMMAND: &str = "`savoir find --agent claude-code \"TASK\"`";
const NEW_WORK: &str =
    "Write a Kubernetes deployment manifest with autoscaling for our web service";

fn note_of(sandbox: &Sandbox, agent: &str) -> String {
    send(sandbox, agent, json!({"hook_event_name": "SessionStart", "source": "startup"}))
}

#[test]
fn it_comes_at_each_start_and_once() {
    let mut session = Session::with_skill_in(LIBRARY);
    for source in ["startup", "compact", "clear"] {
        let note = session.start(source);
        assert!(note.contains(NOTE) && note.contains(COMMAND), "{source}: {note}");
        // The row of a compaction may be written after its event.
        session.record_compaction();
        session.chat(1);
    }
    assert_eq!(session.start("resume"), "");
    for subagent in ["one", "two"] {
        let event = json!({"hook_event_name": "SubagentStart", "agent_id": subagent});
        assert!(session.send(event).contains(COMMAND));
    }
    session.chat(1);
}

#[test]
fn with_no_start_event_it_comes_with_the_first_request() {
    let mut session = Session::with_skill_in(LIBRARY);
    assert_eq!(session.prompt("<task-notification>Done</task-notification>"), "");
    let text = session.prompt(REQUEST);
    assert!(text.contains(NOTE) && text.contains("Steps of zymurgy"), "{text}");
    session.chat(1);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn it_comes_only_for_skills_that_the_agent_does_not_describe() {
    let sandbox = Sandbox::new();
    let noted = || ["claude", "codex", "gemini"].map(|it| note_of(&sandbox, it).contains(NOTE));
    assert_eq!(noted(), [false, false, false]);
    sandbox.skill("~/.agents/skills/zymurgy", DESCRIPTION);
    assert_eq!(noted(), [true, true, false]);
    sandbox.link(&format!("{LISTED}/zymurgy"), sandbox.path("~/.agents/skills/zymurgy"));
    sandbox.write("~/.codex/config.toml", "features.omit_skill_descriptions = false");
    assert_eq!(noted(), [false, false, false]);
    sandbox.write("~/.gemini/settings.json", r#"{"skills": {"enabled": false}}"#);
    for number in 0..120 {
        sandbox.skill(&format!("{LISTED}/filler-{number}"), &"Fills the list. ".repeat(15));
    }
    assert_eq!(noted(), [true, true, true]);
}

#[test]
fn it_adds_what_fits_the_project_unless_that_was_declined() {
    let mut session = Session::with_skill_in(LIBRARY);
    let long = "Builds Django apps: Django models, Django views and Django templates. ".repeat(9);
    session.sandbox.skill(&format!("{LIBRARY}/django"), &long);
    session.sandbox.write("requirements.txt", "django==5.0\n");
    session.sandbox.write("manage.py", "");
    let note = session.start("startup");
    let items: Vec<&str> = note.lines().filter(|line| line.starts_with("- ")).collect();
    assert!(matches!(items[..], [only] if only.starts_with("- django: ")), "{note}");
    assert!(note.chars().count() <= 1500);

    session.prompt("don't use the django skill");
    let subagent = json!({"hook_event_name": "SubagentStart", "agent_id": "one"});
    for note in [session.start("compact"), session.send(subagent)] {
        assert!(note.contains(NOTE) && !note.contains("django"), "{note}");
    }
}

#[test]
fn it_names_the_tool_where_the_server_is_registered() {
    let session = Session::with_skill_in(LIBRARY);
    session.sandbox.ok(&["connect", "claude", "--mcp"]);
    let note = session.start("startup");
    assert!(note.contains("`search_skills`") && !note.contains("savoir find"), "{note}");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn its_command_runs_where_savoir_is_not_on_the_path() {
    let Session { sandbox, .. } = Session::with_skill_in(LIBRARY);
    sandbox.link("~/my tools/savoir", env!("CARGO_BIN_EXE_savoir"));
    let run = |line: &str, input: &str| {
        Ran::of(sandbox.program("/bin/sh").env("PATH", "/none").args(["-c", line]), input).exits(0)
    };
    let note = run("~/'my tools'/savoir hook", r#"{"hook_event_name": "SessionStart"}"#).json();
    let note = note["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    run(&note.split('`').nth(1).unwrap().replace("TASK", REQUEST), "").prints("- zymurgy");
}

#[test]
fn a_reminder_waits_for_six_prompts_with_no_note_or_search() {
    let mut session = Session::with_skill_in(LIBRARY);
    // So that no skill has a word in common with the new work.
    session.sandbox.ok(&["disable", "skill-creator", "skill-installer"]);
    session.start("startup");
    session.chat(5);
    assert_eq!(session.prompt(NEW_WORK), "");
    let reminder = session.prompt(NEW_WORK);
    assert!(reminder.contains(COMMAND) && !reminder.contains(NOTE), "{reminder}");
    assert_eq!(session.prompt(NEW_WORK), "");
    session.chat(6);
    session.call("Bash", json!({"command": "savoir find 'kubernetes manifest'"}));
    assert_eq!(session.prompt(NEW_WORK), "");

    let mut described = Session::with_skill_in(LISTED);
    assert!(!described.prompt(NEW_WORK).contains(COMMAND));
}
