//! What goes with an agent's own list of skills, and savoir cannot give back.

use std::collections::HashMap;
use std::path::PathBuf;

use savoir_runtime::Runtime;

use crate::switches::State;
use crate::view::{self, View};
use crate::{Agent, Machine};

/// Each loss, in words for the user. `runtime` has the skills that savoir routes in this agent.
pub(super) fn losses(
    agent: Agent,
    machine: &Machine,
    runtime: &Runtime,
    has_server: bool,
) -> Vec<String> {
    let mut losses = unrouted_skills(agent, machine, runtime);
    if let Some(plugins) = agent.facts().plugin_folder {
        let files = view::files_below(&agent.client().home(machine).join(plugins));
        let folders = files.iter().filter_map(|file| file.parent()?.file_name());
        losses.extend(folders.map(|name| format!("`{}` (from a plugin)", name.display())));
    }
    if agent.client().list_switch().is_some_and(|switch| switch.stops_loading) {
        losses.push(format!("the skills built into {agent}"));
    }
    if !has_server && !agent.client().hook_reaches_subagents() {
        losses.push("any skill to a subagent, unless you add `--mcp`".into());
    }
    losses
}

fn unrouted_skills(agent: Agent, machine: &Machine, runtime: &Runtime) -> Vec<String> {
    let mut by_last_part: HashMap<_, Vec<PathBuf>> = HashMap::new();
    for folder in runtime.skills().map(|skill| skill.real_folder()) {
        by_last_part.entry(folder.file_name().map(ToOwned::to_owned)).or_default().push(folder);
    }
    let mut names = Vec::new();
    for (entry, reading) in View::of(agent, machine).loaded() {
        let folder = &entry.real_folder;
        let routed = by_last_part.get(&folder.file_name().map(ToOwned::to_owned));
        let mut routed = routed.into_iter().flatten();
        if entry.state == State::On && !routed.any(|it| it == folder || view::is_copy(it, folder)) {
            names.push(format!("`{}`", reading.name));
        }
    }
    names
}
