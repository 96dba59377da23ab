//! Puts the runtime in front of a model: the prompt hook and the MCP server.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod hook;
pub mod mcp;
mod tools;
