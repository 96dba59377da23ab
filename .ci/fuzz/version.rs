//! A bumped version is later, by the step that was asked for.

#![no_main]

use savoir_skill::version::{Step, Version, step};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(version) = Version::parse(text) {
        for kind in [Step::Correction, Step::Evolution] {
            assert!(
                version.bumped(kind).is_none_or(|next| step(Some(text), Some(&next)) == Some(kind))
            );
        }
    }
});
