//! What the commands that install share: their flags, and showing, confirming and applying a plan.

use std::time::Duration;

use rayon::prelude::*;
use savoir_check::audit::Audit;
use savoir_install::fetch::{Fetcher, Network};
use savoir_install::{Action, Change, Plan, Workspace};
use savoir_skill::text::{count, tokens};
use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, files, version};
use savoir_system::{Error, Result, fs};
use serde_json::{Value, json};

use crate::vetting::{self, RiskArgs};
use crate::{Exit, environment, prompt, ui};

/// Files named in one line of a summary.
const NAMED: usize = 6;

#[derive(clap::Args)]
pub(crate) struct NetworkArgs {
    /// Use only the cache and this machine's folders
    #[arg(long)]
    offline: bool,
    /// Give up on a server that stays silent this long
    #[arg(long, default_value_t = 30, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl NetworkArgs {
    pub(crate) fn fetcher(&self) -> Fetcher {
        Fetcher::new(Network {
            offline: self.offline,
            interactive: prompt::is_possible(),
            patience: Duration::from_secs(self.timeout),
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct WriteArgs {
    /// Work on the user's skills instead of the project's
    #[arg(short, long)]
    pub(crate) global: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub(crate) yes: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

pub(crate) fn open(global: bool, writing: bool) -> Result<Workspace> {
    let workspace = Workspace::open(&environment::machine()?, global, writing)?;
    workspace.recovery.iter().for_each(ui::warning);
    Ok(workspace)
}

impl WriteArgs {
    pub(crate) fn open(&self) -> Result<Workspace> {
        open(self.global, !self.dry_run)
    }

    /// Shows a plan and applies it. New content is confirmed first, when there is someone to ask.
    pub(crate) fn carry_out(
        &self,
        workspace: &Workspace,
        plan: &Plan,
        risk: &RiskArgs,
    ) -> Result<Exit> {
        let audits: Vec<Option<Audit>> = plan.changes.par_iter().map(vetting::audit).collect();
        for (change, audit) in plan.changes.iter().zip(&audits) {
            let risks = audit.iter().flat_map(|audit| vetting::summary(change, audit));
            ui::message(
                summary(change).into_iter().chain(risks).collect::<Vec<_>>().join("\n    "),
            );
        }
        plan.warnings.iter().for_each(ui::warning);
        let print_json = |notes: &[String], dry_run: bool| {
            let changes = || plan.changes.iter().zip(&audits).map(to_json).collect::<Value>();
            if self.json {
                ui::json(
                    &json!({"changes": changes(), "warnings": plan.warnings, "notes": notes, "dry_run": dry_run}),
                );
            }
        };
        risk.check(&audits).inspect_err(|_| print_json(&[], true))?;
        let is_new =
            plan.changes.iter().any(|change| matches!(change.action, Action::Add | Action::Update));
        if is_new
            && !self.yes
            && !self.dry_run
            && prompt::is_possible()
            && !prompt::confirm("Go on?", true)?
        {
            return Err(Error::refused("nothing was changed"));
        }
        let notes = if self.dry_run { Vec::new() } else { plan.apply(workspace)? };
        notes.iter().for_each(ui::message);
        ui::message(match (plan.changes.len(), self.dry_run) {
            (0, _) => "nothing to change".into(),
            (changed, true) => {
                format!("{} would change; nothing was written", count(changed, "skill"))
            }
            (changed, false) => format!("{} changed", count(changed, "skill")),
        });
        print_json(&notes, self.dry_run);
        Ok(Exit::SUCCESS)
    }
}

fn scripts(tree: &Tree) -> Vec<String> {
    tree.0
        .iter()
        .filter(|(path, file)| files::is_script(path, &file.bytes))
        .map(|(path, _)| path.clone())
        .collect()
}

/// Its tokens in a catalog, and when it is loaded.
fn cost(tree: &Tree) -> (usize, usize) {
    let sizes = tree
        .document()
        .map(|it| (it.field("description").unwrap_or_default().len(), it.body().len()));
    sizes.map_or((0, 0), |(description, body)| (tokens(description), tokens(body)))
}

/// `+added`, `~changed` and `-removed` files.
fn changed_files(change: &Change) -> Vec<String> {
    let Some((old, new)) = change.old.as_ref().zip(change.new.as_ref()) else { return Vec::new() };
    let sign = |old: bool, new: bool| {
        if !old {
            '+'
        } else if new {
            '~'
        } else {
            '-'
        }
    };
    old.changes(new)
        .into_iter()
        .map(|(path, old, new)| format!("{}{path}", sign(old.is_some(), new.is_some())))
        .collect()
}

pub(crate) fn some_of(names: &[String]) -> String {
    let more = if names.len() > NAMED {
        format!(" and {} more", names.len() - NAMED)
    } else {
        String::new()
    };
    savoir_skill::text::one_line(&names[..names.len().min(NAMED)].join(", ")) + &more
}

pub(crate) fn versions(old: Option<&str>, new: Option<&str>) -> String {
    match (old, new, version::step(old, new)) {
        (Some(old), Some(new), Some(step)) => format!("{old} → {new}, {}", step.as_str()),
        (Some(old), Some(new), None) if old == new => {
            format!("content changed under the same version, {old}")
        }
        (None, None, _) => "content changed; it has no version".into(),
        _ => format!(
            "{} → {}, content changed",
            old.unwrap_or("no version"),
            new.unwrap_or("no version")
        ),
    }
}

fn summary(change: &Change) -> Vec<String> {
    let Change { name, source, .. } = change;
    let version = change.new_version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let mut lines = vec![match change.action {
        Action::Add => format!("+ {name}{version}, from {source}, in {}", change.folder.display()),
        Action::Update if change.old == change.new => {
            format!("~ {name}{version}: same files, new entry")
        }
        Action::Update => format!(
            "~ {name}: {}",
            versions(change.old_version.as_deref(), change.new_version.as_deref())
        ),
        Action::Restore => format!("+ {name}{version}, as locked"),
        Action::Remove => format!("- {name}"),
    }];
    if let Some(tree) = change.new.as_ref().filter(|_| change.action == Action::Add) {
        let ((described, loaded), size) = (cost(tree), fs::human_size(tree.size()));
        lines.push(format!(
            "{}, {size}; tokens: {described} for its description, {loaded} for its {SKILL_FILE}",
            count(tree.0.len(), "file")
        ));
    }
    lines.extend(
        Some(changed_files(change))
            .filter(|it| !it.is_empty())
            .map(|it| format!("files: {}", some_of(&it))),
    );
    lines.extend(change.merged.then(|| "your edits are merged in".into()));
    lines
}

fn to_json((change, audit): (&Change, &Option<Audit>)) -> Value {
    let tree = change.new.as_deref();
    json!({
        "name": change.name,
        "action": change.action,
        "source": change.source,
        "path": change.folder.to_string_lossy(),
        "old_version": change.old_version,
        "version": change.new_version,
        "files": tree.map(|tree| tree.0.keys().collect::<Vec<_>>()),
        "changed_files": changed_files(change),
        "scripts": tree.map(scripts),
        "tokens": tree.map(cost).map(|(catalog, body)| json!({"catalog": catalog, "body": body})),
        "merged": change.merged,
        "audit": audit,
    })
}
