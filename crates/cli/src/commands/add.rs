use std::path::PathBuf;

use savoir_clients::Machine;
use savoir_install::add::{self, IfUnnamed, Options, Request, Selection};
use savoir_install::fetch::Offer;
use savoir_install::{Access, Workspace};
use savoir_skill::text::{count, shorten, some_of};
use savoir_system::path::{expand, real};
use savoir_system::{Error, Result};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::installing::{self, NetworkArgs, WriteArgs};
use crate::refusals::Vetted;
use crate::vetting::RiskArgs;
use crate::{Exit, prompt, ui};

/// Install skills, and pin them in savoir.toml and savoir.lock
#[derive(clap::Args)]
pub(crate) struct Args {
    /// `owner/repo[/path][@skill][#ref]`, a git or tree URL, a site, a folder, an archive, or a
    /// name from the catalogues
    source: String,
    /// The skills to take from the source, by name or path; `*` for all
    #[arg(short, long = "skill", value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    skills: Vec<String>,
    /// Take every skill, without asking
    #[arg(long)]
    all: bool,
    /// Skills to leave out, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Leave out the skills that are faulty or risky, and install the others
    #[arg(long)]
    skip_refused: bool,
    /// List the source's skills, and install nothing
    #[arg(short, long)]
    list: bool,
    /// The agents to install for; `*` for all [default: the manifest's, or those on this machine]
    #[arg(short, long = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',')]
    agents: Option<Vec<String>>,
    /// Also link the skills into this folder, for an agent that savoir does not know; repeatable.
    /// A folder outside the project implies `--global`
    #[arg(long = "dir", value_name = "FOLDER")]
    dirs: Vec<PathBuf>,
    /// Do not bring the skills that these need
    #[arg(long)]
    no_deps: bool,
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
    #[arg(long, conflicts_with_all = ["agents", "copy", "dirs"])]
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
    let may_ask = !args.write.yes && prompt::is_possible();
    args.write.yes |= args.all;
    let access = if args.list { Access::Read } else { args.write.access() };
    let if_unnamed = if_unnamed(&args);
    let machine = environment.machine()?;
    let dirs = absolute_folders(machine, &args.dirs)?;
    let global = args.write.global || args.library || leaves_project(machine, &dirs);
    let workspace = installing::open(environment, global, access)?;
    let fetcher = args.network.fetcher();
    let request =
        Request { source: &args.source, skills: &args.skills, excluded: &args.exclude, if_unnamed };
    let mut selection =
        prompt::spinning("reading the source", || Selection::open(&workspace, &fetcher, &request))?;
    if args.list {
        list(&selection, args.write.json);
        return Ok(Exit::SUCCESS);
    }
    if selection.needs_choice() {
        selection.left_out().notes().iter().for_each(ui::message);
        selection.choose(&ask(&selection)?)?;
    }
    let options = Options {
        agents: args.agents,
        dirs,
        rename: args.rename,
        copy: args.copy,
        link: args.link,
        library: args.library,
        force: args.force,
        without_dependencies: args.no_deps,
    };
    let vet = |selection: &Selection| {
        let planning = || selection.plan(&workspace, &fetcher, &options);
        let (plan, refusals) = prompt::spinning("fetching the skills", planning)?;
        let audits = args.risk.audits(machine, &plan)?;
        Ok::<_, Error>(Vetted::new(selection, plan, audits, refusals, &args.risk))
    };
    let mut vetted = vet(&selection)?;
    if !vetted.refusals.is_empty() {
        let can_skip = vetted.has_others() && (args.skip_refused || may_ask);
        if !can_skip {
            return Err(vetted.refuse(&args.write));
        } else if !args.skip_refused {
            vetted.confirm_skipping()?;
        }
        selection.skip(&vetted.refusals);
        let skipped = vetted.warnings();
        vetted = vet(&selection)?;
        if !vetted.refusals.is_empty() {
            return Err(vetted.refuse(&args.write));
        }
        vetted.plan.warnings.extend(skipped);
    }
    let Vetted { plan, audits, .. } = vetted;
    let exit = args.write.carry_out_audited(&workspace, &plan, &audits, &args.risk)?;
    // The skills are installed by now, so settings that cannot be read are no failure.
    for problem in add::still_disabled(machine, &plan).unwrap_or_else(|it| vec![it]) {
        ui::warning(problem.one_line());
    }
    Ok(exit)
}

fn if_unnamed(args: &Args) -> IfUnnamed {
    if args.list {
        IfUnnamed::List
    } else if args.write.yes {
        IfUnnamed::TakeAll
    } else {
        IfUnnamed::Ask
    }
}

fn absolute_folders(machine: &Machine, typed: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for path in typed {
        let folder = expand(path, &machine.locations.cwd, &machine.locations.home);
        machine.confinement().check(&folder)?;
        folders.push(real(&folder));
    }
    Ok(folders)
}

/// The project's manifest goes to teammates, so it cannot hold a folder outside the project.
fn leaves_project(machine: &Machine, folders: &[PathBuf]) -> bool {
    let Some(root) = Workspace::project_root(machine) else { return false };
    let Some(outside) = folders.iter().find(|it| !it.starts_with(&root)) else { return false };
    ui::message(format!("`{}` is outside the project, so this is `--global`", outside.display()));
    true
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

fn list(selection: &Selection, as_json: bool) {
    let (offers, left_out) = (selection.offers(), selection.left_out());
    if as_json {
        let others = left_out.skills.iter();
        let others = others.map(|it| json!({"name": it.name, "path": it.path, "why": it.left_out}));
        ui::json(&json!({
            "skills": offers.iter().map(to_json).collect::<Value>(),
            "left_out": others.collect::<Value>(),
            "submodules": left_out.submodules,
        }));
    } else {
        ui::table(&["SKILL", "VERSION", "DESCRIPTION"], offers.iter().map(row));
        left_out.notes().iter().for_each(ui::message);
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
