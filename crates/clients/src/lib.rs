//! The agents that savoir knows: what each loads, its settings, and how to connect to it.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod agent;
pub mod budget;
pub mod connect;
pub mod doctor;
pub mod folders;
mod gap;
mod machine;
pub mod reading;
mod receipt;
mod registration;
mod settings_file;
pub mod switches;
pub mod switching;
pub mod view;

pub use agent::{Agent, Traits};
pub use gap::Gap;
pub use machine::{Level, Machine};
