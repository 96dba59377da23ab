//! `savoir eval`, without `--outputs`.

use savoir_check::walk::Held;
use savoir_clients::Machine;
use savoir_clients::headless::Installed;
use savoir_skill::text::{count, one_line, shorten};
use savoir_system::Result;
use savoir_trial::eval::{self, Asking, AskingAgent, Evaluation, Judge, Report, Results};
use savoir_trial::outputs::count_assertions;
use serde_json::json;

use super::{Args, INTERRUPTED, Settings, progress};
use crate::environment::Environment;
use crate::ranker::Bars;
use crate::selection::warn_of_some_problems;
use crate::{Exit, findings, ui};

pub(super) fn run(args: &Args, settings: &Settings, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let (held, confinement) =
        (Held::by_owners(&args.paths)?, environment.confinement(&args.paths)?);
    findings::tell_of_excluded(&held);
    let evaluation = Evaluation::read(&args.paths, &held, settings.hold_out, &confinement)?;
    let judge = judge(args, settings, &evaluation, machine)?;
    let mut rivals = args.skills.options(machine)?.untaught();
    if args.skills.skills_dir.is_empty() {
        rivals = evaluation.with_neighbours(rivals);
    }
    let ranker = args.ranker.choice(machine)?;
    let report = evaluation.run(rivals, &judge, args.against.as_deref(), |options| {
        ranker.load(options, &Bars).inspect(warn_of_some_problems)
    });
    if matches!(&judge, Judge::Agent(agent) if agent.calls.is_cancelled()) {
        return Ok(INTERRUPTED);
    }
    let (report, measure) = (report?, Measure::of(judge));
    args.junit.as_ref().map(|file| eval::write_junit(&report.results, file)).transpose()?;
    if !args.json {
        for (results, suite) in report.results.iter().zip(&evaluation.suites) {
            if !suite.cases.is_empty() || suite.fault.is_some() {
                print(results, args.against.as_deref());
            }
        }
    }
    evaluation.suites.iter().filter_map(|suite| suite.fault.as_ref()).for_each(ui::error);
    let exit = conclude(&report, &measure, settings.threshold, args.json);
    if let left @ 1.. = evaluation.suites.iter().map(|it| count_assertions(&it.folder)).sum() {
        let assertions = count(left, "assertion");
        ui::hint(format!("this leaves {assertions} of evals.json unchecked; add `--outputs`"));
    }
    Ok(exit)
}

fn judge(
    args: &Args,
    settings: &Settings,
    evaluation: &Evaluation<'_>,
    machine: &Machine,
) -> Result<Judge> {
    let runs = usize::from(settings.runs);
    let requests: usize = evaluation.suites.iter().map(|suite| suite.cases.len()).sum();
    let calls = requests * runs * if args.against.is_some() { 2 } else { 1 };
    Ok(match (args.agent, args.model.clone()) {
        (Some(agent), model) => {
            let agent = Installed::find(agent, model.flatten(), machine)?;
            ui::message(format!("up to {} of {}", count(calls, "session"), agent.name()));
            let (calls, timeout) = (args.calls("asking the agent"), args.timeout());
            Judge::Agent(Box::new(AskingAgent { agent, runs, timeout, calls }))
        }
        (None, Some(name)) => {
            let model = args.endpoint.model(name, machine)?;
            ui::message(format!("up to {} to {}", count(calls, "call"), model.name()));
            let (budget, concurrency) = (args.budget.budget(), args.concurrency.into());
            let progress = progress("asking the model");
            Judge::Model(Box::new(Asking { model, budget, runs, concurrency, progress }))
        }
        (None, None) if args.unasked => Judge::Unasked,
        (None, None) => Judge::Search,
    })
}

/// What a report says of its judge.
struct Measure {
    judge: &'static str,
    model: Option<String>,
    /// Follows "This measures".
    in_words: String,
}

