//! What a release's `connect` wrote for the four agents, at both levels, with `connections.json`.
//!
//! Today's `connect` may write more, so its output is never compared with a fixture.

use std::process::Command;

use serde_json::{Value, json};

use super::archive;
use crate::outputs::serving::McpClient;
use crate::sandbox::{Ran, Sandbox};

const AGENTS: [&str; 4] = ["codex", "claude-code", "gemini-cli", "opencode"];
const REQUEST: &str = "Please calibrate the zymurgy hydrometer for this wort";

pub(super) struct Level {
    pub(super) fixture: &'static str,
    flag: &'static str,
    /// The user's own files, from before `connect`.
    own_files: &'static [(&'static str, &'static str)],
}

const CODEX: &str = "# mine\n[skills]\ninclude_instructions = true\n";
const CLAUDE: &str = "{\n  \"skillListingBudgetFraction\": 0.02,\n  \"hooks\": {}\n}\n";
const GEMINI: &str = "{\n  \"ui\": {}\n}\n";

pub(super) const USER: Level = Level {
    fixture: "connected-user.txt",
    flag: "--global",
    own_files: &[
        ("~/.codex/config.toml", CODEX),
        ("~/.claude/settings.json", CLAUDE),
        ("~/.gemini/settings.json", GEMINI),
    ],
};

pub(super) const PROJECT: Level = Level {
    fixture: "connected-project.txt",
    flag: "--project",
    own_files: &[
        (".codex/config.toml", CODEX),
        (".claude/settings.json", CLAUDE),
        (".gemini/settings.json", GEMINI),
    ],
};

/// A sandbox with today's savoir on its `PATH`, where the registrations look for it.
fn new_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install_savoir("../bin");
    sandbox
}

