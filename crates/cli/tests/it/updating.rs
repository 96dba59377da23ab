//! An update changes what the source changed, and nothing else in the folder.

use std::fs;

use crate::sandbox::Sandbox;
use crate::upstream::{PDF, skill_text};

pub(crate) fn with_pdf() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "--skill", "pdf", "-y"]);
    sandbox
}

pub(crate) fn inside(path: &str) -> String {
    format!(".agents/skills/pdf/{path}")
}

#[test]
fn check_names_an_added_file_unless_it_belongs_to_this_machine() {
    let sandbox = with_pdf();
    sandbox.write(&inside(".env"), "TOKEN=1");
    sandbox.ok(&["sync", "--check"]);
    sandbox.write(&inside("notes.md"), "mine");
    sandbox.run(&["sync", "--check"]).exits(1).prints("also holds").prints("notes.md");
}

/// Copies these files of a teammate's update, which adds the line `risky`, as `git pull` would.
fn pull(sandbox: &Sandbox, paths: &[&str]) {
    let teammate = Sandbox::new();
    ["savoir.toml", "savoir.lock"].iter().for_each(|it| teammate.write(it, sandbox.read(it)));
    sandbox.release("pdf", "2.1", "first\nrisky");
    teammate.ok(&["update"]);
    paths.iter().for_each(|path| sandbox.write(path, teammate.read(path)));
}

#[test]
fn the_base_is_the_version_on_disk_whether_or_not_the_folder_came_with_a_pull() {
    for pulled in [&["savoir.lock", PDF][..], &["savoir.lock"]] {
        for (syncs, next) in [(false, "first"), (true, "first"), (true, "first\nrisky")] {
            let sandbox = with_pdf();
            pull(&sandbox, pulled);
            sandbox.replace(PDF, "last", "mine");
            if syncs {
                sandbox.ok(&["sync"]).says("was edited");
            }
            sandbox.release("pdf", "2.2", next);
            sandbox.ok(&["update"]);
            assert_eq!(sandbox.read(PDF), skill_text("pdf", "2.2", next, "mine"), "{pulled:?}");
        }
    }
}

#[test]
fn a_file_of_the_users_does_not_hold_back_a_pulled_version() {
    let sandbox = with_pdf();
    sandbox.write(&inside(".env"), "TOKEN=1");
    pull(&sandbox, &["savoir.lock"]);
    sandbox.ok(&["sync"]);
    assert!(sandbox.read(PDF).contains("risky") && sandbox.has(&inside(".env")));
}

