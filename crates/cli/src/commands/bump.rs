use std::path::PathBuf;

use savoir_check::bump::{self, Comparison, Verdict};
use savoir_check::walk;
use savoir_skill::text::{count, one_line};
use savoir_skill::version::{Step, Version};
use savoir_system::{Error, Result, fs};
use serde::Serialize;
use serde_json::json;

use crate::{Exit, prompt, ui};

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

#[derive(Serialize)]
struct Outcome {
    path: String,
    old_version: Option<String>,
    version: Option<String>,
    change: Option<Step>,
    reason: String,
    /// It changed, and its version did not.
    stale: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let mut skills = bump::compare(&walk::owners(&args.paths)?, args.since.as_deref())?;
    if let Some(skill) = skills.iter().find(|it| args.check && !it.has_base) {
        let message = format!("`{}` has no commit to compare with", skill.file.display());
        return Err(Error::invalid(message).with_hint("commit the skills to git first"));
    }
    skills.sort_by(|a, b| a.file.cmp(&b.file));
    // Every question is settled before the first file is written.
    let outcomes: Vec<Outcome> =
        skills.iter().map(|it| decide(it, &args, skills.len() == 1)).collect::<Result<_>>()?;
    let mut edits = Vec::new();
    for (skill, outcome) in skills.iter().zip(&outcomes) {
        if let Some(version) = outcome.version.as_ref().filter(|_| outcome.version != skill.version)
        {
            edits.push((&skill.file, skill.with_version(version)?));
        }
    }
    edits
        .iter()
        .filter(|_| !args.dry_run)
        .try_for_each(|(file, bytes)| fs::write_atomic(file, bytes))?;
    if args.json {
        ui::json(&json!({"skills": outcomes, "dry_run": args.dry_run}));
    } else {
        outcomes
            .iter()
            .filter(|it| outcomes.len() == 1 || it.stale || it.old_version != it.version)
            .for_each(print);
    }
    let stale = outcomes.iter().filter(|it| it.stale).count();
    ui::message(match (args.check, args.dry_run) {
        (true, _) => {
            format!("{} checked, {stale} with a stale version", count(skills.len(), "skill"))
        }
        (_, true) => format!("{} would change; nothing was written", count(edits.len(), "version")),
        _ => format!("{} changed", count(edits.len(), "version")),
    });
    if stale > 0 {
        ui::hint(format!(
            "run `savoir bump{}`",
            args.since.map(|it| format!(" --since {it}")).unwrap_or_default()
        ));
    }
    Ok(Exit::findings_if(stale > 0))
}

fn decide(skill: &Comparison, args: &Args, is_alone: bool) -> Result<Outcome> {
    let (verdict, reason) = skill.change.clone().unzip();
    let unchanged = if skill.existed { "nothing changed" } else { "the skill is new" };
    let taken = skill.step_taken();
    let kept = Outcome {
        path: skill.file.parent().unwrap_or(&skill.file).to_string_lossy().into(),
        old_version: if skill.existed { &skill.old_version } else { &skill.version }.clone(),
        version: skill.version.clone(),
        change: taken,
        reason: reason.unwrap_or(unchanged.into()),
        stale: args.check && verdict.is_some() && taken.is_none(),
    };
    if args.check {
        return Ok(kept);
    } else if skill.version.is_none() && skill.old_version.is_none() {
        return Ok(Outcome {
            version: Some(Version::FIRST.into()),
            reason: "its first version".into(),
            ..kept
        });
    }
    let asked = [(args.evolution, Step::Evolution), (args.correction, Step::Correction)]
        .into_iter()
        .find(|it| it.0);
    let step = match (asked.filter(|_| is_alone || verdict.is_some()), verdict, taken) {
        _ if skill.existed && skill.old_version.is_none() => return Ok(kept),
        (Some((_, step)), ..) => step,
        (_, Some(Verdict::Evolution), None | Some(Step::Correction)) => Step::Evolution,
        (_, None, _) | (.., Some(_)) => return Ok(kept),
        (_, Some(Verdict::Correction), _) => Step::Correction,
        (_, Some(Verdict::Either), _) => ask(&kept, args.yes)?,
    };
    let old_version = kept.old_version.or(kept.version);
    Ok(Outcome { old_version, version: Some(skill.next(step)?), change: Some(step), ..kept })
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
