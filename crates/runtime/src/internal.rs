//! For savoir's other crates and tools. Not part of the API: it changes without notice.

// `enable` and `disable` switch every copy of a skill.
pub use crate::copies::{find_all_to_switch, has_copy, keeping_copies};
// Each agent's module lists its plugins and commands.
pub use crate::extra::{Extra, ExtraName, Origin, extra_of, first_line, short_name, with_extras};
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
// A project's switches are read here, and edited by the same two commands.
pub use crate::settings::{names, project as project_switches};
// `teach` and the hook write what routing reads.
pub use crate::lessons::{experience, teachings};
pub use crate::rank::taught::{is_teachable, ruled_out};
// The log keeps what the user wrote, and tells why a turn got nothing.
pub use crate::language::prompt::without_client_blocks;
pub use crate::route::silence::{Silence, silence_of};
// A site's search ranks by the same words.
pub use crate::language::portable::{Holder, Holders, Meanings, PortableIndex, Texts};
