use savoir_runtime::{Activation, Context, Turn};
use savoir_system::Result;
use serde_json::{Value, json};

use crate::budget::BudgetArgs;
use crate::environment::Environment;
use crate::ranker::RankerArgs;
use crate::requests::{self, RequestArgs};
use crate::selection::SkillArgs;
use crate::{Exit, ui};

/// Print what a model needs for a request: a ranked catalog and the skills to load
///
/// A skill loads when the request names it with `$name`, or clearly matches it. The budget bounds
/// the catalog; loaded skills come on top.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    budget: BudgetArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let budget = args.budget.budget();
    if args.request.batch {
        return requests::batch(&args.skills.follow(&args.ranker, machine)?, |runtime, request| {
            to_json(&runtime.context_for(&Turn::new(request), budget))
        });
    }
    let runtime = args.skills.load_for(&args.ranker, machine)?;
    let (request, project) = (args.request.text()?, args.skills.selection().project(machine));
    let context = runtime.context_for(&Turn::new(&request).in_project(&project), budget);
    if args.json {
        ui::json(&to_json(&context));
        return Ok(Exit::SUCCESS);
    }
    let bodies = context.activated.iter().map(|activation| activation.text.as_str());
    let parts: Vec<&str> = [context.catalog.text.as_str()]
        .into_iter()
        .chain(bodies)
        .filter(|it| !it.is_empty())
        .collect();
    if !parts.is_empty() {
        ui::line(parts.join("\n\n"));
    }
    context.notices.iter().for_each(ui::warning);
    Ok(Exit::SUCCESS)
}

fn to_json(context: &Context<'_>) -> Value {
    let mut json = super::catalog::to_json(&context.catalog, &context.notices);
    json["activated"] = context.activated.iter().map(activation_to_json).collect();
    json
}

fn activation_to_json(activation: &Activation<'_>) -> Value {
    json!({
        "name": activation.skill.id(),
        "path": activation.skill.path().to_string_lossy(),
        "trigger": activation.trigger.as_str(),
        "text": activation.text,
    })
}
