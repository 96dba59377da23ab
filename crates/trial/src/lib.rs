//! Tries skills out: a chat with a model, trigger tests, tests of a skill's output, and the overlap
//! between descriptions.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod agent_run;
pub mod calls;
pub mod chat;
pub mod endpoint;
pub mod eval;
mod installed;
mod junit;
pub mod model;
pub mod outputs;
pub mod overlap;
mod rivals;
mod words;
mod workspace;
