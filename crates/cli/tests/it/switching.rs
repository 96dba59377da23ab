//! `enable` gives back what `disable` replaced.

use crate::sandbox::Sandbox;

const OPENCODE: &str = "~/.config/opencode/opencode.json";
const RECORD: &str = "~/.local/state/savoir/replaced.json";
const ASK: &str = r#"{"permission": {"skill": {"deploy": "ask", "other": "allow"}}}"#;

fn with_skill() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/deploy", "Deploys.");
    sandbox
}

#[test]
fn the_users_own_value_comes_back_in_every_agent() {
    for (file, own) in [
        (OPENCODE, ASK),
        (OPENCODE, r#"{"permission": {"skill": "ask"}}"#),
        (OPENCODE, r#"{"permission": "ask"}"#),
        ("~/.claude/settings.json", r#"{"skillOverrides": {"deploy": "user-invocable-only"}}"#),
        ("~/.codex/config.toml", "[[skills.config]]\nname = \"deploy\"\nenabled = true\n"),
    ] {
        let sandbox = with_skill();
        sandbox.write(file, own);
        sandbox.ok(&["disable", "deploy", "--dry-run"]);
        assert!(!sandbox.path(RECORD).exists());
        sandbox.ok(&["disable", "deploy"]);
        sandbox.ok(&["disable", "deploy"]);
        assert_ne!(sandbox.read(file), own);
        sandbox.ok(&["enable", "deploy", "--dry-run"]);
        sandbox.ok(&["enable", "deploy"]);
        assert_eq!(sandbox.read(file), own);
    }
}

#[test]
fn a_value_that_the_user_changed_since_stays() {
    let sandbox = with_skill();
    sandbox.write(OPENCODE, ASK);
    sandbox.ok(&["disable", "deploy"]);
    let changed = ASK.replace("ask", "allow");
    sandbox.write(OPENCODE, &changed);
    sandbox.ok(&["enable", "deploy"]);
    assert_eq!(sandbox.read(OPENCODE), changed);
}

#[test]
fn the_record_of_version_1_is_read_and_a_newer_one_refused() {
    let sandbox = with_skill();
    let disabled = ASK.replace("ask", "deny");
    sandbox.write(OPENCODE, &disabled);
    let record = include_str!("../fixtures/replaced-v1.json");
    let record = record.replace("HOME", sandbox.home.to_str().unwrap());
    sandbox.write(RECORD, record.replace("\"version\": 1", "\"version\": 2"));
    sandbox.run(&["enable", "deploy"]).exits(2).says("from a newer savoir");
    assert_eq!(sandbox.read(OPENCODE), disabled);
    sandbox.write(RECORD, record);
    sandbox.ok(&["enable", "deploy"]);
    assert_eq!(sandbox.read(OPENCODE), ASK);
}

#[test]
fn a_rule_that_keeps_the_skill_as_it_was_is_named() {
    let sandbox = with_skill();
    sandbox.write("~/.claude/settings.json", r#"{"permissions": {"deny": ["Skill(deploy)"]}}"#);
    sandbox.ok(&["enable", "deploy"]).says("`deploy` stays off in Claude Code, by a rule in");
    sandbox.write(OPENCODE, r#"{"permission": {"skill": {"deploy": "ask", "*": "allow"}}}"#);
    sandbox.ok(&["disable", "deploy"]).says("`deploy` stays on in OpenCode, by a rule in");
}
