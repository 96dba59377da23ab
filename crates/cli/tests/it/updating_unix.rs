//! An update keeps what only Unix has in a folder: modes, links and pipes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};

use crate::sandbox::{Ran, Sandbox};
use crate::updating::{inside, with_pdf};
use crate::upstream::{PDF, skill_text};

fn set_mode(sandbox: &Sandbox, path: &str, mode: u32) {
    fs::set_permissions(sandbox.path(&inside(path)), Permissions::from_mode(mode)).unwrap();
}

fn metadata(sandbox: &Sandbox, path: &str) -> fs::Metadata {
    sandbox.path(&inside(path)).symlink_metadata().unwrap()
}

/// Fills the skill's folder as its user would, and returns a way to describe what was put there.
fn move_in(sandbox: &Sandbox) -> impl Fn() -> Vec<(u32, u64)> {
    let files = ["node_modules/a/index.js", "scripts/.venv/cfg", ".env", "keys/a", "frozen/a"];
    files.iter().for_each(|path| sandbox.write(&inside(path), "mine"));
    fs::create_dir(sandbox.path(&inside("output"))).unwrap();
    sandbox.link(&inside("scripts/.venv/python"), "/nowhere/python");
    Ran::of(sandbox.program("mkfifo").arg(inside("pipe")), "").exits(0);
    fs::File::create(sandbox.path(&inside("model.bin"))).unwrap().set_len(1 << 30).unwrap();
    for (path, mode) in [(".env", 0o600), ("keys", 0o700), ("frozen", 0o555)] {
        set_mode(sandbox, path, mode);
    }
    let others = ["output", "keys", "frozen", "pipe", "model.bin", "scripts/.venv/python"];
    move || {
        let all = files.iter().chain(&others).chain(&["scripts/fill.sh"]);
        let all = all.map(|path| metadata(sandbox, path));
        all.map(|it| (it.mode(), if it.is_dir() { 0 } else { it.ino() })).collect()
    }
}

#[test]
fn what_savoir_did_not_install_stays_through_every_command() {
    let sandbox = with_pdf();
    let describe = move_in(&sandbox);
    let before = describe();
    assert!(metadata(&sandbox, "pipe").file_type().is_fifo());
    assert!(!sandbox.ok(&["sync"]).says("nothing to change").stderr.contains("edited"));

    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update"]);
    assert_eq!(sandbox.read(PDF), skill_text("pdf", "2.2", "second", "last"));
    assert_eq!(describe(), before);

    sandbox.replace(PDF, "last", "mine");
    sandbox.release("pdf", "2.3", "third");
    sandbox.ok(&["update"]).says("merged");
    assert_eq!(describe(), before);

    sandbox.ok(&["sync", "--force"]).says("kept a backup");
    assert_eq!(sandbox.read(PDF), skill_text("pdf", "2.3", "third", "last"));
    assert_eq!(describe(), before);

    sandbox.replace(PDF, "third", "my way");
    sandbox.release("pdf", "3.0", "their way");
    sandbox.ok(&["update", "--force"]).says("kept a backup");
    assert_eq!(sandbox.read(PDF), skill_text("pdf", "3.0", "their way", "last"));
    assert_eq!(describe(), before);
    assert_eq!(sandbox.path(".agents").read_dir().unwrap().count(), 1);
    sandbox.run(&["remove", "pdf"]).exits(1).says("--force");
}

#[test]
fn a_changed_file_keeps_its_mode_and_a_dropped_folder_goes() {
    let sandbox = with_pdf();
    set_mode(&sandbox, "SKILL.md", 0o700);
    sandbox.remove("../up/skills/pdf/scripts");
    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update"]);
    assert_eq!(metadata(&sandbox, "SKILL.md").mode() & 0o777, 0o700);
    assert!(!sandbox.has(&inside("scripts")));
}

#[test]
fn a_users_link_in_the_way_of_a_new_folder_is_never_written_through() {
    let sandbox = with_pdf();
    sandbox.write("~/notes/terms.md", "mine");
    sandbox.link(&inside("references"), sandbox.path("~/notes"));
    sandbox.write("../up/skills/pdf/references/terms.md", "theirs");
    sandbox.commit("../up");
    sandbox.run(&["update"]).exits(1).says("conflict");
    sandbox.ok(&["update", "--force"]).says("kept a backup");
    assert_eq!(sandbox.read(&inside("references/terms.md")), "theirs");
    assert_eq!(sandbox.read("~/notes/terms.md"), "mine");
}
