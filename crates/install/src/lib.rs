//! Installs and updates skills: sources, manifest, lockfile and transactions.
//!
//! Each command computes a [`Plan`], which the caller shows and then applies:
//!
//! 1. [`Workspace`] reads three records: the manifest (what is wanted), the lockfile (what the team
//!    got), and savoir's own record of what it put on this disk.
//! 2. [`source`] parses where skills come from, and [`fetch`] gets their files.
//! 3. The command ([`add`], [`sync`], [`update`], [`import`], [`moving`] or [`remove()`])
//!    chooses the version of each skill, and `dependencies` adds those that they need.
//! 4. `planner` compares that with what is at each `location`, and decides what to write.
//! 5. `transaction` writes it, so that each skill is wholly old or wholly new.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod add;
mod address;
mod catalogue;
mod consent;
mod dependencies;
mod disk;
mod entry;
pub mod fetch;
mod http;
pub mod hub;
pub mod import;
mod inner_path;
mod line_ends;
mod location;
pub mod lockfile;
mod manifest;
mod merge;
pub mod moving;
mod neighbours;
mod patch;
mod pinned;
mod plan;
mod planner;
pub mod provenance;
mod remove;
mod resolve;
pub mod search;
pub mod source;
mod store;
pub mod sync;
mod transaction;
pub mod update;
mod usable;
mod workspace;

pub use plan::{Action, Change, Plan};
pub use remove::remove;
pub use workspace::{Access, Workspace};
