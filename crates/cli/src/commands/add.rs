use savoir_install::Access;
use savoir_install::add::{self, IfUnnamed, Options, Request, Selection};
use savoir_install::fetch::Offer;
use savoir_skill::text::{count, shorten, some_of};
use savoir_system::{Error, Result};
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
    let (access, if_unnamed) = match (args.list, args.write.yes) {
        (true, _) => (Access::Read, IfUnnamed::List),
        (false, true) => (args.write.access(), IfUnnamed::TakeAll),
        (false, false) => (args.write.access(), IfUnnamed::Ask),
    };
    let workspace = installing::open(environment, args.write.global || args.library, access)?;
    let fetcher = args.network.fetcher();
    let request =
        Request { source: &args.source, skills: &args.skills, excluded: &args.exclude, if_unnamed };
    let mut selection =
        prompt::spinning("reading the source", || Selection::open(&workspace, &fetcher, &request))?;
    if args.list {
        list(selection.offers(), args.write.json);
        return Ok(Exit::SUCCESS);
    }
    if selection.needs_choice() {
        selection.choose(&ask(&selection)?)?;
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
        prompt::spinning("fetching the skills", || selection.plan(&workspace, &fetcher, &options))?;
    let exit = args.write.carry_out(&workspace, &plan, &args.risk)?;
    // The skills are installed by now, so settings that cannot be read are no failure.
    for problem in add::still_disabled(environment.machine()?, &plan).unwrap_or_else(|it| vec![it])
    {
        ui::warning(problem.one_line());
    }
    Ok(exit)
}

/// The positions of the offers that the user picks.
fn ask(selection: &Selection) -> Result<Vec<usize>> {
    let offers = selection.offers().iter();
    if !prompt::is_possible() {
        let names: Vec<String> = offers.map(|offer| offer.name.clone()).collect();
        let skills = count(names.len(), "skill");
        let message = format!("`{}` has {skills}: {}", selection.origin(), some_of(&names));
        return Err(Error::invalid(message).with_hint(
            "choose with `--skill NAME`, take them all with `--all`, or see them with `--list`",
        ));
    }
    let items = offers.map(|it| shorten(&format!("{}: {}", it.name, it.description), 72).into());
    prompt::pick_several("Which skills?", &items.collect::<Vec<String>>())
}

fn list(offers: &[Offer], as_json: bool) {
    if as_json {
        ui::json(&json!({"skills": offers.iter().map(to_json).collect::<Value>()}));
    } else {
        ui::table(&["SKILL", "VERSION", "DESCRIPTION"], offers.iter().map(row));
    }
}

fn to_json(offer: &Offer) -> Value {
    json!({
        "name": offer.name,
        "description": offer.description,
        "path": offer.path,
        "version": offer.version,
        "problem": offer.fault,
    })
}

fn row(offer: &Offer) -> Vec<String> {
    let about = match &offer.fault {
        Some(fault) => format!("does not load: {fault}"),
        None => shorten(&offer.description, 72).into(),
    };
    vec![offer.name.clone(), offer.version.clone().unwrap_or("-".into()), about]
}
