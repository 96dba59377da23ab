//! What a user types to name a source.

#![no_main]

use savoir_install::source::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(source) = Source::parse(text, "/project".as_ref(), "/home".as_ref()) {
        assert!(!source.origin.to_string().starts_with('-'));
        assert!(!source.reference.is_some_and(|it| it.starts_with('-')));
        assert!(source.path.split('/').all(|part| part != ".."));
    }
});
