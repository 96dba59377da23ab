//! `savoir log`, and what routing learns from the outcomes in it.

use serde_json::{Value, json};

use super::{DESCRIPTION, LIBRARY, LIKELY, LISTED, REQUEST, Session, prompt, send};
use crate::outputs::serving::McpClient;
use crate::sandbox::{Ran, Sandbox, column};

const LOG: &str = "~/.local/state/savoir/log.jsonl";
const OLDER: &str = "~/.local/state/savoir/log.old.jsonl";
const LEARNED: &str = "~/.local/state/savoir/learned.txt";
const SETTINGS: &str = "~/.config/savoir/config.toml";

fn entries(sandbox: &Sandbox) -> Value {
    sandbox.json(&["log"])["entries"].take()
}

fn outcome(sandbox: &Sandbox, entry: usize) -> Value {
    entries(sandbox)[entry]["offers"][0]["outcome"].take()
}

/// How often `zymurgy` was learned as used, and as ignored.
fn learned(sandbox: &Sandbox) -> [u64; 2] {
    let report = sandbox.json(&["teach", "--list", "zymurgy"]);
    ["used", "ignored"].map(|key| report["learned"][0][key].as_u64().unwrap_or(0))
}

impl Session {
    /// The start of an exchange.
    fn ask(&mut self, prompt: &str) {
        self.send(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
        self.record(json!({"type": "user", "message": {"content": prompt}}));
    }

    fn answer(&mut self) {
        let message = json!({"content": "Done.", "stop_reason": "end_turn"});
        self.record(json!({"type": "assistant", "message": message}));
    }
}

#[test]
fn an_entry_tells_what_was_offered_or_why_nothing_was() {
    let mut session = Session::with_skill_in(LISTED);
    let notification = "<task-notification>Merged</task-notification>";
    let refusal = "Don't use the zymurgy skill. Calibrate the hydrometer for this wort";
    for text in [REQUEST, REQUEST, "Book a flight to Lisbon", notification, refusal, "/zymurgy"] {
        session.prompt(text);
    }
    let entries = entries(&session.sandbox);
    let first = &entries[0];
    assert_eq!([&first["agent"], &first["prompt"]], ["claude-code", REQUEST]);
    assert_eq!(first["offered"], json!(["zymurgy"]));
    assert_eq!(first["offers"][0]["reason"], "likely");
    assert!(first["time"].as_str().unwrap().ends_with('Z'));
    let causes = Vec::from_iter((1..6).map(|index| &entries[index]["silence"]["cause"]));
    assert_eq!(causes, ["repeat", "no-match", "no-request", "declined", "command"]);
    assert_eq!(session.sandbox.json(&["log", "--limit", "1"])["entries"][0]["prompt"], "/zymurgy");
}

#[test]
fn a_load_is_learned_once_whoever_reads_it_first() {
    let mut session = Session::with_skill_in(LISTED);
    session.ask(REQUEST);
    assert_eq!(outcome(&session.sandbox, 0), "unknown");
    session.call("Skill", json!({"skill": "zymurgy"}));
    assert_eq!(outcome(&session.sandbox, 0), "loaded");
    session.sandbox.ok(&["find", "--load", "zymurgy"]);
    session.answer();
    session.ask("thanks");
    session.start("startup");
    session.sandbox.ok(&["log"]).prints("the model loaded it");
    assert_eq!(learned(&session.sandbox), [1, 0]);
}

#[test]
fn an_offer_is_ignored_once_the_model_has_answered_without_it() {
    let readers: [fn(&mut Session); 3] = [
        |session| session.ask("thanks"),
        |session| drop(session.start("startup")),
        |session| drop(session.sandbox.ok(&["log"])),
    ];
    for read in readers {
        let mut session = Session::with_skill_in(LISTED);
        session.ask(REQUEST);
        session.answer();
        read(&mut session);
        assert_eq!(learned(&session.sandbox), [0, 1]);
        assert_eq!(outcome(&session.sandbox, 0), "ignored");
        assert_eq!(learned(&session.sandbox), [0, 1]);
    }
}

#[test]
fn what_is_unknown_teaches_nothing() {
    let turns: [fn(&mut Session); 3] = [
        // Interrupted.
        |session| session.reply("Let me see."),
        |session| {
            session.answer();
            std::fs::remove_file(session.sandbox.path("~/transcript.jsonl")).unwrap();
        },
        // The hook missed the second prompt.
        |session| {
            session.answer();
            session.record(json!({"type": "user", "message": {"content": "Another job"}}));
            session.call("Skill", json!({"skill": "zymurgy"}));
            session.answer();
        },
    ];
    for turn in turns {
        let mut session = Session::with_skill_in(LISTED);
        session.ask(REQUEST);
        turn(&mut session);
        session.ask("thanks");
        assert_eq!(outcome(&session.sandbox, 0), "unknown");
        assert_eq!(learned(&session.sandbox), [0, 0]);
    }
}

#[test]
fn a_turn_that_is_too_long_for_the_hook_is_read_later() {
    let mut session = Session::with_skill_in(LISTED);
    session.ask(REQUEST);
    session.call("Skill", json!({"skill": "zymurgy"}));
    (0..300).for_each(|_| session.call("Bash", json!({"command": "ls"})));
    session.answer();
    session.ask("thanks");
    session.answer();
    assert_eq!(learned(&session.sandbox), [0, 0]);
    assert_eq!(outcome(&session.sandbox, 0), "loaded");
    assert_eq!(learned(&session.sandbox), [1, 0]);
}

#[test]
fn instructions_that_savoir_gave_teach_nothing_and_a_name_does() {
    let mut session = Session::with_skill_in(LIBRARY);
    session.ask(REQUEST);
    session.answer();
    assert_eq!(outcome(&session.sandbox, 0), "given");
    session.ask("Help me with the brew");
    let answer = session.sandbox.ok(&["find", REQUEST]).prints("Steps of zymurgy").stdout;
    session.call("Bash", json!({"command": format!("savoir find '{REQUEST}'")}));
    session.result(&answer, false);
    session.answer();
    assert_eq!(column(&entries(&session.sandbox), "kind"), ["prompt", "prompt", "search"]);
    assert_eq!(learned(&session.sandbox), [0, 0]);

    session.ask("$zymurgy check the spring batch");
    session.call("Skill", json!({"skill": "zymurgy"}));
    session.answer();
    assert_eq!(outcome(&session.sandbox, 3), "chosen");
    assert_eq!(learned(&session.sandbox), [1, 0]);
}

#[test]
fn with_no_hook_a_search_gets_the_load_that_follows_it() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/zymurgy", DESCRIPTION);
    sandbox.ok(&["find", REQUEST]);
    assert_eq!(outcome(&sandbox, 0), "unknown");
    sandbox.ok(&["find", "--load", "zymurgy"]);
    sandbox.ok(&["find", "--load", "zymurgy"]);
    assert_eq!((outcome(&sandbox, 0), learned(&sandbox)), (json!("loaded"), [1, 0]));

