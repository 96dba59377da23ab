use savoir_install::Plan;
use savoir_install::add::{Options, Shelf};
use savoir_install::fetch::Offer;
use savoir_runtime::{Runtime, internal};
use savoir_skill::text::some_of;
use savoir_skill::text::{count, shorten};
use savoir_system::{Error, ErrorKind, Result};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::installing::{self, NetworkArgs, WriteArgs};
use crate::vetting::RiskArgs;
use crate::{Exit, prompt, ui};

/// Install skills, and pin them in savoir.toml and savoir.lock
#[derive(clap::Args)]
pub(crate) struct Args {
    /// `owner/repo[/path][@skill][#ref]`, a git or tree URL, a site, a folder, an archive, or a
    /// name from the catalogues
    source: String,
    /// The skills to take from the source; `*` for all
    #[arg(short, long = "skill", value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    skills: Vec<String>,
    /// Take every skill, without asking
    #[arg(long)]
    all: bool,
    /// Skills to leave out, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    exclude: Vec<String>,
    /// List the source's skills, and install nothing
    #[arg(short, long)]
    list: bool,
    /// The agents to install for; `*` for all [default: the manifest's, or those on this machine]
    #[arg(short, long = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',')]
    agents: Option<Vec<String>>,
    /// Install the skill under another name
    #[arg(long = "as", value_name = "NAME", conflicts_with = "link")]
    rename: Option<String>,
    /// Give agents copies instead of links
    #[arg(long, conflicts_with = "link")]
    copy: bool,
    /// Link to a working folder instead of copying it
    #[arg(long)]
    link: bool,
    /// Put the skills in the user's library, which costs an agent's own prompt nothing
    #[arg(long, conflicts_with_all = ["agents", "copy"])]
    library: bool,
    /// Replace a folder of your own that is in the way, and keep a backup of it
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    risk: RiskArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    args.write.yes |= args.all;
    let all =
        args.skills.iter().any(|name| name == "*") || (args.skills.is_empty() && args.write.yes);
    args.skills.retain(|name| name != "*");
    let workspace = installing::open(
        environment,
        args.write.global || args.library,
        !args.write.dry_run && !args.list,
    )?;
    let fetcher = args.network.fetcher();
    let mut shelf = prompt::spinning("reading the source", || {
        Shelf::open(&workspace, &fetcher, &args.source, &args.skills, all && !args.list)
    })?;
    for name in &args.exclude {
        if !shelf.offers.iter().any(|it| it.is_named(name)) {
            return Err(Error::invalid(format!("there is no skill named `{name}` to exclude"))
                .with_hint("`--list` shows the skills"));
        }
        shelf.offers.retain(|it| !it.is_named(name));
    }
    if args.list {
        list(&shelf.offers, args.write.json);
        return Ok(Exit::SUCCESS);
    } else if !all && !shelf.is_chosen && shelf.offers.len() > 1 {
        shelf.offers = pick(&shelf)?;
    }
    let options = Options {
        agents: args.agents,
        rename: args.rename,
        copy: args.copy,
        link: args.link,
        library: args.library,
        force: args.force,
    };
    let plan =
        prompt::spinning("fetching the skills", || shelf.plan(&workspace, &fetcher, &options))?;
    let exit = args.write.carry_out(&workspace, &plan, &args.risk)?;
    warn_if_disabled(&plan, environment)?;
    Ok(exit)
}

/// A rule outlives the removal of its skill.
fn warn_if_disabled(plan: &Plan, environment: &Environment) -> Result<()> {
    let options = environment.machine()?.options()?;
    if internal::may_disable_skills(&options) {
        let runtime = Runtime::load(&options);
        let errors = plan.changes.iter().filter_map(|it| runtime.find(&it.name).err());
        errors
            .filter(|it| it.kind() == ErrorKind::Disabled)
            .for_each(|it| ui::warning(it.one_line()));
    }
    Ok(())
}

fn pick(shelf: &Shelf) -> Result<Vec<Offer>> {
    if !prompt::is_possible() {
        let names: Vec<String> = shelf.offers.iter().map(|offer| offer.name.clone()).collect();
        return Err(Error::invalid(format!(
            "`{}` has {}: {}",
            shelf.source.origin,
            count(names.len(), "skill"),
            some_of(&names)
        ))
        .with_hint(
            "choose with `--skill NAME`, take them all with `--all`, or see them with `--list`",
        ));
    }
    let items: Vec<String> = shelf
        .offers
        .iter()
        .map(|it| shorten(&format!("{}: {}", it.name, it.description), 72).into())
        .collect();
    let picked = prompt::pick_several("Which skills?", &items)?;
    if picked.is_empty() {
        return Err(Error::refused("no skill was chosen"));
    }
    Ok(picked.into_iter().map(|at| shelf.offers[at].clone()).collect())
}

fn list(offers: &[Offer], as_json: bool) {
    if as_json {
        let entry = |it: &Offer| json!({"name": it.name, "description": it.description, "path": it.path, "version": it.version, "problem": it.fault});
        return ui::json(&json!({"skills": offers.iter().map(entry).collect::<Value>()}));
    }
    let row = |it: &Offer| {
        let about = it.fault.as_ref().map_or_else(
            || shorten(&it.description, 72).into(),
            |fault| format!("does not load: {fault}"),
        );
        vec![it.name.clone(), it.version.clone().unwrap_or("-".into()), about]
    };
    ui::table(&["SKILL", "VERSION", "DESCRIPTION"], offers.iter().map(row));
}
