//! Edits the rules that switch a skill on or off, and nothing else in their files.

use savoir_skill::SKILL_FILE;
use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value, value};

use super::rules::{Owner, Rule, RulesFile, Target};
use crate::{Locations, Scope, Skill};

/// The edits to savoir's settings, and to Codex's if it is present, that switch `skill`.
pub fn plan_switch(locations: &Locations, skill: Skill<'_>, enabled: bool) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for owner in [Owner::Savoir, Owner::Codex] {
        let path = owner.file(locations);
        let before = TextFile::read(&path)?;
        let text = match (before.exists, owner) {
            (false, Owner::Savoir) => format!("version = {}\n", super::VERSION),
            (false, Owner::Codex) if !locations.codex.is_dir() => continue,
            _ => before.text.clone(),
        };
        let written: RulesFile = super::parse(&text, &path)?;
        let mut rules = written.skills.into_rules(owner, locations, &mut Vec::new());
        rules.retain(|rule| rule.covers(skill));
        // Codex never sees these, and its own built-in skills go by the same names.
        let unseen =
            owner == Owner::Codex && matches!(skill.scope(), Scope::Builtin | Scope::Library);
        if rules.last().is_none_or(|rule| rule.enabled) == enabled || (unseen && !enabled) {
            continue;
        }
        let mut document = savoir_system::toml::document(&text, &path)?;
        switch(&mut document, &rules, skill, enabled).ok_or_else(|| {
            Error::invalid(format!("`skills.config` in `{}` is not a list", path.display()))
                .with_hint("write each rule as a [[skills.config]] table")
        })?;
        edits.push(Edit { path, before, after: Some(document.to_string()) });
    }
    Ok(edits)
}

/// The edits that remove the rules left by a skill named `name` that is gone.
pub fn plan_forgetting(locations: &Locations, name: &str) -> Result<Vec<Edit>> {
    let is_left = |rule: &&Rule| match &rule.target {
        Target::Name(it) => it == name,
        Target::Folder(folder) => folder.file_name() == Some(name.as_ref()) && !folder.exists(),
    };
    let mut edits = Vec::new();
    for owner in [Owner::Savoir, Owner::Codex] {
        let path = owner.file(locations);
        let before = TextFile::read(&path)?;
        let written: RulesFile = super::parse(&before.text, &path)?;
        let rules = written.skills.into_rules(owner, locations, &mut Vec::new());
        let mut document = savoir_system::toml::document(&before.text, &path)?;
        let left: Vec<&Rule> = rules.iter().filter(is_left).filter(|it| !it.enabled).collect();
        for rule in left.iter().rev() {
            set(&mut document["skills"]["config"], rule, true, true);
        }
        if !left.is_empty() {
            edits.push(Edit { path, before, after: Some(document.to_string()) });
        }
    }
    Ok(edits)
}

/// `rules` are those of the document that cover `skill`. The last one decides.
fn switch(
    document: &mut DocumentMut,
    rules: &[Rule],
    skill: Skill<'_>,
    enabled: bool,
) -> Option<()> {
    let mut parent = Table::new();
    parent.set_implicit(true);
    let skills = document.entry("skills").or_insert(Item::Table(parent));
    let dotted = skills.as_table().is_some_and(Table::is_dotted);
    let empty = match skills.is_inline_table() || dotted {
        true => value(toml_edit::Array::new()),
        false => ArrayOfTables::new().into(),
    };
    let config = skills.as_table_like_mut()?.entry("config").or_insert(empty);

    let covers_no_other = |rule: &&Rule| match rule.target {
        Target::Folder(_) => true,
        Target::Name(_) => skill.scope() == Scope::Builtin || skill.namesakes().count() == 1,
    };
    let Some(rule) = rules.last().filter(covers_no_other) else {
        return append(config, skill, enabled);
    };
    // Removing the only rule leaves the file as it was before `disable`.
    set(config, rule, enabled, enabled && rules.len() == 1)
}

fn set(config: &mut Item, rule: &Rule, enabled: bool, may_remove: bool) -> Option<()> {
    if let Some(tables) = config.as_array_of_tables_mut()
        && may_remove
        && tables.get(rule.position).is_some_and(is_bare)
    {
        tables.remove(rule.position);
        return Some(());
    }
    let table: &mut dyn TableLike = config.get_mut(rule.position)?.as_table_like_mut()?;
    let switch = table.get_mut("enabled")?.as_value_mut()?;
    let decor = switch.decor().clone();
    *switch = Value::from(enabled);
    *switch.decor_mut() = decor;
    Some(())
}

fn append(config: &mut Item, skill: Skill<'_>, enabled: bool) -> Option<()> {
    let mut rule = Table::new();
    // A path leaves namesakes in other projects alone; a built-in skill has no lasting path.
    match skill.scope() {
        Scope::Builtin => rule["name"] = value(skill.name()),
        _ => rule["path"] = value(skill.real_folder().join(SKILL_FILE).to_string_lossy().as_ref()),
    }
    rule["enabled"] = value(enabled);
    match config {
        Item::ArrayOfTables(tables) => tables.push(rule),
        other => other.as_array_mut()?.push(rule.into_inline_table()),
    }
    Some(())
}

/// Whether the rule has no comment and no key of the user's.
fn is_bare(rule: &Table) -> bool {
    let around = [rule.decor().prefix(), rule.decor().suffix()];
    let commented = |text: &str| text.contains('#');
    rule.len() == 2
        && !commented(&rule.to_string())
        && !around.into_iter().flatten().filter_map(|raw| raw.as_str()).any(commented)
}
