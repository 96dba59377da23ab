//! What connecting would gain.

use super::Setup;

fn with_skills(agent: &'static str, root: &str, count: usize) -> Setup {
    let setup = Setup::new(agent);
    for number in 0..count {
        let description = "Handles the reports of a team, from the start to the end. ".repeat(4);
        setup.sandbox.skill(&format!("{root}/report-{number}"), &description);
    }
    setup
}

#[test]
fn with_few_skills_it_is_little() {
    Setup::new("claude").doctor(&[]).prints("would gain nothing yet");
    let described = with_skills("claude", "~/.claude/skills", 3);
    described.doctor(&[]).prints("would gain little").prints("whole description of 3");
    with_skills("codex", "~/.agents/skills", 3).doctor(&[]).prints("would gain little");
}

#[test]
fn it_is_not_told_of_an_agent_that_only_lacks_trust() {
    let setup = Setup::new("codex");
    setup.run(&["connect", "codex"]).exits(0);
    assert!(!setup.doctor(&[]).prints("untrusted").stdout.contains("would gain"));
}

#[test]
fn it_counts_the_skills_that_the_model_cannot_find() {
    let setup = with_skills("claude", "~/.local/share/savoir/library", 3);
    setup.run(&["disable", "report-0"]).exits(0);
    setup.doctor(&[]).prints("a way to find 2 skills").prints("does not hear of 2");

    let gain = with_skills("claude", "~/.claude/skills", 150).report()["gain"].take();
    let [described, named] = ["described", "named"].map(|key| gain[key].as_u64().unwrap());
    assert!(named > 30 && described + named == 150 && gain["little"] == false, "{gain}");
}

#[test]
fn a_long_list_that_is_whole_only_costs_context() {
    let setup = with_skills("opencode", "~/.agents/skills", 50);
    setup.doctor(&[]).prints("would gain only context").prints("`--hide-list` would save");
    assert_eq!(setup.report()["gain"]["tokens"], setup.report()["startup_tokens"]);
}
