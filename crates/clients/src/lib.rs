//! The agents that savoir knows: what each loads, its settings, and how to connect to it.
//!
//! Every fact about one agent is in its module under `agents/`, behind the trait in `client.rs`.
//! The other modules hold what is the same for all agents, and name none.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod access;
mod agent;
mod agents;
mod budget;
mod client;
pub mod connect;
pub mod described;
pub mod doctor;
pub mod extras;
pub mod folders;
pub mod headless;
pub mod history;
pub mod hook;
mod hook_command;
mod hook_fault;
mod machine;
mod name_list;
mod note;
pub mod picking;
mod problem;
pub mod reading;
mod registration;
pub mod runs;
pub mod sets;
mod settings_file;
mod shell;
mod strict_json;
pub mod switches;
pub mod switching;
pub mod transcript;
pub mod view;

pub use access::Loader;
pub use agent::Agent;
pub use machine::{Level, Machine, Root};
pub use problem::Problem;
pub use registration::{ACTIVATE_TOOL, READ_TOOL, SEARCH_TOOL};
