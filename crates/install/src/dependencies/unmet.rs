//! Warns of the needs that a change leaves unmet.

use std::path::PathBuf;

use savoir_clients::{Level, folders};
use savoir_skill::requires::Declared;
use savoir_skill::text::{shorten, some_of};
use savoir_skill::tree::Tree;
use savoir_skill::{Document, SKILL_FILE};

use super::{Need, locate};
use crate::lockfile::{Locked, Placement};
use crate::{Action, Change, Workspace};

/// The folders of the main copies: one, or two at the user's level, which has the library.
fn skills_folders(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    let placements = [false, true].map(|library| Placement { library, ..Placement::default() });
    placements.into_iter().filter_map(|placement| workspace.main_folder("", &placement).ok())
}

/// Whether a skill has this folder, whoever put it there.
pub(super) fn has_folder(workspace: &Workspace, name: &str) -> bool {
    skills_folders(workspace)
        .any(|skills_folder| skills_folder.join(name).join(SKILL_FILE).is_file())
}

/// The needs of the skills on disk, the user's own included.
fn on_disk(workspace: &Workspace) -> Vec<Need> {
    needs_in(skills_folders(workspace))
}

fn needs_in(skills_folders: impl Iterator<Item = PathBuf>) -> Vec<Need> {
    let mut needs = Vec::new();
    for entry in
        skills_folders.filter_map(|skills_folder| skills_folder.read_dir().ok()).flatten().flatten()
    {
        if let Ok(document) = Document::read(&entry.path().join(SKILL_FILE)) {
            needs.extend(Need::declared(&entry.file_name().to_string_lossy(), &document));
        }
    }
    needs.sort_by(|a, b| a.dependent.cmp(&b.dependent));
    needs
}

/// Whether the skill in the folder `name` is the one that a need stands for, at any revision.
fn is_of(workspace: &Workspace, need: &Need, name: &str) -> bool {
    if need.requirement.name() == Some(name) {
        return true;
    }
    let Some(entry) = workspace.current_entry(name) else { return false };
    let dependent = workspace.current_entry(&need.dependent).cloned().unwrap_or_default();
    locate::source(workspace, &need.requirement, &dependent).is_ok_and(|source| {
        let is_only_skill = source.skill.is_none() && source.path.is_empty();
        workspace.written(&source.origin) == entry.source
            && (is_only_skill || locate::is_meant(&source, name, entry))
    })
}

pub(super) fn dependents_of(workspace: &Workspace, name: &str) -> Vec<String> {
    let needs = on_disk(workspace).into_iter().filter(|need| is_of(workspace, need, name));
    needs.map(|need| need.dependent).collect()
}

/// For skills that leave the workspace: which others still need them.
pub(crate) fn after_leaving(workspace: &Workspace, names: &[String]) -> Vec<String> {
    let mut needs = on_disk(workspace);
    needs.retain(|need| !names.contains(&need.dependent));
    let mut warnings = Vec::new();
    for name in names {
        let of_it = needs.iter().filter(|need| is_of(workspace, need, name));
        let dependents: Vec<&str> = of_it.map(|need| need.dependent.as_str()).collect();
        if !dependents.is_empty() {
            warnings.push(format!("`{name}` is still needed by {}", some_of(&dependents)));
        }
    }
    warnings
}

/// For skills that leave the user's level: which skills of the current project relied on them.
pub(crate) fn in_project_after_leaving(workspace: &Workspace, names: &[String]) -> Vec<String> {
    let root =
        Workspace::project_root(&workspace.machine).filter(|_| workspace.level == Level::User);
    let Some(skills_folder) = root.map(|root| root.join(folders::SHARED)) else {
        return Vec::new();
    };
    let needs = needs_in([skills_folder.clone()].into_iter());
    let warnings = needs.iter().filter_map(|need| {
        let name = need.requirement.name().filter(|name| names.iter().any(|it| it == name))?;
        let warning = format!("`{name}` is still needed by this project's `{}`", need.dependent);
        (!skills_folder.join(name).exists()).then_some(warning)
    });
    warnings.collect()
}

/// The items of `metadata.requires` that a plan brings in, and that name no skill.
pub(crate) fn unreadable(changes: &[Change]) -> Vec<String> {
    let items = |tree: Option<&Tree>| Some(Declared::by(&tree?.document().ok()?).unreadable);
    let warnings =
        changes.iter().filter(|it| it.action.brings_new_content()).filter_map(|change| {
            let known = items(change.old.as_deref()).unwrap_or_default();
            let item = items(change.new.as_deref())?.into_iter().find(|it| !known.contains(it))?;
            let (name, item) = (&change.name, shorten(&item, 60));
            Some(format!("`{name}` needs `{item}`, which is neither a skill's name nor a source"))
        });
    warnings.collect()
}

/// For skills that arrive with nothing brought: what they need that is not there. `arriving` holds
/// the names of them all.
pub(crate) fn after_arriving(
    workspace: &Workspace,
    needs: &[Need],
    arriving: &[&str],
) -> Vec<String> {
    let is_met = |need: &Need| match need.requirement.name() {
        Some(name) if arriving.contains(&name) || has_folder(workspace, name) => true,
        _ => workspace.lockfile.keys().any(|name| is_of(workspace, need, name)),
    };
    let unmet = needs.iter().filter(|need| !is_met(need));
    let place = if workspace.level == Level::User { "among your own" } else { "in the project" };
    let warnings = unmet.map(|Need { dependent, requirement }| {
        format!("`{dependent}` needs `{}`, which is not {place}", requirement.as_str())
    });
    warnings.collect()
}

/// As [`after_arriving`], for what a plan adds.
pub(crate) fn after_adding(workspace: &Workspace, changes: &[Change]) -> Vec<String> {
    let added = changes.iter().filter(|change| change.action == Action::Add);
    let needs = added.filter_map(|it| Some(Need::added(&it.name, None, it.new.as_deref()?)));
    let arriving: Vec<&str> = changes.iter().map(|change| change.name.as_str()).collect();
    after_arriving(workspace, &needs.flatten().collect::<Vec<_>>(), &arriving)
}

/// For skills that change revision, each with its new entry: who asked for another.
pub(crate) fn after_repinning(workspace: &Workspace, changed: &[(&str, &Locked)]) -> Vec<String> {
    if changed.is_empty() {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    for need in on_disk(workspace).iter().filter(|need| need.is_pinned()) {
        let source = locate::source(workspace, &need.requirement, &Locked::default());
        let Some(pin) = source.ok().and_then(|source| source.reference) else { continue };
        for (name, entry) in changed {
            if entry.reference.as_ref() != Some(&pin) && is_of(workspace, need, name) {
                warnings.push(format!("`{}` needs `{name}` at `{pin}`", need.dependent));
            }
        }
    }
    warnings
}
