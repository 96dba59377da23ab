//! Checks skills: the standard's rules, and one diagnostic type for what they find.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod diagnostic;
mod finding;
pub mod render;
pub mod rules;
mod subject;
mod validate;
pub mod walk;

pub use diagnostic::{Diagnostic, Report, Severity};
pub use validate::validate;
