//! Each state in which an agent skips a registered hook, and the like ones in which it does not.
//! Files under `/etc` are in the agents' unit tests; `tests/test_doctor.py` has the real agents.

use serde_json::json;

use super::{CLAUDE, CODEX, CODEX_HOOKS, Setup};

const SHARED: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const GEMINI: &str = "~/.gemini/settings.json";

#[test]
fn a_sound_connection_has_no_fault() {
    for agent in ["codex", "claude-code", "gemini-cli", "opencode"] {
        Setup::connected(agent).is_quiet();
        Setup::connected_in_project(agent).is_quiet();
    }
}

#[test]
fn claude_code_s_switch_is_named_with_its_file() {
    for file in [CLAUDE, SHARED, LOCAL] {
        let setup = Setup::connected("claude");
        setup.set(file, json!({"disableAllHooks": true}));
        setup.names(&["disableAllHooks", setup.sandbox.path(file).to_str().unwrap()]);
    }
}

#[test]
fn claude_code_s_local_file_turns_hooks_back_on_and_its_shared_file_does_not() {
    let setup = Setup::connected("claude");
    setup.set(CLAUDE, json!({"disableAllHooks": true}));
    setup.set(SHARED, json!({"disableAllHooks": false}));
    setup.names(&["disableAllHooks", "chez Zoé"]);
    setup.set(LOCAL, json!({"disableAllHooks": false}));
    setup.is_quiet();
}

#[test]
fn a_switch_in_a_file_that_claude_code_does_not_read_is_no_fault() {
    let mut setup = Setup::connected("claude");
    setup.set(SHARED, json!({"disableAllHooks": true, "model": 3}));
    setup.is_quiet();
    setup.set(SHARED, json!({"model": "a"}));
    setup.folder = "sub";
    setup.is_quiet();
    setup.set(LOCAL, json!({"disableAllHooks": true}));
    setup.names(&[LOCAL]);
}

