//! Splitting, repairing and editing a frontmatter.

#![no_main]

use savoir_skill::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(document) = Document::parse(bytes) else { return };
    for (key, value) in document.frontmatter.entries() {
        assert!(document.text.get(value.span.clone()).is_some());
        let key = key.text().unwrap_or_default();
        let _ = (document.field(key), document.without_keys(&[key, "name"]));
    }
    if let Ok(edited) = document.with_version("2.10") {
        assert_eq!(Document::parse(&edited).unwrap().body(), document.body());
    }
});
