//! Installs and updates skills: sources, manifest, lockfile and transactions.
//!
//! Each command computes a [`Plan`], which the caller shows and then applies.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod add;
pub mod catalogue;
mod disk;
pub mod fetch;
pub mod import;
pub mod lockfile;
pub mod manifest;
mod merge;
mod plan;
mod planner;
pub mod source;
mod store;
pub mod sync;
mod transaction;
pub mod update;
mod workspace;

pub use plan::{Action, Change, Plan};
pub use planner::remove;
pub use workspace::Workspace;
