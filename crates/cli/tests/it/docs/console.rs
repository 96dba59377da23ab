//! Plays the `console` blocks of a page, and puts what each command prints below it.
//!
//! A line that starts with `$ ` is a command, which a `\` continues. A page's blocks are one
//! session, in a git repository that holds a copy of `examples/`.

use crate::sandbox::{REPOSITORY, Ran, Sandbox};

pub(super) const OPENING: &str = "```console";
/// Stands for the scratch home. Both are as long, so columns, budgets and token counts stay true.
const HOME: &str = "/home/developer";
/// On a line of its own, it gives the page's user some transcripts.
const WITH_HISTORY: &str = "<!-- After a month of use. -->";

/// The page as it should be.
pub(super) fn replay(page: &str) -> String {
    let sandbox = Sandbox::with_home_as_long_as(HOME);
    sandbox.install_savoir("../bin");
    sandbox.copy(format!("{REPOSITORY}/examples"), "examples");
    sandbox.write("~/.gitconfig", "[user]\nname = me\nemail = me@example.com\n");
    sandbox.commit(".");

    let mut replayed = String::new();
    let mut lines = page.lines();
    while let Some(line) = lines.next() {
        replayed += &format!("{line}\n");
        if line == WITH_HISTORY {
            crate::stats::write_a_month(&sandbox);
        } else if line == OPENING {
            for command in commands(lines.by_ref().take_while(|line| *line != "```")) {
                replayed += &format!("$ {command}\n{}", output(&sandbox, &command));
            }
            replayed += "```\n";
        }
    }
    replayed
}

fn commands<'a>(block: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in block {
        match commands.last_mut() {
            Some(unfinished) if unfinished.ends_with('\\') => *unfinished += &format!("\n{line}"),
            _ => commands.extend(line.strip_prefix("$ ").map(String::from)),
        }
    }
    commands
}

/// Both outputs, as a terminal shows them.
fn output(sandbox: &Sandbox, command: &str) -> String {
    let mut shell = sandbox.program("sh");
    shell.env("PATH", sandbox.search_path()).args(["-c", &format!("{{ {command}\n}} 2>&1")]);
    let ran = Ran::of(&mut shell, "");
    assert!(matches!(ran.code, Some(0 | 1)), "{command}: {ran:?}");
    let shown = ran.stdout.replace(sandbox.home.to_str().unwrap(), HOME);
    assert!(!shown.contains("```") && !shown.contains("\n$ "), "{command} would break its block");
    shown.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}
