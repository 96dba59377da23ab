//! For savoir's other crates and tools. Not part of the API: it changes without notice.

// The fuzzer seals a damaged index again.
pub use crate::index::segment::SEED as INDEX_SEED;
// The benchmarks count words and fit weights exactly as the ranker reads them.
pub use crate::language::profile::vocabulary;
// `lint` compares descriptions by the ranker's words.
pub use crate::language::words::content_words;
pub use crate::rank::judge::{Measured, measure};
// `config.toml` is parsed once, here, and `enable` and `disable` edit its rules.
pub use crate::settings::Settings;
pub use crate::settings::rules::{Owner, Rule, Target};
