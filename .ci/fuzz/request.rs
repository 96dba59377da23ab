//! Mentions, and the rest of what reads a request.

#![no_main]

use std::sync::LazyLock;

use savoir_runtime::{Budget, Options, Runtime, Scope};

const SKILLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/skills");
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::load(&Options::new().root(SKILLS, Scope::User)));

libfuzzer_sys::fuzz_target!(|request: &str| {
    assert!(RUNTIME.context(request, Budget::characters(600)).catalog.text.chars().count() <= 600);
    assert!(RUNTIME.rank(request, 5).confidence.is_finite());
});
