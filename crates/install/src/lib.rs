//! Installs and updates skills: sources, manifest, lockfile and transactions.
//!
//! Each command computes a [`Plan`], which the caller shows and then applies.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod add;
mod address;
pub mod catalogue;
mod disk;
mod entry;
pub mod fetch;
mod http;
pub mod hub;
pub mod import;
pub mod lockfile;
pub mod manifest;
mod merge;
mod pinned;
mod plan;
mod planner;
mod remove;
mod resolve;
pub mod source;
mod spot;
mod store;
pub mod sync;
mod transaction;
pub mod update;
mod workspace;

pub use plan::{Action, Change, Plan};
pub use remove::remove;
pub use workspace::Workspace;
