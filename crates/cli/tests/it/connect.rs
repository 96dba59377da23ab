use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column};

const AGENTS: [&str; 4] = ["codex", "claude", "gemini", "opencode"];

#[test]
fn disconnect_leaves_every_file_as_connect_found_it() {
    let sandbox = Sandbox::new();
    let own_hook = "{\n  \"hooks\": {\n    \"UserPromptSubmit\": [\n      { \
        \"hooks\": [{ \"command\": \"mine\" }] }\n    ]\n  }\n}\n";
    let files = [
        ("~/.codex/config.toml", "# mine\n[skills]\ninclude_instructions = true # kept\n"),
        ("~/.claude/settings.json", own_hook),
        (
            "~/.gemini/settings.json",
            "\u{feff}{\r\n\t// mine\r\n\t\"hooks\": {},\r\n\t\"ui\": 1\r\n}",
        ),
        ("~/.config/opencode/opencode.jsonc", "{\n  \"model\": \"m\", // mine\n}\n"),
    ];
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    let contents = || files.map(|(path, _)| sandbox.read(path));
    let before = contents();
    sandbox.ok(&["connect", "--mcp", "--dry-run"]).prints("hook --agent codex");
    assert_eq!(contents(), before);

    sandbox
        .ok(&["connect", "--mcp", "--hide-list"])
        .says("/hooks")
        .says("cannot offer: the skills built into Gemini CLI");
    let connected = contents();
    assert!(connected.iter().all(|text| text.contains("savoir") && text.contains("mine")));
    sandbox.ok(&["connect", "--mcp", "--hide-list"]).says("OpenCode is already connected");
    assert_eq!(contents(), connected);

    sandbox.ok(&["disconnect"]);
    assert_eq!(contents(), before);
    for created in [
        "~/.codex/hooks.json",
        "~/.claude.json",
        "~/.gemini/policies/savoir.toml",
        "~/.config/opencode/plugins/savoir.js",
    ] {
        assert!(!sandbox.path(created).exists(), "{created}");
    }
}

#[test]
fn a_receipt_of_version_1_is_honoured() {
    let sandbox = Sandbox::new();
    let receipts = include_str!("../fixtures/connections-v1.json")
        .replace("HOME", sandbox.home.to_str().unwrap());
    sandbox.write("~/.local/state/savoir/connections.json", receipts);
    sandbox.write("~/.claude/settings.json", r#"{"skillListingBudgetFraction": 0.0001}"#);
    sandbox.ok(&["disconnect", "claude"]);
    assert_eq!(sandbox.read("~/.claude/settings.json"), r#"{"skillListingBudgetFraction": 0.02}"#);
}

#[test]
fn a_projects_files_hold_no_personal_path() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(&[&["connect", "--project", "--mcp"][..], &AGENTS].concat());
    for path in report["agents"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|agent| column(&agent["changes"], "path"))
    {
        assert!(
            path.contains("mon projet")
                && !sandbox.read(path).contains(env!("CARGO_BIN_EXE_savoir")),
            "{path}"
        );
    }
    assert!(sandbox.read(".claude/settings.json").contains("\"savoir hook --agent claude-code\""));
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/settings.json", "{\"a\": 1 \"b\"");
    sandbox
        .run(&["connect", "claude", "codex"])
        .exits(1)
        .says("settings.json` does not parse")
        .says("Codex is connected");
    assert_eq!(sandbox.read("~/.claude/settings.json"), "{\"a\": 1 \"b\"");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn doctor_names_the_cause_of_each_gap() {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/.agents/skills/bom/SKILL.md", "\u{feff}---\nname: bom\ndescription: A.\n---\n");
    [
        "away/linked",
        "~/.claude/skills/twin",
        ".claude/skills/twin",
        "~/.codex/skills/old",
        "~/.agents/skills/careful",
    ]
    .iter()
    .for_each(|it| sandbox.skill(it, &format!("Lies in {it}.")));
    sandbox.link("~/.agents/skills/linked/SKILL.md", sandbox.path("away/linked/SKILL.md"));
    let policy = "policy:\n  allow_implicit_invocation: false\n\
        dependencies:\n  tools:\n    - {type: mcp, value: tracker}";
    sandbox.write("~/.agents/skills/careful/agents/openai.yaml", policy);
    sandbox.write("~/.codex/config.toml", "[[skills.config]]\npath = '/a/folder'\nenabled = false");
    sandbox.write(
        "~/.claude/settings.json",
        r#"{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "/gone/savoir hook"}]}]}}"#,
    );
    (0..500)
        .for_each(|n| sandbox.skill(&format!("~/.agents/skills/z-a-rather-long-name-{n}"), "A."));

    let ran =
        sandbox.run(&["doctor", "--json", "-a", "codex", "-a", "claude", "-a", "gemini"]).exits(1);
    for kind in [
        "bom",
        "linked-file",
        "shadowed",
        "unread-folder",
        "legacy-folder",
        "manual-only",
        "mcp-dependency",
        "idle-rule",
        "command-gone",
        "not-connected",
        "budget",
    ] {
        assert!(ran.stdout.contains(&format!("\"kind\": \"{kind}\"")), "{kind}");
    }
    assert!(ran.json()["agents"][0]["startup_tokens"].as_u64().unwrap() > 5000);
    let one = sandbox
        .run(&["doctor", "bom"])
        .prints("byte order mark")
        .prints("fix: run `savoir lint --fix`");
    assert!(!one.stdout.contains("twin"));
}

#[test]
fn disconnect_tells_of_the_hook_at_the_other_level() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["connect", "claude"]);
    sandbox.ok(&["connect", "claude", "--project"]);
    sandbox.ok(&["disconnect", "claude"]).says("with `--project`");
    assert!(!sandbox.ok(&["disconnect", "claude", "--project"]).stderr.contains("next:"));
}

