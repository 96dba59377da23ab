//! What every command's output has in common.

use crate::sandbox::Sandbox;

#[test]
fn a_failure_under_json_is_json_too() {
    let sandbox = Sandbox::new();
    let missing = "validate lint audit eval bump pack show enable disable remove update \
        outdated import overlap doctor read-properties";
    let lines = missing.split(' ').map(|it| format!("{it} nothing --json"));
    let skill_readers = ["list", "catalog", "match a", "context a", "index"]
        .map(|it| format!("{it} --skills-dir nothing --json"));
    let others = [
        "add ./nothing --json",
        "site nothing --out site --json",
        "run --json nothing a.sh",
        "lint nothing --format json",
    ];
    for line in lines.chain(skill_readers).chain(others.map(String::from)) {
        let ran = sandbox
            .run(&line.split(' ').collect::<Vec<_>>())
            .exits(2)
            .says("error: ")
            .says("hint: ");
        assert!(ran.json()["error"].as_str().unwrap().contains("nothing"), "{line}");
    }
}

#[test]
fn a_usage_error_under_json_is_json_too() {
    let ran = Sandbox::new().run(&["list", "--nothing", "--json"]).exits(2).says("Usage:");
    assert_eq!(ran.json()["error"], "unexpected argument '--nothing' found");
}

#[test]
fn a_dry_run_says_so_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let url = sandbox.upstream();
    sandbox.ok(&["add", &url, "--skill", "pdf", "-y"]);
    sandbox.skill("own", "Has no version.");
    sandbox.release("pdf", "2.2", "second");
    let files = || {
        [".", "~/"]
            .map(|folder| sandbox.contents(folder))
            .concat()
            .into_iter()
            .filter(|(_, content)| content.is_some())
            .collect::<Vec<_>>()
    };
    let (before, add) = (files(), format!("add {url} --skill xlsx"));
    for line in [
        &add,
        "update",
        "remove pdf",
        "new other",
        "bump own",
        "pack own",
        "disable pdf",
        "connect codex",
    ] {
        let arguments: Vec<&str> = line.split(' ').chain(["--dry-run"]).collect();
        sandbox.ok(&arguments).says("nothing was written");
        assert_eq!(sandbox.json(&arguments)["dry_run"], true, "{line}");
        assert!(files() == before, "{line}");
    }
}
