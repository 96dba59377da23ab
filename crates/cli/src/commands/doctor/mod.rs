mod fix;
mod json;
mod text;

use savoir_clients::Agent;
use savoir_clients::doctor::{self, Report};
use savoir_runtime::Runtime;
use savoir_skill::text::count;
use savoir_system::{Error, ErrorKind, Result};

use crate::environment::Environment;
use crate::{Exit, installing, ui};

const ROWS: usize = 40;

/// Show which agent sees which skill, with the cause and the fix of each gap
///
/// It starts with when savoir's hook last ran, and says what connecting would gain.
/// Exits with 1 when there is a gap, other than a skill that you disabled or a cut that the hook
/// makes up for.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this skill: a name, `scope:name` or a path
    skill: Option<String>,
    /// Only this agent; repeatable [default: those on this machine, or all]
    #[arg(short, long = "agent", value_name = "AGENT")]
    agents: Vec<Agent>,
    /// Show every skill, however many there are
    #[arg(long)]
    all: bool,
    /// Show the safe fixes, and apply them
    #[arg(long)]
    fix: bool,
    /// Do not ask for confirmation
    #[arg(short, long, requires = "fix")]
    yes: bool,
    /// Show the fixes, and write nothing
    #[arg(long, requires = "fix")]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let mut report = examine(&args, environment)?;
    let mut fixes = fix::plan(&report, environment);
    if args.fix && fix::offer(&mut fixes, &args, environment)? {
        report = examine(&args, environment)?;
    }
    if args.json {
        ui::json(&json::of(&report, &fixes));
    } else {
        text::print(&report, if args.all { usize::MAX } else { ROWS });
        if !args.fix && !fixes.is_empty() {
            let changes = count(fixes.len(), "safe change");
            ui::line(format!("\nWith `--fix`, doctor shows and makes {changes}."));
        }
    }
    Ok(Exit::findings_if(report.needs_attention()))
}

fn examine(args: &Args, environment: &Environment) -> Result<Report> {
    let machine = environment.machine()?;
    let runtime = Runtime::load(&machine.options()?);
    let report = doctor::examine(machine, &runtime, &args.agents, args.skill.as_deref());
    if let Some(name) = &args.skill
        && report.skills.is_empty()
        && !report.has_bad_link()
    {
        if let Some(error) = doctor::disabled_plugin(machine, &args.agents, name) {
            return Err(error);
        }
        explain_absence(name, &runtime, environment)?;
    }
    Ok(report)
}

/// A name that the report lacks is either that of a built-in skill, or an error.
fn explain_absence(name: &str, runtime: &Runtime, environment: &Environment) -> Result<()> {
    let skill =
        runtime.find(name).map_err(|error| not_yet_synced(name, environment).unwrap_or(error))?;
    let id = skill.id();
    ui::message(format!("`{id}` is built into savoir, and reaches agents through its hook"));
    Ok(())
}

fn not_yet_synced(name: &str, environment: &Environment) -> Option<Error> {
    for (global, command) in [(false, "savoir sync"), (true, "savoir sync --global")] {
        let workspace = installing::open(environment, global, savoir_install::Access::Read);
        if workspace.is_ok_and(|workspace| workspace.is_locked(name)) {
            let message = format!("`{name}` is locked, and not installed");
            let error = Error::new(ErrorKind::NotFound, message);
            return Some(error.with_hint(format!("run `{command}`")));
        }
    }
    None
}
