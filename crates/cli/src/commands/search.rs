use savoir_install::search::{Catalogues, Hit};
use savoir_skill::text::shorten;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::installing::NetworkArgs;
use crate::{Exit, prompt, ui};

/// Find skills to install in the catalogues
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the skill should do
    #[arg(required = true)]
    words: Vec<String>,
    /// How many skills to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    limit: usize,
    /// Fetch the catalogues again, even if they are less than a day old
    #[arg(long)]
    refresh: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let catalogues = prompt::spinning("reading the catalogues", || {
        Catalogues::open(machine, &args.network.fetcher(), args.refresh)
    })?;
    catalogues.errors.iter().for_each(|error| ui::warning(error.one_line()));
    let hits = catalogues.search(machine, &args.words.join(" "), args.limit)?;
    if args.json {
        ui::json(&json!({"matches": hits.iter().map(to_json).collect::<Value>()}));
    } else if hits.is_empty() {
        ui::message("no skill matches");
    } else {
        ui::table(&["SKILL", "SOURCE", "DESCRIPTION"], hits.iter().map(row));
        ui::hint("install one with `savoir add SOURCE --skill SKILL`");
    }
    Ok(Exit::SUCCESS)
}

fn to_json(hit: &Hit) -> Value {
    json!({
        "name": hit.name,
        "description": hit.description,
        "source": hit.source,
        "score": ui::rounded(hit.score),
        "installed": hit.is_installed,
    })
}

fn row(hit: &Hit) -> Vec<String> {
    let mark = if hit.is_installed { " (installed)" } else { "" };
    vec![
        format!("{}{mark}", hit.name),
        hit.source.clone().unwrap_or_default(),
        shorten(&hit.description, 60).into(),
    ]
}