    let (mut client, _) = McpClient::start(&mut sandbox.command(&["mcp"]));
    let search = json!({"name": "search_skills", "arguments": {"query": "hydrometer for wort"}});
    client.ask("tools/call", &search);
    client.ask("tools/call", &json!({"name": "activate_skill", "arguments": {"name": "zymurgy"}}));
    assert_eq!((outcome(&sandbox, 1), learned(&sandbox)), (json!("loaded"), [2, 0]));
    // A server that is running obeys the switch.
    sandbox.ok(&["log", "--off"]);
    client.ask("tools/call", &search);
    assert_eq!(column(&entries(&sandbox), "kind"), ["search", "search"]);
}

#[test]
fn secrets_reach_no_file_and_the_log_is_private() {
    let mut session = Session::with_skill_in(LISTED);
    let key = format!("ghp_{}", "Zq".repeat(18));
    session.ask(&format!("{REQUEST}, password: sesame \x1b[2J {} {key}", "é".repeat(410)));
    session.answer();
    assert!(!session.sandbox.ok(&["log"]).stdout.contains('\x1b'));
    for file in [LOG, LEARNED] {
        let text = session.sandbox.read(file);
        assert!(
            text.contains("wort") && !text.contains("sesam") && !text.contains("ghp"),
            "{text}"
        );
        assert!(session.sandbox.is_private(file));
    }
}

#[test]
fn it_can_be_switched_off_and_cleared() {
    let Session { sandbox, .. } = Session::with_skill_in(LISTED);
    let settings = "# mine\r\nlog = true # for now\r\n[chat]\r\nmodel = \"m\"\r\n";
    sandbox.write(SETTINGS, settings);
    prompt(&sandbox, "claude", "first request");
    sandbox.ok(&["log", "--off"]);
    assert_eq!(sandbox.read(SETTINGS), settings.replace("true", "false"));
    assert!(prompt(&sandbox, "claude", REQUEST).contains(LIKELY));
    assert_eq!(column(&entries(&sandbox), "prompt"), ["first request"]);
    sandbox.run(&["teach", "zymurgy"]).exits(2).says("the log is off");
    sandbox.ok(&["log", "--on", "--clear"]);
    assert!(!sandbox.path(LOG).exists());
    sandbox.ok(&["log"]).says("nothing is logged");
}

