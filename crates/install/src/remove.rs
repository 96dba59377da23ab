//! Removes skills that savoir installed.

use std::collections::BTreeSet;

use savoir_system::Result;

use crate::planner::{OnEdit, Planner};
use crate::{Plan, Workspace};

/// Plans the removal of skills. With `force`, an edited one goes too, to a backup.
pub fn remove(workspace: &Workspace, names: &[String], force: bool) -> Result<Plan> {
    let on_edit = if force { OnEdit::BackUp } else { OnEdit::Merge };
    let mut planner = Planner::new(workspace, None);
    // From the end, so that no entry of the manifest has to move up.
    for name in names.iter().collect::<BTreeSet<_>>().into_iter().rev() {
        if workspace.known_entries(name).is_empty() && !workspace.manifest.skills.contains_key(name)
        {
            return Err(workspace.not_installed(name));
        }
        planner.uninstall(name, on_edit)?;
    }
    let mut plan = planner.finish()?;
    plan.changes.reverse();
    Ok(plan)
}
