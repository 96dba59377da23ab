//! Today's savoir keeps what each release accepted, printed and wrote. Additions are free.
//!
//! `fixtures/releases/VERSION/` holds what that release's own binary gave, and is never edited.

mod archive;
mod arguments;
mod connections;
mod installs;
mod json_keys;

use std::fs;
use std::path::Path;

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/releases");

/// The text of this fixture in every release.
fn fixtures(name: &str) -> Vec<String> {
    let releases = fs::read_dir(RELEASES).unwrap().map(|entry| entry.unwrap().path());
    let texts: Vec<_> = releases.map(|it| fs::read_to_string(it.join(name)).unwrap()).collect();
    assert!(!texts.is_empty());
    texts
}

fn as_lines(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| item + "\n").collect()
}

#[test]
#[ignore = "writes fixtures: run it once, when making a release"]
fn record_this_release() {
    let fixtures = [
        (arguments::FIXTURE, as_lines(arguments::record())),
        (json_keys::FIXTURE, as_lines(json_keys::record())),
        (installs::FIXTURE, installs::record()),
        (connections::USER.fixture, connections::USER.record()),
        (connections::PROJECT.fixture, connections::PROJECT.record()),
    ];
    let folder = Path::new(RELEASES).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(RELEASES).unwrap();
    fs::create_dir(&folder).expect("this version is recorded already");
    for (name, text) in fixtures {
        fs::write(folder.join(name), text).unwrap();
    }
}