#[test]
fn a_receipt_of_version_2_takes_away_only_the_rules_that_savoir_added() {
    let sandbox = Sandbox::new();
    let receipts = include_str!("../fixtures/connections-v2.json")
        .replace("HOME", sandbox.home.to_str().unwrap());
    sandbox.write("~/.local/state/savoir/connections.json", receipts);
    let rules = ["Bash(savoir find *)", "Bash(/opt/savoir find *)"];
    sandbox.write("~/.claude/settings.json", json!({"permissions": {"allow": rules}}).to_string());
    sandbox.ok(&["disconnect", "claude"]);
    assert_eq!(allowed(&sandbox, "~/.claude/settings.json"), json!([rules[0]]));
}

fn allowed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["permissions"]["allow"].take()
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn the_rules_follow_the_program_and_leave_the_users_own() {
    let sandbox = Sandbox::new();
    let file = "~/.claude/settings.json";
    let own = json!({"permissions": {"allow": ["Bash(savoir find *)"]}}).to_string();
    sandbox.write(file, &own);
    for folder in ["old", "new bin"] {
        let program = format!("{}/{folder}/savoir", sandbox.root());
        sandbox.link(&format!("../{folder}/savoir"), env!("CARGO_BIN_EXE_savoir"));
        Ran::of(sandbox.program(&program).args(["connect", "claude"]), "").exits(0);
        let by_path = format!("Bash({} find *)", shlex::try_quote(&program).unwrap());
        let rules = allowed(&sandbox, file);
        let rules = rules.as_array().unwrap().iter().filter_map(Value::as_str);
        let commands: Vec<&str> = rules.filter(|rule| rule.starts_with("Bash")).collect();
        assert_eq!(commands, ["Bash(savoir find *)", &by_path]);
    }
    sandbox.ok(&["disconnect", "claude"]);
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read(file)).unwrap().to_string(), own);
}

#[test]
fn a_colleague_who_has_no_receipt_disconnects_the_project_whole() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["connect", "claude", "--project", "--mcp"]);
    let tools = ["search_skills", "activate_skill", "read_skill_resource"];
    let mut rules = vec![String::from("Bash(savoir find *)")];
    rules.extend(tools.map(|tool| format!("mcp__savoir__{tool}")));
    assert_eq!(allowed(&sandbox, ".claude/settings.json"), json!(rules));
    std::fs::remove_file(sandbox.path("~/.local/state/savoir/connections.json")).unwrap();
    sandbox.ok(&["disconnect", "claude", "--project"]);
    assert!(!sandbox.read(".claude/settings.json").contains("savoir"));
}

#[test]
fn a_policy_of_the_users_is_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.gemini/policies/savoir.toml", "# mine\n");
    sandbox.run(&["connect", "gemini"]).exits(1).says("was not written by savoir");
    sandbox.ok(&["disconnect", "gemini"]);
    assert_eq!(sandbox.read("~/.gemini/policies/savoir.toml"), "# mine\n");
}

