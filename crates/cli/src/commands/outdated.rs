use savoir_install::Access;
use savoir_install::update::{self, Compared, Comparison, Drift};
use savoir_skill::text::count;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::installing::{self, NetworkArgs};
use crate::{Exit, change, prompt, ui};

/// Show the installed skills whose source has changed
///
/// It also tells of a release after a pinned tag, and of a new skill in a source that was taken
/// whole. Neither counts for `--check`.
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
    let workspace = installing::open(environment, args.global, Access::Read)?;
    let Compared { skills: all, news, errors } = prompt::spinning("asking the sources", || {
        update::compare(&workspace, &args.network.fetcher(), &args.names)
    })?;
    workspace.emptiness().iter().for_each(ui::warning);
    let outdated: Vec<&Comparison> = all.iter().filter(|it| it.drift != Drift::None).collect();
    if args.json {
        let problems = errors.iter().map(|error| json!({"message": error.one_line()}));
        ui::json(&json!({
            "skills": outdated.iter().copied().map(to_json).collect::<Value>(),
            "news": news,
            "problems": problems.collect::<Value>(),
        }));
    } else if !outdated.is_empty() {
        ui::table(&["SKILL", "CHANGE", "SOURCE"], outdated.iter().copied().map(row));
    }
    if !args.json {
        news.iter().for_each(ui::line);
    }
    ui::message(format!("{} compared, {} outdated", count(all.len(), "skill"), outdated.len()));
    errors.iter().for_each(ui::error);
    Ok(errors.first().map_or(Exit::findings_if(args.check && !outdated.is_empty()), Exit::of))
}

fn to_json(skill: &Comparison) -> Value {
    json!({
        "name": skill.name,
        "source": skill.locked.source,
        "version": skill.locked.version,
        "latest": skill.latest.version,
        "change": skill.drift.as_str(),
        "edited": skill.is_edited,
    })
}

fn row(skill: &Comparison) -> Vec<String> {
    let change = change::versions(skill.locked.version.as_deref(), skill.latest.version.as_deref());
    let edited = if skill.is_edited { "; edited here" } else { "" };
    vec![skill.name.clone(), change + edited, skill.locked.source.clone()]
}
