//! Mistral Vibe's two lists of skills. Once `enabled_skills` has an entry, it alone counts.

use regex::{Regex, RegexBuilder};
use savoir_system::Error;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::listed_at;
use crate::settings_file::SettingsFile;
use crate::switches::{Rule, RuleSource, State, Target, no_effect};
use crate::transcript::items;
use crate::{Level, Problem};

const ENABLED_KEY: &str = "enabled_skills";
const DISABLED_KEY: &str = "disabled_skills";

pub(super) fn rules(source: &RuleSource<'_>) -> Vec<Result<Rule, Problem>> {
    let enabled_at = |level| listed_at(source.machine, level, ENABLED_KEY);
    let enabled = Level::BOTH.map(enabled_at).concat();
    if enabled.is_empty() {
        let disabled = listed_at(source.machine, source.level, DISABLED_KEY);
        return disabled.iter().map(|pattern| rule(source, pattern, State::Off)).collect();
    }
    if enabled_at(source.level).is_empty() {
        return Vec::new();
    }
    let others = rule(source, "*", State::Off);
    [others].into_iter().chain(enabled.iter().map(|it| rule(source, it, State::On))).collect()
}

fn rule(source: &RuleSource<'_>, pattern: &str, state: State) -> Result<Rule, Problem> {
    let target = if let Some(expression) = pattern.strip_prefix("re:") {
        Target::Expression(whole(expression).map_err(|_| {
            no_effect(&format!("`{pattern}` for savoir"), source.file, "write it with `*` and `?`")
        })?)
    } else if pattern.contains(['*', '?']) {
        Target::Pattern(WildMatch::new(&pattern.to_lowercase()))
    } else {
        Target::Name(pattern.into())
    };
    Ok(source.rule(target, state))
}

/// Whether an entry of one of its lists covers a name in lower case.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_prefix("re:") {
        Some(expression) => whole(expression).is_ok_and(|it| it.is_match(name)),
        None => WildMatch::new(&pattern.to_lowercase()).matches(name),
    }
}

fn whole(expression: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&format!("^(?:{expression})$")).case_insensitive(true).build()
}

pub(super) fn switch(
    settings: &mut SettingsFile,
    name: &str,
    enabled: bool,
) -> savoir_system::Result<()> {
    let chosen = settings.get(&[ENABLED_KEY]).unwrap_or_default();
    if !enabled && items(&chosen).next().is_some() {
        let path = settings.path.display();
        return Err(Error::refused(format!("`{ENABLED_KEY}` in `{path}` overrides that switch"))
            .with_hint("leave the skill out of that list"));
    }
    let wanted = if enabled { Vec::new() } else { vec![json!(name)] };
    let is_named = |item: &Value| item.as_str().is_some_and(|it| it.eq_ignore_ascii_case(name));
    settings.replace_items(&[DISABLED_KEY], is_named, &wanted)
}
