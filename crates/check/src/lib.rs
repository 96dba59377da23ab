//! What an author does before sharing a skill: scaffold, validate, lint, audit and version it.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

pub mod audit;
pub mod bump;
mod data;
pub mod defaults;
mod diagnostic;
mod finding;
pub mod lint;
mod markdown;
pub mod render;
pub mod rules;
pub mod scaffold;
pub mod shareable;
mod subject;
mod validate;
pub mod walk;
mod wording;

pub use diagnostic::{Diagnostic, Report, Severity};
pub use markdown::is_markdown;
pub use validate::validate;

/// A regular expression that is compiled once, when it is first needed.
macro_rules! pattern {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("tests compile every pattern")
        });
        &*COMPILED
    }};
}
use pattern;