#[test]
fn a_flaw_that_makes_an_agent_refuse_the_file_is_named() {
    for (agent, file, old, new, flaw) in [
        ("claude", CLAUDE, "{", "{\r\n// réglages\r\n", "line 2 has a comment"),
        ("claude", CLAUDE, "{", r#"{"a": [1,],"#, "line 1 has a trailing comma"),
        ("claude", CLAUDE, "{", r#"{"cleanupPeriodDays": "x","#, "`cleanupPeriodDays` is not"),
        ("claude", CLAUDE, "{", r#"{"cleanupPeriodDays": 0,"#, "`cleanupPeriodDays` is not"),
        ("claude", CLAUDE, "{", r#"{"verbose": "true","#, "`verbose` is not"),
        ("claude", CLAUDE, ": 10", r#": "10""#, "`timeout` is not"),
        ("claude", CLAUDE, "{", "{{", "does not parse"),
        ("codex", CODEX_HOOKS, "{", "/* mine */{", "line 1 has a comment"),
        ("codex", CODEX_HOOKS, "{", r#"{"version": 1,"#, "`version`"),
        ("codex", CODEX_HOOKS, "{", "\u{feff}{", "byte order mark"),
        ("codex", CODEX_HOOKS, ": 10", r#": "10""#, "`timeout` is not"),
        ("gemini", GEMINI, "{", r#"{"a": [1,],"#, "trailing comma"),
    ] {
        let setup = Setup::connected(agent);
        setup.replace(file, old, new);
        setup.names(&[flaw, &file[1..]]);
    }
}

#[test]
fn what_an_agent_forgives_is_no_flaw() {
    for (agent, file, start) in [
        ("claude", CLAUDE, "\u{feff}{\r\n\"url\": \"http://a,]\", \"theme\": 3,"),
        ("codex", CODEX_HOOKS, r#"{"description": "// à moi","#),
        ("gemini", GEMINI, "// mine\n{"),
    ] {
        let setup = Setup::connected(agent);
        setup.replace(file, "{", start);
        setup.is_quiet();
    }
}

#[test]
fn a_variable_is_named_only_when_it_is_on() {
    for (agent, name, on, off) in [
        ("claude", "CLAUDE_CODE_SIMPLE", "1", "0"),
        ("claude", "CLAUDE_CODE_SAFE_MODE", "Yes", ""),
        ("opencode", "OPENCODE_PURE", "1", "false"),
        ("gemini", "GEMINI_RESTRICTED_MODE", "true", "false"),
        ("gemini", "GEMINI_CLI_TRUST_WORKSPACE", "false", "true"),
    ] {
        let setup = Setup::connected(agent).with_variable(name, on);
        setup.names(&[name]);
        setup.with_variable(name, off).is_quiet();
    }
}

#[test]
fn claude_code_takes_a_variable_from_the_users_settings_only() {
    let setup = Setup::connected("claude");
    setup.set(SHARED, json!({"env": {"CLAUDE_CODE_SIMPLE": "1"}}));
    setup.is_quiet();
    setup.set(CLAUDE, json!({"env": {"CLAUDE_CODE_SIMPLE": "1"}}));
    setup.names(&["env.CLAUDE_CODE_SIMPLE", "chez Zoé"]);
}

#[test]
fn a_fault_of_the_projects_hook_does_not_count_while_the_users_runs() {
    let name = "OPENCODE_DISABLE_PROJECT_CONFIG";
    let setup = Setup::connected_in_project("opencode").with_variable(name, "1");
    setup.names(&[name]);
    setup.run(&["connect", "opencode"]).exits(0);
    setup.is_quiet();
}

#[test]
fn two_agents_miss_a_projects_hook_from_a_subfolder() {
    for agent in ["claude", "gemini"] {
        Setup { folder: "sub", ..Setup::connected_in_project(agent) }.names(&["subfolder"]);
    }
    for agent in ["codex", "opencode"] {
        Setup { folder: "sub", ..Setup::connected_in_project(agent) }.is_quiet();
    }
}

#[test]
fn codex_s_feature_is_named_with_its_file() {
    for setting in ["features.hooks = false", "features.codex_hooks = false"] {
        let setup = Setup::connected("codex");
        setup.sandbox.write(".codex/config.toml", setting);
        setup.names(&[setting, "mon projet"]);
        setup.sandbox.write(".codex/config.toml", "");
        setup.prepend(CODEX, &format!("{setting}\n"));
        setup.names(&[setting, "chez Zoé"]);
        setup.sandbox.write(".codex/config.toml", "features.hooks = true");
        setup.is_quiet();
    }
}

#[test]
fn codex_reads_nothing_of_a_project_that_it_does_not_trust() {
    let setup = Setup::connected("codex");
    setup.sandbox.write(".codex/config.toml", "features.hooks = false");
    setup.replace(CODEX, "\"trusted\"", "\"untrusted\"");
    setup.is_quiet();

    let setup = Setup::connected_in_project("codex");
    setup.replace(CODEX, "/mon projet\"]", "\"]");
    setup.names(&["project", "not trusted"]);
}

#[test]
fn codex_trusts_one_form_of_a_hook_in_one_place() {
    let other = r#"[{"hooks": [{"type": "command", "command": "true"}]},"#;
    for (file, old, new, cause) in [
        (CODEX, "trusted_hash", "enabled = false\ntrusted_hash", "`enabled = false`"),
        (CODEX, "hooks.json", "other.json", "until you trust it"),
        (CODEX_HOOKS, "10", "20", "has changed since"),
        (CODEX_HOOKS, "[", other, "has moved"),
    ] {
        let setup = Setup::connected("codex");
        setup.replace(file, old, new);
        setup.names(&[cause]);
    }
}

#[test]
fn in_a_worktree_codex_has_the_hook_and_the_trust_of_the_main_checkout() {
    let setup = Setup { folder: "../tree", ..Setup::connected_in_project("codex") };
    let own_folder = setup.sandbox.path(".git/worktrees/tree");
    setup.sandbox.write("../tree/.git", format!("gitdir: {}\n", own_folder.display()));
    setup.run(&["connect", "codex", "--project"]).exits(0);
    setup.is_quiet();
}

#[test]
fn gemini_s_strongest_switch_decides() {
    let switch = |enabled| json!({"hooksConfig": {"enabled": enabled}});
    let setup = Setup::connected("gemini");
    setup.set(GEMINI, switch(false));
    setup.names(&["hooksConfig.enabled", "chez Zoé"]);
    setup.set(".gemini/settings.json", switch(true));
    setup.is_quiet();
    setup.set("../system.json", switch(false));
    let setup = setup.with_variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "../system.json");
    setup.names(&["hooksConfig.enabled", "system.json"]);
    setup.doctor(&[]).prints("ask its administrator");
}

#[test]
fn gemini_disables_a_hook_by_its_name_or_else_its_command() {
    let setup = Setup::connected_in_project("gemini");
    let disable = |name: &str| setup.set(GEMINI, json!({"hooksConfig": {"disabled": [name]}}));
    disable("savoir hook --agent gemini-cli");
    setup.names(&["hooksConfig.disabled", "chez Zoé"]);
    setup.replace(".gemini/settings.json", "\"type\"", "\"name\": \"skills\", \"type\"");
    setup.is_quiet();
    disable("skills");
    setup.names(&["hooksConfig.disabled"]);
}

#[test]
fn gemini_runs_no_hook_in_a_folder_that_it_does_not_trust() {
    let setup = Setup::connected("gemini");
    setup.sandbox.write("~/.gemini/trustedFolders.json", "{}");
    let no_check = json!({"security": {"folderTrust": {"enabled": false}}});
    setup.set(".gemini/settings.json", no_check.clone());
    setup.names(&["trustedFolders.json"]);
    setup.set(GEMINI, no_check);
    setup.is_quiet();
}

#[test]
fn a_start_hook_that_codex_does_not_trust_is_named() {
    let setup = Setup::connected_in_project("codex");
    setup.replace(CODEX, "subagent_start", "other");
    setup.doctor(&[]).exits(1).prints("and not on `SubagentStart`,");
    setup.replace(CODEX, "session_start", "another");
    setup.doctor(&[]).exits(1).prints("`SessionStart` or `SubagentStart`");
}

#[test]
fn a_rule_that_overrules_the_permission_to_search_is_named() {
    for (flags, list, rule, is_hit) in [
        (&[][..], "deny", "Bash(savoir *)", true),
        (&[], "deny", "Bash(savoir find:*)", true),
        (&[], "ask", "Bash", true),
        (&[], "deny", "Bash(savoir add *)", false),
        (&[], "deny", "mcp__savoir", false),
        (&["--mcp"], "deny", "mcp__savoir", true),
        (&["--mcp"], "ask", "mcp__savoir__*", true),
        (&["--mcp"], "ask", "Bash", false),
    ] {
        let setup = Setup::new("claude");
        setup.sandbox.skill("~/.local/share/savoir/library/zymurgy", "Brews.");
        setup.run(&[&["connect", "claude"], flags].concat()).exits(0);
        setup.set(LOCAL, json!({"permissions": {list: [rule]}}));
        let gaps = setup.report()["gaps"].to_string();
        assert_eq!(gaps.contains(rule) && gaps.contains(LOCAL), is_hit, "{rule}: {gaps}");
    }
}
