//! Why Copilot CLI does not run savoir's hook, or does not start the server that the hook names.

use std::path::{Path, PathBuf};

use savoir_system::fs::TextFile;
use savoir_system::path;
use serde_json::Value;

use super::{GithubCopilot, SHARED_SERVERS_FILE, texts};
use crate::client::Client;
use crate::hook_fault::{HookFault, RegisteredHook};
use crate::registration::SERVER;
use crate::{Level, Machine, settings_file};

const OFF_KEY: &str = "disableAllHooks";

pub(super) fn find(hook: &RegisteredHook<'_>) -> Vec<HookFault> {
    let is_trusted = is_trusted(hook.machine);
    let mut faults = Vec::from_iter(fault_of_file(hook.file));
    if hook.level == Level::Project && !is_trusted {
        faults.push(HookFault::untrusted(
            "it runs a project's hooks only in a trusted folder",
            "start Copilot CLI in the folder, and trust it when asked",
        ));
    }
    if is_trusted {
        faults.extend(project_file_that_stops_hooks(hook.machine).as_deref().map(turned_off));
    }
    faults.extend(fault_of_server(hook.machine, is_trusted));
    faults
}

/// It reads a file of hooks as strict JSON, unlike its settings.
fn fault_of_file(file: &Path) -> Option<HookFault> {
    let text = TextFile::read_verbatim(file).ok()?.text;
    match serde_json::from_str::<Value>(&text) {
        Ok(content) => (content[OFF_KEY] == true).then(|| turned_off(file)),
        Err(_) => Some(HookFault::off(
            format!("it skips `{}`, which is not strict JSON", file.display()),
            "remove the comment, the last comma or the byte order mark",
        )),
    }
}

/// In the user's own settings, the key stops only the hooks that are written there.
fn project_file_that_stops_hooks(machine: &Machine) -> Option<PathBuf> {
    let shared = GithubCopilot.settings_file(machine, Level::Project);
    let mut strongest_first =
        GithubCopilot.local_settings_file(machine).into_iter().chain([shared]);
    let (is_off, file) = strongest_first
        .find_map(|file| Some((settings_file::read(&file).ok()?[OFF_KEY].as_bool()?, file)))?;
    is_off.then_some(file)
}

fn turned_off(file: &Path) -> HookFault {
    HookFault::off(format!("`{OFF_KEY}` is set in `{}`", file.display()), "remove that key")
}

/// Without the server, the model cannot search or load what the hook offers.
fn fault_of_server(machine: &Machine, is_trusted: bool) -> Option<HookFault> {
    let file = GithubCopilot.settings_file(machine, Level::User);
    let settings = settings_file::read(&file).unwrap_or_default();
    if texts(&settings["disabledMcpServers"]).any(|name| name == SERVER) {
        let cause = format!("savoir's MCP server is disabled in `{}`", file.display());
        return Some(HookFault::off(cause, format!("run `copilot mcp enable {SERVER}`")));
    }
    let is_made = |level| GithubCopilot.mcp_registration(machine, level).is_made();
    let is_shadowed = machine.project().join(SHARED_SERVERS_FILE).exists();
    let is_in_project = match is_shadowed {
        true => GithubCopilot.other_mcp_servers(machine).contains_key(SERVER),
        false => is_made(Level::Project),
    };
    if is_made(Level::User) || (is_trusted && is_in_project) {
        return None;
    }
    let cause = match is_shadowed && is_made(Level::Project) {
        true => "it reads `.mcp.json` in place of `.github/mcp.json`, which has savoir's server",
        false => "savoir's MCP server, with which its model searches, is not registered",
    };
    Some(HookFault::off(cause, "run `savoir connect github-copilot`"))
}

fn is_trusted(machine: &Machine) -> bool {
    let state = settings_file::read(&GithubCopilot.home(machine).join("config.json"));
    let cwd = path::real(&machine.locations.cwd);
    texts(&state.unwrap_or_default()["trustedFolders"])
        .any(|folder| cwd.starts_with(path::real(Path::new(folder))))
}
