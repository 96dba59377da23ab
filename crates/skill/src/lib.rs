//! What a skill is: `SKILL.md`, `agents/openai.yaml`, and its other files.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod document;
mod edit;
mod fault;
pub mod files;
mod frontmatter;
pub mod layout;
pub mod limits;
pub mod name;
pub mod openai;
pub mod properties;
mod repair;
pub mod requires;
pub mod text;
pub mod tree;
pub mod version;
pub mod windows_names;
pub mod yaml;

pub use document::{Document, STANDARD_KEYS};
pub use fault::{Fault, Quirk, QuirkKind};

/// The file that makes a folder a skill.
pub const SKILL_FILE: &str = "SKILL.md";

/// The newest version of `savoir.toml`, which several crates read.
pub const MANIFEST_VERSION: i64 = 2;

/// A skill's trigger tests.
pub const EVAL_QUERIES: &str = "evals/eval_queries.json";

/// The `$schema` of version 0.2.0 of the well-known index.
pub const DISCOVERY_SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

/// Where a site keeps the version of a skill with this [`tree::Tree::hash`], from its index.
pub fn version_address(hash: &str) -> Option<String> {
    let digits = hash.strip_prefix("blake3:")?.get(..32)?;
    digits.bytes().all(|it| it.is_ascii_hexdigit()).then(|| format!("versions/{digits}.zip"))
}
