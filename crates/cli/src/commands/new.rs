use std::path::PathBuf;

use savoir_check::scaffold::{self, Answers, LAYOUTS};
use savoir_clients::folders;
use savoir_skill::SKILL_FILE;
use savoir_skill::text::one_line;
use savoir_system::{Error, Result};
use serde_json::json;

use crate::environment::Environment;
use crate::{Exit, prompt, ui};

/// Start a skill from real requests
///
/// In a terminal it asks what the flags leave open. It never overwrites.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill's name; it is put in lower case, with hyphens
    name: Option<String>,
    /// What the skill does and when to use it, key words first
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// A request that should trigger it; repeatable
    #[arg(long, value_name = "REQUEST", allow_hyphen_values = true)]
    should_trigger: Vec<String>,
    /// A request that should not; repeatable
    #[arg(long, value_name = "REQUEST", allow_hyphen_values = true)]
    should_not_trigger: Vec<String>,
    /// The folder to make the skill's own folder in [default: the project's skills/, or else its
    /// .agents/skills]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Make it in ~/.agents/skills
    #[arg(short, long, conflicts_with = "path")]
    global: bool,
    /// How the instructions are laid out [default: as in the project's template/, or else workflow]
    #[arg(long, value_parser = LAYOUTS)]
    layout: Option<String>,
    /// Start from a team's folder, whose SKILL.template.md becomes SKILL.md
    #[arg(long, value_name = "DIR", conflicts_with = "layout")]
    template: Option<PathBuf>,
    /// Add scripts/
    #[arg(long)]
    scripts: bool,
    /// Add references/
    #[arg(long)]
    references: bool,
    /// Add assets/
    #[arg(long)]
    assets: bool,
    /// Add agents/openai.yaml
    #[arg(long)]
    openai: bool,
    /// Let it load only by `$name`, in Codex and in Claude Code
    #[arg(long)]
    manual: bool,
    /// Ask nothing
    #[arg(short, long)]
    yes: bool,
    /// List the files, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    let asks = !args.yes && prompt::is_possible();
    let typed = match args.name.take() {
        Some(name) => name,
        None if asks => prompt::text("Name")?,
        None => {
            return Err(Error::invalid("the skill needs a name")
                .with_hint("run `savoir new NAME --description TEXT`"));
        }
    };
    let name = scaffold::name_for(&typed)?;
    let folder = parent(&args, environment)?.join(&name);
    scaffold::check_free(&folder)?;
    if args.template.is_none() && args.layout.is_none() && !args.global {
        args.template = scaffold::project_template(&environment.machine()?.locations.cwd);
        if let Some(folder) = &args.template {
            let folder = folder.display();
            ui::message(format!("starting from `{folder}`; `--layout` starts from savoir's own"));
        }
    }
    let confinement = environment.confinement(&[])?;
    args.template.iter().chain([&folder]).try_for_each(|path| confinement.check(path))?;
    if asks {
        interview(&mut args)?;
    }
    let resources =
        [("scripts", args.scripts), ("references", args.references), ("assets", args.assets)];
    let answers = Answers {
        name,
        description: args.description.unwrap_or_default(),
        should_trigger: args.should_trigger,
        should_not_trigger: args.should_not_trigger,
        layout: args.layout.unwrap_or(LAYOUTS[0].into()),
        resources: resources
            .into_iter()
            .filter_map(|(name, wanted)| wanted.then_some(name))
            .collect(),
        openai: args.openai,
        manual: args.manual,
        template: args.template,
    };
    let tree = scaffold::plan(&answers)?;
    if answers.name != typed {
        ui::warning(format!(
            "not every agent accepts the name `{}`, so the skill is `{}`",
            one_line(&typed),
            answers.name
        ));
    }
    if !args.dry_run {
        scaffold::write(&tree, &folder)?;
    }
    if args.json {
        ui::json(&json!({
            "name": answers.name,
            "path": folder.to_string_lossy(),
            "files": tree.0.keys().collect::<Vec<_>>(),
            "dry_run": args.dry_run,
        }));
    } else {
        tree.0.keys().for_each(|file| ui::line(folder.join(file).display()));
    }
    if args.dry_run {
        ui::message("nothing was written");
    } else {
        ui::hint(format!(
            "write the steps in {SKILL_FILE}, \
             then run `savoir lint` and `savoir eval` on the folder"
        ));
    }
    Ok(Exit::SUCCESS)
}

fn parent(args: &Args, environment: &Environment) -> Result<PathBuf> {
    let locations = &environment.machine()?.locations;
    Ok(match &args.path {
        Some(path) => path.clone(),
        None if args.global => locations.home.join(folders::SHARED),
        None => scaffold::project_folder(&locations.cwd),
    })
}

fn interview(args: &mut Args) -> Result<()> {
    if args.description.is_none() {
        args.description = Some(prompt::text("What does it do, and when should it be used?")?);
    }
    if args.should_trigger.is_empty() {
        args.should_trigger = ask_for_requests("should")?;
    }
    if args.should_not_trigger.is_empty() {
        args.should_not_trigger = ask_for_requests("should not")?;
    }
    args.scripts = args.scripts
        || prompt::confirm("Does it need scripts? Instructions are usually enough", false)?;
    Ok(())
}

fn ask_for_requests(verb: &str) -> Result<Vec<String>> {
    let mut requests = Vec::new();
    loop {
        let request = prompt::text(&format!("A request that {verb} trigger it (enter to go on)"))?;
        if request.is_empty() {
            return Ok(requests);
        }
        requests.push(request);
    }
}
