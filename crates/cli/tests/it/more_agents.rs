//! What is particular to Copilot CLI and Mistral Vibe.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column};

const NOTE_FILE: &str = "~/.vibe/AGENTS.md";
const VIBE_SETTINGS: &str = "~/.vibe/config.toml";

fn problems(sandbox: &Sandbox, agent: &str) -> String {
    let report = sandbox.run(&["doctor", "--agent", agent, "--json"]).json();
    column(&report["agents"][0]["gaps"], "cause").join("\n")
}

fn enabled(sandbox: &Sandbox, agent: &str) -> Vec<String> {
    let list = sandbox.json(&["list", "--agent", agent]);
    let skills = list["skills"].as_array().unwrap().iter().filter(|it| it["enabled"] == true);
    skills.map(|skill| skill["name"].as_str().unwrap().into()).collect()
}

#[test]
fn the_note_goes_and_leaves_the_users_text_byte_for_byte() {
    for text in ["", "\n", "Mine.", "Réponds.\n\n", "\u{feff}A\r\nB\r\n", "A\r\nB\n", "A\r\nB"] {
        let sandbox = Sandbox::new();
        sandbox.write(NOTE_FILE, text);
        sandbox.ok(&["connect", "vibe"]);
        let connected = sandbox.read(NOTE_FILE);
        assert!(connected.starts_with(text) && connected.contains("search_skills"), "{text:?}");
        sandbox.ok(&["connect", "vibe"]).says("already connected");
        sandbox.ok(&["disconnect", "vibe"]);
        assert_eq!(sandbox.read(NOTE_FILE), text);
        assert!(!sandbox.path(VIBE_SETTINGS).exists());
    }
}

#[test]
fn what_the_user_writes_around_the_note_stays() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["connect", "vibe"]);
    let note = sandbox.read(NOTE_FILE);
    sandbox.ok(&["disconnect", "vibe"]);
    assert!(!sandbox.path(NOTE_FILE).exists());

    sandbox.write(NOTE_FILE, format!("Above.\n{}Below.\n", note.replace("Follow", "Older")));
    sandbox.ok(&["connect", "vibe"]);
    assert_eq!(sandbox.read(NOTE_FILE), format!("Above.\n{note}Below.\n"));
    sandbox.ok(&["disconnect", "vibe"]);
    assert_eq!(sandbox.read(NOTE_FILE), "Above.\nBelow.\n");

    let damaged = note.replace("<!-- /savoir -->", "Mine.");
    sandbox.write(NOTE_FILE, &damaged);
    sandbox.run(&["disconnect", "vibe"]).exits(1).says("AGENTS.md` are not one pair");
    assert_eq!(sandbox.read(NOTE_FILE), damaged);
}

#[test]
fn vibes_settings_come_back_in_each_form_that_toml_allows() {
    for text in [
        "# mine\nactive_model = \"m\"\n",
        "mcp_servers = []\ndisabled_tools = []\n[tools]\n",
        "mcp_servers = [{name = \"mine\", command = \"x\"}]\ntools = {bash = {a = 1}}\n",
        "disabled_tools = [\r\n    \"bash\",\r\n]\r\n\r\n[[mcp_servers]]\r\nname = \"mine\"\r\n",
        "[tools.savoir_search_skills]\npermission = \"always\"\n# the end\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(VIBE_SETTINGS, text);
        sandbox.ok(&["connect", "vibe", "--hide-list"]);
        assert_eq!(problems(&sandbox, "vibe"), "", "{text}");
        sandbox.ok(&["connect", "vibe", "--hide-list"]).says("already connected");
        sandbox.ok(&["disconnect", "vibe"]);
        assert_eq!(sandbox.read(VIBE_SETTINGS), text);
    }
}

#[test]
fn a_server_in_vibes_list_keeps_the_users_keys_and_a_namesake_is_left_alone() {
    let sandbox = Sandbox::new();
    let server = "[[mcp_servers]]\nname = \"savoir\"\nargs = [\"mcp\"]\ndisabled = true\n";
    sandbox.write(VIBE_SETTINGS, format!("{server}command = \"/gone/savoir\"\n"));
    sandbox.ok(&["connect", "vibe"]);
    let settings = sandbox.read(VIBE_SETTINGS);
    assert!(settings.contains("mistral-vibe") && !settings.contains("/gone"), "{settings}");
    assert!(problems(&sandbox, "vibe").contains("server is disabled"));

    sandbox.write(VIBE_SETTINGS, format!("{server}command = \"other\"\n"));
    sandbox.run(&["connect", "vibe"]).exits(1).says("another MCP server");
}

#[test]
fn vibes_list_of_enabled_skills_overrides_its_other_list() {
    let sandbox = Sandbox::new();
    for name in ["one", "two", "three"] {
        sandbox.skill(&format!("~/.vibe/skills/{name}"), "A.");
    }
    sandbox.write(VIBE_SETTINGS, "disabled_skills = [\"ONE\", \"re:t.o\"]\n");
    assert_eq!(enabled(&sandbox, "vibe"), ["three"]);
    sandbox.write(VIBE_SETTINGS, "enabled_skills = [\"t*\"]\ndisabled_skills = [\"two\"]\n");
    assert_eq!(enabled(&sandbox, "vibe"), ["three", "two"]);
    sandbox.skill("~/.agents/skills/ten", "A.");
    sandbox.ok(&["disable", "ten"]).says("not disabled in Mistral Vibe");
}