fn command(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> Command {
    let mut command = sandbox.program(program);
    command.env("PATH", sandbox.search_path()).args(arguments);
    command
}

impl Level {
    pub(super) fn record(&self) -> String {
        let sandbox = new_sandbox();
        for (path, text) in self.own_files {
            sandbox.write(path, text);
        }
        self.run(&sandbox, &["connect", "--mcp", "--hide-list"]);
        archive::pack(&sandbox)
    }

    fn run(&self, sandbox: &Sandbox, arguments: &[&str]) {
        Ran::of(command(sandbox, "savoir", arguments).arg(self.flag).args(AGENTS), "").exits(0);
    }

    fn assert_restored(&self, sandbox: &Sandbox, paths: &[String]) {
        for path in paths.iter().filter(|path| !path.starts_with("~/.local/state")) {
            match self.own_files.iter().find(|(own, _)| own == path) {
                Some((_, text)) => assert_eq!(sandbox.read(path), *text, "{path}"),
                None => assert!(!sandbox.has(path), "{path}"),
            }
        }
    }
}

/// Runs `test` on what each release left at each level, with the paths of those files.
fn for_each_machine(test: fn(&Level, &Sandbox, &[String])) {
    for level in [USER, PROJECT] {
        for fixture in super::fixtures(level.fixture) {
            let sandbox = new_sandbox();
            test(&level, &sandbox, &archive::unpack(&sandbox, &fixture, |_| true));
        }
    }
}

#[test]
fn disconnect_undoes_a_releases_connect() {
    for_each_machine(|level, sandbox, paths| {
        level.run(sandbox, &["disconnect"]);
        level.assert_restored(sandbox, paths);
    });
}

#[test]
fn disconnect_undoes_a_releases_connect_and_todays_on_top() {
    for_each_machine(|level, sandbox, paths| {
        level.run(sandbox, &["connect", "--mcp", "--hide-list"]);
        level.run(sandbox, &["disconnect"]);
        level.assert_restored(sandbox, paths);
    });
}

#[test]
fn doctor_finds_a_releases_hooks() {
    for_each_machine(|_, sandbox, _| {
        for agent in AGENTS {
            let mut doctor = command(sandbox, "savoir", &["doctor", "--json", "--agent", agent]);
            let ran = Ran::of(&mut doctor, "");
            // Some agents count as connected only once their user trusts the hook, or the folder.
            let is_found = ran.json()["agents"][0]["connected"] == true
                || ran.json()["agents"][0]["hook"] == "untrusted";
            assert!(is_found, "{}", ran.stdout);
            assert!(!ran.stdout.contains("command-gone"), "{}", ran.stdout);
        }
    });
}

#[test]
fn connect_brings_a_releases_registration_up_to_date() {
    for_each_machine(|level, sandbox, paths| {
        sandbox.skill("~/.local/share/savoir/library/zymurgy", "Calibrates a hydrometer.");
        let doctor =
            || Ran::of(&mut command(sandbox, "savoir", &["doctor", "--json", "-a", "claude"]), "");
        doctor().prints("search-not-permitted");
        level.run(sandbox, &["connect"]);
        assert!(!doctor().stdout.contains("search-not-permitted"));
        let all: String = paths.iter().map(|path| sandbox.read(path)).collect();
        assert_eq!(all.matches("SubagentStart").count(), 2);
        assert_eq!(all.matches("\"startup|clear|compact\"").count(), 2);
        assert!(!all.contains("\"clear|compact\""));
        // Once for each agent's server, and once in the plugin.
        assert_eq!(all.matches("\"--agent\"").count(), AGENTS.len() + 1);
    });
}

fn json_files(sandbox: &Sandbox, paths: &[String]) -> Vec<Value> {
    let paths = paths.iter().filter(|path| path.ends_with(".json"));
    paths.map(|path| serde_json::from_str(&sandbox.read(path)).unwrap()).collect()
}

/// Each event that savoir is registered for, with the shell command that the agent runs.
fn registered_hooks(sandbox: &Sandbox, paths: &[String]) -> Vec<(String, String)> {
    let mut hooks = Vec::new();
    for settings in json_files(sandbox, paths) {
        for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
            let line = groups[0]["hooks"][0]["command"].as_str().unwrap();
            hooks.push((event.clone(), line.to_owned()));
        }
    }
    let plugin = sandbox.read(paths.iter().find(|path| path.ends_with("savoir.js")).unwrap());
    assert!(plugin.contains(r#"execFile(SAVOIR, ["hook", "--agent", "opencode"]"#));
    let program = plugin.lines().find_map(|line| line.strip_prefix("const SAVOIR = ")).unwrap();
    let line = format!("{} hook --agent opencode", program.trim_end_matches(';'));
    hooks.push(("UserPromptSubmit".into(), line));
    hooks
}

#[test]
fn each_hook_that_a_release_registered_answers() {
    for_each_machine(|_, sandbox, paths| {
        let description = "Calibrates a zymurgy hydrometer for wort. Use when brewing.";
        sandbox.skill(".agents/skills/zymurgy", description);
        let mut answered = 0;
        for (event, line) in registered_hooks(sandbox, paths) {
            let is_prompt = ["UserPromptSubmit", "BeforeAgent"].contains(&event.as_str());
            let input = if is_prompt {
                json!({"hook_event_name": event, "prompt": REQUEST})
            } else {
                json!({"hook_event_name": event, "session_id": "a", "source": "compact"})
            };
            let ran = Ran::of(&mut command(sandbox, "sh", &["-c", &line]), &input.to_string());
            assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{line}");
            if is_prompt {
                let reply = &ran.json()["hookSpecificOutput"];
                assert_eq!(reply["hookEventName"], event);
                assert!(reply["additionalContext"].as_str().unwrap().contains("zymurgy"), "{line}");
                answered += 1;
            }
        }
        assert_eq!(answered, AGENTS.len());
    });
}

#[test]
fn each_mcp_server_that_a_release_registered_in_json_starts() {
    for_each_machine(|_, sandbox, paths| {
        let mut started = 0;
        for settings in json_files(sandbox, paths) {
            let server = &settings["mcpServers"]["savoir"];
            let words = match settings["mcp"]["savoir"]["command"].as_array() {
                Some(words) => words.clone(),
                None if server.is_null() => continue,
                None => {
                    [&[server["command"].clone()][..], server["args"].as_array().unwrap()].concat()
                }
            };
            let words: Vec<&str> = words.iter().map(|word| word.as_str().unwrap()).collect();
            let (_client, reply) = McpClient::start(&mut command(sandbox, words[0], &words[1..]));
            assert_eq!(reply["result"]["serverInfo"]["name"], "savoir");
            started += 1;
        }
        assert_eq!(started, 3);
    });
}
