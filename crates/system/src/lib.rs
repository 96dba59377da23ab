//! Files, locks and processes. Calls to one system's own API are in [`platform`].
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod digest;
mod error;
pub mod fs;
pub mod git;
pub mod path;
pub mod platform;
pub mod process;
pub mod project;
pub mod sealed;
pub mod toml;

pub use error::{Error, ErrorKind, Result};
