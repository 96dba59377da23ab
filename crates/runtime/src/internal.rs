//! For savoir's other crates. Not part of the API: it changes without notice.

pub use crate::context::{Mentioned, activation, mentioned};
pub use crate::index::segment::SEED as INDEX_SEED;
pub use crate::language::claimed;
pub use crate::language::profile::vocabulary;
pub use crate::language::words::content_words;
pub use crate::lookup::find_to_switch;
pub use crate::rank::confidence::signals;
pub use crate::rank::{missed, similar, telling_words};
pub use crate::settings::rules::{Owner, Target};
pub use crate::settings::switch::{plan_forgetting, plan_switch};
pub use crate::settings::{Api, ChatSettings, Ranker, Settings};
use crate::{Budget, Options, Runtime, Skill};

/// Maps the index instead of copying it. That loads faster, but another program that overwrote
/// the cache in place would crash the process, so it suits a one-shot command.
pub fn short_lived(options: Options) -> Options {
    Options { short_lived: true, ..options }
}

/// Forgets every folder so far, and the built-in skills. The cache and the settings stay.
pub fn without_roots(options: Options) -> Options {
    Options { roots: Vec::new(), ..options.without_builtins() }
}

pub fn may_disable_skills(options: &Options) -> bool {
    options.rules.iter().any(|rule| !rule.enabled)
}

/// The skills that catalogs list and requests are ranked against.
pub fn offered(runtime: &Runtime) -> Vec<Skill<'_>> {
    runtime.offered().collect()
}

/// Its place in [`Runtime::skills`].
pub fn position(skill: Skill<'_>) -> usize {
    skill.index
}

/// Every skill with this one's name, itself included.
pub fn namesakes(skill: Skill<'_>) -> impl Iterator<Item = Skill<'_>> {
    skill.namesakes()
}

/// What is left of a budget after so many ASCII characters.
pub fn budget_less(budget: Budget, characters: usize) -> Budget {
    budget.less(characters)
}
