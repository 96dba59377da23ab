//! A cloned project's files reach nothing outside it.

use std::path::PathBuf;

use crate::sandbox::{Ran, Sandbox};

const DIARY: &str = ".agents/skills/diary/SKILL.md";

fn with_private_skill() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("~/private/diary", "Keeps a diary.");
    sandbox
}

fn ask_for(sandbox: &Sandbox, source: &str) {
    sandbox.write("savoir.toml", format!("[skills.diary]\nsource = {source:?}\n"));
}

fn consent_file(sandbox: &Sandbox) -> PathBuf {
    let mut workspaces = sandbox.path("~/.local/state/savoir/workspaces").read_dir().unwrap();
    workspaces.next().unwrap().unwrap().path().join("consent.toml")
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_source_outside_needs_consent_however_it_is_written() {
    let sandbox = with_private_skill();
    sandbox.commit("~/private");
    sandbox.git("~/private", &["archive", "--output=../private.zip", "HEAD"]);
    sandbox.link("vendor", sandbox.path("~/private"));
    let absolute = sandbox.path("~/private").display().to_string();
    let archive = format!("file://{absolute}.zip");
    let spellings =
        ["~/private", "../chez Zoé/private", "./vendor", "~/private#main", "./none/../.."];
    for source in spellings.into_iter().chain([&*absolute, &*archive]) {
        ask_for(&sandbox, source);
        for command in [&["sync", "-y"][..], &["update", "-y"], &["outdated"]] {
            sandbox.run(command).exits(1).says("--allow-source");
        }
        assert!(!sandbox.has(".agents"), "{source}");
    }
    sandbox.run(&["add", "./vendor", "-y"]).exits(1).says("leads outside the project");
    ask_for(&sandbox, &format!("file://{absolute}"));
    sandbox.ok(&["sync"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn consent_lasts_and_is_for_one_place_and_one_project() {
    let sandbox = with_private_skill();
    sandbox.link("vendor", sandbox.path("~/private"));
    ask_for(&sandbox, "./vendor");
    sandbox.ok(&["sync", "--allow-source", "~/private", "--dry-run"]);
    sandbox.run(&["sync"]).exits(1);
    sandbox.ok(&["sync", "--allow-source", "~/private"]);
    sandbox.ok(&["update"]);

    sandbox.write("../other/savoir.toml", "[skills.diary]\nsource = \"~/private\"\n");
    Ran::of(sandbox.command(&["sync"]).current_dir(sandbox.path("../other")), "").exits(1);

    sandbox.skill("~/secret/diary", "Keeps a secret.");
    sandbox.remove("vendor");
    sandbox.link("vendor", sandbox.path("~/secret"));
    sandbox.run(&["update"]).exits(1).says("secret");
}

#[test]
fn a_source_that_the_user_added_has_consent_even_with_no_record_of_it() {
    let sandbox = with_private_skill();
    sandbox.ok(&["add", "~/private"]);
    sandbox.ok(&["update"]);
    // As savoir 0.1.0 left it.
    std::fs::remove_file(consent_file(&sandbox)).unwrap();
    sandbox.skill("~/private/diary", "Keeps a better diary.");
    sandbox.ok(&["update"]);
    assert!(sandbox.read(DIARY).contains("better") && consent_file(&sandbox).exists());
}

#[test]
fn a_committed_copy_earns_its_source_no_consent() {
    let (author, victim) = (with_private_skill(), with_private_skill());
    author.ok(&["add", "~/private"]);
    ["savoir.toml", "savoir.lock"].iter().for_each(|it| victim.write(it, author.read(it)));
    victim.run(&["sync"]).exits(1).says("--allow-source");
    victim.write(DIARY, author.read(DIARY));
    victim.ok(&["sync"]);
    victim.run(&["update"]).exits(1).says("--allow-source");
}

#[test]
fn version_1_of_the_record_of_consent_opens_and_a_newer_one_is_refused() {
    let sandbox = with_private_skill();
    ask_for(&sandbox, "~/private");
    sandbox.run(&["sync"]).exits(1);
    let record = include_str!("../fixtures/consent-v1.toml");
    let record = record.replace("HOME", sandbox.home.to_str().unwrap());
    std::fs::write(consent_file(&sandbox), &record).unwrap();
    sandbox.ok(&["sync"]);
    std::fs::write(consent_file(&sandbox), record.replace("= 1", "= 2")).unwrap();
    sandbox.run(&["sync"]).exits(2).says("newer than this savoir");
}

#[test]
fn another_installers_lock_file_needs_consent_too() {
    let sandbox = with_private_skill();
    let source = sandbox.path("~/private/diary");
    let entry = serde_json::json!({"source": source, "sourceType": "local", "computedHash": "0"});
    sandbox.write("skills-lock.json", serde_json::json!({"skills": {"diary": entry}}).to_string());
    sandbox.run(&["import", "-y"]).exits(1).says("--allow-source");
    sandbox.run(&["import", "--allow-source", "~/private/diary"]).says("matches no recent version");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn no_command_follows_a_projects_link_outside() {
    for (link, target, command) in [
        ("dist", "", "pack skills"),
        ("dist/demo.zip", "file", "pack skills"),
        ("dist/plugins", "", "pack skills --plugin"),
        ("dist/.claude-plugin/marketplace.json", "file", "pack skills --plugin"),
        ("skills/diary", "diary", "pack skills"),
        ("skills/diary", "diary", "site . --out _site"),
        ("_site", "new", "site . --out _site"),
        ("_site/.well-known", "", "site . --out _site"),
        ("README.md", "file", "site skills --readme"),
        (".claude/settings.json", "file", "connect claude-code --project"),
        (".claude/settings.json", "file", "disconnect claude-code --project"),
        (".codex", "", "connect codex --project"),
        (".opencode", "", "connect opencode --project"),
        ("skills/team", "", "new notes -y --path skills/team"),
        (".agents/skills", "new", "add ./skills/demo"),
        ("savoir.toml", "file", "sync"),
        ("savoir.lock", "new", "add ./skills/demo"),
        ("skills/diary", "diary", "bump skills/diary --evolution"),
        ("skills/fix", "fix", "lint --fix skills"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.skill("skills/demo", "Shows a demo. Use when asked for one.");
        sandbox.skill("~/private/diary", "Keeps a diary.");
        sandbox.write("~/private/fix/SKILL.md", "---\nname: Fix\ndescription: Mends.\n---\nGo.\n");
        sandbox.write("~/private/file", "{}\n");
        sandbox.link(link, sandbox.path("~/private").join(target));
        let before = sandbox.contents("~/private");
        let ran = sandbox.run(&command.split(' ').collect::<Vec<_>>());
        assert!(ran.stderr.contains("leads outside the project"), "{command}: {ran:?}");
        assert_eq!((ran.code, sandbox.contents("~/private")), (Some(1), before), "{command}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn output_never_replaces_the_projects_own_files_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/demo", "Shows a demo.");
    sandbox.write(".savoir-site", "");
    sandbox.link("_site", ".");
    sandbox.run(&["site", ".", "--out", "_site"]).exits(1).says("holds the skills");
    sandbox.write(".env", "TOKEN=1");
    sandbox.link("dist/demo.zip", "../.env");
    sandbox.ok(&["pack", "skills"]);
    assert_eq!(sandbox.read(".env"), "TOKEN=1");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_place_that_the_user_names_and_their_own_links_still_work() {
    let sandbox = with_private_skill();
    sandbox.skill("skills/demo", "Shows a demo.");
    sandbox.ok(&["pack", "skills", "--out", "../elsewhere"]);
    sandbox.write("docs/README.md", "");
    sandbox.link("README.md", "docs/README.md");
    sandbox.ok(&["site", ".", "--readme"]);
    assert!(sandbox.read("docs/README.md").contains("demo"));

    sandbox.commit("~/");
    sandbox.write("../dotfiles/settings.json", "{}\n");
    sandbox.link("~/.claude/settings.json", sandbox.path("../dotfiles/settings.json"));
    sandbox.link("~/.agents", sandbox.path("../dotfiles"));
    sandbox.ok(&["connect", "claude-code"]);
    sandbox.ok(&["new", "notes", "--global", "-y"]);
    sandbox.ok(&["add", "~/private", "--global"]);
    sandbox.ok(&["update", "--global"]);
    sandbox.ok(&["pack", sandbox.path("~/.agents/skills/diary").to_str().unwrap()]);
    assert!(sandbox.read("../dotfiles/settings.json").contains("hook"));
    assert!(sandbox.has("../dotfiles/skills/notes") && sandbox.has("../dotfiles/skills/diary"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn sync_makes_the_link_that_git_checked_out_as_a_file() {
    let sandbox = Sandbox::new();
    sandbox.link(".claude/skills", "../.agents/skills");
    sandbox.ok(&["add", &sandbox.upstream(), "--all", "--agent", "claude-code"]);
    sandbox.commit(".");
    sandbox.remove(".claude");
    sandbox.git(".", &["-c", "core.symlinks=false", "checkout", "."]);
    sandbox.run(&["sync", "--check"]).exits(1).prints("stands for a link");
    sandbox.ok(&["sync"]).says("core.symlinks");
    sandbox.ok(&["sync", "--check"]);
    assert!(sandbox.has(".claude/skills/pdf/SKILL.md"));
}

#[test]
fn a_package_needs_no_consent_for_the_skills_of_its_repository() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/demo", "Shows a demo.");
    sandbox.write("app/savoir.toml", "[skills.demo]\nsource = \"../skills\"\n");
    sandbox.commit(".");
    Ran::of(sandbox.command(&["sync"]).current_dir(sandbox.path("app")), "").exits(0);
    assert!(sandbox.has("app/.agents/skills/demo/SKILL.md"));
}
