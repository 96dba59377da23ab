use std::collections::HashSet;

use savoir_install::catalogue::{self, Mirror};
use savoir_runtime::{Match, Options, Runtime, Scope};
use savoir_skill::text::shorten;
use savoir_system::Result;
use serde_json::{Value, json};

use super::r#match::rounded;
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
    let mut mirrors = prompt::spinning("reading the catalogues", || {
        catalogue::mirrors(machine, &args.network.fetcher(), args.refresh)
    })?;
    let mut errors: Vec<_> = mirrors.iter().filter_map(|mirror| mirror.error.clone()).collect();
    errors.dedup();
    mirrors.retain(|mirror| mirror.folder.exists());
    if let Some(error) = errors.pop_if(|_| mirrors.is_empty()) {
        return Err(error);
    }
    errors.iter().for_each(|error| ui::warning(error.one_line()));

    let options = mirrors.iter().fold(Options::new().cache(&machine.locations.cache), |all, it| {
        all.root(&it.folder, Scope::Library)
    });
    let (offered, here) = (Runtime::load(&options), Runtime::load(&machine.options()?));
    let installed: HashSet<&str> =
        here.skills().filter(|it| it.scope() != Scope::Builtin).map(|it| it.name()).collect();
    let source = |it: &Match<'_>| {
        mirrors
            .iter()
            .find(|mirror| it.skill.path().starts_with(&mirror.folder))
            .map(|mirror: &Mirror| mirror.source.clone())
    };
    let matches = offered.rank(&args.words.join(" "), args.limit).matches;
    if args.json {
        let entry = |it: &Match<'_>| json!({"name": it.skill.name(), "description": it.skill.description(), "source": source(it), "score": rounded(it.score), "installed": installed.contains(it.skill.name())});
        ui::json(&json!({"matches": matches.iter().map(entry).collect::<Value>()}));
    } else if matches.is_empty() {
        ui::message("no skill matches");
    } else {
        let row = |it: &Match<'_>| {
            let mark = if installed.contains(it.skill.name()) { " (installed)" } else { "" };
            vec![
                format!("{}{mark}", it.skill.name()),
                source(it).unwrap_or_default(),
                shorten(it.skill.description(), 60).into(),
            ]
        };
        ui::table(&["SKILL", "SOURCE", "DESCRIPTION"], matches.iter().map(row));
        ui::hint("install one with `savoir add SOURCE --skill SKILL`");
    }
    Ok(Exit::SUCCESS)
}
