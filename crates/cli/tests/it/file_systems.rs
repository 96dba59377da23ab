//! What the disks of macOS do: names in any case, accents in two parts, and a linked `/tmp`.

use crate::sandbox::{Ran, Sandbox, column};
use crate::upstream::PDF;

/// `é` as `e` and a combining accent, as the Finder writes it.
const DECOMPOSED: &str = "re\u{301}sume\u{301}";

#[test]
fn a_lower_case_skill_file_is_named_even_where_case_does_not_count() {
    let sandbox = Sandbox::new();
    sandbox
        .write("own/a/skill.md", "---\nname: a\ndescription: Works. Use when asked.\n---\nGo.\n");
    sandbox.run(&["lint", "own/a"]).prints("file-name");
}

#[test]
fn a_decomposed_name_is_the_one_that_is_typed() {
    let sandbox = Sandbox::new();
    let folder = format!(".agents/skills/{DECOMPOSED}");
    sandbox.write(
        &format!("{folder}/SKILL.md"),
        "---\nname: résumé\ndescription: Sums up. Use when asked.\n---\n\
         Read [this](references/résumé.md).\n",
    );
    sandbox.write(&format!("{folder}/references/{DECOMPOSED}.md"), "Short.");
    sandbox.ok(&["validate", &folder]);
    sandbox.ok(&["show", "résumé"]).prints("Read [this]");
    sandbox.ok(&["show", DECOMPOSED]).prints("Read [this]");
    // Only macOS opens a file by either form, so the link is broken for a colleague elsewhere.
    let findings = sandbox.run(&["lint", &folder]).stdout;
    assert!(cfg!(target_os = "macos") || findings.contains("broken-link"), "{findings}");
}

#[test]
fn an_installed_skill_with_a_decomposed_file_counts_as_unedited() {
    let sandbox = Sandbox::new();
    sandbox.skill("../up/a", "Works.");
    sandbox.write(&format!("../up/a/{DECOMPOSED}.md"), "Short.");
    sandbox.ok(&["add", "../up/a", "-y"]);
    sandbox.ok(&["sync", "--check"]);
    sandbox.ok(&["remove", "a"]);
    assert!(!sandbox.has(".agents/skills/a"));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn the_home_the_project_and_the_temporary_folder_may_be_behind_a_link() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.commit(".");
    sandbox.write("../private/tmp/.keep", "");
    sandbox.link("../var", sandbox.root());
    let ok = |line: &str| {
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        command.env("HOME", sandbox.path("../var/chez Zoé"));
        command.env("TMPDIR", sandbox.path("../var/private/tmp"));
        Ran::of(command.current_dir(sandbox.path("../var/mon projet")), "").exits(0)
    };
    ok(&format!("add {url} --skill pdf -a claude-code -y"));
    ok(&format!("add {url} --skill xlsx --global -a claude-code -y"));
    sandbox.release("pdf", "2.2", "second");
    ok("update -y");
    assert!(sandbox.read(PDF).contains("second"));
    assert!(sandbox.has("~/.claude/skills/xlsx/SKILL.md"));
    ok("sync --check --global");
    let listed = ok("list --json --agent claude-code").json();
    assert_eq!(column(&listed["skills"], "name"), ["xlsx", "pdf"]);
    ok("disable xlsx");
    sandbox.ok(&["context", "$xlsx"]).says("is disabled");
}
