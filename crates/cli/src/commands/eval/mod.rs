mod outputs;
mod triggers;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use savoir_check::defaults::Defaults;
use savoir_clients::Agent;
use savoir_system::Result;
use savoir_trial::calls::Calls;
use serde::Deserialize;
use signal_hook::consts::TERM_SIGNALS;

use self::outputs::OutputArgs;
use crate::budget::BudgetArgs;
use crate::endpoint::EndpointArgs;
use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::selection::SkillArgs;
use crate::{Exit, prompt};

const INTERRUPTED: Exit = Exit(130);

/// Test whether an agent picks a skill, or with `--outputs` what it produces
///
/// The tests are in evals/: eval_queries.json, trigger-eval.json and the like, and the prompts of
/// evals.json. The rivals are the installed skills and those in the same folder. Without `--model`
/// or `--agent`, a request passes when a search would put the skill before the model, and a
/// negative one fails when the skill is the sure choice.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, any of its files, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit with 1 if a skill passes less than this share of its tests [default: 0.8]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    threshold: Option<f64>,
    /// The share of the requests whose misses are counted but not shown [default: 0.4]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    hold_out: Option<f64>,
    /// Pass a request only if savoir would load the skill without asking the model
    #[arg(long, conflicts_with_all = ["model", "agent", "outputs"])]
    unasked: bool,
    /// Compare with the skill at this git revision: its description, or with `--outputs` all of it
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// Write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Ask a real model instead [default name: SAVOIR_MODEL, or the settings']
    #[arg(short, long, value_name = "NAME", num_args = 0..=1)]
    model: Option<Option<String>>,
    /// How many times a model or an agent gets each request [default: 3]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    runs: Option<u8>,
    /// How many calls to the model may be in flight
    #[arg(long, default_value_t = 4, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    concurrency: u8,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Ask this agent's real client, headless
    #[arg(short, long)]
    agent: Option<Agent>,
    /// Stop one run of an agent, or of a case, after this long
    #[arg(long, default_value_t = 600, value_name = "SECONDS")]
    run_timeout: u64,
    #[command(flatten)]
    outputs: OutputArgs,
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
        .filter(|it| is_share(*it))
        .ok_or("give a number from 0 to 1, such as 0.8")
}

fn is_share(number: f64) -> bool {
    (0.0..=1.0).contains(&number)
}

/// `[eval]` in savoir.toml, with the flags on top. Only a flag can start a model or an agent.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    threshold: f64,
    hold_out: f64,
    runs: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self { threshold: 0.8, hold_out: 0.4, runs: 3 }
    }
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let settings = args.settings()?;
    // Checked first: a report that cannot be written would waste every call.
    for file in args.junit.iter().chain(&args.outputs.html) {
        environment.confinement(&[])?.check(file)?;
    }
    match args.outputs.outputs {
        true => outputs::run(&args, &settings, environment),
        false => triggers::run(&args, &settings, environment),
    }
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let defaults = Defaults::around(&self.paths[0])?;
        let Settings { threshold, hold_out, runs } = defaults.get("eval")?;
        if !is_share(threshold) || !is_share(hold_out) || runs == 0 {
            let cause =
                "`eval.threshold` and `eval.hold-out` go from 0 to 1, and `eval.runs` from 1";
            return Err(defaults.fault(cause));
        }
        Ok(Settings {
            threshold: self.threshold.unwrap_or(threshold),
            hold_out: self.hold_out.unwrap_or(hold_out),
            runs: self.runs.unwrap_or(runs),
        })
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.run_timeout)
    }

    /// With a progress bar, which goes away when they are dropped. Ctrl-C stops them: an agent runs
    /// in a process group of its own, which the terminal does not signal.
    fn calls(&self, doing: &str) -> Calls {
        let cancel = Arc::<AtomicBool>::default();
        for signal in TERM_SIGNALS {
            let _ = signal_hook::flag::register(*signal, Arc::clone(&cancel));
        }
        Calls { concurrency: self.concurrency.into(), cancel, progress: progress(doing) }
    }
}

fn progress(doing: &str) -> Box<dyn Fn(usize, usize) + Sync> {
    let bar = prompt::bar(doing, 0, "{pos}/{len}");
    Box::new(move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })
}
