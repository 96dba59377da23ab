//! Removes skills that savoir installed.

use std::collections::BTreeSet;

use savoir_system::Result;

use crate::planner::{OnEdit, Planner, not_installed};
use crate::{Plan, Workspace};

/// Plans the removal of skills. With `force`, an edited one goes too, to a backup.
pub fn remove(workspace: &Workspace, names: &[String], force: bool) -> Result<Plan> {
    let mut planner = Planner::new(workspace, None);
    // From the end, so that no entry of the manifest has to move up.
    for name in names.iter().collect::<BTreeSet<_>>().into_iter().rev() {
        if planner.known(name).is_empty() && !workspace.manifest.skills.contains_key(name) {
            return Err(not_installed(workspace, name));
        }
        planner.uninstall(name, if force { OnEdit::Backup } else { OnEdit::Merge })?;
    }
    planner.plan.changes.reverse();
    planner.finish()
}
