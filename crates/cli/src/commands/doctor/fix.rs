//! `doctor --fix`: shows the safe repairs, asks, and applies them.

use savoir_clients::connect::{self, Connection, Request};
use savoir_clients::doctor::{Action, FileChange, Repair, Report};
use savoir_clients::{Agent, Level};
use savoir_install::{Access, Workspace};
use savoir_skill::text::{count, one_line};
use savoir_system::Result;
use savoir_system::fs::Edit;

use super::Args;
use crate::environment::{self, Environment};
use crate::{diff, installing, prompt, ui};

pub(super) struct Fix {
    pub(super) repair: Repair,
    /// Empty for a link.
    pub(super) diff: String,
    pub(super) is_applied: bool,
}

/// The repairs that can be made. A skill that savoir installed is left to `add` and `sync`, which
/// would take a change here for the user's own edit.
pub(super) fn plan(report: &Report, environment: &Environment) -> Vec<Fix> {
    let mut repairs = report.repairs.clone();
    if repairs.iter().any(|repair| repair.skill.is_some()) {
        for global in [false, true] {
            if let Ok(workspace) = installing::open(environment, global, Access::Read) {
                repairs.retain(|repair| !is_installed(repair, &workspace));
            }
        }
    }
    let fixes = repairs.into_iter().filter_map(|repair| {
        Some(Fix { diff: diff_of(&repair, environment).ok()?, repair, is_applied: false })
    });
    fixes.collect()
}

/// Returns whether anything was applied.
pub(super) fn offer(fixes: &mut [Fix], args: &Args, environment: &Environment) -> Result<bool> {
    if fixes.is_empty() {
        ui::message("there is nothing that `--fix` can safely change");
        return Ok(false);
    }
    for Fix { repair, diff, .. } in fixes.iter() {
        ui::message(format!("{}\n{diff}", one_line(&repair.summary)).trim_end());
    }
    let must_ask = !args.yes && prompt::is_possible();
    if args.dry_run || (must_ask && !prompt::confirm("Apply?", true)?) {
        ui::message("nothing was written");
        return Ok(false);
    }
    // Connecting edits the files that the other repairs expect to find unchanged.
    fixes.sort_by_key(|fix| matches!(fix.repair.action, Action::Reconnect(_)));
    for fix in fixes.iter_mut() {
        fix.is_applied = apply(&fix.repair, environment).inspect_err(ui::error).is_ok();
    }
    let applied = fixes.iter().filter(|fix| fix.is_applied).count();
    ui::message(format!("made {}", count(applied, "change")));
    Ok(applied > 0)
}

fn is_installed(repair: &Repair, workspace: &Workspace) -> bool {
    repair.skill.as_ref().is_some_and(|name| workspace.is_locked(name))
}

fn diff_of(repair: &Repair, environment: &Environment) -> Result<String> {
    Ok(match &repair.action {
        Action::File(FileChange::Rewrite { file, before, after }) => {
            // Neighbouring lines are left out: settings hold keys.
            let [before, after] = [before, after].map(|text| text.replace("\r\n", "\n"));
            diff::unified(&file.to_string_lossy(), &before, &after, 0)
        }
        Action::File(FileChange::Link { .. }) => String::new(),
        Action::Reconnect(agent) => {
            reconnect(*agent, environment, true)?.iter().map(diff::of_edit).collect()
        }
    })
}

fn apply(repair: &Repair, environment: &Environment) -> Result<()> {
    match &repair.action {
        Action::File(change) => change.apply(environment.machine()?),
        Action::Reconnect(agent) => reconnect(*agent, environment, false).map(drop),
    }
}

fn reconnect(agent: Agent, environment: &Environment, dry_run: bool) -> Result<Vec<Edit>> {
    let machine = environment.machine()?;
    let program = environment::lasting_command(machine)?;
    let request = Request { agents: &[agent], level: Level::User, dry_run };
    let connection = Connection { program: &program, mcp: false, hide_list: false };
    let mut edits = Vec::new();
    for (_, change) in connect::connect(machine, &request, &connection)? {
        edits.extend(change?.edits);
    }
    Ok(edits)
}
