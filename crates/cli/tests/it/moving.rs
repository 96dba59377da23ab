//! `move`, and a folder of the user's choice.

use crate::sandbox::Sandbox;
use crate::upstream::PDF;

const IN_LIBRARY: &str = "~/.local/share/savoir/library/pdf";

fn with_pdf() -> Sandbox {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--skill", "pdf", "--agent", "claude-code"]);
    sandbox
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_skill_goes_round_with_its_entry_its_edits_and_the_users_files() {
    let sandbox = with_pdf();
    let lockfile = sandbox.read("savoir.lock");
    sandbox.replace(PDF, "last", "mine");
    sandbox.write(".agents/skills/pdf/node_modules/a.js", "a");
    let secret = ".agents/skills/pdf/.env";
    savoir_system::fs::write_private(&sandbox.path(secret), b"KEY=1").unwrap();

    sandbox.ok(&["move", "pdf", "--to", "user"]);
    assert!(sandbox.read("~/.claude/skills/pdf/SKILL.md").contains("mine"));
    assert!(!sandbox.has(PDF) && !sandbox.has(".claude/skills/pdf"));
    assert!(!sandbox.read("savoir.lock").contains("pdf"));

    sandbox.ok(&["move", "pdf", "--to", "library"]);
    assert!(sandbox.has(IN_LIBRARY) && !sandbox.has("~/.claude/skills/pdf"));
    sandbox.ok(&["move", "pdf", "--to", "project"]).says("brings .env into the project");
    assert_eq!(sandbox.read("savoir.lock"), lockfile);
    assert!(!sandbox.has(IN_LIBRARY) && sandbox.has(".claude/skills/pdf/node_modules/a.js"));
    assert!(sandbox.is_private(secret));
}

#[test]
fn a_moved_skill_still_merges_an_update() {
    let sandbox = Sandbox::new();
    sandbox.upstream();
    // A folder keeps no old version, so only the base that moved along can serve.
    sandbox.ok(&["add", "../up", "--skill", "pdf"]);
    sandbox.replace(PDF, "last", "mine");
    sandbox.ok(&["move", "pdf", "--to", "library"]);
    sandbox.remove("~/.cache");
    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update", "--global"]);
    let text = sandbox.read(&format!("{IN_LIBRARY}/SKILL.md"));
    assert!(text.contains("second") && text.contains("mine"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_skill_of_the_users_own_moves_with_its_links_and_stays_off() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/pdf", "Reads a PDF.");
    sandbox.link("~/.claude/skills/pdf", "../../.agents/skills/pdf");
    sandbox.skill("~/.claude/skills/work/notes", "Takes notes.");
    sandbox.ok(&["disable", "pdf"]);
    sandbox.ok(&["move", "pdf", "--to", "library"]);
    assert!(sandbox.has(IN_LIBRARY) && !sandbox.has("~/.claude/skills/pdf"));
    sandbox.run(&["show", "pdf"]).says("disabled");

    sandbox.ok(&["move", "notes", "--to", "project"]);
    assert!(sandbox.has(".claude/skills/notes/SKILL.md") && !sandbox.has("savoir.toml"));
    assert!(!sandbox.has("~/.claude/skills/work/notes"));
}

#[test]
fn nothing_moves_when_work_would_be_lost() {
    let sandbox = with_pdf();
    sandbox.skill("~/.agents/skills/pdf", "Is another skill.");
    sandbox.run(&["move", "pdf", "--to", "user"]).exits(1).says("holds another skill");
    sandbox.run(&["move", "pdf", "--to", "library"]).says("`project:pdf` or `user:pdf`");
    sandbox.skill("~/.claude/skills/pdf", "Is a third.");
    sandbox.run(&["move", "user:pdf", "--to", "library"]).exits(1).says("differ");
    sandbox.ok(&["move", "project:pdf", "--to", "library", "--dry-run"]);
    sandbox.run(&["move", "skill-creator", "--to", "user"]).exits(1);
    sandbox.ok(&["sync", "--check"]);
    assert!(!sandbox.has(IN_LIBRARY));
}

#[test]
fn an_identical_copy_keeps_the_packages_of_the_one_that_moves() {
    // This is also what a crash leaves, between the arrival and the departure.
    let sandbox = with_pdf();
    sandbox.ok(&["add", &sandbox.upstream(), "--skill", "pdf", "--global"]);
    sandbox.write(".agents/skills/pdf/node_modules/a.js", "a");
    sandbox.ok(&["move", "pdf", "--to", "user"]);
    assert!(!sandbox.has(PDF) && sandbox.has("~/.agents/skills/pdf/node_modules/a.js"));
    assert!(sandbox.has("~/.claude/skills/pdf/SKILL.md"));
    #[cfg(unix)]
    assert!(sandbox.has("~/.claude/skills/pdf/node_modules/a.js"));
    sandbox.ok(&["sync", "--check", "--global"]);
    sandbox.ok(&["move", "pdf", "--to", "user"]).says("already there");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_link_to_a_working_folder_stays_a_link() {
    let sandbox = Sandbox::new();
    sandbox.skill("drafts/pdf", "Reads a PDF.");
    sandbox.ok(&["add", "./drafts/pdf", "--link"]);
    let lockfile = sandbox.read("savoir.lock");
    sandbox.ok(&["move", "pdf", "--to", "user"]);
    let target = sandbox.path("~/.agents/skills/pdf").read_link().unwrap();
    assert_eq!(target, sandbox.path("drafts/pdf"));
    sandbox.ok(&["move", "pdf", "--to", "project"]);
    sandbox.ok(&["sync", "--check"]);
    assert_eq!(sandbox.read("savoir.lock"), lockfile);
}

#[test]
fn a_team_is_told_what_its_skills_would_lack() {
    let sandbox = Sandbox::new();
    sandbox.skill_needing(".agents/skills/invoice", "pdf");
    sandbox.skill(".agents/skills/pdf", "Reads a PDF.");
    sandbox.ok(&["move", "pdf", "--to=user", "--dry-run"]).says("still needed by invoice");
    sandbox.ok(&["move", "invoice", "--to=user", "--dry-run"]).says("needs `pdf`, which is not");
    assert!(!sandbox.ok(&["move", "invoice", "pdf", "--to=user"]).stderr.contains("warning"));
}

#[test]
fn a_chosen_folder_is_synced_updated_and_emptied() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.write("savoir.toml", "version = 1 # Kept.\n");
    sandbox.ok(&["add", &url, "--skill", "xlsx"]);
    assert!(sandbox.read("savoir.lock").contains("version = 1\n"));
    sandbox.ok(&["add", &url, "--skill", "pdf", "--dir", "mon agent/skills/", "--copy"]);
    // An older savoir would pass over the folder, so it must refuse both files.
    assert!(sandbox.read("savoir.toml").starts_with("version = 2 # Kept."));
    assert!(sandbox.read("savoir.lock").contains("version = 2\n"));

    sandbox.remove("mon agent");
    sandbox.ok(&["sync", "--locked"]);
    sandbox.release("pdf", "2.2", "second");
    sandbox.ok(&["update"]);
    assert!(sandbox.read("mon agent/skills/pdf/SKILL.md").contains("second"));
    sandbox.ok(&["remove", "pdf"]);
    assert!(!sandbox.has("mon agent/skills/pdf"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn only_the_user_chooses_a_folder_outside_the_project() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--skill", "pdf", "--dir", "~/.bot/skills"]).says("`--global`");
    assert!(sandbox.has("~/.bot/skills/pdf/SKILL.md") && !sandbox.has("savoir.toml"));
    assert!(sandbox.read("~/.config/savoir/savoir.toml").contains("\"~/.bot/skills\""));

    sandbox.link("out", sandbox.path("~/.bot"));
    sandbox.run(&["add", &url, "--skill", "xlsx", "--dir", "out"]).exits(1);
    for dir in ["~/.bot", "../beside", "out", ".git/hooks", "."] {
        sandbox.write("savoir.toml", format!("[skills.xlsx]\nsource = '{url}'\ndirs = ['{dir}']"));
        sandbox.run(&["sync", "--yes"]).exits(1);
        assert!(!sandbox.has(&format!("{dir}/xlsx")), "{dir}");
    }
}

#[test]
fn version_2_of_the_manifest_and_the_lockfile_opens_whole() {
    let sandbox = Sandbox::new();
    let lockfile = include_str!("../fixtures/savoir-v2.lock");
    sandbox.write("savoir.toml", include_str!("../fixtures/savoir-v2.toml"));
    sandbox.write("savoir.lock", lockfile);
    sandbox.skill("vendor/notes", "Takes notes.");
    sandbox.ok(&["sync", "--locked", "--offline"]);
    assert!(sandbox.has("bot/skills/notes/SKILL.md"));
    assert_eq!(sandbox.read("savoir.lock"), lockfile);
    assert!(!sandbox.ok(&["lint", "vendor"]).stdout.contains("no-when"));
}

#[test]
fn packages_are_never_deleted_on_the_way() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--skill", "pdf", "--dir", ".robot/skills", "--copy"]);
    sandbox.ok(&["add", &url, "--skill", "pdf", "--global"]);
    for folder in [".agents", ".robot", "~/.agents"] {
        sandbox.write(&format!("{folder}/skills/pdf/node_modules/a.js"), folder);
    }
    let moved = sandbox.ok(&["move", "project:pdf", "--to", "user"]);
    moved.says(".robot/skills/pdf` stay there").says("kept a backup");
    assert_eq!(sandbox.read("~/.agents/skills/pdf/node_modules/a.js"), ".agents");
    assert_eq!(sandbox.read(".robot/skills/pdf/node_modules/a.js"), ".robot");
    assert!(!sandbox.has(".robot/skills/pdf/SKILL.md"));
}

#[test]
fn packages_outlast_an_entry_that_goes_and_comes_back() {
    let sandbox = with_pdf();
    let manifest = sandbox.read("savoir.toml");
    sandbox.write(".agents/skills/pdf/.venv/a.py", "a");
    sandbox.write("savoir.toml", "version = 1\n");
    sandbox.ok(&["sync"]).says("stay there");
    assert!(!sandbox.has(PDF));
    sandbox.write("savoir.toml", manifest);
    sandbox.ok(&["sync"]);
    assert!(sandbox.has(PDF) && sandbox.has(".agents/skills/pdf/.venv/a.py"));
    sandbox.ok(&["remove", "pdf"]);
    assert!(!sandbox.has(".agents/skills/pdf"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn what_a_skill_refers_to_and_leaves_behind_is_named() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/brand", "Holds the colours.");
    sandbox.skill(".agents/skills/deck", "Makes a deck, as ../brand/SKILL.md says.");
    sandbox.write("logo.svg", "");
    sandbox.link(".agents/skills/deck/logo.svg", "../../../logo.svg");
    let alone = sandbox.ok(&["move", "deck", "--to", "user", "--dry-run"]);
    alone.says("stays behind: ../brand/SKILL.md, ../../../logo.svg");
    sandbox.ok(&["move", "deck", "brand", "--to", "user"]).says("behind: ../../../logo.svg");
}

#[test]
fn a_chosen_folder_is_neither_in_a_skill_nor_in_git() {
    let sandbox = with_pdf();
    sandbox.commit(".");
    let add = |dir| sandbox.run(&["add", "../up", "--skill", "xlsx", "--dir", dir]).exits(1);
    add(".agents/skills/pdf").says("inside a skill");
    add(".git/hooks").says("git's own").says("name another path");
}
