mod json;
mod text;

use std::path::PathBuf;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};
use savoir_clients::history::Time;
use savoir_serve::stats::{self, Filter};
use savoir_system::{Error, Result, fs};

use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::{Exit, ui};

/// Show which skills you use, and what to do with the others
///
/// It reads the agents' own transcripts, so it needs no hook. It also replays your past prompts,
/// to tell how often savoir would have offered the skill that was really loaded.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Count from this time: `12h`, `7d`, `2w`, or a date in UTC such as `2026-03-01`
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Time>,
    /// Count only the sessions in this project, or in the one at DIR
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Print only the advised commands, one a line
    #[arg(long, conflicts_with = "json")]
    commands: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let mut machine = environment.machine()?.clone();
    let this_project = machine.project().to_owned();
    if let Some(folder) = &args.project {
        let real = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, error))?;
        machine.locations.cwd = real;
    }
    let filter = Filter { since: args.since, in_project: args.project.is_some() };
    let report = stats::gather(&machine, &filter, &RankerArgs::default().choice(&machine)?)?;

    text::warn_of_unread(&report);
    if args.json {
        ui::json(&json::of(&report));
    } else if args.commands {
        report.plan.commands().iter().for_each(ui::line);
    } else {
        text::print(&report, args.since.is_some() || filter.in_project);
    }
    if machine.project() != this_project && !report.plan.advice.is_empty() {
        ui::hint(format!("run the commands in `{}`", machine.project().display()));
    }
    Ok(Exit::SUCCESS)
}

fn parse_since(text: &str) -> Result<Time, String> {
    let at_date = || Offset::UTC.to_timestamp(text.parse::<Date>().ok()?.into()).ok();
    let ago = || {
        let length = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
        Timestamp::now().checked_sub(length.ok()?.abs()).ok()
    };
    let time = text.parse().ok().or_else(at_date).or_else(ago);
    time.map(Timestamp::as_millisecond)
        .ok_or_else(|| "write hours, days or weeks, as `7d`, or a date, as `2026-03-01`".into())
}

/// To the second.
fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_second(time.div_euclid(1000)).unwrap_or_default()
}
