//! Random sequences of `connect` and `disconnect`, which must give the user's files back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sandbox::{Ran, Sandbox};

const AGENTS: &[&str] = &["codex", "claude", "gemini", "opencode"];

/// The user's own files, of which each case has some.
const FILES: &[(&str, &str)] = &[
    ("~/.codex/config.toml", "# mine\n[skills]\ninclude_instructions = true # kept\n"),
    ("~/.codex/hooks.json", "{\n  \"hooks\": {\n    \"SessionStart\": []\n  }\n}\n"),
    ("~/.claude/settings.json", "{\n  \"skillListingBudgetFraction\": 0.02\n}\n"),
    ("~/.claude.json", "{\n  \"mcpServers\": {}\n}\n"),
    ("~/.gemini/settings.json", "\u{feff}{\r\n\t// mine\r\n\t\"skills\": {}\r\n}"),
    ("~/.config/opencode/opencode.jsonc", "{\n  \"model\": \"m\", // mine\n}\n"),
    (".codex/config.toml", "skills.include_instructions = false\n"),
    (
        ".claude/settings.json",
        "{\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(savoir find *)\"\n    ]\n  }\n}\n",
    ),
    (".gemini/settings.json", "{\n  \"skills\": {\n    \"enabled\": true\n  }\n}\n"),
    ("opencode.json", "{\n  \"tools\": {\n    \"skill\": false\n  }\n}\n"),
];

#[derive(Clone, Debug)]
struct Step {
    command: Vec<&'static str>,
    /// With none, savoir chooses.
    agents: Vec<&'static str>,
    flags: Vec<&'static str>,
    /// There, a project's file may be the user's.
    is_in_home: bool,
}

fn some_of<T: Clone + std::fmt::Debug>(all: &'static [T]) -> impl Strategy<Value = Vec<T>> {
    prop::sample::subsequence(all, 0..=all.len())
}

fn step() -> impl Strategy<Value = Step> {
    let connect = some_of(&["--mcp", "--hide-list"]).prop_map(|it| [vec!["connect"], it].concat());
    let command = prop_oneof![2 => connect, 1 => Just(vec!["disconnect"])];
    let flags = prop_oneof![
        4 => Just(vec![]),
        4 => Just(vec!["--project"]),
        1 => some_of(&["--project", "--dry-run"]),
    ];
    (command, some_of(AGENTS), flags, prop::bool::weighted(0.2)).prop_map(
        |(command, agents, flags, is_in_home)| Step { command, agents, flags, is_in_home },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn disconnecting_everywhere_gives_back_the_users_files(
        files in some_of(FILES),
        steps in prop::collection::vec(step(), 1..8),
    ) {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        let before = users_files(&sandbox);
        steps.iter().for_each(|step| play(&sandbox, step));
        for is_in_home in [false, true] {
            for flags in [vec!["--project"], vec![]] {
                let command = vec!["disconnect"];
                play(&sandbox, &Step { command, agents: vec![], flags, is_in_home });
            }
        }
        prop_assert_eq!(users_files(&sandbox), before);
    }
}

fn play(sandbox: &Sandbox, step: &Step) {
    let mut command = sandbox.program(env!("CARGO_BIN_EXE_savoir"));
    command.args(&step.command).args(&step.agents).args(&step.flags);
    // No agent is on the machine but by its folder.
    command.env("PATH", sandbox.path("../nothing"));
    if step.is_in_home {
        command.current_dir(&sandbox.home);
    }
    let ran = Ran::of(&mut command, "");
    assert!(ran.code == Some(0) || ran.stderr.contains("no agent was found"), "{ran:?}");
}

fn users_files(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    let savoirs_own = ["~/.cache", "~/.local/state"].map(|it| sandbox.path(it));
    let mut files = BTreeMap::new();
    let mut folders = vec![Path::new(sandbox.root()).to_owned()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_file() {
                files.insert(path.clone(), std::fs::read_to_string(path).unwrap());
            } else if !savoirs_own.contains(&path) {
                folders.push(path);
            }
        }
    }
    files
}