#[test]
fn a_project_cannot_give_vibe_a_root_outside_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/private/mine", "A.");
    sandbox.skill("extra/theirs", "A.");
    sandbox.write(".vibe/config.toml", "skill_paths = [\"~/private\", \"extra\"]\n");
    assert!(enabled(&sandbox, "vibe").is_empty());
    sandbox.write("~/.vibe/trusted_folders.toml", format!("trusted = {}", json!([sandbox.root()])));
    assert_eq!(enabled(&sandbox, "vibe"), ["theirs"]);
}

#[test]
fn the_hook_of_claude_code_says_and_records_nothing_when_copilot_runs_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/zymurgy", "Calibrates a hydrometer.");
    let event = json!({
        "hook_event_name": "UserPromptSubmit",
        "session_id": "1",
        "timestamp": "2026-01-01T00:00:00Z",
        "prompt": "$zymurgy",
    });
    let hook = |agent| {
        Ran::of(&mut sandbox.command(&["hook", "--agent", agent]), &event.to_string()).exits(0)
    };
    assert_eq!(hook("claude-code").stdout, "");
    assert!(!sandbox.path("~/.local/state/savoir").exists());
    let reply: Value = hook("github-copilot").json();
    assert!(reply["additionalContext"].as_str().unwrap().contains("- zymurgy"));
}

#[test]
fn doctor_says_when_copilot_lacks_the_server() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["connect", "copilot"]);
    assert_eq!(problems(&sandbox, "copilot"), "");
    sandbox.write("~/.copilot/settings.json", r#"{"disabledMcpServers": ["savoir"]}"#);
    assert!(problems(&sandbox, "copilot").contains("server is disabled"));
    sandbox.write("~/.copilot/settings.json", "{}");
    sandbox.write("~/.copilot/mcp-config.json", "{}");
    assert!(problems(&sandbox, "copilot").contains("is not registered"));
}

#[test]
fn connect_shows_what_vibe_is_permitted_and_a_colleague_can_undo_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".vibe/config.toml", "# ours\n");
    sandbox.ok(&["connect", "vibe", "--project", "--hide-list"]).says("savoir_search_skills");
    assert!(!sandbox.read(".vibe/config.toml").contains(sandbox.root()));
    std::fs::remove_file(sandbox.path("~/.local/state/savoir/connections.json")).unwrap();
    sandbox.ok(&["disconnect", "vibe", "--project"]);
    assert_eq!(sandbox.read(".vibe/config.toml"), "# ours\n");
    assert!(!sandbox.path("AGENTS.md").exists());
}

#[test]
fn doctor_names_the_list_that_takes_the_search_from_vibe() {
    for (line, is_hit) in [
        ("disabled_tools = [\"savoir_*\"]", true),
        ("disabled_tools = [\"re:RUN_.*\"]", true),
        ("enabled_tools = [\"bash\"]", true),
        ("enabled_tools = [\"savoir_*\", \"run_typescript\"]", false),
        ("disabled_tools = [\"bash\"]", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(VIBE_SETTINGS, format!("{line}\n"));
        sandbox.ok(&["connect", "vibe"]);
        assert_eq!(problems(&sandbox, "vibe").contains("abled_tools` in"), is_hit, "{line}");
    }
}

#[test]
fn doctor_speaks_of_vibes_note_and_server_and_of_no_hook() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.local/share/savoir/library/zymurgy", "Brews.");
    assert!(problems(&sandbox, "vibe").ends_with(".vibe/AGENTS.md`"));
    sandbox.ok(&["connect", "vibe"]);
    let report = sandbox.ok(&["doctor", "-a", "vibe"]).prints("has no hook").prints("by search");
    assert!(!report.stdout.contains("savoir's hook"), "{}", report.stdout);
    sandbox.write(VIBE_SETTINGS, "");
    assert!(problems(&sandbox, "vibe").ends_with(".vibe/config.toml`"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn copilot_is_told_savoirs_way_to_the_files_of_a_linked_skill_only() {
    let sandbox = Sandbox::new();
    for folder in ["~/away/kites", "~/.agents/skills/gutters"] {
        sandbox.skill(folder, "Mends things.");
        sandbox.write(&format!("{folder}/list.md"), "A list.");
    }
    sandbox.link("~/.agents/skills/kites", sandbox.path("~/away/kites"));
    sandbox.ok(&["connect", "copilot"]);
    for (name, is_told) in [("kites", true), ("gutters", false)] {
        let event = json!({"prompt": format!("${name}"), "cwd": sandbox.project}).to_string();
        let ran = Ran::of(&mut sandbox.command(&["hook", "--agent", "copilot"]), &event);
        let offer = ran.prints("skill tool").stdout;
        assert_eq!(offer.contains("to read one of its files"), is_told, "{offer}");
    }
}
