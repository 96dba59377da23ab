//! When the hook last ran, and what that proves.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{CLAUDE, Setup};

impl Setup {
    fn prompt(&self) {
        let event = json!({"prompt": "hello", "session_id": "a"});
        self.run_with_input(&["hook", "--agent", self.agent], &event.to_string()).exits(0);
    }

    /// Dates all the runs so far, and the registration, this long ago.
    fn wait(&self, hours: u64) {
        let runs = self.sandbox.path("~/.local/state/savoir/runs/claude-code").read_dir().unwrap();
        let time = SystemTime::now() - Duration::from_secs(hours * 3600);
        for path in runs.map(|it| it.unwrap().path()).chain([self.sandbox.path(CLAUDE)]) {
            File::open(path).unwrap().set_modified(time).unwrap();
        }
    }
}

#[test]
fn only_a_prompt_of_this_agent_confirms_the_hook() {
    let setup = Setup::connected("claude");
    let start = json!({"hook_event_name": "SessionStart", "session_id": "a"});
    for (agent, event) in [
        ("claude", json!({"prompt": "by hand"})),
        ("claude", start),
        ("codex", json!({"prompt": "hello", "session_id": "b"})),
    ] {
        setup.run_with_input(&["hook", "--agent", agent], &event.to_string()).exits(0);
    }
    assert_eq!(setup.report()["last_run"], json!(null));
    setup.doctor(&[]).exits(0).prints("unconfirmed").prints("has not run yet").prints("`--bare`");

    setup.prompt();
    assert_eq!(setup.report()["hook"], "connected");
    assert_eq!(setup.report()["last_run"]["current"], true);
}

#[test]
fn each_prompt_renews_the_record() {
    let setup = Setup::connected("claude");
    setup.prompt();
    setup.wait(72);
    setup.doctor(&[]).prints("3 days ago     connected");
    let setup = Setup { folder: "sub", ..setup };
    setup.prompt();
    assert!(!setup.doctor(&[]).stdout.contains("days ago"));
}

#[test]
fn a_run_in_another_project_proves_nothing() {
    let mut setup = Setup::connected("claude");
    setup.prompt();
    setup.sandbox.write("../other/file", "");
    setup.folder = "../other";
    setup.doctor(&[]).prints("never in this project").prints("unconfirmed").prints("mon projet`");
    assert_eq!(setup.report()["last_run"]["current"], false);
}

#[test]
fn a_run_before_the_present_registration_proves_nothing() {
    let setup = Setup::connected("claude");
    setup.prompt();
    setup.wait(3);
    setup.run(&["disconnect", "claude"]).exits(0);
    setup.run(&["connect", "claude"]).exits(0);
    setup.doctor(&[]).prints("3 hours ago, before an edit").prints("unconfirmed");
}

#[test]
fn a_recent_run_hides_no_fault() {
    let setup = Setup::connected("claude");
    setup.prompt();
    setup.set(".claude/settings.json", json!({"disableAllHooks": true}));
    setup.names(&["disableAllHooks"]);
}

#[test]
fn claude_code_s_folder_trust_is_a_doubt_and_no_fault() {
    let setup = Setup::connected("claude");
    setup.doctor(&[]).exits(0).prints("trust this folder");
    let trusted = json!({setup.sandbox.root(): {"hasTrustDialogAccepted": true}});
    setup.set("~/.claude.json", json!({"projects": trusted}));
    assert!(!setup.doctor(&[]).stdout.contains("trust this folder"));
}

#[test]
fn a_record_that_cannot_be_written_does_not_stop_the_hook() {
    let setup = Setup::connected("claude");
    setup.sandbox.skill("~/.local/share/savoir/library/piano", "Tunes a piano.");
    setup.sandbox.write("~/.local/state/savoir/runs", "");
    let event = json!({"prompt": "use $piano", "session_id": "a"}).to_string();
    setup.run_with_input(&["hook", "--agent", "claude"], &event).prints("Steps of piano");
    assert_eq!(setup.report()["hook"], "unconfirmed");
}
