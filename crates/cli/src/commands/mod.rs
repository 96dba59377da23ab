//! One file a command. The doc comment of its arguments is its help.

mod add;
mod audit;
mod bump;
mod catalog;
mod chat;
mod completions;
mod connect;
mod context;
mod doctor;
mod eval;
mod find;
mod hook;
mod import;
pub(crate) mod index;
mod lint;
mod list;
mod list_agent;
mod log;
mod man;
mod r#match;
mod mcp;
mod r#move;
mod new;
mod outdated;
mod overlap;
mod pack;
mod read;
mod read_properties;
mod remove;
mod run;
mod search;
mod show;
mod site;
mod stats;
mod switch;
mod sync;
mod teach;
mod to_prompt;
mod update;
mod validate;

use clap::{Args as _, FromArgMatches};
use savoir_system::Result;

use crate::Exit;
use crate::environment::Environment;

/// The order and the titles in `savoir --help`. The first group is what most people need.
pub(crate) const GROUPS: &[(&str, &[&str])] = &[
    ("Start here", &["list", "add", "connect", "doctor", "new", "lint"]),
    ("Use", &["match", "find", "show", "read", "run", "catalog", "context", "enable", "disable"]),
    ("Correct", &["stats", "log", "teach"]),
    ("Install", &["remove", "move", "sync", "update", "outdated", "search", "import"]),
    ("Write", &["validate", "audit", "eval", "overlap", "chat", "bump"]),
    ("Publish", &["pack", "site"]),
    ("Agents", &["disconnect", "hook", "mcp", "index"]),
    ("As skills-ref", &["read-properties", "to-prompt"]),
    ("Shell", &["completions", "man"]),
];

/// A runtime and toolchain for Agent Skills
#[derive(clap::Parser)]
#[command(name = "savoir", version, max_term_width = 100, arg_required_else_help = true)]
pub(crate) struct Arguments {
    /// Trace what savoir reads and decides; twice for more. SAVOIR_LOG=debug does the same
    #[arg(short, long, global = true, action = clap::ArgAction::Count, display_order = 900)]
    pub(crate) verbose: u8,
    #[command(subcommand)]
    pub(crate) command: Command,
}

impl Arguments {
    /// Those of a plain `savoir hook`, which runs on every prompt and so does not wait for the
    /// flags of every other command to be defined. `None` for any other line, and for an error.
    pub(crate) fn of_hook() -> Option<Self> {
        let mut words = std::env::args_os().skip(1).peekable();
        words.peek().filter(|word| *word == "hook")?;
        let parser = hook::Args::augment_args(clap::Command::new("hook"));
        let args = hook::Args::from_arg_matches(&parser.try_get_matches_from(words).ok()?).ok()?;
        Some(Self { verbose: 0, command: Command::Hook(args) })
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    List(list::Args),
    Catalog(catalog::Args),
    Match(r#match::Args),
    Context(context::Args),
    Find(find::Args),
    Show(show::Args),
    Read(read::Args),
    Run(run::Args),
    /// Switch skills back on
    Enable(switch::EnableArgs),
    /// Switch skills off without deleting them
    Disable(switch::DisableArgs),
    Stats(stats::Args),
    Log(log::Args),
    Teach(teach::Args),
    Index(index::Args),
    Validate(validate::Args),
    ReadProperties(read_properties::Args),
    ToPrompt(to_prompt::Args),
    Connect(connect::Args),
    /// Remove exactly what `connect` added
    Disconnect(connect::Target),
    Hook(hook::Args),
    Mcp(mcp::Args),
    Doctor(doctor::Args),
    Add(add::Args),
    Remove(remove::Args),
    Move(r#move::Args),
    Sync(sync::Args),
    Update(update::Args),
    Outdated(outdated::Args),
    Search(search::Args),
    Import(import::Args),
    New(new::Args),
    Lint(lint::Args),
    Audit(audit::Args),
    Bump(bump::Args),
    Pack(pack::Args),
    Site(site::Args),
    Chat(chat::Args),
    Eval(eval::Args),
    Overlap(overlap::Args),
    Man(man::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self, environment: &Environment) -> Result<Exit> {
        match self {
            Self::List(args) => list::run(args, environment),
            Self::Catalog(args) => catalog::run(args, environment),
            Self::Match(args) => r#match::run(args, environment),
            Self::Context(args) => context::run(args, environment),
            Self::Find(args) => find::run(args, environment),
            Self::Show(args) => show::run(args, environment),
            Self::Read(args) => read::run(args, environment),
            Self::Run(args) => run::run(args, environment),
            Self::Enable(args) => switch::enable(args, environment),
            Self::Disable(args) => switch::disable(args, environment),
            Self::Stats(args) => stats::run(args, environment),
            Self::Log(args) => log::run(args, environment),
            Self::Teach(args) => teach::run(args, environment),
            Self::Index(args) => index::run(args, environment),
            Self::Validate(args) => validate::run(args),
            Self::ReadProperties(args) => read_properties::run(args),
            Self::ToPrompt(args) => to_prompt::run(args),
            Self::Connect(args) => connect::run(args, environment),
            Self::Disconnect(args) => connect::disconnect(args, environment),
            Self::Hook(args) => hook::run(args, environment),
            Self::Mcp(args) => mcp::run(args, environment),
            Self::Doctor(args) => doctor::run(args, environment),
            Self::Add(args) => add::run(args, environment),
            Self::Remove(args) => remove::run(args, environment),
            Self::Move(args) => r#move::run(args, environment),
            Self::Sync(args) => sync::run(args, environment),
            Self::Update(args) => update::run(args, environment),
            Self::Outdated(args) => outdated::run(args, environment),
            Self::Search(args) => search::run(args, environment),
            Self::Import(args) => import::run(args, environment),
            Self::New(args) => new::run(args, environment),
            Self::Lint(args) => lint::run(args, environment),
            Self::Audit(args) => audit::run(args, environment),
            Self::Bump(args) => bump::run(args, environment),
            Self::Pack(args) => pack::run(args, environment),
            Self::Site(args) => site::run(args, environment),
            Self::Chat(args) => chat::run(args, environment),
            Self::Eval(args) => eval::run(args, environment),
            Self::Overlap(args) => overlap::run(args, environment),
            Self::Man(args) => man::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
