//! For savoir's other crates. Not part of the API: it changes without notice.

pub use crate::index::segment::SEED as INDEX_SEED;
pub use crate::language::profile::vocabulary;
pub use crate::language::words::content_words;
pub use crate::lookup::find_to_switch;
pub use crate::rank::judge::{Measured, measure};
pub use crate::settings::rules::{Owner, Rule, Target};
pub use crate::settings::{Api, ChatSettings, Ranker, Settings};
use crate::{Options, Skill};

pub fn may_disable_skills(options: &Options) -> bool {
    options.rules.iter().any(|rule| !rule.enabled)
}

/// Every skill with this one's name, itself included.
pub fn namesakes(skill: Skill<'_>) -> impl Iterator<Item = Skill<'_>> {
    skill.namesakes()
}
