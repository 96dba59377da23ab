use std::collections::HashSet;
use std::path::{Path, PathBuf};

use savoir_agent::eval;
use savoir_agent::overlap::{self, Overlap};
use savoir_check::walk;
use savoir_runtime::{Runtime, Scope, Skill};
use savoir_skill::text::count;
use savoir_skill::text::some_of;
use savoir_system::{Result, fs};

use crate::environment::Environment;
use crate::selection::{SkillArgs, warn_of_problems};
use crate::{Exit, prompt, ui};

/// Pairs that come with their words, unless `--limit` asks for more.
const EXPLAINED: usize = 1000;

/// Find skills that compete for the same requests, or attract the others'
///
/// It compares words, so it misses two skills that say one thing in different terms.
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
    let (paths, names): (Vec<_>, Vec<_>) = args.names.iter().partition(|it| Path::new(it).exists());
    let paths: Vec<PathBuf> = paths.into_iter().map(PathBuf::from).collect();
    let real: HashSet<PathBuf> =
        walk::owners(&paths)?.iter().filter_map(|it| fs::canonicalize(it).ok()).collect();
    let options = args.skills.options(environment.machine()?)?;
    let runtime = &mut Runtime::load(
        &paths.iter().fold(options, |all, it| all.root(walk::owner(it), Scope::Project)),
    );
    eval::replace_copies(runtime, &real);
    warn_of_problems(runtime, 3);
    let named: Vec<Skill<'_>> = names.iter().map(|it| runtime.find(it)).collect::<Result<_>>()?;
    let chosen: HashSet<PathBuf> =
        real.into_iter().chain(named.into_iter().map(Skill::real_folder)).collect();
    let threshold = args.threshold.unwrap_or(if chosen.len() == 1 { 0.1 } else { 0.35 });
    let is_chosen = |skill: Skill<'_>| chosen.is_empty() || chosen.contains(&skill.real_folder());
    let found = prompt::spinning("comparing the skills", || {
        overlap::find(runtime, threshold, is_chosen, args.limit.max(EXPLAINED))
    });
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
