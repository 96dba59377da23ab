use savoir_install::update::{self, Comparison, Drift};
use savoir_skill::text::count;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::installing::{self, NetworkArgs};
use crate::{Exit, change, prompt, ui};

/// Show the installed skills whose source has changed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skills [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Look at the user's skills instead of the project's
    #[arg(short, long)]
    global: bool,
    /// Exit with 1 if any is outdated
    #[arg(long)]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let workspace = installing::open(environment, args.global, false)?;
    let (all, errors) = prompt::spinning("asking the sources", || {
        update::compare(&workspace, &args.network.fetcher(), &args.names)
    })?;
    let outdated: Vec<&Comparison> = all.iter().filter(|it| it.drift != Drift::None).collect();
    if args.json {
        let entry = |it: &&Comparison| json!({"name": it.name, "source": it.locked.source, "version": it.locked.version, "latest": it.latest.version, "change": it.drift.as_str(), "edited": it.is_edited});
        ui::json(
            &json!({"skills": outdated.iter().map(entry).collect::<Value>(), "problems": errors.iter().map(|it| json!({"message": it.one_line()})).collect::<Value>()}),
        );
    } else if !outdated.is_empty() {
        let row = |it: &&Comparison| {
            let change =
                change::versions(it.locked.version.as_deref(), it.latest.version.as_deref());
            vec![
                it.name.clone(),
                change + if it.is_edited { "; edited here" } else { "" },
                it.locked.source.clone(),
            ]
        };
        ui::table(&["SKILL", "CHANGE", "SOURCE"], outdated.iter().map(row));
    }
    ui::message(format!("{} compared, {} outdated", count(all.len(), "skill"), outdated.len()));
    errors.iter().for_each(ui::error);
    Ok(errors.first().map_or(Exit::findings_if(args.check && !outdated.is_empty()), Exit::of))
}
