//! A damaged index gives the same answer, and one whose seal was made again does not crash.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use savoir_runtime::{Budget, Options, Runtime, Scope, internal};
use savoir_system::sealed;

const SKILLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/skills");
static CACHE: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
static SOUND: LazyLock<(String, PathBuf, Vec<u8>)> = LazyLock::new(|| {
    let answer = answer();
    let file =
        CACHE.path().join("index").read_dir().unwrap().next().unwrap().unwrap().path().join("0");
    (answer, file.clone(), std::fs::read(file).unwrap())
});

fn answer() -> String {
    let runtime = Runtime::load(&Options::new().root(SKILLS, Scope::User).cache(CACHE.path()));
    runtime.context("$deploy create a branch", Budget::default()).catalog.text
}

libfuzzer_sys::fuzz_target!(|edits: Vec<(u16, u8)>| {
    let (expected, file, mut bytes) = SOUND.clone();
    let length = bytes.len() - 8;
    edits.iter().for_each(|(at, byte)| bytes[usize::from(*at) % length] = *byte);
    std::fs::write(&file, &bytes).unwrap();
    assert_eq!(answer(), expected);
    let seal = sealed::seal(&bytes[..length], internal::INDEX_SEED);
    std::fs::write(&file, [&bytes[..length], &seal].concat()).unwrap();
    answer();
});
