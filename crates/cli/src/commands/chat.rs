use savoir_runtime::ScriptOptions;
use savoir_serve::caller::Channel;
use savoir_skill::text::shorten;
use savoir_system::{Error, Result};
use savoir_trial::chat::Chat;
use serde_json::json;

use crate::budget::BudgetArgs;
use crate::console::{LineEditor, Terminal};
use crate::endpoint::EndpointArgs;
use crate::environment::Environment;
use crate::ranker::{Bars, RankerArgs};
use crate::selection::SkillArgs;
use crate::{Exit, prompt, requests, ui};

/// Assumed when the model's is not given.
const WINDOW_TOKENS: usize = 32_000;
const HELP: &str = "/skills picks a skill, $ and tab complete a name, \
    /retry sends the last request again, /clear starts over, /quit leaves";

/// Talk to a model that has your skills, and watch which ones load and why
///
/// It is a console to try skills in, not a coding agent. A script runs only after you agree.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run one turn and exit; `-` reads the request from standard input
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The model's name [default: SAVOIR_MODEL, or the settings']
    #[arg(short, long, value_name = "NAME")]
    model: Option<String>,
    /// Run the scripts that the model asks for, without asking you
    #[arg(long)]
    allow_scripts: bool,
    /// Print the turn as JSON
    #[arg(long, requires = "prompt")]
    json: bool,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    skills: SkillArgs,
    #[command(flatten)]
    ranker: RankerArgs,
    #[command(flatten)]
    endpoint: EndpointArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let Args { skills, ranker, budget, .. } = args;
    let machine = environment.machine()?;
    let model = args.endpoint.model(args.model, machine)?;
    if args.prompt.is_none() && !prompt::is_possible() {
        return Err(Error::invalid("there is no terminal to chat in")
            .with_hint("run one turn with `-p TEXT`"));
    }
    let choice = ranker.choice(machine)?;
    if choice.is_hybrid() {
        // The vectors are built now, with a progress bar, so that the first turn has them.
        choice.load(skills.options(machine)?, &Bars)?;
    }
    let scripts = ScriptOptions::new(&machine.locations.cwd);
    let request = args
        .prompt
        .map(|it| if it == "-" { requests::read_stdin() } else { Ok(it) })
        .transpose()?;
    let _ = signal_hook::flag::register(signal_hook::consts::SIGINT, scripts.cancel.clone());
    let caller = skills.caller(None, Channel::Tools, machine);
    let mut chat = Chat::new(
        skills.watch(&ranker, &caller)?,
        caller,
        model,
        budget.budget(),
        budget.context_window.unwrap_or(WINDOW_TOKENS),
        scripts,
    );
    let mut terminal = Terminal::new(args.allow_scripts, args.json);
    let Some(request) = request else {
        return converse(&mut chat, &mut terminal);
    };
    let ended = chat.turn(&request, &mut terminal);
    terminal.end_line();
    if let Some((reply, events)) = terminal.record {
        let error = ended.as_ref().err().map(Error::one_line);
        ui::json(&json!({"reply": reply, "events": events, "usage": chat.usage(), "error": error}));
    }
    ended.map(|()| Exit::SUCCESS)
}

fn converse(chat: &mut Chat, terminal: &mut Terminal) -> Result<Exit> {
    let (mut editor, mut draft, mut last) = (LineEditor::new()?, String::new(), String::new());
    ui::message(HELP);
    loop {
        let runtime = chat.watcher.current();
        let names = runtime.skills().filter(|it| it.is_enabled()).map(|it| it.id()).collect();
        let Some(line) = editor.read(&std::mem::take(&mut draft), names)? else {
            return Ok(Exit::SUCCESS);
        };
        match line.trim() {
            "/quit" | "/exit" => return Ok(Exit::SUCCESS),
            "/skills" | "$" => draft = pick(chat)?.unwrap_or_default(),
            "/clear" => chat.clear(),
            "" => {}
            "/retry" if last.is_empty() => ui::message("nothing was sent yet"),
            "/retry" => send(chat, &last, terminal),
            command if is_command(command) => ui::message(HELP),
            request => {
                last = request.into();
                send(chat, &last, terminal);
            }
        }
    }
}

/// A request may start with a path, as in `/etc/hosts is wrong`.
fn is_command(line: &str) -> bool {
    line.strip_prefix('/').is_some_and(|word| word.chars().all(char::is_alphabetic))
}

fn send(chat: &mut Chat, request: &str, terminal: &mut Terminal) {
    let ended = chat.turn(request, terminal);
    terminal.end_line();
    if let Err(error) = ended {
        ui::error(&error);
        ui::message("the conversation is kept; /retry sends the request again");
    }
}

fn pick(chat: &Chat) -> Result<Option<String>> {
    let runtime = chat.watcher.current();
    let skills: Vec<_> = runtime.skills().filter(|it| it.is_enabled()).collect();
    if skills.is_empty() {
        ui::message("there is no skill");
        return Ok(None);
    }
    let items: Vec<String> = skills
        .iter()
        .map(|it| shorten(&format!("{}: {}", it.id(), it.description()), 76).into())
        .collect();
    Ok(prompt::pick_one("Skill", &items)?.map(|at| match skills[at].id() {
        id if id.contains(std::path::is_separator) => format!("[${}]({id}) ", skills[at].name()),
        id => format!("${id} "),
    }))
}
