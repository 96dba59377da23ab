//! Serves skills to an agent: the prompt hook, the MCP server, and the tools that a model gets.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod hook;
pub mod mcp;
pub mod tools;
