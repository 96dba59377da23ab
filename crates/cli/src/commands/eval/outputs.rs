//! `savoir eval --outputs`.

use std::path::{Path, PathBuf};

use savoir_clients::Machine;
use savoir_clients::headless::Installed;
use savoir_skill::text::{count, one_line, shorten};
use savoir_system::{Error, Result};
use savoir_trial::outputs::{
    self, CaseReport, Figures, Plan, Report, Settings, SkillReport, Status, Variant, Worker,
};
use serde_json::json;

use super::{Args, INTERRUPTED};
use crate::environment::Environment;
use crate::{Exit, findings, ui};

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// Test what the skills produce: run each case of evals/evals.json with the skill and without
    /// it, through `--agent` or `--model`
    #[arg(long)]
    pub(super) outputs: bool,
    /// The model that grades the assertions in prose [default: whichever does the cases]
    #[arg(long, value_name = "NAME", requires = "outputs")]
    judge: Option<String>,
    /// Write the page of outputs to this file [default: in savoir's state folder]
    #[arg(long, value_name = "FILE", requires = "outputs")]
    pub(super) html: Option<PathBuf>,
    /// Let the runs use a shell, with your rights
    #[arg(long, requires = "outputs")]
    allow_scripts: bool,
    /// Run the checks that are commands, with your rights
    #[arg(long, requires = "outputs")]
    allow_commands: bool,
    /// Say how many calls it would make, and make none
    #[arg(long, requires = "outputs")]
    dry_run: bool,
    /// Start over, and not from the runs of an evaluation that was cut short
    #[arg(long, requires = "outputs", conflicts_with = "dry_run")]
    fresh: bool,
}

pub(super) fn run(
    args: &Args,
    shared: &super::Settings,
    environment: &Environment,
) -> Result<Exit> {
    let machine = environment.machine()?;
    let settings = settings(args, shared, machine)?;
    let confinement = environment.confinement(&args.paths)?;
    let plan = Plan::new(&findings::skills_at(&args.paths)?, &confinement, &settings)?;
    if args.outputs.fresh {
        plan.forget_saved_runs();
    }
    announce(&plan, &settings);
    if args.outputs.dry_run {
        if args.json {
            ui::json(
                &json!({"plan": plan.cost(), "notes": plan.notes(), "untested": plan.untested}),
            );
        }
        return Ok(Exit::findings_if(!plan.untested.is_empty()));
    }

    let calls = args.calls("running the cases");
    let report = plan.run(&calls);
    if calls.is_cancelled() {
        ui::message("interrupted; the same command goes on from the runs that have ended");
        return Ok(INTERRUPTED);
    }
    drop(calls);
    let page =
        args.outputs.html.clone().unwrap_or_else(|| machine.state.join("evals").join("last.html"));
    outputs::write_page(&report, &page)?;
    args.junit.as_ref().map(|file| outputs::write_junit(&report, file)).transpose()?;
    if report.errors() == 0 {
        plan.forget_saved_runs();
    }
    Ok(conclude(&report, &page, shared.threshold, args.json))
}

fn settings(args: &Args, shared: &super::Settings, machine: &Machine) -> Result<Settings> {
    let model = |name| Ok::<_, Error>(Worker::Model(args.endpoint.model(name, machine)?.into()));
    let worker = match (args.agent, args.model.clone()) {
        (Some(agent), name) => {
            Worker::Agent(Installed::find(agent, name.flatten(), machine)?.into())
        }
        (None, Some(name)) => model(name)?,
        (None, None) => {
            return Err(Error::invalid("`--outputs` needs an agent or a model to do the cases")
                .with_hint("pass `--agent NAME` or `--model NAME`"));
        }
    };
    Ok(Settings {
        worker,
        judge: args.outputs.judge.clone().map(|name| model(Some(name))).transpose()?,
        runs: shared.runs.into(),
        revision: args.against.clone(),
        allows_scripts: args.outputs.allow_scripts,
        allows_commands: args.outputs.allow_commands,
        timeout: args.timeout(),
        saved_runs: machine.state.join("evals").join("runs"),
    })
}

