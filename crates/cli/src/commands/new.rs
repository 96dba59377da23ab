use std::path::PathBuf;

use savoir_check::scaffold::{self, Answers, LAYOUTS};
use savoir_clients::folders;
use savoir_skill::SKILL_FILE;
use savoir_skill::text::one_line;
use savoir_system::{Error, Result, git};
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
    /// The folder to make the skill's own folder in [default: the project's .agents/skills]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Make it in ~/.agents/skills
    #[arg(short, long, conflicts_with = "path")]
    global: bool,
    /// How the instructions are laid out
    #[arg(long, default_value = LAYOUTS[0], value_parser = LAYOUTS)]
    layout: String,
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
    if asks {
        interview(&mut args)?;
    }
    let labelled = |requests: Vec<String>, fires| requests.into_iter().map(move |it| (it, fires));
    let resources =
        [("scripts", args.scripts), ("references", args.references), ("assets", args.assets)];
    let answers = Answers {
        name,
        description: args.description.unwrap_or_default(),
        requests: labelled(args.should_trigger, true)
            .chain(labelled(args.should_not_trigger, false))
            .collect(),
        layout: args.layout,
        resources: resources.into_iter().filter(|it| it.1).map(|it| it.0).collect(),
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
        let files: Vec<&String> = tree.0.keys().collect();
        ui::json(
            &json!({"name": answers.name, "path": folder.to_string_lossy(), "files": files, "dry_run": args.dry_run}),
        );
    } else {
        tree.0.keys().for_each(|file| ui::line(folder.join(file).display()));
    }
    if args.dry_run {
        ui::message("nothing was written");
    } else {
        ui::hint(format!(
            "write the steps in {SKILL_FILE}, then run `savoir lint` and `savoir eval` on the folder"
        ));
    }
    Ok(Exit::SUCCESS)
}

fn parent(args: &Args, environment: &Environment) -> Result<PathBuf> {
    let locations = &environment.machine()?.locations;
    Ok(match (&args.path, git::root(&locations.cwd)) {
        (Some(path), _) => path.clone(),
        _ if args.global => locations.home.join(folders::SHARED),
        (_, Some(root)) if root != locations.cwd => root.join(folders::SHARED),
        _ => folders::SHARED.into(),
    })
}

fn interview(args: &mut Args) -> Result<()> {
    if args.description.is_none() {
        args.description = Some(prompt::text("What does it do, and when should it be used?")?);
    }
    for (requests, which) in
        [(&mut args.should_trigger, "should"), (&mut args.should_not_trigger, "should not")]
    {
        let question = format!("A request that {which} trigger it (enter to go on)");
        if requests.is_empty() {
            let answers = std::iter::repeat_with(|| prompt::text(&question));
            *requests = answers
                .take_while(|it| !it.as_ref().is_ok_and(String::is_empty))
                .collect::<Result<_>>()?;
        }
    }
    args.scripts = args.scripts
        || prompt::confirm("Does it need scripts? Instructions are usually enough", false)?;
    Ok(())
}
