use savoir_runtime::Catalog;
use savoir_system::Result;
use serde_json::{Value, json};

use crate::budget::BudgetArgs;
use crate::environment::Environment;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

/// Print the list of skills for a model's prompt, within a budget
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    budget: BudgetArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let catalog = args.skills.load(environment.machine()?)?.catalog(args.budget.budget());
    if args.json {
        ui::json(&to_json(&catalog, catalog.notice.as_slice()));
        return Ok(Exit::SUCCESS);
    }
    if !catalog.text.is_empty() {
        ui::line(&catalog.text);
    }
    catalog.notice.iter().for_each(ui::warning);
    Ok(Exit::SUCCESS)
}

pub(super) fn to_json(catalog: &Catalog<'_>, notices: &[String]) -> Value {
    json!({
        "catalog": catalog.text,
        "listed": catalog.listed.iter().map(|skill| skill.id()).collect::<Value>(),
        "shortened": catalog.shortened,
        "omitted": catalog.omitted,
        "notices": notices,
    })
}
