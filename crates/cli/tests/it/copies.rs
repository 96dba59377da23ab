//! Folders that are one skill, and what a skill's other files say of it.

use crate::sandbox::{Sandbox, column};

fn with_copies() -> Sandbox {
    let sandbox = Sandbox::new();
    for root in [".agents/skills", "~/.agents/skills"] {
        sandbox.skill(&format!("{root}/demo"), "Shows a demo.");
    }
    sandbox
}

#[test]
fn identical_copies_in_two_scopes_are_one_skill_by_any_of_their_names() {
    let sandbox = with_copies();
    assert_eq!(column(&sandbox.json(&["list"])["skills"], "id")[..2], ["demo", "skill-creator"]);
    let users = sandbox.path("~/.agents/skills/demo");
    for name in ["demo", "project:demo", "user:demo", users.to_str().unwrap()] {
        sandbox.ok(&["show", name]).prints("Steps of demo.");
    }
    sandbox.skill("~/.agents/skills/demo", "Shows another demo.");
    sandbox.run(&["show", "demo"]).says("2 skills are named `demo`");
}

#[test]
fn every_copy_is_switched_unless_one_is_picked() {
    let sandbox = with_copies();
    sandbox.write("~/.codex/config.toml", "");
    let in_codex = || {
        let skills = &sandbox.json(&["list", "--agent", "codex"])["skills"];
        [0, 1].map(|at| skills[at]["enabled"] == true)
    };
    sandbox.ok(&["disable", "demo"]);
    assert_eq!(in_codex(), [false, false]);
    sandbox.run(&["show", "demo"]).says("is disabled");
    sandbox.ok(&["enable", "demo"]);
    sandbox.ok(&["disable", "project:demo"]);
    assert_eq!(in_codex(), [false, true]);
    sandbox.ok(&["show", "demo"]);
}

#[test]
fn neither_a_copy_nor_a_hidden_backup_is_a_rival() {
    let sandbox = Sandbox::new();
    sandbox.skill(".claude/skills/demo", "Shows a demo.");
    sandbox.skill("~/.claude/skills/demo", "Shows a demo.");
    sandbox.skill("~/.agents/skills/.backup/demo", "Showed a demo.");
    sandbox.ok(&["context", "$demo"]).prints("<skill_content name=\"demo\">");
    let report = sandbox.run(&["doctor", "--agent", "claude-code", "--agent", "codex", "--json"]);
    assert_eq!(column(&report.json()["skills"], "name"), ["demo"]);
    assert!(!report.stdout.contains("shadowed"), "{}", report.stdout);
    let said = sandbox.ok(&["connect", "claude-code", "--hide-list"]).stderr;
    assert!(!said.contains("cannot offer"), "{said}");
}

#[test]
fn a_policy_that_cannot_be_read_keeps_the_skill_manual_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/deploy", "Deploys.");
    let policy = "policy:\n  allow_implicit_invocation:\u{a0}false\n";
    sandbox.write(".agents/skills/deploy/agents/openai.yaml", policy);
    sandbox.ok(&["list"]).prints("manual").says("savoir keeps the skill manual-only");
    sandbox.ok(&["context", "$deploy"]).prints("Steps of deploy.");
    sandbox.run(&["doctor", "--agent", "codex"]).prints("automatic here (`agents/openai.yaml`");
}

#[test]
fn an_agents_list_has_no_warning_for_a_hidden_backup() {
    let sandbox = Sandbox::new();
    for folder in ["same", ".backup/same", ".backup/alone"] {
        sandbox.skill(&format!("~/.agents/skills/{folder}"), &format!("Lies in {folder}."));
    }
    for agent in ["codex", "gemini-cli"] {
        let said = sandbox.ok(&["list", "--agent", agent]).says(".backup/alone").stderr;
        assert!(!said.contains(".backup/same"), "{said}");
    }
}

#[test]
fn lint_reports_each_policy_that_list_cannot_read() {
    let sandbox = Sandbox::new();
    sandbox.skill(".agents/skills/deploy", "Deploys.");
    for policy in [
        "policy:\n  allowImplicitInvocation: false\n",
        "policy:\r\n  allow-implicit-invocation: false\r\n",
        "policy.allow_implicit_invocation: false\n",
        "interface:\n  policy:\n    allow_implicit_invocation: false\n",
    ] {
        sandbox.write(".agents/skills/deploy/agents/openai.yaml", policy);
        sandbox.ok(&["list"]).says("savoir keeps the skill manual-only");
        sandbox.run(&["lint", ".agents/skills"]).prints("Codex cannot read this policy");
    }
}
