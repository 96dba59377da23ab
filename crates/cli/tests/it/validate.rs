use serde_json::json;

use crate::sandbox::{Sandbox, column, examples};

#[test]
fn each_fault_is_shown_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s/pdf-tool/SKILL.md",
        "---\nname: pdf-processor\ndescription: Use when: <asked>\nauthor: me\n---\n",
    );
    sandbox.write(
        "s/flow/SKILL.md",
        "\u{feff}---\nname: flow\ndescription: a --- b\nallowed-tools: [Read]\n---\n",
    );
    sandbox
        .run(&["validate", "s"])
        .exits(1)
        .prints("Valid skill: s/flow")
        .says("s/pdf-tool/SKILL.md:2:7")
        .says("1 invalid");
    let diagnostics =
        &sandbox.json(&["validate", "s/pdf-tool/SKILL.md"])["skills"][0]["diagnostics"];
    assert_eq!(
        column(diagnostics, "rule"),
        ["name-folder", "yaml", "angle-brackets", "unknown-key"]
    );
    assert_eq!([0, 1, 2, 3].map(|at| &diagnostics[at]["line"]), [2, 3, 3, 4]);
    sandbox.ok(&["validate", &examples()]);
    sandbox.run(&["validate", "nowhere"]).exits(2);
    sandbox.run(&["validate", sandbox.home.to_str().unwrap()]).exits(1).says("holds no SKILL.md");
}

#[test]
fn properties_and_prompt_have_the_forms_of_skills_ref() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a/SKILL.md", "---\nname: a\ndescription: R&D\nmetadata:\n  version: 1.10\n---\n");
    assert_eq!(
        sandbox.ok(&["read-properties", "a"]).json(),
        json!({"name": "a", "description": "R&D", "metadata": {"version": "1.10"}})
    );
    sandbox
        .ok(&["to-prompt", "a"])
        .prints("<available_skills>\n<skill>\n<name>\na\n</name>\n<description>\nR&amp;D\n");
}

#[test]
fn namesakes_of_which_add_takes_one_are_named() {
    let sandbox = Sandbox::new();
    sandbox.skill("ios/review", "Reviews an app.");
    sandbox.skill("web/review", "Reviews a site.");
    sandbox.ok(&["validate"]).says("share a name: ios/review, web/review");
}
