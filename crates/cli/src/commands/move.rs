use savoir_install::Access;
use savoir_install::moving::{Move, Place, Workspaces};
use savoir_skill::text::count;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::{Exit, ui};

/// Move skills between the project, your own folders and your library
///
/// A skill keeps your edits and files, and its entry in the lockfile if it has one.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skills: a name, `scope:name` or a path
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    /// Where they go
    #[arg(long, value_name = "PLACE")]
    to: Destination,
    /// Accepted as in the other commands; this one asks nothing
    #[arg(short, long, hide = true)]
    yes: bool,
    /// Show what would move, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Destination {
    Project,
    User,
    Library,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let to = match args.to {
        Destination::Project => Place::Project,
        Destination::User => Place::User,
        Destination::Library => Place::Library,
    };
    let access = if args.dry_run { Access::Read } else { Access::Write };
    let workspaces = Workspaces::open(environment.machine()?, access)?;
    workspaces.recovery().for_each(ui::warning);
    let plan = workspaces.plan(&args.names, to)?;
    for Move { name, from, folder, .. } in &plan.moves {
        ui::message(format!("{name}: {from} → {to}, in {}", folder.display()));
    }
    plan.warnings.iter().for_each(ui::warning);

    let skills = count(plan.moves.len(), "skill");
    let notes = if args.dry_run { Vec::new() } else { plan.apply()? };
    notes.iter().for_each(ui::message);
    ui::message(match to {
        _ if plan.moves.is_empty() => "nothing to move".into(),
        _ if args.dry_run => format!("{skills} would move; nothing was written"),
        Place::Library => format!("{skills} moved; only a connected agent finds those"),
        Place::Project | Place::User => format!("{skills} moved"),
    });
    if args.json {
        ui::json(&json!({
            "moves": plan.moves.iter().map(|it| to_json(it, to)).collect::<Value>(),
            "warnings": plan.warnings,
            "notes": notes,
            "dry_run": args.dry_run,
        }));
    }
    Ok(Exit::SUCCESS)
}

fn to_json(moved: &Move, to: Place) -> Value {
    json!({
        "name": moved.name,
        "from": moved.from.as_str(),
        "to": to.as_str(),
        "path": moved.folder.to_string_lossy(),
        "installed": moved.is_installed,
    })
}