#[test]
fn connect_shows_what_it_allows_and_where_the_library_serves_badly() {
    let sandbox = Sandbox::new();
    let mut connect = sandbox.command(&["connect", "claude"]);
    Ran::of(connect.env("XDG_DATA_HOME", sandbox.path("../data")), "")
        .says("allowed with no prompt: `Bash(savoir find *)`")
        .says("`Read(~/.claude/skills/**)`, `Read(~/.agents/skills/**)`")
        .says(&format!("`Read(/{}/data/savoir/library/**)`", sandbox.root().replace("C:", "/c")));
    let mut connect = sandbox.command(&["connect", "claude"]);
    Ran::of(connect.env("XDG_DATA_HOME", sandbox.path("../any*")), "").exits(0);
    assert!(!sandbox.read("~/.claude/settings.json").contains("library"));

    let report = sandbox.json(&[&["connect"][..], &AGENTS].concat());
    for agent in report["agents"].as_array().unwrap() {
        let is_warned = agent["warnings"].to_string().contains("the library serves");
        assert_eq!(is_warned, agent["agent"] == "gemini-cli");
        assert_eq!(agent["permissions"].to_string().contains("activate_skill"), is_warned);
    }
}

#[test]
fn a_project_that_has_moved_gets_its_list_back() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[&["connect", "--project", "--hide-list"][..], &AGENTS].concat());
    let moved = sandbox.path("../moved");
    std::fs::rename(&sandbox.project, &moved).unwrap();
    let run = |arguments: &[&str]| Ran::of(sandbox.command(arguments).current_dir(&moved), "");
    // This writes receipts, which know nothing of the first connection.
    run(&[&["connect", "--project", "--mcp"][..], &AGENTS].concat()).exits(0);
    run(&["disconnect", "--project"]).exits(0).says("remove `tools.skill` from");
    for file in [".codex/config.toml", ".claude/settings.json", ".gemini/settings.json"] {
        let text = sandbox.read(&format!("../moved/{file}"));
        assert!(!text.contains(char::is_alphabetic), "{file}: {text}");
    }
}

#[test]
fn settings_that_change_their_extension_are_restored() {
    let [json, jsonc] = ["json", "jsonc"].map(|it| format!("~/.config/opencode/opencode.{it}"));
    let own = "{\n  \"model\": \"m\"\n}\n";
    for is_renamed in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.write(&json, own);
        sandbox.ok(&["connect", "opencode", "--hide-list", "--mcp"]);
        match is_renamed {
            true => std::fs::rename(sandbox.path(&json), sandbox.path(&jsonc)).unwrap(),
            false => sandbox.write(&jsonc, own),
        }
        sandbox.ok(&["disconnect", "opencode"]);
        assert_eq!(sandbox.read(&jsonc), own);
        assert!(is_renamed || sandbox.read(&json) == own);
    }
}

#[test]
fn the_users_hooks_keep_their_positions_where_trust_goes_by_position() {
    for (agent, file, left) in [
        ("codex", "~/.codex/hooks.json", json!([{"hooks": []}, {"hooks": [{"command": "mine"}]}])),
        ("claude", "~/.claude/settings.json", json!([{"hooks": [{"command": "mine"}]}])),
    ] {
        let sandbox = Sandbox::new();
        let groups = |event: &str| {
            serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["hooks"][event].take()
        };
        let ours = json!({"hooks": [{"command": "/old/savoir hook"}]});
        let own = json!({"hooks": [{"command": "mine"}]});
        sandbox.write(file, json!({"hooks": {"UserPromptSubmit": [ours, own]}}).to_string());
        for _ in 0..2 {
            sandbox.ok(&["connect", agent]);
            let connected = groups("UserPromptSubmit");
            assert_eq!(connected.as_array().unwrap().len(), 2);
            assert!(agent != "codex" || connected[1] == own, "{connected}");
            sandbox.ok(&["disconnect", agent]);
            assert_eq!(groups("UserPromptSubmit"), left);
            assert_eq!(groups("SessionStart"), Value::Null);
        }
    }
}

