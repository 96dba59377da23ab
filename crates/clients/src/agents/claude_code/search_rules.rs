//! The permission rules that overrule the one with which `connect` lets the model search.

use serde_json::Value;
use wildmatch::WildMatch;

use super::validity;
use crate::registration::{SEARCH_TOOL, SERVER};
use crate::settings_file::{AgentSettings, Layer};
use crate::transcript::items;
use crate::{Machine, Problem};

const MANAGED_ONLY_KEY: &str = "allowManagedPermissionRulesOnly";

/// `deny` wins over `ask`, and that over `allow`, whatever their files. With no `command`, the
/// model searches with savoir's MCP tool.
pub(super) fn obstacle(
    machine: &Machine,
    settings: &AgentSettings,
    command: Option<&str>,
) -> Option<Problem> {
    let managed_only = managed_only_policy(settings);
    let counts = |it: &Layer| it.is_managed || (managed_only.is_none() && is_read(it, machine));
    for (list, effect) in [("deny", "refuses"), ("ask", "asks you before each of")] {
        if let Some((layer, rule)) = covering_rule(settings, list, command, counts) {
            return Some(problem(effect, &format!("`{rule}` under `permissions.{list}`"), layer));
        }
    }
    let policy = managed_only?;
    let is_allowed = covering_rule(settings, "allow", command, counts).is_some();
    (!is_allowed)
        .then(|| problem("asks you before each of", &format!("`{MANAGED_ONLY_KEY}`"), policy))
}

/// The administrator's file that makes it ignore everybody else's rules.
fn managed_only_policy(settings: &AgentSettings) -> Option<&Layer> {
    let (layer, value) = settings.each(&[MANAGED_ONLY_KEY]).next()?;
    (layer.is_managed && *value == true).then_some(layer)
}

fn covering_rule<'a>(
    settings: &'a AgentSettings,
    list: &str,
    command: Option<&str>,
    counts: impl Fn(&Layer) -> bool,
) -> Option<(&'a Layer, &'a str)> {
    let keys = ["permissions", list];
    settings.each(&keys).filter(|(layer, _)| counts(layer)).find_map(|(layer, rules)| {
        let rule = items(rules).filter_map(Value::as_str).find(|it| covers(it, command))?;
        Some((layer, rule))
    })
}

fn problem(effect: &str, setting: &str, layer: &Layer) -> Problem {
    let file = layer.file.display();
    let cause = format!("it {effect} the model's searches, because of {setting} in `{file}`");
    let fix = match layer.is_managed {
        true => "that is this machine's policy: ask its administrator to allow savoir's search",
        false => "narrow that rule, which wins over any that allows the search",
    };
    Problem::new("search-not-permitted", cause, fix)
}

/// It ignores a file with a flaw, and the project's shared one when started in a subfolder.
fn is_read(layer: &Layer, machine: &Machine) -> bool {
    let is_missed = machine.locations.cwd != machine.project()
        && layer.file == machine.project().join(".claude/settings.json")
        && !layer.file.starts_with(&machine.locations.claude);
    !is_missed && validity::fault(&layer.file).is_none()
}

fn covers(rule: &str, command: Option<&str>) -> bool {
    let Some(command) = command else {
        let server = format!("mcp__{SERVER}");
        return rule == server || WildMatch::new(rule).matches(&format!("{server}__{SEARCH_TOOL}"));
    };
    let Some(pattern) = rule.strip_prefix("Bash(").and_then(|it| it.strip_suffix(')')) else {
        return WildMatch::new(rule).matches("Bash");
    };
    // `:*` is the older way to write ` *`.
    let pattern = pattern.strip_suffix(":*").map_or(pattern.into(), |start| format!("{start} *"));
    WildMatch::new(&pattern).matches(command)
}

#[cfg(test)]
mod tests {
    use savoir_runtime::Locations;
    use serde_json::json;

    use super::*;

    #[test]
    fn under_a_policy_only_the_administrators_rules_count() {
        let machine = Machine::new(Locations::new("/none/project", "/none/home"), |_| None);
        let layer = |is_managed, content| Layer { file: "/none/file".into(), is_managed, content };
        let allowing = json!({"allow": ["Bash(savoir find *)"]});
        let cause = |own: Value, managed: Value| {
            let settings = AgentSettings::from_iter([layer(false, own), layer(true, managed)]);
            obstacle(&machine, &settings, Some("savoir find a")).map(|problem| problem.cause)
        };
        let found = cause(json!({"permissions": allowing}), json!({MANAGED_ONLY_KEY: true}));
        assert!(found.is_some_and(|cause| cause.contains(MANAGED_ONLY_KEY)));
        let managed = json!({MANAGED_ONLY_KEY: true, "permissions": allowing});
        assert_eq!(cause(json!({"permissions": {"ask": ["Bash"]}}), managed), None);
        assert_eq!(cause(json!({MANAGED_ONLY_KEY: true}), json!({})), None);
    }
}
