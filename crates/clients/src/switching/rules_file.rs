//! Edits the `[[skills.config]]` rules of a TOML file, and nothing else in it.

use std::path::{Path, PathBuf};

use savoir_runtime::internal::{Extra, Owner, Rule, Target, extra_of};
use savoir_runtime::{Scope, Skill};
use savoir_skill::SKILL_FILE;
use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result, toml};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, Value, value};

use super::replaced::Replaced;
use crate::Machine;

/// What savoir's own settings start from. It is the version of the format that this module writes.
const NEW_SETTINGS: &str = "version = 1\n";

/// A file with rules that the runtime obeys: savoir's own settings, or an agent's.
pub(crate) struct RulesFile {
    pub(crate) path: PathBuf,
    pub(crate) owner: Owner,
}

impl RulesFile {
    pub(super) fn own(machine: &Machine) -> Self {
        Self { path: machine.locations.settings_file(), owner: Owner::Savoir }
    }

    /// The edit that switches `skill`, unless the file already has it that way.
    pub(super) fn plan_switch(
        self,
        machine: &Machine,
        skill: Skill<'_>,
        enabled: bool,
        replaced: &mut Replaced,
    ) -> Result<Option<Edit>> {
        let before = TextFile::read(&self.path)?;
        let text = if before.exists {
            &before.text
        } else if self.owner == Owner::Savoir {
            NEW_SETTINGS
        } else if self.path.parent().is_some_and(Path::is_dir) {
            ""
        } else {
            // The agent has never run here.
            return Ok(None);
        };
        let mut rules = self.owner.rules_in(text, &machine.locations)?;
        rules.retain(|rule| rule.covers(skill));
        let is_enabled = rules.last().is_none_or(|rule| rule.enabled);
        if is_enabled == enabled {
            return Ok(None);
        }
        let mut document = toml::document(text, &self.path)?;
        let (_, written) = selector(skill);
        let was_users_own = !replaced.take(&self.path, &written).is_empty();
        if !enabled && rules.last().is_some_and(|rule| covers_no_other(rule, skill)) {
            replaced.note(&self.path, &written, &["enabled"], [&true.into(), &false.into()]);
        }
        let list = list_of_rules(&mut document);
        list.and_then(|list| switch(list, &rules, skill, enabled, was_users_own)).ok_or_else(
            || {
                Error::invalid(format!(
                    "`skills.config` in `{}` is not a list",
                    self.path.display()
                ))
                .with_hint("write each rule as a [[skills.config]] table")
            },
        )?;
        Ok(Some(Edit { path: self.path, before, after: Some(document.to_string()) }))
    }

    /// The rules that switch something off.
    pub(super) fn disabling_rules(&self, machine: &Machine) -> Result<Vec<Rule>> {
        let rules = self.owner.rules_in(&TextFile::read(&self.path)?.text, &machine.locations)?;
        Ok(rules.into_iter().filter(|rule| !rule.enabled).collect())
    }

    /// The edit that undoes the rules left by a skill that is gone, if there are any.
    pub(super) fn plan_forgetting(
        self,
        machine: &Machine,
        is_left: impl Fn(&Rule) -> bool,
    ) -> Result<Option<Edit>> {
        let before = TextFile::read(&self.path)?;
        let mut rules = self.owner.rules_in(&before.text, &machine.locations)?;
        rules.retain(|rule| !rule.enabled && is_left(rule));
        if rules.is_empty() {
            return Ok(None);
        }
        let mut document = toml::document(&before.text, &self.path)?;
        let list = &mut document["skills"]["config"];
        // From the end, so that a removal moves no rule that is still to come.
        for rule in rules.iter().rev() {
            remove_or_enable(list, rule);
        }
        Ok(Some(Edit { path: self.path, before, after: Some(document.to_string()) }))
    }
}

// Below, `None` means that the document has another type where a table or a list should be.

/// `skills.config`, made if need be in the style that `skills` is written in.
fn list_of_rules(document: &mut DocumentMut) -> Option<&mut Item> {
    let mut headless = Table::new();
    headless.set_implicit(true);
    let skills = document.entry("skills").or_insert(Item::Table(headless));
    let is_inline = skills.is_inline_table() || skills.as_table().is_some_and(Table::is_dotted);
    let empty = if is_inline { value(Array::new()) } else { ArrayOfTables::new().into() };
    Some(skills.as_table_like_mut()?.entry("config").or_insert(empty))
}

/// `rules` are those of the list that cover `skill`. The last one decides, and `was_users_own` if
/// it was there before `disable`.
fn switch(
    list: &mut Item,
    rules: &[Rule],
    skill: Skill<'_>,
    enabled: bool,
    was_users_own: bool,
) -> Option<()> {
    match rules {
        // Removing the only rule leaves the file as it was before `disable`.
        [only] if enabled && !was_users_own && covers_no_other(only, skill) => {
            remove_or_enable(list, only)
        }
        [.., last] if covers_no_other(last, skill) => set_enabled(list, last, enabled),
        _ => append(list, skill, enabled),
    }
}

fn covers_no_other(rule: &Rule, skill: Skill<'_>) -> bool {
    match rule.target {
        Target::Folder(_) => true,
        Target::Name(_) => !has_lasting_path(skill) || skill.namesakes().count() == 1,
    }
}

/// A rule that the user has added something to stays, and is only turned on.
fn remove_or_enable(list: &mut Item, rule: &Rule) -> Option<()> {
    if let Some(tables) = list.as_array_of_tables_mut()
        && tables.get(rule.position).is_some_and(is_bare)
    {
        tables.remove(rule.position);
        return Some(());
    }
    set_enabled(list, rule, true)
}

fn set_enabled(list: &mut Item, rule: &Rule, enabled: bool) -> Option<()> {
    let table = list.get_mut(rule.position)?.as_table_like_mut()?;
    let switch = table.get_mut("enabled")?.as_value_mut()?;
    let spaces_and_comment = switch.decor().clone();
    *switch = Value::from(enabled);
    *switch.decor_mut() = spaces_and_comment;
    Some(())
}

fn append(list: &mut Item, skill: Skill<'_>, enabled: bool) -> Option<()> {
    let mut rule = Table::new();
    let (key, written) = selector(skill);
    rule[key] = value(written);
    rule["enabled"] = value(enabled);
    match list {
        Item::ArrayOfTables(tables) => tables.push(rule),
        inline => inline.as_array_mut()?.push(rule.into_inline_table()),
    }
    Some(())
}

/// The key and the value by which a rule picks the skill. A path leaves namesakes in other projects
/// alone.
fn selector(skill: Skill<'_>) -> (&'static str, String) {
    if !has_lasting_path(skill) {
        return ("name", skill.name().into());
    }
    let mut path = skill.real_folder();
    if !extra_of(skill).is_some_and(Extra::is_command) {
        path.push(SKILL_FILE);
    }
    ("path", path.to_string_lossy().into())
}

fn has_lasting_path(skill: Skill<'_>) -> bool {
    skill.scope() != Scope::Builtin && !extra_of(skill).is_some_and(Extra::has_plugin_name)
}

/// Whether the rule has only its two keys, and no comment in it or around it.
fn is_bare(rule: &Table) -> bool {
    let around = [rule.decor().prefix(), rule.decor().suffix()];
    let mut around = around.into_iter().flatten().filter_map(|raw| raw.as_str());
    rule.len() == 2 && !rule.to_string().contains('#') && !around.any(|text| text.contains('#'))
}