fn prompt_hooks(groups: Value) -> String {
    json!({"hooks": {"UserPromptSubmit": groups}}).to_string()
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn a_hook_in_the_users_own_group_is_not_doubled_and_goes_where_nothing_moves() {
    let (ours, own) = (json!({"command": "/old/savoir hook"}), json!({"command": "mine"}));
    for (agent, file, hooks) in [
        ("claude", "~/.claude/settings.json", [&ours, &own]),
        ("codex", "~/.codex/hooks.json", [&own, &ours]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, prompt_hooks(json!([{"hooks": hooks}])));
        sandbox.ok(&["connect", agent]);
        let groups = parsed(&sandbox, file)["hooks"]["UserPromptSubmit"].to_string();
        // On Windows, one hook has the word twice, or as an argument.
        let mark = if cfg!(windows) { "timeout" } else { " hook" };
        assert!(groups.matches(mark).count() == 1 && !groups.contains("/old"), "{groups}");
        sandbox.ok(&["disconnect", agent]).says("is disconnected");
        assert_eq!(parsed(&sandbox, file).to_string(), prompt_hooks(json!([{"hooks": [own]}])));
    }
}

#[test]
fn a_hook_that_sets_variables_is_savoirs_and_keeps_them() {
    let file = "~/.claude/settings.json";
    for variables in ["SAVOIR_LOG=debug ", "env A=\"$HOME/a b\" B='c d' "] {
        let sandbox = Sandbox::new();
        let command = format!("{variables}/old/savoir hook");
        sandbox.write(file, prompt_hooks(json!([{"hooks": [{"command": command}]}])));
        sandbox.run(&["doctor", "-a", "claude"]).prints("`/old/savoir` is gone");
        sandbox.ok(&["connect", "claude"]);
        let groups = parsed(&sandbox, file)["hooks"]["UserPromptSubmit"].take();
        assert_eq!(groups.as_array().unwrap().len(), 1);
        let command = groups[0]["hooks"][0]["command"].as_str().unwrap();
        assert!(command.starts_with(variables) && !command.contains("/old"), "{command}");
        sandbox.ok(&["disconnect", "claude"]);
        assert!(!sandbox.read(file).contains("savoir"));
    }
}

#[test]
fn a_server_that_the_user_wrote_is_kept_or_restored() {
    let codex =
        "[mcp_servers.savoir]\ncommand = \"savoir\"\nargs = [\"mcp\", \"--allow-scripts\"]\n";
    let claude = r#"{"mcpServers": {"savoir": {"command": "savoir", "args": ["mcp"]}}}"#;
    let opencode =
        r#"{"mcp": {"savoir": {"command": ["savoir", "mcp"], "environment": {"A": "s3cret"}}}}"#;
    for (agent, file, text) in [
        ("codex", "~/.codex/config.toml", codex),
        ("claude", "~/.claude.json", claude),
        ("opencode", "~/.config/opencode/opencode.json", opencode),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, text);
        sandbox.ok(&["disconnect", agent]).says("as you wrote");
        sandbox.ok(&["connect", agent]);
        assert_eq!(sandbox.read(file), text);
        sandbox.ok(&["disconnect", agent]);
        assert_eq!(sandbox.read(file), text);
        for flags in [&["--mcp"][..], &["--mcp"], &[]] {
            sandbox.ok(&[&["connect", agent], flags].concat());
            assert!(sandbox.read(file).contains("--agent"));
        }
        assert!(!sandbox.read("~/.local/state/savoir/connections.json").contains("s3cret"));
        sandbox.ok(&["disconnect", agent]);
        assert_eq!(sandbox.read(file), text);
    }
}

#[test]
fn connect_warns_of_what_doctor_would_name() {
    for (text, cause) in [
        ("{\"a\": [1,]}", "trailing comma; remove the comma"),
        ("// mine\n{}", "has a comment"),
        ("{\"disableAllHooks\": true}", "turns savoir's hook off"),
        ("{\"permissions\": {\"deny\": [\"Bash\"]}}", "refuses the model's searches"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("~/.claude/settings.json", text);
        sandbox.ok(&["connect", "claude"]).says(cause);
        sandbox.ok(&["connect", "claude"]).says("already connected").says(cause);
    }
    let said = Sandbox::new().ok(&["connect", "claude", "codex"]).stderr;
    assert!(!said.contains("warning"), "{said}");
}

#[test]
fn a_hook_that_holds_the_users_in_position_stays_and_is_told_of() {
    let sandbox = Sandbox::new();
    let text = prompt_hooks(json!([{"hooks": [{"command": "savoir hook"}, {"command": "mine"}]}]));
    sandbox.write("~/.codex/hooks.json", &text);
    let ran = sandbox.ok(&["disconnect", "codex"]).says("still connected").says("by hand");
    assert!(!ran.stderr.contains("disconnected"));
    assert_eq!(sandbox.read("~/.codex/hooks.json"), text);
}
