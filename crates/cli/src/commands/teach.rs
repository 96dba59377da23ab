use std::collections::BTreeMap;

use savoir_clients::Machine;
use savoir_runtime::{ErrorKind, Runtime};
use savoir_serve::learning::{self, Outcome};
use savoir_serve::loading::Selection;
use savoir_serve::log;
use savoir_serve::teaching::{self, Teacher, Teaching};
use savoir_skill::text::{count, shorten};
use savoir_system::{Error, Result};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::{Exit, ui};

/// Correct the routing: say which skill is, or is not, the one for a request
///
/// It holds at once, for similar requests too, and the skill is not edited.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill
    #[arg(required_unless_present_any = ["list", "undo"])]
    name: Option<String>,
    /// The request [default: the last prompt in `savoir log`]
    request: Vec<String>,
    /// The skill is wrong for such a request
    #[arg(long, conflicts_with_all = ["list", "undo"])]
    not: bool,
    /// Use the project's savoir-teachings.toml, which the team shares
    #[arg(long)]
    project: bool,
    /// Show what was taught, and what was learned from use
    #[arg(short, long, conflicts_with_all = ["undo", "request"])]
    list: bool,
    /// Take back the last teaching; with a name, all that was taught and learned of that skill;
    /// with a request too, that one teaching
    #[arg(long)]
    undo: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn teacher(&self) -> Teacher {
        if self.project { Teacher::Project } else { Teacher::User }
    }

    fn request(&self) -> Option<String> {
        (!self.request.is_empty()).then(|| self.request.join(" "))
    }
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    match &args.name {
        _ if args.list => list(&args, machine),
        Some(name) if !args.undo => teach(&args, name, machine),
        _ => undo(&args, machine),
    }?;
    Ok(Exit::SUCCESS)
}

fn teach(args: &Args, name: &str, machine: &Machine) -> Result<()> {
    let teaching = Teaching {
        skill: name_to_teach(name, machine)?,
        request: args.request().map_or_else(|| last_prompt(machine), Ok)?,
        not: args.not,
        teacher: args.teacher(),
    };
    let file = teaching::add(machine, &teaching)?;
    ui::message(format!("{}; kept in {}", sentence(&teaching), file.display()));
    if args.json {
        ui::json(&json!({"teachings": [to_json(&teaching)], "file": file.to_string_lossy()}));
    }
    Ok(())
}

fn last_prompt(machine: &Machine) -> Result<String> {
    // An old prompt would pass for the last one.
    if !log::is_on(machine) {
        return Err(Error::invalid("the log is off, so the last prompt is not known")
            .with_hint("give the request after the name"));
    }
    log::last_prompt(machine)?.ok_or_else(|| {
        Error::invalid("no prompt is logged in this project")
            .with_hint("give the request after the name")
    })
}

/// A teaching goes by the name, so it holds for each skill that has it.
fn name_to_teach(typed: &str, machine: &Machine) -> Result<String> {
    let runtime = Runtime::load(&Selection::Standard.options(None, machine)?);
    let skill = match runtime.find_to_switch(typed, false) {
        Err(error) if error.kind() == ErrorKind::Ambiguous => return Ok(typed.into()),
        found => found?,
    };
    let name = skill.name();
    if !skill.is_enabled() {
        ui::warning(format!("`{name}` is disabled, so this holds once it is enabled"));
    } else if !skill.is_implicit() {
        ui::warning(format!("`{name}` is manual-only, so it is never offered"));
    }
    Ok(name.into())
}

fn undo(args: &Args, machine: &Machine) -> Result<()> {
    let (name, request) = (args.name.as_deref(), args.request());
    let gone = teaching::undo(machine, args.teacher(), name, request.as_deref())?;
    let forgotten = match name.filter(|_| request.is_none() && !args.project) {
        Some(name) => learning::forget(machine, name)?,
        None => 0,
    };
    if gone.is_empty() && forgotten == 0 {
        return Err(Error::new(ErrorKind::NotFound, "there is no such teaching")
            .with_hint("`savoir teach --list` shows them; those of the project need `--project`"));
    }
    gone.iter().for_each(|teaching| ui::message(format!("undone: {}", sentence(teaching))));
    if forgotten > 0 {
        ui::message(format!("forgot {} learned from use", count(forgotten, "request")));
    }
    if args.json {
        let teachings: Value = gone.iter().map(to_json).collect();
        ui::json(&json!({"teachings": teachings, "forgotten": forgotten}));
    }
    Ok(())
}

fn list(args: &Args, machine: &Machine) -> Result<()> {
    let is_wanted = |skill: &str| args.name.as_deref().is_none_or(|name| name == skill);
    let mut teachings = Teacher::Project.read(&machine.locations)?;
    let mut learned: BTreeMap<String, Counts> = BTreeMap::new();
    if !args.project {
        teachings.extend(Teacher::User.read(&machine.locations)?);
        for example in learning::read(machine)?.examples().filter(|it| is_wanted(it.skill)) {
            let counts = learned.entry(example.skill.into()).or_default();
            match example.outcome {
                Outcome::Used => counts.used += 1,
                Outcome::Ignored => counts.ignored += 1,
            }
        }
    }
    teachings.retain(|teaching| is_wanted(&teaching.skill));
    if args.json {
        let learned = learned.iter();
        let learned =
            learned.map(|(name, it)| json!({"name": name, "used": it.used, "ignored": it.ignored}));
        ui::json(&json!({
            "teachings": teachings.iter().map(to_json).collect::<Value>(),
            "learned": learned.collect::<Value>(),
        }));
    } else {
        print(&teachings, &learned);
    }
    Ok(())
}

/// The requests that are remembered of one skill.
#[derive(Default)]
struct Counts {
    used: usize,
    ignored: usize,
}

fn print(teachings: &[Teaching], learned: &BTreeMap<String, Counts>) {
    if teachings.is_empty() && learned.is_empty() {
        return ui::message("nothing was taught or learned yet");
    }
    let taught = teachings.iter().map(|it| {
        let sense = if it.not { "not for" } else { "for" };
        let request = format!("{sense} \"{}\"", shorten(&it.request, 72));
        vec![it.skill.clone(), scope(it).into(), request]
    });
    let learned = learned.iter().map(|(name, Counts { used, ignored })| {
        let counts = format!("loaded for {}, ignored for {ignored}", count(*used, "request"));
        vec![name.clone(), "use".into(), counts]
    });
    ui::table(&["SKILL", "FROM", "LESSON"], taught.chain(learned));
}

fn sentence(teaching: &Teaching) -> String {
    let verb = if teaching.not { "is not" } else { "is" };
    format!("`{}` {verb} for requests like \"{}\"", teaching.skill, shorten(&teaching.request, 72))
}

fn scope(teaching: &Teaching) -> &'static str {
    if teaching.teacher == Teacher::Project { "project" } else { "user" }
}

fn to_json(teaching: &Teaching) -> Value {
    let Teaching { skill, request, not, .. } = teaching;
    json!({"name": skill, "request": request, "not": not, "scope": scope(teaching)})
}
