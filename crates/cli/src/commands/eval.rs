use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use savoir_agent::eval::{self, Asking, Results, Suite};
use savoir_check::walk;
use savoir_runtime::Scope;
use savoir_skill::text::{count, one_line, shorten};
use savoir_skill::{EVAL_QUERIES, SKILL_FILE};
use savoir_system::{Error, Result, fs};
use serde_json::json;

use crate::budget::BudgetArgs;
use crate::endpoint::EndpointArgs;
use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::selection::{SkillArgs, warn_of_problems};
use crate::{Exit, prompt, ui};

/// Run skills' trigger tests, among the skills that they compete with
///
/// The tests are in evals/eval_queries.json; the prompts of evals/evals.json count as requests that
/// should trigger. The rivals are the installed skills and those in the same folder. Without
/// `--model` this measures savoir's ranker, not a model's choice.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, any of its files, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit with 1 if a skill passes less than this share of its tests
    #[arg(long, default_value_t = 0.8, value_name = "SHARE", value_parser = share)]
    threshold: f64,
    /// Compare with the descriptions at this git revision
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// Write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Ask a real model instead [default name: SAVOIR_MODEL, or the settings']
    #[arg(short, long, value_name = "NAME", num_args = 0..=1)]
    model: Option<Option<String>>,
    /// How many times to ask the model each request
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// How many calls to the model may be in flight
    #[arg(long, default_value_t = 4, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    concurrency: u8,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    endpoint: EndpointArgs,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    ranker: RankerArgs,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    text.replace(',', ".")
        .parse()
        .ok()
        .filter(|it| (0.0..=1.0).contains(it))
        .ok_or("give a number from 0 to 1, such as 0.8")
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let suites: Vec<Suite> =
        walk::owners(&args.paths)?.iter().map(|it| Suite::read(it)).collect::<Result<_>>()?;
    if suites.iter().all(|it| it.cases.is_empty()) {
        return Err(Error::refused("there is no trigger test").with_hint(format!(
            r#"write {EVAL_QUERIES} in the skill, as [{{"query": "…", "should_trigger": true}}]"#
        )));
    }
    let machine = environment.machine()?;
    let model = args.model.clone().map(|name| args.endpoint.model(name, machine)).transpose()?;
    let asking = model.map(|model| Asking {
        model,
        budget: args.budget.budget(),
        runs: args.runs.into(),
        concurrency: args.concurrency.into(),
    });
    let (mut results, competing) =
        measure(&args, machine, asking.as_ref(), &suites, &suites, None)?;
    if let Some(revision) = &args.against {
        let scratch = tempfile::tempdir()
            .map_err(|error| Error::io("make", Path::new("a temporary folder"), error))?;
        let older = eval::with_old_descriptions(&suites, revision, scratch.path())?;
        let (before, _) =
            measure(&args, machine, asking.as_ref(), &suites, &older, Some(scratch.path()))?;
        for (at, before) in before
            .into_iter()
            .enumerate()
            .filter(|(at, _)| older[*at].real_folder != suites[*at].real_folder)
        {
            results[at].against = Some(before.into());
        }
    }
    if let Some(file) = &args.junit {
        fs::write_atomic(
            file,
            &eval::junit(&results).map_err(|error| Error::io("write", file, error))?,
        )?;
    }
    let tested = results.iter().filter(|it| it.skipped.is_none());
    let failed = tested.clone().filter(|it| it.pass_rate < args.threshold).count();
    let model = asking.as_ref().map(|it| it.model.name());
    if args.json {
        ui::json(
            &json!({"skills": results, "competing": competing, "model": model, "threshold": args.threshold, "passed": failed == 0}),
        );
    } else {
        results
            .iter()
            .zip(&suites)
            .filter(|(_, suite)| !suite.cases.is_empty())
            .for_each(|(it, _)| print(it, args.against.as_deref()));
    }
    let judge = model
        .map_or("savoir's ranker, not a model's choice; `--model` asks one".into(), |it| {
            format!("the choices of `{it}`")
        });
    ui::message(format!(
        "{} tested among {competing}, {failed} below {:.0}%. This measures {judge}.",
        count(tested.count(), "skill"),
        100.0 * args.threshold
    ));
    if failed > 0 {
        ui::hint(
            "put missing words in the description, quote a typical request in it (« … » or \"…\"), or rule a use out with \"Do not use for…\"",
        );
    }
    Ok(Exit::findings_if(failed > 0))
}

/// Runs `tested`, which are the `current` suites or their older copies in `scratch`.
fn measure(
    args: &Args,
    machine: &savoir_clients::Machine,
    asking: Option<&Asking>,
    current: &[Suite],
    tested: &[Suite],
    scratch: Option<&Path>,
) -> Result<(Vec<Results>, usize)> {
    let shelves: BTreeSet<&Path> =
        current.iter().filter_map(|it| it.real_folder.parent()).collect();
    let shelves =
        shelves.into_iter().filter(|it| args.skills.skills_dir.is_empty() && is_shelf(it));
    let options = shelves
        .chain(args.paths.iter().map(|it| walk::owner(it)))
        .chain(scratch)
        .fold(args.skills.options(machine)?, |all, it| all.root(it, Scope::Project));
    let mut runtime = args.ranker.choice(machine)?.load(savoir_agent::for_tools(options))?;
    warn_of_problems(&runtime, 3);
    let competing = eval::replace_copies(
        &mut runtime,
        &tested.iter().map(|it| it.real_folder.clone()).collect(),
    );
    let Some(asking) = asking else { return Ok((eval::offline(&runtime, tested), competing)) };
    let bar = prompt::bar("asking the model", 0, "{pos}/{len}");
    let progress = |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    Ok((asking.run(&runtime, tested, progress)?, competing))
}

/// Whether a folder is mostly skills, which are then installed together.
fn is_shelf(folder: &Path) -> bool {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries
        .filter(|it| !it.file_name().to_string_lossy().starts_with('.') && it.path().is_dir());
    let (skills, others): (Vec<_>, Vec<_>) =
        folders.partition(|it| it.path().join(SKILL_FILE).exists());
    skills.len() > 1 && skills.len() >= others.len()
}

fn print(results: &Results, revision: Option<&str>) {
    let Results { name, cases, under_triggered: under, over_triggered: over, .. } = results;
    if let Some(why) = results.skipped {
        return ui::line(format!("{name}: skipped, since {why}"));
    }
    let passed = |it: &Results| it.cases.len() - it.under_triggered - it.over_triggered;
    let before = revision.map(|revision| match &results.against {
        Some(old) => format!("; {} at {revision}", passed(old)),
        None => format!("; new since {revision}"),
    });
    ui::line(format!(
        "{name}: {} of {} pass ({under} under-triggering, {over} over-triggering){}",
        passed(results),
        cases.len(),
        before.unwrap_or_default()
    ));
    for (at, outcome) in cases.iter().enumerate() {
        let passed_before =
            results.against.as_ref().and_then(|it| it.cases.get(at)).map(|it| it.passed);
        let query = one_line(&shorten(&outcome.case.query, 100));
        if !outcome.passed {
            let regression = if passed_before == Some(true) { ", a regression" } else { "" };
            ui::line(format!(
                "  {}{regression}: {query}\n    {}",
                outcome.fault(),
                one_line(&outcome.reason())
            ));
        } else if passed_before == Some(false) {
            ui::line(format!("  fixed: {query}"));
        }
    }
}
