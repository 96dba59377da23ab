//! Puts the runtime in front of a model: the prompt hook, the MCP server, a chat loop, and tests
//! of triggering.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod chat;
pub mod eval;
pub mod hook;
pub mod mcp;
pub mod model;
pub mod overlap;
mod tools;

pub use tools::for_tools;
