//! Which skills a repository holds and offers, to `add` and to the authoring commands alike.

use crate::sandbox::{Sandbox, column};

/// Commits skills in these folders of `../up`, and returns its URL.
pub(crate) fn repository(sandbox: &Sandbox, folders: &[&str]) -> String {
    for folder in folders {
        sandbox.skill(&format!("../up/{folder}"), &format!("Lies in {folder}."));
    }
    sandbox.commit("../up");
    sandbox.url_of("../up")
}

const TOP: &str = "---\nname: up\ndescription: Lies at the top.\n---\nSteps.\n";

#[test]
fn add_validate_and_pack_agree_on_a_repository_with_every_layout() {
    let sandbox = Sandbox::new();
    let market = r#"{"plugins": [{"name": "mail", "source": "./plugins/mail"}]}"#;
    sandbox.write("../up/.claude-plugin/marketplace.json", market);
    sandbox.write("../up/skills-lock.json", r#"{"skills": {"theirs": {}}}"#);
    let offered = ["catalog/maps", "plugins/mail/skills/replies", "skills/tables"];
    let left_out = [".agents/skills/theirs", ".claude/skills/release", "examples/tables"];
    let url = repository(&sandbox, &[offered, left_out].concat());

    for source in [&url[..], "../up"] {
        let list = sandbox.json(&["add", source, "--list"]);
        assert_eq!(column(&list["skills"], "path"), offered);
        assert_eq!(list["left_out"].as_array().unwrap().len(), 3);
    }
    let checked = sandbox.ok(&["validate", "../up"]).says("leave out 3 skills");
    assert_eq!(checked.stdout.lines().count(), 6);
    sandbox.ok(&["pack", "../up", "--dry-run"]).says("left out: 3").says("3 skills would be");

    let added = sandbox.ok(&["add", &url, "--all"]).says("3 more skills; `--skill PATH`");
    added.says("installed from another source: .agents/skills/theirs");
    sandbox.ok(&["add", &url, "--skill", "release"]);
    sandbox.ok(&["add", &url, "--skill", "examples/tables", "--as", "sample"]);
    assert!(sandbox.read(".agents/skills/tables/SKILL.md").contains("in skills/tables"));
    assert!(sandbox.read(".agents/skills/sample/SKILL.md").contains("in examples/tables"));
}

#[test]
fn a_skill_at_the_top_hides_none_and_keeps_its_resources() {
    let sandbox = Sandbox::new();
    sandbox.write("../up/SKILL.md", TOP);
    sandbox.write("../up/assets/model/SKILL.md", "A model, with no frontmatter.");
    sandbox.write(
        "../up/skills/maps/evals/eval_queries.json",
        r#"[{"query": "$maps", "should_trigger": true}]"#,
    );
    let url = repository(&sandbox, &["skills/maps"]);
    assert_eq!(column(&sandbox.json(&["add", &url, "-l"])["skills"], "name"), ["maps", "up"]);
    assert_eq!(sandbox.ok(&["validate", "../up"]).stdout.lines().count(), 2);
    sandbox.ok(&["eval", "../up"]).prints("maps: 1 of 1 pass");

    sandbox.write("../up/skills/maps/SKILL.md", "---\nname: maps\n---\n");
    sandbox.run(&["validate", "../up"]).exits(1);
    sandbox.ok(&["validate", "../up/SKILL.md"]);
    assert_eq!(sandbox.json(&["lint", "../up/SKILL.md"])["skills"].as_array().unwrap().len(), 1);

    // As a host serves it: all in one folder.
    sandbox.git("../up", &["archive", "--prefix=up-main/", "--output=../up.zip", "HEAD"]);
    assert_eq!(
        column(&sandbox.json(&["add", "../up.zip", "-l"])["skills"], "name"),
        ["maps", "up"]
    );
}

#[test]
fn a_name_means_the_published_skill_and_its_namesakes_are_told() {
    let sandbox = Sandbox::new();
    sandbox.write("../up/skills/map-maker/SKILL.md", TOP.replace("name: up", "name: maps"));
    let url = repository(&sandbox, &["examples/maps", "ios/review", "web/review"]);
    sandbox.ok(&["add", &url, "-s", "maps"]).says("among examples or tests: examples/maps");
    assert!(sandbox.read("savoir.lock").contains("skills/map-maker"));
    for choice in ["--skill=review", "--all"] {
        sandbox.ok(&["add", &url, choice]).says("named like another: web/review");
    }
    sandbox.write("savoir.toml", format!("[skills.maps]\nsource = {url:?}\n"));
    sandbox.remove("savoir.lock");
    sandbox.ok(&["sync"]);
    assert!(sandbox.read("savoir.lock").contains("skills/map-maker"));
}

#[test]
fn a_lockfile_keeps_the_copy_that_it_pinned() {
    let sandbox = Sandbox::new();
    let url = repository(&sandbox, &["examples/maps", "skills/maps"]);
    sandbox.ok(&["add", &url, "-s", "examples/maps"]);
    let clone = Sandbox::new();
    clone.write("savoir.toml", format!("[skills.maps]\nsource = {url:?}\n"));
    clone.write("savoir.lock", sandbox.read("savoir.lock"));
    clone.ok(&["sync", "--locked"]);
    assert!(clone.read(".agents/skills/maps/SKILL.md").contains("in examples/maps"));
}

#[test]
fn a_project_that_only_installed_skills_offers_none() {
    let sandbox = Sandbox::new();
    sandbox.write("../up/savoir.lock", "[skills.theirs]\nsource = \"a/b\"\n");
    let url = repository(&sandbox, &[".agents/skills/theirs"]);
    sandbox.run(&["add", &url, "--all"]).exits(2).says("offers no skill").says("skills/theirs");
    sandbox.ok(&["validate", "../up"]).prints("theirs");
}
