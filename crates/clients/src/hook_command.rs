//! The entry that runs `savoir hook` in a file of hooks: how it is written, and recognised.

use std::path::Path;

use serde_json::{Value, json};

use crate::registration::{PROGRAM, is_savoir};
use crate::transcript::items;
use crate::{Agent, shell};

/// How an agent must be given a program's path on Windows.
#[derive(Clone, Copy, Debug)]
pub(crate) enum WindowsForm {
    /// It starts `command` with `args`, and no shell.
    Arguments,
    /// It gives `command` to PowerShell.
    PowerShell,
    /// It gives `commandWindows` to the session's shell, whichever that is.
    AnyShell,
    /// It has a key for each shell: `bash` and `powershell`.
    KeyPerShell,
}

/// The keys that may hold the line to run, the strongest first.
const LINE_KEYS: &[&str] = match cfg!(windows) {
    true => &["commandWindows", "powershell", "command"],
    false => &["command"],
};

/// The entry, without its timeout. `windows` is `None` on other systems.
pub(crate) fn entry(agent: Agent, program: &str, windows: Option<WindowsForm>) -> Value {
    let arguments = ["hook", "--agent", agent.id()];
    let line = |start: String| format!("{start} {}", arguments.join(" "));
    let any_shell = line(shell::program_for_windows(program));
    let powershell = line(shell::program_for_powershell(program));
    // A project's file is shared between systems, and a bare name suits every shell.
    match windows.filter(|_| program != PROGRAM) {
        None => json!({"type": "command", "command": line(shell::program(program))}),
        Some(WindowsForm::Arguments) => {
            json!({"type": "command", "command": program, "args": arguments})
        }
        Some(WindowsForm::PowerShell) => json!({"type": "command", "command": powershell}),
        Some(WindowsForm::AnyShell) => {
            json!({"type": "command", "command": any_shell, "commandWindows": any_shell})
        }
        Some(WindowsForm::KeyPerShell) => {
            json!({"type": "command", "bash": any_shell, "powershell": powershell})
        }
    }
}

/// The program of an entry that runs `savoir hook`.
pub(crate) fn program_of_hook(entry: &Value) -> Option<String> {
    let words = words_of(entry)?;
    let [program, command, ..] = &words[words_of_environment(&words)..] else { return None };
    (is_savoir(program) && command == "hook").then(|| program.clone())
}

fn words_of(entry: &Value) -> Option<Vec<String>> {
    match entry["args"].as_array() {
        Some(arguments) => {
            let words = [&entry["command"]].into_iter().chain(arguments);
            words.map(|word| word.as_str().map(String::from)).collect()
        }
        None => shell::words(LINE_KEYS.iter().find_map(|key| entry[key].as_str())?),
    }
}

/// Gives `new` what the user put before the program in `old`, such as `SAVOIR_LOG=debug `.
pub(crate) fn keep_environment(old: &Value, new: &mut Value) {
    let Some(variables) = environment_of(old) else { return };
    let mut line = new["command"].as_str().unwrap_or_default().to_owned();
    // Only a shell can set them.
    if let Some(arguments) = new.as_object_mut().and_then(|it| it.shift_remove("args")) {
        let arguments: Vec<&str> = items(&arguments).filter_map(Value::as_str).collect();
        line = format!("{} {}", shell::program(&line), arguments.join(" "));
    }
    new["command"] = json!(format!("{variables}{line}"));
}

/// As it is written.
fn environment_of(entry: &Value) -> Option<&str> {
    let command = entry["command"].as_str()?;
    let words = shlex::split(command)?;
    let wanted = &words[..words_of_environment(&words)];
    let mut starts = command.match_indices([' ', '\t']).map(|(end, _)| &command[..=end]);
    starts.find(|start| shlex::split(start).is_some_and(|it| it == wanted))
}

/// How many of a command's first words only set variables.
fn words_of_environment(words: &[String]) -> usize {
    words.iter().take_while(|word| Path::new(word).ends_with("env") || is_assignment(word)).count()
}

fn is_assignment(word: &str) -> bool {
    let Some((name, _)) = word.split_once('=') else { return false };
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
