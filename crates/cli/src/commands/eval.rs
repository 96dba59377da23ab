use std::path::PathBuf;

use savoir_clients::Machine;
use savoir_skill::text::{count, one_line, shorten};
use savoir_system::Result;
use savoir_trial::eval::{self, Asking, Evaluation, Judge, Report, Results};
use serde_json::json;

use crate::budget::BudgetArgs;
use crate::endpoint::EndpointArgs;
use crate::environment::Environment;
use crate::ranker::{Bars, RankerArgs};
use crate::selection::{SkillArgs, warn_of_some_problems};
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
    #[arg(long, default_value_t = 3, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// How many calls to the model may be in flight
    #[arg(long, default_value_t = 4, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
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
    let machine = environment.machine()?;
    let evaluation = Evaluation::read(&args.paths)?;
    let judge = args.judge(machine)?;
    let mut rivals = args.skills.options(machine)?.untaught();
    if args.skills.skills_dir.is_empty() {
        rivals = evaluation.with_neighbours(rivals);
    }
    let ranker = args.ranker.choice(machine)?;
    let report = evaluation.run(rivals, &judge, args.against.as_deref(), |options| {
        ranker.load(options, &Bars).inspect(warn_of_some_problems)
    })?;
    // Dropping the judge clears its progress bar.
    let model = match judge {
        Judge::Model(asking) => Some(asking.model.name().to_owned()),
        Judge::Ranker => None,
    };
    if let Some(file) = &args.junit {
        environment.confinement(&[])?.check(file)?;
        eval::write_junit(&report.results, file)?;
    }
    if !args.json {
        for (results, suite) in report.results.iter().zip(&evaluation.suites) {
            if !suite.cases.is_empty() {
                print(results, args.against.as_deref());
            }
        }
    }
    Ok(conclude(&report, model.as_deref(), &args))
}

impl Args {
    fn judge(&self, machine: &Machine) -> Result<Judge> {
        let Some(name) = self.model.clone() else { return Ok(Judge::Ranker) };
        let model = self.endpoint.model(name, machine)?;
        let bar = prompt::bar("asking the model", 0, "{pos}/{len}");
        Ok(Judge::Model(Box::new(Asking {
            model,
            budget: self.budget.budget(),
            runs: self.runs.into(),
            concurrency: self.concurrency.into(),
            progress: Box::new(move |done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            }),
        })))
    }
}

fn conclude(report: &Report, model: Option<&str>, args: &Args) -> Exit {
    let Report { results, competing } = report;
    let failed = report.count_below(args.threshold);
    if args.json {
        ui::json(&json!({
            "skills": results,
            "competing": competing,
            "model": model,
            "threshold": args.threshold,
            "passed": failed == 0,
        }));
    }
    let measured = match model {
        Some(model) => format!("the choices of `{model}`"),
        None => "savoir's ranker, not a model's choice; `--model` asks one".into(),
    };
    ui::message(format!(
        "{} tested among {competing}, {failed} below {:.0}%. This measures {measured}.",
        count(report.tested().count(), "skill"),
        100.0 * args.threshold
    ));
    if failed > 0 {
        ui::hint(
            "put missing words in the description, quote a typical request in it \
             (« … » or \"…\"), or rule a use out with \"Do not use for…\"",
        );
    }
    Exit::findings_if(failed > 0)
}

fn print(results: &Results, revision: Option<&str>) {
    let Results { name, cases, under_triggered: under, over_triggered: over, .. } = results;
    if let Some(why) = results.skipped {
        return ui::line(format!("{name}: skipped, since {why}"));
    }
    let before = revision.map(|revision| match &results.against {
        Some(old) => format!("; {} at {revision}", old.passed()),
        None => format!("; new since {revision}"),
    });
    ui::line(format!(
        "{name}: {} of {} pass ({under} under-triggering, {over} over-triggering){}",
        results.passed(),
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
