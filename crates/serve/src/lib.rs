//! Serves skills to an agent: the prompt hook, the model's search, its tools, the MCP server.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod access;
pub mod caller;
pub mod hook;
pub mod learning;
pub mod loading;
pub mod log;
pub mod mcp;
mod reference;
pub mod search;
pub mod stats;
pub mod teaching;
pub mod tools;
