use std::path::Path;

use jiff::Timestamp;
use savoir_clients::Machine;
use savoir_serve::log::{self, Cause, Contents, Entry, Fate, Kind, Offered, Silence};
use savoir_skill::text::{count, one_line, shorten};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::ui::{BOLD, DIM};
use crate::{Exit, ui};

const USUAL_ENTRIES: usize = 20;
const SHOWN_CHARACTERS: usize = 160;

/// Show the hook's recent decisions and the model's searches
///
/// For each: the start of the prompt, what was offered and why, or why nothing was, and whether the
/// model loaded it. The log stays on this machine, with secrets masked.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show the last N entries [default: 20, or all with --json]
    #[arg(long, value_name = "N", conflicts_with_all = ["clear", "off", "on"])]
    limit: Option<usize>,
    /// Show only this project's entries
    #[arg(long, conflicts_with_all = ["clear", "off", "on"])]
    project: bool,
    /// Delete the log
    #[arg(long)]
    clear: bool,
    /// Stop logging, and so learning from use
    #[arg(long, conflicts_with = "on")]
    off: bool,
    /// Log again
    #[arg(long)]
    on: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    if args.clear || args.off || args.on {
        change(&args, machine)?;
    } else {
        show(&args, machine)?;
    }
    Ok(Exit::SUCCESS)
}

fn change(args: &Args, machine: &Machine) -> Result<()> {
    if args.off || args.on {
        log::switch(machine, args.on)?;
        ui::message(if args.on { "the log is on" } else { "the log is off" });
    }
    if args.clear {
        log::clear(machine)?;
        ui::message("the log is cleared");
    } else if args.off {
        ui::hint("`savoir log --clear` deletes what it holds");
    }
    if args.json {
        ui::json(&json!({"enabled": log::is_on(&machine.refreshed()), "cleared": args.clear}));
    }
    Ok(())
}

fn show(args: &Args, machine: &Machine) -> Result<()> {
    // Broken settings stop the logging too, and the user should hear why.
    let is_on = machine.settings()?.value::<bool>("log")? != Some(false);
    let Contents { mut entries, skipped } = log::read_caught_up(machine)?;
    if args.project {
        let project = log::project_of(machine);
        entries.retain(|entry| entry.project == project);
    }
    let limit = args.limit.unwrap_or(if args.json { usize::MAX } else { USUAL_ENTRIES });
    let shown = &entries[entries.len().saturating_sub(limit)..];
    if args.json {
        let entries: Value = shown.iter().map(to_json).collect();
        ui::json(&json!({"entries": entries, "enabled": is_on, "skipped": skipped}));
    } else if !shown.is_empty() {
        let blocks = shown.iter().map(|entry| block(entry, &machine.locations.home));
        ui::styled(Vec::from_iter(blocks).join("\n\n"));
    } else if is_on && entries.is_empty() {
        ui::message("nothing is logged yet; `savoir doctor` tells whether the hook runs");
    }
    if skipped > 0 {
        ui::warning(format!("skipped {}: damaged, or from a newer savoir", count(skipped, "line")));
    }
    if !is_on {
        ui::message("the log is off; `savoir log --on` switches it on");
    }
    Ok(())
}

fn block(entry: &Entry, home: &Path) -> String {
    let project = match Path::new(&entry.project).strip_prefix(home) {
        Ok(below) => format!("~/{}", below.display()),
        Err(_) => entry.project.clone(),
    };
    let agent = entry.agent.as_ref().map(|agent| format!(", {agent}")).unwrap_or_default();
    let heading = one_line(&format!("{}{agent}, in {project}", ui::ago(entry.time())));
    let kind = if entry.kind == Kind::Search { "search" } else { "prompt" };
    let text = one_line(&entry.text);
    let mut lines = vec![
        format!("{DIM}{heading}{DIM:#}"),
        format!("{BOLD}{kind}:{BOLD:#} {}", shorten(&text, SHOWN_CHARACTERS)),
    ];

    let fate = |name: &str| fate_words(entry.outcome.fate_of(name));
    let mut details = Vec::from_iter(entry.silence.iter().map(silence_words));
    for offer in &entry.offers {
        details.push(format!("{} ({}): {}", offer.name, reason_words(offer), fate(&offer.name)));
    }
    for name in entry.outcome.skills().filter(|name| entry.offers.iter().all(|it| it.name != *name))
    {
        details.push(format!("{name} (not offered): {}", fate(name)));
    }
    lines.extend(details.iter().map(|detail| format!("  {}", one_line(detail))));
    lines.join("\n")
}

fn reason_words(offer: &Offered) -> String {
    match (offer.reason.as_deref().unwrap_or("weak"), offer.probability) {
        ("files", _) => "for the files at hand".into(),
        (reason @ "requested", _) | (reason, None) => reason.into(),
        (reason, Some(probability)) => format!("{reason}, {}", percent(probability)),
    }
}

fn percent(probability: f32) -> String {
    format!("{:.0}%", probability * 100.0)
}

fn fate_words(fate: Fate) -> &'static str {
    match fate {
        Fate::Chosen => "you named it",
        Fate::Loaded => "the model loaded it",
        Fate::Given => "savoir gave its instructions",
        Fate::Ignored => "the model did not load it",
        Fate::Unknown => "no load seen",
    }
}

fn silence_words(silence: &Silence) -> String {
    let skill = silence.skill.as_deref().unwrap_or("the skill");
    let why = match silence.cause {
        Cause::NoRequest => "it holds no request".into(),
        Cause::Refused => "you asked for no skill".into(),
        Cause::BadMention => "the `$name` is no skill that can be loaded".into(),
        Cause::NoMatch => "no skill matches".into(),
        Cause::Weak => {
            let chance = percent(silence.probability.unwrap_or_default());
            format!("the best match, {skill}, is too unlikely at {chance}")
        }
        Cause::Loaded => format!("the model already has {skill}"),
        Cause::Declined => format!("you turned down {skill}"),
        Cause::Listed => format!("{skill} may fit, and the agent already lists it"),
        Cause::Repeat => format!("{skill} was offered already"),
        Cause::Command => format!("you called {skill} as a command"),
        Cause::Late => "the hook ran out of time; `savoir index` may help".into(),
        Cause::Failed => "the skills could not be loaded; `savoir doctor` may tell why".into(),
        Cause::Unrecorded => return "its answer was not recorded".into(),
    };
    format!("nothing offered: {why}")
}

fn to_json(entry: &Entry) -> Value {
    let offers = entry.offers.iter().map(|offer| {
        json!({
            "name": offer.name,
            "reason": offer.reason,
            "probability": offer.probability.map(ui::rounded),
            "outcome": entry.outcome.fate_of(&offer.name),
        })
    });
    let silence = entry.silence.as_ref().map(|silence| {
        json!({
            "cause": silence.cause,
            "skill": silence.skill,
            "probability": silence.probability.map(ui::rounded),
        })
    });
    json!({
        "time": Timestamp::try_from(entry.time()).ok().map(|time| format!("{time:.0}")),
        "agent": entry.agent,
        "kind": entry.kind,
        "project": entry.project,
        "prompt": entry.text,
        "offered": Vec::from_iter(entry.offers.iter().map(|offer| &offer.name)),
        "offers": offers.collect::<Value>(),
        "silence": silence,
        "loaded": Vec::from_iter(entry.outcome.skills()),
    })
}
