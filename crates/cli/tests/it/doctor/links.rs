//! Links that lead nowhere, and links that git checked out as files.

use super::Setup;
use crate::sandbox::{Ran, column};

fn kinds(setup: &Setup) -> Vec<String> {
    column(&setup.report()["gaps"], "kind").into_iter().map(String::from).collect()
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_dangling_link_is_named_wherever_it_stands_and_is_kept() {
    for link in ["~/.claude/skills", "~/.claude/skills/pdf", ".claude/skills/pdf/SKILL.md"] {
        let setup = Setup::connected("claude");
        setup.sandbox.link(link, "../gone");
        setup.doctor(&["--fix"]).exits(1).prints("is a dangling link: `../gone` does not exist");
        assert_eq!(kinds(&setup), ["dangling-link"]);
        assert!(setup.sandbox.path(link).is_symlink());
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_skill_whose_link_dangles_can_be_asked_about() {
    let setup = Setup::connected("claude");
    setup.sandbox.link("~/.claude/skills/pdf", "pdf");
    setup.sandbox.skill("~/.claude/skills/piano", "Tunes a piano.");
    setup.doctor(&["pdf"]).exits(1).prints("dangling link");
    setup.doctor(&["piano"]).exits(0);
    setup.doctor(&["other"]).exits(2);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_link_that_git_checked_out_as_a_file_is_named_and_made() {
    for (link, target) in [
        (".claude/skills", "../.agents/skills"),
        (".claude/skills/piano", "../../.agents/skills/piano"),
    ] {
        let mut setup = Setup::connected("claude");
        setup.sandbox.skill("../source/.agents/skills/piano", "Tunes a piano.");
        setup.sandbox.link(&format!("../source/{link}"), target);
        setup.sandbox.commit("../source");
        let clone = ["clone", "--config", "core.symlinks=false", "../source", "../clone"];
        Ran::of(setup.sandbox.program("git").args(clone), "").exits(0);
        setup.folder = "../clone";

        let ran = setup.doctor(&["piano"]).exits(1).prints("for: piano");
        assert_eq!(ran.stdout.matches("that git checked out as a file").count(), 1);
        setup.doctor(&["--fix"]).exits(0).prints("piano  ok");
        let status = ["-C", "../clone", "status", "--short"];
        assert_eq!(Ran::of(setup.sandbox.program("git").args(status), "").exits(0).stdout, "");
    }
}

#[test]
fn a_skill_file_that_stands_for_a_link_is_not_blamed_for_its_frontmatter() {
    let setup = Setup::connected("claude");
    setup.sandbox.skill("docs/piano", "Tunes a piano.");
    setup.sandbox.write(".claude/skills/piano/SKILL.md", "../../../docs/piano/SKILL.md");
    let ran = setup.doctor(&[]).exits(1).prints("checked out as a file");
    assert!(!ran.stdout.contains("frontmatter"));
}

#[test]
fn other_files_among_the_skills_are_not_links() {
    let setup = Setup::connected("claude");
    for (name, text) in
        [("README.md", "See a/b"), (".gitignore", "../x"), ("empty", ""), ("dot", ".")]
    {
        setup.sandbox.write(&format!(".claude/skills/{name}"), text);
    }
    setup.is_quiet();
}

#[test]
fn a_projects_file_does_not_become_a_link_that_leaves_it() {
    let setup = Setup::connected("claude");
    setup.sandbox.skill("../away/piano", "Tunes a piano.");
    setup.sandbox.write(".claude/skills/piano", "../../../away/piano");
    setup.doctor(&["--fix"]).exits(1).says("nothing that `--fix` can safely change");
    assert_eq!(kinds(&setup), ["link-as-file"]);
}
