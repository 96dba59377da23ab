//! Plugins, commands and the skills of subfolders. `tests/test_plugins.py` checks these layouts
//! against the real clients.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column};

const DESCRIPTION: &str = "Calibrates a zymurgy hydrometer for wort. Use when brewing.";
const REQUEST: &str = "Please calibrate the zymurgy hydrometer for this wort";
const CLAUDE_SETTINGS: &str = "~/.claude/settings.json";

/// Installs `brew` with the skill `zymurgy`, and returns the plugin's folder.
fn claude_plugin(sandbox: &Sandbox, version: &str) -> String {
    let folder = format!("~/.claude/plugins/cache/market/brew/{version}");
    sandbox.write(&format!("{folder}/.claude-plugin/plugin.json"), r#"{"name": "brew"}"#);
    sandbox.skill(&format!("{folder}/skills/zymurgy"), DESCRIPTION);
    let install = json!({"scope": "user", "installPath": sandbox.path(&folder)});
    let installed = json!({"version": 2, "plugins": {"brew@market": [install]}});
    sandbox.write("~/.claude/plugins/installed_plugins.json", installed.to_string());
    if !sandbox.path(CLAUDE_SETTINGS).exists() {
        sandbox.write(CLAUDE_SETTINGS, r#"{"enabledPlugins": {"brew@market": true}}"#);
    }
    folder
}

fn codex_plugin(sandbox: &Sandbox, version: &str, description: &str) {
    let folder = format!("~/.codex/plugins/cache/market/brew/{version}");
    sandbox.write(&format!("{folder}/.codex-plugin/plugin.json"), r#"{"name": "brew"}"#);
    sandbox.skill(&format!("{folder}/skills/zymurgy"), description);
    sandbox.write("~/.codex/config.toml", "[plugins.\"brew@market\"]\nenabled = true\n");
}

fn hook(sandbox: &Sandbox, agent: &str, prompt: &str) -> String {
    let event = json!({"prompt": prompt, "cwd": sandbox.project}).to_string();
    Ran::of(&mut sandbox.command(&["hook", "--agent", agent]), &event).exits(0).stdout
}

/// What `list` shows, savoir's own skills aside.
fn listed(sandbox: &Sandbox) -> Value {
    let all = sandbox.json(&["list"]);
    let skills = all["skills"].as_array().unwrap().iter();
    skills.filter(|skill| skill["scope"] != "builtin").cloned().collect()
}

#[test]
fn a_plugins_skill_is_listed_routed_and_loaded_under_its_agents_name() {
    let sandbox = Sandbox::new();
    let plugin = claude_plugin(&sandbox, "1.0.0");
    sandbox.write(&format!("{plugin}/skills/zymurgy/table.md"), "Densities.");
    let skill = &listed(&sandbox)[0];
    assert_eq!([&skill["id"], &skill["origin"]], ["brew:zymurgy", "plugin"]);
    assert_eq!(skill["agent"], "claude-code");

    for request in [REQUEST, "$brew:zymurgy go", "$zymurgy go", "use the zymurgy skill"] {
        let activated = &sandbox.json(&["context", request])["activated"];
        assert_eq!(column(activated, "name"), ["brew:zymurgy"], "{request}");
    }
    let offer = hook(&sandbox, "claude-code", REQUEST);
    assert!(
        offer.contains("- brew:zymurgy [most likely") && offer.contains("Skill tool"),
        "{offer}"
    );
    sandbox.ok(&["find", "--load", "brew:zymurgy", "--file", "table.md"]).prints("Densities.");
    sandbox.run(&["show", "brew:zymurgi"]).says("did you mean `brew:zymurgy`");
}

#[test]
fn a_plugin_is_offered_only_to_the_agent_that_has_it_enabled() {
    let sandbox = Sandbox::new();
    claude_plugin(&sandbox, "1.0.0");
    for agent in ["codex", "gemini-cli", "opencode"] {
        assert!(!hook(&sandbox, agent, REQUEST).contains("zymurgy"), "{agent}");
        sandbox
            .run(&["find", "--agent", agent, "--load", "brew:zymurgy"])
            .says("no skill is named");
    }
    let report = sandbox.run(&["doctor", "--agent", "codex", "--agent", "claude-code"]);
    let report = report.prints("brew:zymurgy");
    assert!(!report.stdout.contains("link its folder"), "{}", report.stdout);

    sandbox.write(".claude/settings.local.json", r#"{"enabledPlugins": {"brew@market": false}}"#);
    assert_eq!(listed(&sandbox), json!([]));
}

#[test]
fn codex_has_the_highest_version_of_a_plugin() {
    let sandbox = Sandbox::new();
    for version in ["1.9.0", "1.10.0", "1.10.0-beta"] {
        codex_plugin(&sandbox, version, &format!("Of {version}."));
    }
    assert_eq!(column(&listed(&sandbox), "description"), ["Of 1.10.0."]);
}

#[test]
fn a_plugins_skill_is_switched_in_each_agent_and_stays_off_after_an_upgrade() {
    let sandbox = Sandbox::new();
    claude_plugin(&sandbox, "1.0.0");
    codex_plugin(&sandbox, "1.0.0", DESCRIPTION);
    assert_eq!(column(&listed(&sandbox), "id"), ["brew:zymurgy"]);
    let before = [CLAUDE_SETTINGS, "~/.codex/config.toml"].map(|file| sandbox.read(file));

    sandbox.ok(&["disable", "brew:zymurgy"]).says("it stays in the list");
    assert!(sandbox.read(CLAUDE_SETTINGS).contains("Skill(brew:zymurgy)"));
    claude_plugin(&sandbox, "2.0.0");
    for agent in ["claude-code", "codex"] {
        assert_eq!(sandbox.json(&["list", "--agent", agent])["skills"][0]["enabled"], false);
        assert!(!hook(&sandbox, agent, REQUEST).contains("zymurgy"), "{agent}");
    }

    sandbox.ok(&["enable", "brew:zymurgy"]);
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parsed(&sandbox.read(CLAUDE_SETTINGS)), parsed(&before[0]));
    assert_eq!(sandbox.read("~/.codex/config.toml"), before[1]);
}

#[test]
fn an_override_that_claude_code_ignores_is_reported() {
    let sandbox = Sandbox::new();
    claude_plugin(&sandbox, "1.0.0");
    sandbox.write(".claude/settings.json", r#"{"skillOverrides": {"brew:zymurgy": "off"}}"#);
    sandbox.run(&["doctor", "--agent", "claude-code"]).prints("savoir disable brew:zymurgy");
    assert!(hook(&sandbox, "claude-code", REQUEST).contains("brew:zymurgy"));
}

#[test]
fn a_command_is_one_file_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".claude/commands/db/seed.md", "\u{feff}\r\n# Remplit la base\r\n\r\n---\r\nVite.");
    sandbox.write(".claude/commands/db/notes.txt", "Private.");
    sandbox.write("~/.claude/commands/ship.md", "---\nname: other\ndescription: Ships.\n---\nGo.");
    let skills = listed(&sandbox);
    assert_eq!(column(&skills, "id"), ["db:seed", "ship"]);
    assert_eq!(column(&skills, "description"), ["Remplit la base", "Ships."]);
    assert!(!sandbox.ok(&["show", "db:seed"]).prints("Vite.").stdout.contains("notes.txt"));
    sandbox.run(&["read", "db:seed", "notes.txt"]).says("has no other file");
    assert_eq!(sandbox.json(&["doctor", "--agent", "claude-code"])["skills"][0]["name"], "ship");

    sandbox.ok(&["disable", "db:seed"]);
    assert_eq!(listed(&sandbox)[0]["enabled"], false);
    assert!(sandbox.read(CLAUDE_SETTINGS).contains(r#""db:seed": "off""#));
    std::fs::remove_file(sandbox.path(".claude/commands/db/seed.md")).unwrap();
    sandbox.ok(&["enable", "db:seed"]);
    assert!(!sandbox.read(CLAUDE_SETTINGS).contains("db:seed"));
}

#[test]
fn a_command_does_not_take_a_skills_name() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/deploy", "Deploys.");
    sandbox.write("~/.claude/commands/deploy.md", "Use the deploy skill.");
    assert_eq!(column(&listed(&sandbox), "id"), ["deploy", "user:deploy"]);
    sandbox.ok(&["context", "$deploy"]).prints("Steps of deploy.");
    sandbox.ok(&["show", "user:deploy"]).prints("Use the deploy skill.");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_projects_command_cannot_be_a_file_from_outside_it() {
    let sandbox = Sandbox::new();
    sandbox.write("~/diary.md", "Private.");
    sandbox.link(".claude/commands/diary.md", sandbox.path("~/diary.md"));
    sandbox.link(".claude/commands/home", &sandbox.home);
    assert_eq!(listed(&sandbox), json!([]));
    sandbox.ok(&["connect", "claude-code", "--hide-list"]).says("cannot offer: `diary`");
}

#[test]
fn a_broken_plugin_hides_no_other_skill() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.claude/skills/mine", "Mine.");
    let plugin = claude_plugin(&sandbox, "1.0.0");
    let manifest = r#"{"name": 3, "skills": ["../../../../../skills", 4], "commands": "/"}"#;
    sandbox.write(&format!("{plugin}/.claude-plugin/plugin.json"), manifest);
    assert_eq!(column(&listed(&sandbox), "id"), ["mine", "brew:zymurgy"]);
    for text in ["{", "[]", r#"{"plugins": {"brew@market": [{"installPath": "/gone"}]}}"#] {
        sandbox.write("~/.claude/plugins/installed_plugins.json", text);
        assert_eq!(column(&listed(&sandbox), "id"), ["mine"]);
    }
}

#[test]
fn a_subfolders_skill_is_offered_by_its_path_since_the_agent_may_not_know_it_yet() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.skill("apps/brewery/.claude/skills/zymurgy", DESCRIPTION);
    sandbox.skill("node_modules/other/.claude/skills/fetched", "Of a dependency.");
    assert_eq!(column(&listed(&sandbox), "id"), ["zymurgy"]);
    let offer = hook(&sandbox, "claude-code", REQUEST);
    assert!(offer.contains("apps/brewery/.claude/skills/zymurgy/SKILL.md"), "{offer}");
    assert!(!hook(&sandbox, "codex", REQUEST).contains("zymurgy"));
}

#[test]
fn a_deny_rule_keeps_a_skill_from_the_model_whatever_else_is_set() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.claude/skills/zymurgy", DESCRIPTION);
    sandbox.write(".claude/settings.json", r#"{"skillOverrides": {"zymurgy": "on"}}"#);
    for (rule, is_denied) in [
        ("Skill(zymurgy)", true),
        ("Skill(zymurgy *)", true),
        ("Skill", true),
        ("Skill(zym)", false),
        ("SkillSearch", false),
    ] {
        sandbox.write(CLAUDE_SETTINGS, json!({"permissions": {"deny": [rule]}}).to_string());
        assert_eq!(
            hook(&sandbox, "claude-code", REQUEST).contains("zymurgy"),
            !is_denied,
            "{rule}"
        );
        let loaded = sandbox.run(&["find", "--agent", "claude-code", "--load", "zymurgy"]);
        assert_eq!(loaded.code == Some(0), !is_denied, "{rule}");
    }
}

#[test]
fn pack_refuses_a_name_that_claude_code_reserves() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/zymurgy", DESCRIPTION);
    let pack = |name| sandbox.run(&["pack", "skills", &format!("--plugin={name}"), "--out", "out"]);
    for name in ["claude", "anthropic-tools", "our-official-claude", "cc-plugin-a", "agent-skills"]
    {
        pack(name).exits(2).says("reserve").says("--plugin=NAME");
        assert!(!sandbox.path("out").exists());
    }
    pack("claudette").exits(0);
    // The marketplace now has a name of its own.
    pack("agent-skills").exits(0);
}

#[test]
fn a_deny_rule_on_a_library_skill_is_told_of() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.local/share/savoir/library/zymurgy", DESCRIPTION);
    sandbox.write(CLAUDE_SETTINGS, r#"{"permissions": {"deny": ["Skill(zymurgy)"]}}"#);
    sandbox.ok(&["connect", "claude"]);
    let report = sandbox.json(&["doctor", "-a", "claude"]);
    assert_eq!(report["skills"][0]["agents"]["claude-code"]["status"], "off");
    sandbox.ok(&["doctor", "-a", "claude"]).prints("remove the rule that denies it");
    sandbox.ok(&["enable", "zymurgy"]).says("`zymurgy` stays off in Claude Code");
}

#[test]
fn a_subfolders_skill_with_a_namesake_is_mentioned_and_its_switch_has_a_limit() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write(CLAUDE_SETTINGS, "{}");
    sandbox.skill(".claude/skills/lint", "Lints all.");
    sandbox.skill("apps/web/.claude/skills/lint", "Lints the site.");
    let activated = &sandbox.json(&["context", "Run $apps/web:lint."])["activated"];
    assert_eq!(column(activated, "name"), ["apps/web:lint"]);

    sandbox.ok(&["disable", "apps/web:lint"]).says("does not hold there");
    let mut doctor = sandbox.command(&["doctor", "-a", "claude"]);
    Ran::of(doctor.current_dir(sandbox.path("apps/web")), "").prints("has it on, as `lint`");
}

#[test]
fn doctor_says_why_a_plugins_skill_is_manual_or_absent() {
    let sandbox = Sandbox::new();
    let plugin = claude_plugin(&sandbox, "1.0.0");
    sandbox.write(&format!("{plugin}/commands/stir.md"), "Stir the wort.");
    sandbox.ok(&["connect", "claude"]);
    sandbox.ok(&["doctor", "-a", "claude", "brew:stir"]).prints("lacks a `description`");

    sandbox.write(CLAUDE_SETTINGS, r#"{"enabledPlugins": {"brew@market": false}}"#);
    sandbox.write("~/.codex/config.toml", "[plugins.\"brew@market\"]\nenabled = false\n");
    for agent in ["claude", "codex"] {
        sandbox.run(&["doctor", "-a", agent, "brew:zymurgy"]).says("plugin `brew` is disabled in");
    }
}
