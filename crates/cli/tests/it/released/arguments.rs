//! Commands, flags and their listed values. The fixture holds command lines that must parse.

use rayon::prelude::*;

use crate::sandbox::Sandbox;

pub(super) const FIXTURE: &str = "arguments.txt";

const AGENTS: &[&str] = &["codex", "claude-code", "claude", "gemini-cli", "gemini", "opencode"];
const SERVICES: &[&str] = &["claude-ai", "claude-api", "openai"];
/// What the help does not show.
const HIDDEN: &[&str] = &[
    "help",
    "--version",
    "-V",
    "audit --output-format=json",
    "chat --endpoint=1",
    "eval --endpoint=1",
    "index --agent=codex",
    "index --background",
    "index -a=codex",
    "lint --output-format=json",
    "update --corrections-only",
];

#[test]
fn every_released_command_flag_and_value_is_accepted() {
    let sandbox = Sandbox::new();
    for fixture in super::fixtures(FIXTURE) {
        let refused: Vec<&str> = fixture.par_lines().filter(|it| !parses(&sandbox, it)).collect();
        assert!(refused.is_empty(), "released, and now refused: {refused:#?}");
    }
}

#[test]
fn a_wrong_command_flag_or_value_is_noticed() {
    let sandbox = Sandbox::new();
    for line in ["nothing", "hook --nothing", "lint --format=nothing", "list --json=1"] {
        assert!(!parses(&sandbox, line), "{line}");
    }
}

/// Arguments are checked in order, so a last `--help` shows that the others parsed, and runs
/// nothing. The exit code would not do: that of `hook` is always 0.
fn parses(sandbox: &Sandbox, line: &str) -> bool {
    let mut words: Vec<&str> = line.split(' ').collect();
    if line != "help" {
        words.push("--help");
    }
    let ran = sandbox.run(&words);
    ran.stderr.is_empty() && !ran.stdout.is_empty()
}

pub(super) fn record() -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut lines: Vec<String> = HIDDEN.iter().map(ToString::to_string).collect();
    let help = sandbox.ok(&["--help"]).stdout;
    let first_words = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for command in first_words.filter(|word| word.starts_with(char::is_lowercase)) {
        lines.push(command.into());
        for entry in entries(&sandbox.ok(&[command, "-h"]).stdout) {
            lines.extend(uses(&entry).iter().map(|it| format!("{command} {it}")));
        }
    }
    lines.sort();
    lines
}

/// Each argument of a command's short help, with its wrapped lines joined.
fn entries(help: &str) -> Vec<String> {
    const DEEPEST_ENTRY: usize = "      ".len();
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines().filter(|line| line.starts_with("  ")) {
        let text = line.trim_start();
        match entries.last_mut() {
            Some(entry) if line.len() - text.len() > DEEPEST_ENTRY => *entry += &format!(" {text}"),
            _ => entries.push(text.into()),
        }
    }
    entries
}

/// Each way to write the argument of an entry such as `-a, --agent <AGENT>  Only this agent`.
fn uses(entry: &str) -> Vec<String> {
    let (syntax, about) = entry.split_once("  ").unwrap();
    let (names, value) = syntax.split_at(syntax.find(['<', '[']).unwrap_or(syntax.len()));
    let listed: Vec<&str> = match about.split_once("[possible values: ") {
        Some((_, list)) => list.trim_end_matches(']').split(", ").collect(),
        None if value.contains("AGENT") => AGENTS.into(),
        None if value.contains("SERVICE") => SERVICES.into(),
        None => Vec::new(),
    };
    if names.is_empty() {
        return listed.into_iter().map(String::from).collect();
    }
    // "1" is a number, a share, a port, a name and a path.
    let values = if listed.is_empty() && !value.is_empty() { vec!["1"] } else { listed };
    let mut uses = Vec::new();
    for name in names.trim().split(", ") {
        if !value.starts_with('<') {
            uses.push(name.to_owned());
        }
        uses.extend(values.iter().map(|value| format!("{name}={value}")));
    }
    uses
}
