//! What an agent's own settings lack, whatever the skill.

use std::collections::HashSet;

use savoir_runtime::internal::Target::{Folder, Name};
use savoir_skill::Document;
use serde_json::Value;

use crate::switches::{State, Target, no_effect};
use crate::view::{Entry, View};
use crate::{Agent, Gap, Level, Machine, registration, settings_file};

pub(super) fn hook_fault(view: &View, machine: &Machine) -> Option<Gap> {
    let programs = registration::hook_programs(view.agent, machine);
    let connect = format!("run `savoir connect {}`", view.agent.id());
    let Some(first) = programs.first() else {
        return Some(Gap::new("not-connected", "savoir's hook is not connected", connect));
    };
    if programs.iter().all(|program| machine.find_program(program).is_none()) {
        return Some(Gap::new(
            "command-gone",
            format!("the hook's command `{first}` is gone"),
            connect,
        ));
    }
    let trusted = view.switches.setting(&["hooks", "state"]).and_then(Value::as_object);
    let is_trusted =
        trusted.is_some_and(|hooks| hooks.keys().any(|key| key.contains("user_prompt_submit")));
    (view.agent == Agent::Codex && !is_trusted).then(|| {
        Gap::new(
            "hook-untrusted",
            "it skips savoir's hook until you trust it",
            "run `/hooks` in Codex",
        )
    })
}

pub(super) fn servers(agent: Agent, machine: &Machine) -> Vec<(String, Value)> {
    let mut servers = Vec::new();
    for level in [Level::User, Level::Project] {
        let (file, key) = registration::servers(agent, machine, level);
        let settings = settings_file::read(&file).unwrap_or_default();
        // Claude Code keeps a project's personal servers in the user's file.
        let personal = &settings["projects"][&*machine.project().to_string_lossy()];
        servers.extend(
            [&settings[key], &personal[key]]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(Clone::clone),
        );
    }
    servers
}

/// A rule by name may be for another project's skill, so only a near miss is reported.
pub(super) fn idle_rules(view: &View) -> Vec<Gap> {
    let names: HashSet<&str> = view.loaded().map(|(_, reading)| reading.name.as_str()).collect();
    let meant = |name: &str| {
        let declares = |entry: &Entry| {
            Document::read(&entry.file).is_ok_and(|it| it.field("name").as_deref() == Some(name))
        };
        view.loaded().find(|(entry, _)| entry.real_folder.ends_with(name) || declares(entry))
    };
    let rules = view.switches.rules.iter().filter(|rule| rule.state == State::Off);
    let idle = rules.filter_map(|rule| match &rule.target {
        Target::One(Folder(folder)) if !folder.exists() => Some(no_effect(
            &format!("for `{}`", folder.display()),
            &rule.file,
            "that skill is gone; `savoir enable` with its name removes the rule",
        )),
        Target::One(Name(name)) if !names.contains(name.as_str()) => {
            let (entry, reading) = meant(name)?;
            (entry.state != State::Off).then(|| {
                no_effect(
                    &format!("for `{name}`"),
                    &rule.file,
                    &format!("this agent calls the skill `{}`", reading.name),
                )
            })
        }
        _ => None,
    });
    idle.collect()
}