#[test]
fn a_base_outlasts_the_cache_even_one_that_was_only_there() {
    for was_only_cached in [false, true] {
        let sandbox = Sandbox::new();
        let release =
            |first| sandbox.write("../s/pdf/SKILL.md", skill_text("pdf", "1", first, "z"));
        release("first");
        sandbox.ok(&["add", "../s/pdf"]);
        sandbox.replace(PDF, "\nz", "\nmine");
        release("second");
        let workspaces = sandbox.path("~/.local/state/savoir/workspaces");
        let bases = workspaces.read_dir().unwrap().next().unwrap().unwrap().path().join("bases");
        if was_only_cached {
            fs::remove_dir_all(&bases).unwrap();
            sandbox.ok(&["sync"]);
        }
        sandbox.remove("~/.cache");
        sandbox.ok(&["update"]);
        assert_eq!(sandbox.read(PDF), skill_text("pdf", "1", "second", "mine"));
        assert_eq!(bases.read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_lockfile_without_its_manifest_changes_nothing() {
    let sandbox = with_pdf();
    sandbox.remove("savoir.toml");
    for command in [&["sync"][..], &["sync", "--check"], &["add", "../up/skills/xlsx"]] {
        sandbox.run(command).exits(2).says("savoir.toml` is missing");
    }
    assert!(sandbox.has(PDF) && !sandbox.has("savoir.toml"));
}

#[test]
fn a_leftover_staging_folder_holds_no_skill() {
    let sandbox = with_pdf();
    sandbox.write(".agents/.savoir-staging-1/0/SKILL.md", "half");
    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update"]);
    sandbox.ok(&["validate", "."]);
}

#[test]
fn broken_settings_do_not_fail_an_install_that_was_made() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.config/savoir/config.toml", "not toml");
    sandbox.ok(&["add", &sandbox.upstream(), "--all"]).says("config.toml");
    assert!(sandbox.has(PDF));
}

#[test]
fn a_checkout_with_other_line_ends_matches_the_lockfile() {
    for (source, checkout) in [("\n", "\r\n"), ("\r\n", "\n")] {
        let (first, clone) = (Sandbox::new(), Sandbox::new());
        let text = skill_text("pdf", "1.0", "a", "b");
        first.write("../s/pdf/SKILL.md", text.replace('\n', source));
        first.ok(&["add", "../s/pdf"]);
        ["savoir.toml", "savoir.lock"].iter().for_each(|it| clone.write(it, first.read(it)));
        clone.write(PDF, text.replace('\n', checkout));
        clone.ok(&["sync", "--check"]);
        assert!(!clone.ok(&["sync", "--locked"]).stderr.contains("edited"));
    }
}

#[test]
fn remove_takes_a_declared_name_and_a_scope() {
    let sandbox = with_pdf();
    sandbox.write("../s/review/SKILL.md", skill_text("kit:review", "1.0", "a", "b"));
    sandbox.ok(&["add", "../s/review"]);
    sandbox.run(&["remove", "user:pdf"]).exits(2).says("no skill named");
    sandbox.ok(&["remove", "kit:review", "project:pdf"]).says("2 skills changed");
}

#[test]
fn a_locked_version_that_is_gone_stops_a_merge_unless_its_number_rules_it_out() {
    for (pulled, code) in [("1", 1), ("2", 0)] {
        let (sandbox, teammate) = (Sandbox::new(), Sandbox::new());
        for (machine, version, first) in [(&sandbox, "1", "first"), (&teammate, pulled, "second")] {
            machine.write("../s/pdf/SKILL.md", skill_text("pdf", version, first, "last"));
            machine.ok(&["add", "../s/pdf"]);
        }
        sandbox.write("savoir.lock", teammate.read("savoir.lock"));
        sandbox.replace(PDF, "last", "mine");
        sandbox.write("../s/pdf/SKILL.md", skill_text("pdf", "3", "third", "last"));
        sandbox.run(&["update"]).exits(code);
        assert!(sandbox.read(PDF).contains("mine"));
        assert_eq!(sandbox.read(PDF).contains("third"), code == 0);
    }
}

#[test]
fn a_journal_of_version_1_is_finished_without_losing_packages() {
    let sandbox = with_pdf();
    let staged = ".agents/.savoir-staging-1/0";
    sandbox.write(&format!("{staged}/SKILL.md"), skill_text("pdf", "2.2", "second", "last"));
    sandbox.write(&inside("node_modules/a/index.js"), "mine");
    let lockfile = sandbox.read("savoir.lock");
    let step = serde_json::json!({
        "place": sandbox.path(".agents/skills/pdf"),
        "staged": sandbox.path(staged),
        "identity": savoir_system::platform::identity(&sandbox.path(staged)).unwrap(),
        "disposable": lockfile.split('"').find(|it| it.starts_with("blake3:")),
    });
    let backups = sandbox.path("~/backups");
    let journal =
        serde_json::json!({"version": 1, "committed": true, "backups": backups, "steps": [step]});
    let mut workspaces = sandbox.path("~/.local/state/savoir/workspaces").read_dir().unwrap();
    let state = workspaces.next().unwrap().unwrap().path();
    fs::write(state.join("journal.json"), journal.to_string()).unwrap();

    sandbox.ok(&["sync"]).says("finished a command that was interrupted");
    assert!(sandbox.read(PDF).contains("second") && !sandbox.has(staged) && !backups.exists());
    assert_eq!(sandbox.read(&inside("node_modules/a/index.js")), "mine");
}

#[test]
fn a_folder_with_no_skill_is_not_called_up_to_date() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "--skill", "pdf", "--global", "-y"]);
    for arguments in [&["outdated"][..], &["update"], &["sync"], &["sync", "--check"]] {
        let ran = sandbox.ok(arguments).says("no skill in").says("`--global`");
        assert!(!ran.stderr.contains("matches"), "{ran:?}");
    }
}

#[test]
fn a_link_that_git_checked_out_as_a_file_is_no_edit() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "--skill", "pdf", "-a", "claude-code", "-y"]);
    sandbox.remove(".claude/skills/pdf");
    sandbox.write(".claude/skills/pdf", "../../.agents/skills/pdf");
    sandbox.ok(&["sync"]);
    assert_eq!(sandbox.read(".claude/skills/pdf/SKILL.md"), sandbox.read(PDF));
}
