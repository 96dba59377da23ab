//! Claude Code's two ways to switch a skill off: `skillOverrides`, and a rule that denies it.

use savoir_system::Result;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::plugins::ENABLED_KEY;
use crate::Problem;
use crate::settings_file::SettingsFile;
use crate::switches::{Rule, RuleSource, State, Target, no_effect};
use crate::switching::PluginSwitch;

const OVERRIDES_KEY: &str = "skillOverrides";
const DENY_KEYS: &[&str] = &["permissions", "deny"];

pub(super) const FOR_PLUGINS: PluginSwitch = PluginSwitch {
    switch: deny,
    limit: "its model can no longer load the skill, but it stays in the list and you can still \
            type its name; only the whole plugin can be turned off, with `claude plugin disable`",
};

pub(super) fn rules(source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
    let overrides = source.entries(&[OVERRIDES_KEY]);
    let overrides = overrides.map(|(name, value)| read_override(name, value, source));
    let denied = source.items(DENY_KEYS).filter_map(Value::as_str).flat_map(denied_by);
    let denials =
        denied.map(|target| Ok(Rule { is_veto: true, ..source.rule(target, State::Off) }));
    overrides.chain(denials).collect()
}

fn read_override(name: &str, value: &Value, source: &RuleSource<'_>) -> Result<Rule, Problem> {
    let state = match value.as_str() {
        Some("off") => State::Off,
        Some("user-invocable-only") => State::Manual,
        _ => State::On,
    };
    if state != State::On && is_of_plugin(name, source) {
        let fix = format!("Claude Code ignores it for a plugin; run `savoir disable {name}`");
        return Err(no_effect(&format!("for `{name}`"), source.file, &fix));
    }
    Ok(source.rule(Target::Name(name.into()), state))
}

/// A command in a subfolder has a `:` in its name too.
fn is_of_plugin(name: &str, source: &RuleSource<'_>) -> bool {
    let Some((plugin, _)) = name.split_once(':') else { return false };
    let installed = source.machine.locations.claude.join("plugins/installed_plugins.json");
    let installed = crate::extras::read_json(&installed);
    let installed = installed["plugins"].as_object().into_iter().flatten();
    let mut ids = source.entries(&[ENABLED_KEY]).chain(installed).map(|(id, _)| id);
    ids.any(|id| id.split('@').next() == Some(plugin))
}

/// The skills that one permission rule keeps from the model.
fn denied_by(rule: &str) -> Vec<Target> {
    let inside = match rule.trim().strip_prefix("Skill") {
        Some("") => "*",
        Some(rest) => match rest.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
            Some(inside) => inside,
            None => return Vec::new(),
        },
        None => return Vec::new(),
    };
    let name = inside.strip_prefix("skill:").unwrap_or(inside).trim_start_matches('/');
    match name.strip_suffix(":*").or(name.strip_suffix(" *")) {
        Some(start) => vec![pattern(&format!("{start}*"))],
        None if name == "*" => vec![pattern("*")],
        // Anywhere else, a star is only a star.
        None if name.contains(['*', '?']) => Vec::new(),
        // A name alone covers a plugin's skill of that name too.
        None => vec![Target::Name(name.into()), pattern(&format!("*:{name}"))],
    }
}

fn pattern(text: &str) -> Target {
    Target::Pattern(WildMatch::new(text))
}

pub(super) fn switch(settings: &mut SettingsFile, name: &str, enabled: bool) -> Result<()> {
    let keys = [OVERRIDES_KEY, name];
    if enabled {
        settings.remove_if(&keys, &json!("off"));
        return Ok(());
    }
    settings.set(&keys, &json!("off"))
}

fn deny(settings: &mut SettingsFile, name: &str, enabled: bool) -> Result<()> {
    settings.set_listed(DENY_KEYS, &json!(format!("Skill({name})")), !enabled)
}