#[test]
fn a_full_file_takes_the_place_of_the_older_one() {
    let mut session = Session::with_skill_in(LISTED);
    session.ask(REQUEST);
    session.sandbox.write(OLDER, "the oldest\n");
    let first = session.sandbox.read(LOG);
    session.sandbox.write(LOG, "\n".repeat((512 << 10) - first.len()) + &first);
    session.sandbox.ok(&["find", "anything"]);
    assert!(session.sandbox.read(LOG).len() < 1000);
    session.answer();
    session.ask("thanks");
    assert_eq!(learned(&session.sandbox), [0, 1]);
    let report = session.sandbox.json(&["log"]);
    assert_eq!(column(&report["entries"], "prompt"), [REQUEST, "anything", "thanks"]);
    assert_eq!(report["skipped"], 0);
}

#[test]
fn savoirs_that_run_together_lose_nothing_and_learn_once() {
    let mut session = Session::with_skill_in(LISTED);
    session.ask(REQUEST);
    session.answer();
    let sandbox = &session.sandbox;
    std::thread::scope(|scope| {
        for number in 0..4 {
            let event = json!({"prompt": "Hello there", "session_id": number.to_string()});
            scope.spawn(move || send(sandbox, "codex", event));
            scope.spawn(|| sandbox.ok(&["log"]));
        }
    });
    assert_eq!(entries(sandbox).as_array().unwrap().len(), 5);
    assert_eq!(learned(sandbox), [0, 1]);
}

#[test]
fn a_log_that_cannot_be_written_stops_nothing() {
    for blocker in ["~/.local/state/savoir", "~/.local/state/savoir/log.jsonl/in-the-way"] {
        let session = Session::with_skill_in(LISTED);
        session.sandbox.write(blocker, "");
        assert!(session.send(json!({"prompt": REQUEST})).contains(LIKELY));
        for arguments in [&["find", REQUEST][..], &["find", "--load", "zymurgy"]] {
            assert_eq!(session.sandbox.ok(arguments).prints("zymurgy").stderr, "");
        }
    }
}

#[test]
fn a_hook_that_runs_out_of_time_says_so() {
    let session = Session::with_skill_in(LISTED);
    let lock = "~/.local/state/savoir/sessions.lock";
    session.sandbox.write(lock, "");
    let held = std::fs::File::open(session.sandbox.path(lock)).unwrap();
    held.lock().unwrap();
    assert_eq!(session.send(json!({"prompt": REQUEST})), "");
    session.sandbox.ok(&["log"]).prints("nothing offered: the hook ran out of time");
}

#[test]
fn teach_takes_the_users_last_prompt_in_this_project() {
    let mut session = Session::with_skill_in(LISTED);
    session.sandbox.run(&["teach", "zymurgy"]).exits(2).says("no prompt is logged");
    session.prompt("<ide_selection>let x;</ide_selection>\nVérifie la densité du brassin");
    session.prompt("<task-notification>Merged</task-notification>");
    let sandbox = &session.sandbox;
    sandbox.ok(&["find", "a query of the model"]);
    let elsewhere = json!({"prompt": "Book a flight", "cwd": sandbox.home});
    Ran::of(&mut sandbox.command(&["hook"]), &elsewhere.to_string()).exits(0);
    let taught = sandbox.json(&["teach", "zymurgy"]);
    assert_eq!(taught["teachings"][0]["request"], "Vérifie la densité du brassin");
    assert_eq!(sandbox.json(&["log", "--project"])["entries"].as_array().unwrap().len(), 3);
}

#[test]
fn version_1_is_read_and_other_lines_are_counted() {
    let sandbox = Sandbox::new();
    let fixture = include_str!("../../fixtures/log-v1.jsonl");
    sandbox.write(LOG, fixture);
    let clean = entries(&sandbox);
    assert_eq!(column(&clean, "kind"), ["prompt", "search", "prompt"]);
    assert_eq!(clean[0]["time"], "2026-03-14T09:30:00Z");
    assert_eq!(column(&clean[0]["offers"], "outcome"), ["loaded", "ignored"]);
    assert_eq!(clean[2]["silence"], json!({"cause": "weak", "skill": "pdf", "probability": 0.12}));

    let newer = fixture.lines().next().unwrap().replace(r#""version":1"#, r#""version":2"#);
    sandbox.write(LOG, format!("\u{feff}{}{newer}\n{{\"vers", fixture.replace('\n', "\r\n")));
    assert_eq!(entries(&sandbox), clean);
    sandbox.ok(&["find", "after a cut line"]);
    sandbox.ok(&["log"]).prints("after a cut line").says("skipped 2 lines");
}
