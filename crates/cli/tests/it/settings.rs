use crate::sandbox::{Sandbox, column};

const SETTINGS: &str = "~/.config/savoir/config.toml";

#[test]
fn switching_keeps_comments_and_layout() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/a", "Works.");
    let codex = "# mine\r\nmodel   = 'x' # kept\r\n\r\n[mcp_servers.b]\r\ncommand = 'b'\r\n";
    sandbox.write("~/.codex/config.toml", codex);
    sandbox.ok(&["disable", "a"]);
    assert!(sandbox.read("~/.codex/config.toml").starts_with(codex));
    let end = if cfg!(windows) { r"a\SKILL.md'" } else { "a/SKILL.md\"" };
    assert!(
        sandbox.read("~/.codex/config.toml").ends_with(&format!("{end}\r\nenabled = false\r\n"))
    );
    sandbox.ok(&["context", "$a"]).says("is disabled").says("savoir enable a");
    sandbox.ok(&["disable", "a"]).says("already");
    sandbox.ok(&["enable", "a"]);
    assert_eq!(
        (sandbox.read("~/.codex/config.toml"), sandbox.read(SETTINGS)),
        (codex.into(), "version = 1\n".into())
    );
}

#[test]
fn settings_of_version_1_open_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, include_str!("../fixtures/config-v1.toml"));
    ["by-name", "by-path", "kept"]
        .iter()
        .for_each(|name| sandbox.skill(&format!("~/library/{name}"), "Works."));
    let list = sandbox.json(&["list"]);
    assert_eq!(column(&list["skills"], "name")[..3], ["by-name", "by-path", "kept"]);
    assert_eq!([0, 1, 2].map(|at| &list["skills"][at]["enabled"]), [false, false, true]);
    assert_eq!(list["problems"], serde_json::json!([]));
}

#[test]
fn settings_that_cannot_be_read_are_named_and_left_alone() {
    let sandbox = Sandbox::new();
    for (text, cause) in
        [("version = 2", "upgrade savoir"), ("\nlibraries = [", "config.toml`, line 2")]
    {
        sandbox.write(SETTINGS, text);
        sandbox.run(&["disable", "skill-creator"]).exits(2).says(cause);
        assert_eq!(sandbox.read(SETTINGS), text);
    }
}

#[test]
fn a_rule_typed_in_codexs_settings_hides_a_skill_and_keeps_its_files() {
    let sandbox = Sandbox::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|it| sandbox.skill(&format!("~/.agents/skills/{it}"), "Works."));
    let rule =
        |path: &str| format!("[[skills.config]]\npath = '{path}/SKILL.md'\nenabled = false\n");
    let rules =
        rule(sandbox.path("~/.agents/skills/a").to_str().unwrap()) + &rule("~/.agents/skills/b");
    sandbox.write("~/.codex/config.toml", rules);
    assert_eq!(
        sandbox.json(&["catalog"])["listed"],
        serde_json::json!(["c", "skill-creator", "skill-installer"])
    );
    let codex = sandbox.json(&["list", "--agent", "codex"]);
    assert_eq!([0, 1, 2].map(|at| &codex["skills"][at]["enabled"]), [false, false, true]);
    sandbox.ok(&["enable", "a"]);
    sandbox.ok(&["show", "a"]).prints("Steps of a.");
}

#[test]
fn enable_clears_the_switches_of_a_skill_that_is_gone() {
    let sandbox = Sandbox::new();
    let files =
        [("~/.codex/config.toml", "model = \"m\"\n"), ("~/.claude/settings.json", "{\"a\": 1}")];
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox.skill(".agents/skills/pdf", "Reads PDF files.");
    sandbox.ok(&["disable", "pdf"]);
    sandbox.skill("elsewhere/other", "Another.");
    sandbox.run(&["enable", "pdf", "--skills-dir", "elsewhere"]).exits(2);
    sandbox.remove(".agents");
    sandbox.ok(&["enable", "pdf"]);
    for path in ["~/.config/savoir/config.toml", files[0].0, files[1].0] {
        assert!(!sandbox.read(path).contains("pdf"), "{path}");
    }
    sandbox.run(&["enable", "pdf"]).exits(2).says("no skill is named");
}
