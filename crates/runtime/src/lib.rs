//! Finds Agent Skills, ranks them against a request, and discloses them within a budget.
//!
//! ```no_run
//! use savoir_runtime::{Budget, Options, Runtime, Scope};
//!
//! let runtime = Runtime::load(&Options::new().root("skills", Scope::Project));
//! let context = runtime.context("Je veux créer une branche GitFlow", Budget::default());
//! runtime.problems().iter().for_each(|problem| eprintln!("{problem}"));
//! // Put these in the model's prompt.
//! println!("{}", context.catalog.text);
//! for activation in &context.activated {
//!     println!("{}", activation.text);
//! }
//! ```
//!
//! The crate never prints, exits or reads the environment, and it uses no network.
//! [`Options::standard`] searches the same folders as the `savoir` command.

#![warn(missing_docs)]
// Some items serve only `internal`. The workspace turns it on, so these lints see every item.
#![cfg_attr(not(feature = "internal"), expect(dead_code, unreachable_pub))]

mod activate;
mod budget;
mod builtin;
mod catalog;
mod context;
mod copies;
mod discover;
mod extra;
mod index;
#[cfg(feature = "internal")]
#[doc(hidden)]
pub mod internal;
mod language;
mod lessons;
mod load;
mod locations;
mod lookup;
#[cfg_attr(not(feature = "hybrid"), path = "meaning/absent.rs")]
mod meaning;
mod mention;
mod options;
mod pool;
mod project;
mod rank;
mod resource;
mod route;
mod runtime;
mod script;
mod settings;
mod skill;
mod technology;
mod turn;
mod watch;

pub use activate::{Activation, Trigger};
pub use budget::Budget;
pub use catalog::Catalog;
pub use context::Context;
pub use locations::Locations;
pub use options::{Options, Scope};
pub use project::Project;
pub use rank::{Evidence, EvidenceKind, Match, Ranking};
pub use route::{Offer, Reason, Routing};
pub use runtime::{Problem, Runtime};
pub use savoir_system::process::{Ending, Output};
pub use savoir_system::{Error, ErrorKind, Result};
pub use script::ScriptOptions;
pub use skill::{Cost, Skill};
pub use turn::{Message, Turn};
pub use watch::Watcher;
