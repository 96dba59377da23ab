//! The project's part in `match` and `context`.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const REQUEST: &str = "write unit tests";

/// Two skills that only the project can tell apart.
fn with_test_runners() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/jest", "Writes unit tests with Jest, for JavaScript.");
    sandbox.skill("~/.agents/skills/pytest", "Writes unit tests with pytest, for Python.");
    sandbox
}

fn add_python(sandbox: &Sandbox) {
    sandbox.write("pyproject.toml", "[project]\ndependencies = [\"pytest\"]\n");
    sandbox.write("main.py", "");
}

#[test]
fn the_project_chooses_between_similar_skills() {
    let (python, javascript) = (with_test_runners(), with_test_runners());
    add_python(&python);
    javascript.write("package.json", json!({"devDependencies": {"jest": "30"}}).to_string());
    javascript.write("index.js", "");
    for (sandbox, name) in [(python, "pytest"), (javascript, "jest")] {
        assert_eq!(sandbox.json(&["match", REQUEST])["matches"][0]["name"], name);
        assert_eq!(sandbox.json(&["context", REQUEST])["listed"][0], name);
    }
}

#[test]
fn a_batch_or_a_named_folder_has_no_project() {
    let sandbox = with_test_runners();
    let folder = sandbox.path("~/.agents/skills");
    let answers = || -> Vec<Value> {
        let line = json!({"query": REQUEST}).to_string();
        let mut answers = Vec::new();
        for command in ["match", "context"] {
            answers.push(Ran::of(&mut sandbox.command(&[command, "--batch"]), &line).json());
            answers.push(sandbox.json(&[
                command,
                REQUEST,
                "--skills-dir",
                folder.to_str().unwrap(),
            ]));
        }
        answers
    };
    let before = answers();
    add_python(&sandbox);
    assert_eq!(answers(), before);
}

#[test]
fn a_skill_that_a_file_calls_for_is_offered_and_listed_first() {
    let sandbox = with_test_runners();
    let header = "description: House rules.\npaths: [\"*.zig\"]";
    sandbox.write("~/.agents/skills/rules/SKILL.md", format!("---\n{header}\n---\nGo."));
    let request = "fix the crash in src/main.zig";
    let offers = &sandbox.json(&["match", request])["offers"];
    assert_eq!(offers[0], json!({"name": "rules", "reason": "files", "probability": 1.0}));
    sandbox.ok(&["match", request]).says("would be offered: `rules` (files)");
    assert_eq!(sandbox.json(&["context", request])["listed"][0], "rules");
}
