//! `enable`, `disable` and `list` take patterns, sources, plugins and sets.

use crate::sandbox::{Sandbox, column};

const SETS: &str = "~/.config/savoir/sets.toml";

pub(crate) fn with_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["aws-ec2", "aws-s3", "css", "deploy", "résumé"] {
        sandbox.skill(&format!("~/.agents/skills/{name}"), "Does a thing.");
    }
    sandbox
}

/// The skills that are on, the built-in ones aside.
pub(crate) fn enabled(sandbox: &Sandbox) -> String {
    let listed = sandbox.json(&["list"]);
    let skills = listed["skills"].as_array().unwrap().iter();
    let on = skills.filter(|it| it["enabled"] == true && it["scope"] != "builtin");
    Vec::from_iter(on.map(|it| it["name"].as_str().unwrap())).join(" ")
}

fn listed(sandbox: &Sandbox, filter: &[&str]) -> String {
    column(&sandbox.json(&[&["list"], filter].concat())["skills"], "name").join(" ")
}

#[test]
fn a_pattern_switches_and_lists_many_and_a_slip_changes_nothing() {
    let sandbox = with_skills();
    sandbox.run(&["disable", "css", "gcp-*"]).exits(2).says("no skill matches `gcp-*`");
    sandbox.run(&["disable"]).exits(2).says("<NAME>");
    sandbox.ok(&["disable", "aws-*"]);
    assert_eq!(enabled(&sandbox), "css deploy résumé");
    assert_eq!(listed(&sandbox, &["aws-??", "user:css"]), "aws-s3 css");
    assert_eq!(listed(&sandbox, &["aws-*", "--agent", "codex"]), "aws-ec2 aws-s3");
    sandbox.ok(&["enable", "user:*3"]);
    assert_eq!(enabled(&sandbox), "aws-s3 css deploy résumé");
}

#[test]
fn enable_clears_the_rule_of_a_skill_that_is_gone_or_elsewhere() {
    let sandbox = with_skills();
    sandbox.write("~/.claude/settings.json", "{}");
    sandbox.ok(&["disable", "aws-*", "css"]);
    std::fs::remove_dir_all(sandbox.path("~/.agents/skills")).unwrap();
    sandbox.skill("~/.claude/skills/css", "Has moved.");
    sandbox.ok(&["enable", "aws-*", "css"]);
    assert_eq!(sandbox.read("~/.config/savoir/config.toml").trim(), "version = 1");
    assert!(!sandbox.read("~/.claude/settings.json").contains("off"));
}

#[test]
fn a_source_picks_what_was_installed_from_it() {
    let sandbox = with_skills();
    sandbox.write(
        "vendor/team/forms/SKILL.md",
        "---\nname: forms\ndescription: Fills.\nmetadata:\n  version: 2.10\n---\nSteps.\n",
    );
    sandbox.skill("../other/notes", "Notes.");
    sandbox.ok(&["add", "./vendor/team", "--yes"]);
    sandbox.ok(&["add", "../other", "--global", "--yes"]);
    let forms = &sandbox.json(&["list", "--source", "./vendor/team"])["skills"];
    assert_eq!(column(forms, "version"), ["2.10"]);
    assert_eq!(column(forms, "source"), [sandbox.path("vendor/team").to_str().unwrap()]);
    sandbox.ok(&["disable", "--source", "../other"]);
    sandbox.ok(&["disable", "--project", "--source", "./vendor/team"]);
    assert_eq!(enabled(&sandbox), "aws-ec2 aws-s3 css deploy résumé");
    sandbox.run(&["enable", "--source", "example/skills"]).exits(2).says("was installed from");
}

#[test]
fn a_plugin_is_picked_even_when_its_skills_do_not_bear_its_name() {
    let sandbox = with_skills();
    sandbox.write("~/.gemini/extensions/brew/gemini-extension.json", r#"{"name": "brew"}"#);
    sandbox.skill("~/.gemini/extensions/brew/skills/wort", "Brews.");
    sandbox.write("~/.claude/skills/bake/.claude-plugin/plugin.json", r#"{"name": "bake"}"#);
    sandbox.skill("~/.claude/skills/bake/commands/knead", "Kneads.");
    assert_eq!(listed(&sandbox, &["--plugin", "brew"]), "wort");
    assert_eq!(listed(&sandbox, &["--plugin", "bake@market"]), "bake:knead");
    sandbox.ok(&["list", "wort"]).prints("plugin brew");
    sandbox.ok(&["disable", "--plugin", "brew"]);
    assert!(sandbox.read("~/.gemini/settings.json").contains("wort"));
    sandbox.ok(&["disable", "--project", "--plugin", "bake"]);
    assert!(sandbox.read(".claude/settings.local.json").contains("Skill(bake:knead)"));
}

#[test]
fn a_set_is_saved_and_switched_under_its_name() {
    let sandbox = with_skills();
    sandbox.ok(&["enable", "résumé", "d*", "--save-set", "rédaction"]);
    sandbox.ok(&["disable", "--set", "re\u{301}daction"]);
    assert_eq!(enabled(&sandbox), "aws-ec2 aws-s3 css");
    sandbox.run(&["list", "--set", "web"]).exits(2).says("the sets are `rédaction`");
}

#[test]
fn sets_of_version_1_are_read_and_newer_ones_refused() {
    let sandbox = with_skills();
    let fixture = include_str!("../fixtures/sets-v1.toml");
    sandbox.write(SETS, fixture);
    assert_eq!(listed(&sandbox, &["--set", "web"]), "aws-s3 css");
    sandbox.ok(&["disable", "--set", "web"]).says("no skill matches `absent`");
    let newer = fixture.replace("version = 1", "version = 2");
    sandbox.write(SETS, &newer);
    sandbox.run(&["enable", "css", "--save-set", "new"]).exits(2).says("upgrade savoir");
    assert_eq!(sandbox.read(SETS), newer);
    assert_eq!(enabled(&sandbox), "aws-ec2 deploy résumé");
}