fn announce(plan: &Plan<'_>, settings: &Settings) {
    for skill in &plan.untested {
        ui::warning(one_line(&format!("`{}` is not tested: {}", skill.path, skill.error)));
    }
    plan.notes().iter().for_each(|note| ui::warning(one_line(note)));
    let cost = plan.cost();
    let size = match settings.worker {
        Worker::Agent(_) => "a whole session each".into(),
        Worker::Model(_) => format!("1 to {} calls each", outputs::STEPS),
    };
    ui::message(format!(
        "{}: {} of {} ({size}), and {} to the judge",
        count(cost.cases, "case"),
        count(cost.runs, "run"),
        settings.worker.name(),
        count(cost.judge_calls, "call"),
    ));
    if cost.saved_runs > 0 {
        let saved = count(cost.saved_runs, "run");
        ui::message(format!("{saved} kept from last time; `--fresh` starts over"));
    }
}

fn conclude(report: &Report, page: &Path, threshold: f64, json: bool) -> Exit {
    let (below, errors) = (report.count_below(threshold), report.errors());
    let exit = match errors {
        0 => Exit::findings_if(below > 0 || !report.untested.is_empty()),
        _ => Exit::FAILURE,
    };
    if json {
        let mut all = json!(report);
        all["page"] = json!(page.to_string_lossy());
        all["threshold"] = json!(threshold);
        all["errors"] = json!(errors);
        all["passed"] = json!(exit == Exit::SUCCESS);
        ui::json(&all);
    } else {
        report.skills.iter().for_each(print);
    }
    ui::message(format!(
        "{} tested, {below} below {:.0}%, {}. The outputs are in {}",
        count(report.skills.len(), "skill"),
        100.0 * threshold,
        count(errors, "error"),
        page.display(),
    ));
    if errors > 0 {
        ui::hint("an error says nothing of the skill; the same command tries only those again");
    }
    exit
}

fn print(skill: &SkillReport) {
    let columns = Figures::COLUMNS.map(str::to_uppercase);
    let name = one_line(&skill.name);
    let header: Vec<&str> = [&name].into_iter().chain(&columns).map(String::as_str).collect();
    let row = |figures: &Figures| [figures.label.clone()].into_iter().chain(figures.cells());
    ui::table(&header, skill.summary.iter().map(|figures| row(figures).collect()));
    for case in &skill.cases {
        if case.assertions.is_empty() {
            ui::line(format!("  case {}: no assertion, so nothing is checked", case.id));
        }
        (0..case.assertions.len()).for_each(|at| print_assertion(case, at, &skill.summary));
    }
    print_errors(skill);
    if let Some(warning) = &skill.unloaded {
        ui::warning(format!("{name}: {warning}"));
    }
}

/// Nothing for one that always passed with the skill.
fn print_assertion(case: &CaseReport, at: usize, summary: &[Figures]) {
    let first = |status| case.grades(at, Variant::With).find(|grade| grade.status == status);
    let Some(grade) = first(Status::Failed).or(first(Status::Unchecked)) else { return };
    let score = |figures: &Figures| {
        let (passed, decided) = case.score(at, figures.variant);
        format!("{passed} of {decided} {}", figures.label)
    };
    let outcome = match grade.status {
        Status::Failed => {
            format!("passes {}", Vec::from_iter(summary.iter().map(score)).join(", "))
        }
        _ => "unchecked".into(),
    };
    let assertion = shorten(&case.assertions[at], 100);
    ui::line(format!(
        "  case {}: {assertion}\n    {outcome}: {}",
        case.id,
        one_line(&grade.evidence)
    ));
}

/// Each cause once, with how often it came.
fn print_errors(skill: &SkillReport) {
    let mut causes: Vec<(&str, usize)> = Vec::new();
    for run in skill.cases.iter().flat_map(|case| &case.runs) {
        let undecided = run.grades.iter().filter(|grade| grade.status == Status::Error);
        for cause in run.error.iter().chain(undecided.map(|grade| &grade.evidence)) {
            match causes.iter_mut().find(|(known, _)| known == cause) {
                Some((_, times)) => *times += 1,
                None => causes.push((cause, 1)),
            }
        }
    }
    for (cause, times) in causes {
        ui::line(format!("  {}: {}", count(times, "error"), one_line(cause)));
    }
}
