use std::path::PathBuf;

use savoir_check::bump::{Mode, Outcome, Plan};
use savoir_skill::text::{count, one_line};
use savoir_skill::version::Step;
use savoir_system::{Error, Result};
use serde_json::json;

use crate::environment::{self, Environment};
use crate::{Exit, findings, prompt, ui};

/// Give changed skills their next version
///
/// A changed description, an instruction added, changed or removed, or a new resource is an
/// evolution (2.1 → 3.0). A typo, a clearer wording, a link or a script fix is a correction
/// (2.9 → 2.10). Only the version is edited.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, any of its files, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare with this git revision, or with where your branch left it [default: the last commit]
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Count the change as an evolution
    #[arg(long, group = "decision")]
    evolution: bool,
    /// Count the change as a correction
    #[arg(long, group = "decision")]
    correction: bool,
    /// Write nothing, and exit with 1 if a skill changed and its version did not
    #[arg(long, group = "decision")]
    check: bool,
    /// Count a change that could be either as an evolution, without asking
    #[arg(short, long)]
    yes: bool,
    /// Show the new versions, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn mode(&self) -> Mode {
        if self.check {
            Mode::Check
        } else if self.evolution {
            Mode::Force(Step::Evolution)
        } else if self.correction {
            Mode::Force(Step::Correction)
        } else {
            Mode::Judge
        }
    }
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    // In CI and before a push, pre-commit checks changes that are already committed.
    if args.check && args.since.is_none() {
        args.since = environment::text("PRE_COMMIT_FROM_REF");
    }
    let folders = findings::skills_at(&args.paths)?;
    let plan = Plan::new(&folders, args.since.as_deref(), args.mode(), |it| ask(it, args.yes))?;
    if !args.dry_run {
        plan.apply(&environment.confinement(&args.paths)?)?;
    }
    let outcomes = &plan.outcomes;
    if args.json {
        ui::json(&json!({"skills": outcomes, "dry_run": args.dry_run}));
    } else {
        outcomes
            .iter()
            .filter(|it| outcomes.len() == 1 || it.stale || it.old_version != it.version)
            .for_each(print);
    }
    let stale = outcomes.iter().filter(|outcome| outcome.stale).count();
    let versions = count(plan.changes(), "version");
    ui::message(if args.check {
        format!("{} checked, {stale} with a stale version", count(outcomes.len(), "skill"))
    } else if args.dry_run {
        format!("{versions} would change; nothing was written")
    } else {
        format!("{versions} changed")
    });
    if stale > 0 {
        let since = args.since.map(|revision| format!(" --since {revision}")).unwrap_or_default();
        ui::hint(format!("run `savoir bump{since}`"));
    }
    Ok(Exit::findings_if(stale > 0))
}

fn ask(skill: &Outcome, yes: bool) -> Result<Step> {
    let doubt = format!("`{}`: {}", skill.path, skill.reason);
    if !yes && !prompt::is_possible() {
        return Err(Error::refused(one_line(&format!(
            "{doubt}, which could be an evolution or a correction"
        )))
        .with_hint("pass `--evolution` if the skill now does something else, or `--correction`"));
    }
    let is_evolution =
        yes || prompt::confirm(&format!("{doubt}. Does the skill now do something else?"), true)?;
    Ok(if is_evolution { Step::Evolution } else { Step::Correction })
}

fn print(outcome: &Outcome) {
    let [old, new] =
        [&outcome.old_version, &outcome.version].map(|it| it.as_deref().unwrap_or("no version"));
    let step = outcome.change.map(|it| format!(", {}", it.as_str())).unwrap_or_default();
    let versions = match (old == new, outcome.stale) {
        (true, true) => format!("still {new}"),
        (true, false) => new.into(),
        _ => format!("{old} → {new}{step}"),
    };
    ui::line(one_line(&format!("{}: {versions}: {}", outcome.path, outcome.reason)));
}
