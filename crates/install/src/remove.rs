//! Removes skills that savoir installed.

use std::collections::BTreeSet;

use savoir_clients::Level;
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::Result;

use crate::dependencies::unmet;
use crate::lockfile::Locked;
use crate::planner::{OnEdit, Planner};
use crate::{Plan, Workspace};

/// Plans the removal of skills. With `force`, an edited one goes too, to a backup.
pub fn remove(workspace: &Workspace, names: &[String], force: bool) -> Result<Plan> {
    let on_edit = if force { OnEdit::BackUp } else { OnEdit::Merge };
    let mut planner = Planner::new(workspace, None);
    planner.removes_packages = true;
    let names = names.iter().map(|name| installed_name(workspace, name));
    let names = Vec::from_iter(names.collect::<Result<BTreeSet<_>>>()?);
    // From the end, so that no entry of the manifest has to move up.
    for name in names.iter().rev() {
        planner.uninstall(name, on_edit)?;
    }
    let mut plan = planner.finish()?;
    plan.changes.reverse();
    plan.warnings.extend(unmet::after_leaving(workspace, &names));
    plan.warnings.extend(unmet::in_project_after_leaving(workspace, &names));
    Ok(plan)
}

/// `list` shows the name that a skill declares, such as `kit:review`, which its folder cannot
/// always have. It may also put the scope before it.
fn installed_name(workspace: &Workspace, typed: &str) -> Result<String> {
    let scopes: &[&str] = match workspace.level {
        Level::Project => &["project:"],
        Level::User => &["user:", "library:"],
    };
    let unscoped = scopes.iter().find_map(|scope| typed.strip_prefix(scope));
    for name in [Some(typed), unscoped].into_iter().flatten() {
        if !workspace.known_entries(name).is_empty() || workspace.manifest.skills.contains_key(name)
        {
            return Ok(name.into());
        }
        let mut entries = workspace.installed.iter().chain(&workspace.lockfile);
        let is_named = |folder: &str, entry| declares(workspace, folder, entry, name);
        if let Some((folder, _)) = entries.find(|(folder, entry)| is_named(folder, entry)) {
            return Ok(folder.clone());
        }
    }
    Err(workspace.not_installed(typed))
}

fn declares(workspace: &Workspace, folder: &str, entry: &Locked, name: &str) -> bool {
    let Ok(folder) = workspace.main_folder(folder, &entry.placement) else { return false };
    let Ok(document) = Document::read(&folder.join(SKILL_FILE)) else { return false };
    document.field("name").is_some_and(|declared| declared.trim() == name)
}
