//! Tries skills out: a chat with a model, trigger tests, and the overlap between descriptions.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod chat;
pub mod endpoint;
pub mod eval;
pub mod model;
pub mod overlap;
mod rivals;
mod words;
