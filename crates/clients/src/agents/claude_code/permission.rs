//! The rules that let Claude Code's model search, and read a skill's files, with no prompt.

use std::path::{Path, PathBuf};

use savoir_skill::files::slashed;
use serde_json::Value;

use super::ClaudeCode;
use crate::client::Client;
use crate::connect::Permitted;
use crate::registration::{Permission, SERVER};
use crate::{Level, Machine, settings_file};

const ALLOW_KEYS: &[&str] = &["permissions", "allow"];
/// With one of these in it, a folder's rule would be a pattern for other folders.
const PATTERN_CHARACTERS: [char; 7] = ['*', '?', '[', ']', '(', ')', '\\'];

pub(super) fn rules(machine: &Machine, level: Level, permitted: &Permitted) -> Permission {
    // Without Git Bash, its model has PowerShell. A project's rules are the same on every system.
    let has_both = cfg!(windows) && level == Level::User;
    let shells: &[&str] = if has_both { &["Bash", "PowerShell"] } else { &["Bash"] };
    let commands = shells.iter().flat_map(|tool| {
        permitted.commands.iter().map(move |command| format!("{tool}({command} *)"))
    });
    let tools = permitted.tools.iter().map(|tool| format!("mcp__{SERVER}__{tool}"));
    let mut rules: Vec<String> = commands.chain(tools).collect();
    // A project's settings are shared, and must not open a colleague's home.
    if permitted.loading && level == Level::User {
        rules.extend(personal_folders(machine).iter().filter_map(|it| read_rule(machine, it)));
    }
    Permission::Rules { file: ClaudeCode.settings_file(machine, level), keys: ALLOW_KEYS, rules }
}

/// The personal folders that have their rule.
pub(super) fn readable_folders(machine: &Machine) -> Vec<PathBuf> {
    let file = ClaudeCode.settings_file(machine, Level::User);
    let settings = settings_file::read(&file).unwrap_or_default();
    let Some(Value::Array(allowed)) = settings_file::at(&settings, ALLOW_KEYS) else {
        return Vec::new();
    };
    let mut folders = Vec::from(personal_folders(machine));
    folders.retain(|it| read_rule(machine, it).is_some_and(|rule| allowed.contains(&rule.into())));
    folders
}

/// It asks even for the files of a skill that it has just loaded, and checks both ends of a link.
/// `add` links from the first of these folders to the second.
fn personal_folders(machine: &Machine) -> [PathBuf; 3] {
    [
        ClaudeCode.home(machine).join("skills"),
        machine.locations.home.join(".agents/skills"),
        machine.locations.library.clone(),
    ]
}

/// A path starts with `~/`, or with `//` to be absolute.
fn read_rule(machine: &Machine, folder: &Path) -> Option<String> {
    let path = match folder.strip_prefix(&machine.locations.home) {
        Ok(below) => format!("~/{}", slashed(below)),
        Err(_) => format!("/{}", posix_form(folder)),
    };
    (!path.contains(PATTERN_CHARACTERS)).then(|| format!("Read({path}/**)"))
}

/// It compares `C:\Users` as `/c/Users`.
fn posix_form(folder: &Path) -> String {
    let path = slashed(folder);
    match path.split_once(":/").filter(|_| cfg!(windows)) {
        Some((drive, rest)) => format!("/{}/{rest}", drive.to_lowercase()),
        None => path,
    }
}
