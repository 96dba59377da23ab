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
mod hook;
mod import;
pub(crate) mod index;
mod lint;
mod list;
mod list_agent;
mod man;
mod r#match;
mod mcp;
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
mod switch;
mod sync;
mod to_prompt;
mod update;
mod validate;

use savoir_system::Result;

use crate::Exit;

/// The order and the titles in `savoir --help`.
pub(crate) const GROUPS: &[(&str, &[&str])] = &[
    (
        "Use",
        &[
            "list", "catalog", "match", "context", "show", "read", "run", "enable", "disable",
            "index",
        ],
    ),
    ("Connect", &["connect", "disconnect", "hook", "mcp", "doctor", "chat"]),
    ("Install", &["add", "remove", "sync", "update", "outdated", "search", "import"]),
    ("Write", &["new", "validate", "lint", "audit", "eval", "overlap", "bump"]),
    ("Publish", &["pack", "site"]),
    ("As in skills-ref, with validate", &["read-properties", "to-prompt"]),
    ("Shell", &["completions", "man"]),
];

/// A runtime and toolchain for Agent Skills
#[derive(clap::Parser)]
#[command(name = "savoir", version, max_term_width = 100)]
pub(crate) enum Command {
    List(list::Args),
    Catalog(catalog::Args),
    Match(r#match::Args),
    Context(context::Args),
    Show(show::Args),
    Read(read::Args),
    Run(run::Args),
    /// Switch skills back on
    Enable(switch::Args),
    /// Switch skills off without deleting them
    Disable(switch::Args),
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
    pub(crate) fn run(self) -> Result<Exit> {
        match self {
            Self::List(args) => list::run(args),
            Self::Catalog(args) => catalog::run(args),
            Self::Match(args) => r#match::run(args),
            Self::Context(args) => context::run(args),
            Self::Show(args) => show::run(args),
            Self::Read(args) => read::run(args),
            Self::Run(args) => run::run(args),
            Self::Enable(args) => switch::run(args, true),
            Self::Disable(args) => switch::run(args, false),
            Self::Index(args) => index::run(args),
            Self::Validate(args) => validate::run(args),
            Self::ReadProperties(args) => read_properties::run(args),
            Self::ToPrompt(args) => to_prompt::run(args),
            Self::Connect(args) => connect::run(args),
            Self::Disconnect(args) => connect::disconnect(args),
            Self::Hook(args) => hook::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Add(args) => add::run(args),
            Self::Remove(args) => remove::run(args),
            Self::Sync(args) => sync::run(args),
            Self::Update(args) => update::run(args),
            Self::Outdated(args) => outdated::run(args),
            Self::Search(args) => search::run(args),
            Self::Import(args) => import::run(args),
            Self::New(args) => new::run(args),
            Self::Lint(args) => lint::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Bump(args) => bump::run(args),
            Self::Pack(args) => pack::run(args),
            Self::Site(args) => site::run(args),
            Self::Chat(args) => chat::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Overlap(args) => overlap::run(args),
            Self::Man(args) => man::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