impl Measure {
    /// It takes the judge, since dropping that clears its progress bar.
    fn of(judge: Judge) -> Self {
        let offline = |judge, what| Self {
            judge,
            model: None,
            in_words: format!("what {what}, not a model's choice; `--model` or `--agent` asks one"),
        };
        match judge {
            Judge::Search => offline("search", "a search would show"),
            Judge::Unasked => offline("unasked", "savoir would load unasked"),
            Judge::Agent(asking) => Self {
                judge: "agent",
                model: Some(asking.agent.name()),
                in_words: format!("the choices of {}", asking.agent.name()),
            },
            Judge::Model(asking) => Self {
                judge: "model",
                model: Some(asking.model.name().into()),
                in_words: format!("the choices of `{}`", asking.model.name()),
            },
        }
    }
}

fn conclude(report: &Report, measure: &Measure, threshold: f64, json: bool) -> Exit {
    let below = report.tested().filter(|it| it.is_below(threshold)).count();
    let unread = report.tested().filter(|it| it.error.is_some()).count();
    let exit = match report.is_complete() {
        true => Exit::findings_if(below + unread > 0),
        false => Exit::FAILURE,
    };
    if json {
        let failing = report.tested().filter(|it| it.error.is_some() || it.is_below(threshold));
        ui::json(&json!({
            "skills": report.results,
            "competing": report.competing,
            "judge": measure.judge,
            "model": measure.model,
            "threshold": threshold,
            "failing": Vec::from_iter(failing.map(|results| &results.path)),
            "failed_calls": report.failures.len(),
            "passed": exit == Exit::SUCCESS,
        }));
    }
    warn(report);
    ui::message(format!(
        "{} tested among {}, {below} below {:.0}%{}. This measures {}.",
        count(report.tested().count() - unread, "skill"),
        report.competing,
        100.0 * threshold,
        if unread > 0 { format!(", and {unread} with a bad file") } else { String::new() },
        measure.in_words
    ));
    if report.tested().any(|it| it.is_below(threshold) && it.held_out.passed < it.held_out.total) {
        ui::hint("held-out misses count too; `--hold-out 0` shows them, and so spends them");
    }
    if below > 0 {
        ui::hint(
            "say in the description what kind of task the misses have in common, or rule one out \
             with \"Do not use for…\"; pasting a test's words helps that test alone",
        );
    }
    exit
}

fn warn(report: &Report) {
    for results in report.tested().filter(|results| results.copied > 0) {
        ui::warning(format!(
            "the description of `{}` copies {} of its requests, so they say little of new ones; \
             test it with requests in other words",
            results.name, results.copied
        ));
    }
    if let Some(failure) = report.failures.last() {
        ui::warning(format!(
            "{} failed, and the figures rest on the others: {}",
            count(report.failures.len(), "call"),
            failure.one_line()
        ));
    }
}

fn print(results: &Results, revision: Option<&str>) {
    let Results { name, cases, under_triggered: under, over_triggered: over, .. } = results;
    if let Some(why) = results.skipped {
        return ui::line(format!("{name}: skipped, since {why}"));
    } else if results.error.is_some() {
        return ui::line(format!("{name}: fails, since a file cannot be read"));
    }
    let before = revision.map(|revision| match &results.against {
        Some(old) if old.unanswered.is_empty() => format!("; {} at {revision}", old.passed()),
        Some(old) => format!("; {} of {} answered at {revision}", old.passed(), old.cases.len()),
        None => format!("; new since {revision}"),
    });
    ui::line(format!(
        "{name}: {} of {} pass ({under} under-triggering, {over} over-triggering){}",
        results.passed(),
        cases.len(),
        before.unwrap_or_default()
    ));
    print_figures(results);
    for outcome in cases.iter().filter(|outcome| !outcome.case.held_out) {
        let passed_before = results.earlier(outcome).map(|earlier| earlier.passed);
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

fn print_figures(results: &Results) {
    let Results { positives, first_picks, shown, held_out, unanswered, .. } = results;
    if positives.total > 0 {
        ui::line(format!(
            "  triggers for {positives}, as the first pick for {}",
            first_picks.passed
        ));
    }
    if held_out.total > 0 {
        let earlier = results.against.as_ref().map(|old| format!(", {} before", old.held_out));
        let earlier = earlier.unwrap_or_default();
        ui::line(format!("  shown: {shown}; held out: {held_out}{earlier}"));
    }
    if !unanswered.is_empty() {
        ui::line(format!("  no answer for {}", count(unanswered.len(), "request")));
    }
}
