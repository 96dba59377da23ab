//! Changes the lists of `savoir-switches.toml`, and nothing else in it.

use savoir_runtime::Skill;
use savoir_runtime::internal::names::{Names, is_pattern};
use savoir_runtime::internal::project_switches::{Lists, ProjectSwitches, VERSION};
use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Result, toml};
use toml_edit::value;

use crate::switching::subject::Found;
use crate::switching::{Action, Request};
use crate::{name_list, sets};

/// The switches once the request is carried out.
pub(super) fn changed(old: &ProjectSwitches, action: Action, found: &Found<'_>) -> ProjectSwitches {
    let mut lists = old.lists.clone();
    let skills = Vec::from_iter(found.subjects.iter().flat_map(|it| it.skills()).copied());
    match action {
        Action::Disable => disable(&mut lists, &found.entries, &skills),
        Action::Enable => enable(&mut lists, &found.entries, &skills),
        Action::KeepOnly => {
            lists.only = Some(found.entries.clone());
            lists.off.clear();
            lists.except.clear();
        }
        Action::Apply => {}
    }
    ProjectSwitches::new(old.file.clone(), lists)
}

fn disable(lists: &mut Lists, entries: &[String], skills: &[Skill<'_>]) {
    let picked = Names::new(entries);
    if let Some(only) = &mut lists.only {
        only.retain(|entry| !picked.include(entry));
    }
    // An exception may be wider than what is picked. It must not win over this later word.
    lists.except.retain(|entry| !picked.include(entry) && covered(entry, skills).next().is_none());
    let (off, kept) = (Names::new(&lists.off), lists.only.as_ref().map(Names::new));
    for entry in entries {
        let is_left_out = kept.as_ref().is_some_and(|kept| {
            !is_pattern(entry)
                && !kept.include(entry)
                && covered(entry, skills).all(|it| !kept.cover(it.name(), it.scope()))
        });
        if !is_left_out && !off.include(entry) {
            lists.off.push(entry.clone());
        }
    }
}

fn enable(lists: &mut Lists, entries: &[String], skills: &[Skill<'_>]) {
    let picked = Names::new(entries);
    lists.only.take_if(|_| picked.include("*"));
    if let Some(only) = &mut lists.only {
        let kept = Names::new(&*only);
        // A name with no skill is only being cleared.
        let is_there = |entry: &str| is_pattern(entry) || covered(entry, skills).next().is_some();
        only.extend(entries.iter().filter(|it| is_there(it) && !kept.include(it)).cloned());
    }
    lists.off.retain(|entry| !picked.include(entry));

    // A wider pattern stays, and spares them by name.
    let (off, except) = (Names::new(&lists.off), Names::new(&lists.except));
    for skill in skills {
        let (name, scope) = (skill.name(), skill.scope());
        let entry = if picked.cover_name(name) { name.into() } else { format!("{scope}:{name}") };
        if off.cover(name, scope) && !except.cover(name, scope) && !lists.except.contains(&entry) {
            lists.except.push(entry);
        }
    }
    if lists.off.is_empty() {
        lists.except.clear();
    }
}

fn covered<'a>(entry: &str, skills: &[Skill<'a>]) -> impl Iterator<Item = Skill<'a>> {
    let names = Names::new([entry]);
    skills.iter().copied().filter(move |skill| names.cover(skill.name(), skill.scope()))
}

/// The edit that stores `new`, and the request's set. A file that is left with nothing goes.
pub(super) fn plan_edit(
    new: &ProjectSwitches,
    request: &Request<'_>,
    entries: &[String],
) -> Result<Option<Edit>> {
    let (path, lists) = (new.file.clone(), &new.lists);
    let before = TextFile::read(&path)?;
    let mut document = toml::document(&before.text, &path)?;
    document.entry("version").or_insert(value(VERSION));
    let off = Some(&lists.off).filter(|it| !it.is_empty());
    let except = Some(&lists.except).filter(|it| !it.is_empty());
    for (key, names) in [("only", lists.only.as_ref()), ("off", off), ("except", except)] {
        match names {
            Some(names) => name_list::set(document.as_table_mut(), key, names),
            None => drop(document.remove(key)),
        }
    }
    if let Some(name) = request.save_set {
        sets::save_in(&mut document, name, entries);
    }
    let text = document.to_string();
    // What is written must be within the limits of what is read.
    Lists::parse(&text, &path)?;
    let after = Some(text).filter(|text| text.trim() != format!("version = {VERSION}"));
    let is_same = after.as_ref() == before.exists.then_some(&before.text);
    Ok((!is_same).then_some(Edit { path, before, after }))
}
