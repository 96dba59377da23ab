//! The settings, the manifest, the lockfile and the record of installs, as a release wrote them.

use serde_json::json;

use super::archive;
use crate::sandbox::{Sandbox, column};
use crate::upstream::PDF;

pub(super) const FIXTURE: &str = "installed.txt";

pub(super) fn record() -> String {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.skill("vendor/notes", "Takes notes.");
    sandbox.skill("vendor/draft", "Is being written.");
    sandbox.skill("~/own/recipes", "Finds a recipe.");
    sandbox.write("~/.codex/config.toml", "");
    for line in [
        &format!("add {url} --skill pdf --agent claude-code --yes"),
        &format!("add {url}#main --skill xlsx --as sheets --agent codex --yes"),
        "add ./vendor/notes --copy --agent claude-code --yes",
        "add ./vendor/draft --link --agent codex --yes",
        &format!("add {url} --skill xlsx --global --agent claude-code --yes"),
        "add ~/own/recipes --library --yes",
        "disable notes recipes",
    ] {
        sandbox.ok(&line.split(' ').collect::<Vec<_>>());
    }
    archive::pack(&sandbox)
}

/// A machine that a release left so, with an empty cache.
fn restored(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.upstream();
    archive::unpack(&sandbox, fixture, |_| true);
    sandbox
}

#[test]
fn what_a_release_installed_is_in_sync() {
    for fixture in super::fixtures(FIXTURE) {
        let sandbox = restored(&fixture);
        sandbox.ok(&["sync", "--check"]);
        sandbox.ok(&["sync", "--check", "--global"]);
        sandbox.ok(&["outdated", "--check"]);

        let lockfile = sandbox.read("savoir.lock");
        sandbox.remove(".agents/skills/pdf");
        sandbox.ok(&["sync", "--locked", "--yes"]);
        assert!(sandbox.is_executable(".claude/skills/pdf/scripts/fill.sh"));
        assert_eq!(sandbox.read("savoir.lock"), lockfile);

        sandbox.ok(&["remove", "--all", "--yes"]);
        assert!(!sandbox.has(PDF) && !sandbox.has(".claude/skills/notes"));
    }
}

#[test]
fn what_a_release_disabled_is_off_until_it_is_enabled() {
    for fixture in super::fixtures(FIXTURE) {
        let sandbox = restored(&fixture);
        let list = sandbox.json(&["list"]);
        assert_eq!(list["problems"], json!([]));
        let skills = list["skills"].as_array().unwrap();
        let disabled = skills.iter().filter(|it| it["enabled"] == false).cloned().collect();
        assert_eq!(column(&disabled, "name"), ["notes", "recipes"]);

        sandbox.ok(&["enable", "notes", "recipes"]);
        sandbox.ok(&["show", "notes"]);
        assert!(!sandbox.read("~/.codex/config.toml").contains("notes"));
    }
}

/// As after a `git pull`: the lockfile has a new `pdf`, and this disk the one of the release.
fn with_a_newer_lockfile(fixture: &str) -> Sandbox {
    let sandbox = restored(fixture);
    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update", "pdf", "--yes"]);
    sandbox.remove("~/.local/state");
    sandbox.remove("~/.cache");
    archive::unpack(&sandbox, fixture, |path| path == PDF || path.starts_with("~/.local/state"));
    assert!(sandbox.read(PDF).contains("first"));
    sandbox
}

#[test]
fn a_releases_record_tells_an_edit_from_an_old_version() {
    for fixture in super::fixtures(FIXTURE) {
        let old = with_a_newer_lockfile(&fixture);
        old.ok(&["sync", "--yes"]);
        assert!(old.read(PDF).contains("second"));

        let edited = with_a_newer_lockfile(&fixture);
        edited.replace(PDF, "last", "mine");
        edited.run(&["sync", "--yes"]).says("edit");
        assert!(edited.read(PDF).contains("mine"));
    }
}
