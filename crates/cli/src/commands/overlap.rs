use savoir_check::walk::Held;
use savoir_clients::Machine;
use savoir_skill::text::{count, some_of};
use savoir_system::Result;
use savoir_trial::overlap::{Comparison, Overlap};

use crate::environment::Environment;
use crate::selection::{SkillArgs, warn_of_some_problems};
use crate::{Exit, findings, prompt, ui};

/// Pairs that come with their words, unless `--limit` asks for more.
const EXPLAINED: usize = 1000;

/// Find skills that compete for the same requests, or attract the others'
///
/// It takes the installed skills, and those of the repository that you are in. It compares words,
/// so it misses two skills that say one thing in different terms.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only what involves these skills: each a name, `scope:name`, or a folder, installed or not
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The overlap, from 0 to 1, from which a pair is reported [default: 0.35; 0.1 for one skill]
    #[arg(long, value_name = "SHARE", value_parser = super::eval::share)]
    threshold: Option<f64>,
    /// How many rows of each kind to show; JSON has them all
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
    /// Exit with 1 if any is found
    #[arg(long)]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let comparison = compared(&args, environment.machine()?)?;
    warn_of_some_problems(&comparison.runtime);
    let found = prompt::spinning("comparing the skills", || {
        comparison.run(args.threshold, args.limit.max(EXPLAINED))
    })?;
    if args.json {
        ui::json(&found);
    } else {
        print(&found, args.limit);
    }
    let (pairs, broad) = (found.pairs.len(), found.broad.len());
    ui::message(format!(
        "{} compared: {}, {}",
        count(found.compared, "skill"),
        count(pairs, "competing pair"),
        count(broad, "broad skill")
    ));
    if pairs + broad > 0 {
        ui::hint(
            "narrow a description, add \"Do not use for…\" to it, or run `savoir disable NAME`",
        );
    }
    Ok(Exit::findings_if(args.check && pairs + broad > 0))
}

fn compared(args: &Args, machine: &Machine) -> Result<Comparison> {
    let options = args.skills.options(machine)?.untaught();
    if args.names.is_empty()
        && args.skills.skills_dir.is_empty()
        && let Some(held) = Held::around(&machine.locations.cwd, &machine.locations.home)?
    {
        findings::tell_of_excluded(&held);
        return Ok(Comparison::with_repository(options, &held));
    }
    Comparison::load(options, &args.names)
}

fn print(found: &Overlap, limit: usize) {
    if !found.pairs.is_empty() {
        let rows = found.pairs.iter().take(limit).map(|it| {
            vec![
                format!("{:.2}", it.overlap),
                it.skills[0].clone(),
                it.skills[1].clone(),
                it.words.join(", "),
            ]
        });
        ui::table(&["OVERLAP", "SKILL", "RIVAL", "SHARED WORDS"], rows);
    }
    for it in found.broad.iter().take(limit) {
        ui::line(format!(
            "\n`{}` is broad: it attracts the requests of {}\n  with: {}",
            it.name,
            some_of(&it.attracts),
            it.words.join(", ")
        ));
    }
}
