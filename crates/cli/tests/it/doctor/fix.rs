//! What `doctor --fix` changes, and what it leaves.

use serde_json::json;

use super::{CLAUDE, CODEX, Setup};

#[test]
fn a_trailing_comma_goes_once_shown_and_all_else_stays() {
    let setup = Setup::connected("claude");
    setup.replace(CLAUDE, "{", "\u{feff}{\n\"é\": [\",]\"],\n\"key\": \"secret\",");
    let sound = setup.sandbox.read(CLAUDE).replace('\n', "\r\n");
    let flawed = sound.replace("\",]\"]", "\",]\",]");
    setup.sandbox.write(CLAUDE, &flawed);

    setup.doctor(&[]).exits(1).prints("With `--fix`");
    let shown = setup.doctor(&["--fix", "--dry-run"]).exits(1).says("+\"é\": [\",]\"],");
    assert!(!shown.stderr.contains("secret"));
    assert_eq!(setup.sandbox.read(CLAUDE), flawed);

    let fixed = setup.doctor(&["--fix", "--yes", "--json"]).exits(0).json();
    assert_eq!(fixed["fixes"][0]["applied"], true);
    assert_eq!(setup.sandbox.read(CLAUDE), sound);
}

#[test]
fn what_the_user_wrote_or_must_decide_is_left() {
    for (agent, file, old, new) in [
        ("claude", CLAUDE, "{", "// mine\n{\"a\": [1,],"),
        ("claude", CLAUDE, "{", r#"{"disableAllHooks": true,"#),
        ("claude", CLAUDE, "{", r#"{"model": 3,"#),
        ("codex", CODEX, "sha256:", "sha256:0"),
        ("gemini", "~/.gemini/trustedFolders.json", "TRUST_FOLDER", "DO_NOT_TRUST"),
    ] {
        let setup = Setup::connected(agent);
        setup.replace(file, old, new);
        let before = setup.sandbox.read(file);
        setup.doctor(&["--fix", "--yes"]).exits(1).says("nothing that `--fix` can safely change");
        assert_eq!(setup.sandbox.read(file), before);
    }
    let unconnected = Setup::new("claude");
    unconnected.doctor(&["--fix"]).exits(1);
    assert_eq!(unconnected.sandbox.read(CLAUDE), "{}");
}

#[test]
fn a_program_that_is_gone_is_registered_again() {
    let setup = Setup::connected("claude");
    setup.set(CLAUDE, json!({"model": "mine"}));
    let text = setup
        .sandbox
        .read(CLAUDE)
        .replace("/bin/savoir hook", "/gone/savoir hook")
        .replace("savoir.exe\"", "gone/savoir.exe\"");
    setup.sandbox.write(CLAUDE, text.replace("\"mine\"", "\"mine\","));
    let gone = if cfg!(windows) { "gone/" } else { "/gone/savoir" };
    setup.doctor(&["--fix"]).exits(0).says(gone).says("made 2 changes");
    assert!(setup.sandbox.read(CLAUDE).contains("mine"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_shared_skill_is_linked_for_an_agent_that_does_not_read_its_folder() {
    let setup = Setup::connected("claude");
    for folder in ["~/.agents/skills/piano", ".agents/skills/violin", ".agents/skills/deploy"] {
        setup.sandbox.skill(folder, "Does a thing.");
    }
    let manual = "policy:\n  allow_implicit_invocation: false\n";
    setup.sandbox.write(".agents/skills/deploy/agents/openai.yaml", manual);
    setup.sandbox.skill("../source/installed", "Does a thing.");
    setup.run(&["add", "../source/installed", "--agent", "codex"]).exits(0);

    setup.doctor(&["--fix"]).says("made 2 changes");
    for (link, name) in [("~/.claude/skills/piano", "piano"), (".claude/skills/violin", "violin")] {
        let target = setup.sandbox.path(link).read_link().unwrap();
        assert_eq!(target.to_str().unwrap(), format!("../../.agents/skills/{name}"));
    }
}

#[test]
fn a_byte_order_mark_goes_from_a_skill_that_it_hides() {
    let setup = Setup::connected("codex");
    let (file, text) = (".agents/skills/a/SKILL.md", "---\r\nname: a\ndescription: É.\r\n---\r\n");
    setup.sandbox.write(file, format!("\u{feff}{text}"));
    setup.doctor(&["--fix"]).exits(0);
    assert_eq!(setup.sandbox.read(file), text);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_projects_link_does_not_lead_a_fix_outside_it() {
    let setup = Setup::connected("codex");
    let text = "\u{feff}---\nname: a\ndescription: A.\n---\n";
    setup.sandbox.write("../away/a/SKILL.md", text);
    setup.sandbox.link(".agents/skills/a", "../../../away/a");
    setup.doctor(&["--fix"]).exits(1);
    assert_eq!(setup.sandbox.read("../away/a/SKILL.md"), text);
}

#[test]
fn no_link_takes_the_name_of_a_command() {
    for command in [".claude/commands/deploy.md", "~/.claude/commands/deploy.md"] {
        let setup = Setup::connected("claude");
        setup.sandbox.skill(".agents/skills/deploy", "Deploys.");
        setup.sandbox.write(command, "Deploy my way.");
        setup.doctor(&["--fix"]).says("nothing that `--fix`").prints("deploy.md` under that name");
        assert!(!setup.sandbox.path(".claude/skills/deploy").exists());
    }
}
