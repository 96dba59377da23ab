//! The commands that list, show and switch skills, and that connect agents.

use super::session::Session;

const AGENTS: &str = "codex claude-code gemini-cli opencode";

fn add_broken_skill(session: &Session) {
    session.sandbox.write(".agents/skills/broken/SKILL.md", "No frontmatter.\n");
}

pub(super) fn list(session: &mut Session) {
    session.copy_examples(".agents/skills");
    add_broken_skill(session);
    session.sandbox.skill("~/.claude/skills/piano", "Tunes a piano.");
    session.run("list");
    for agent in AGENTS.split(' ') {
        session.run(&format!("list --agent {agent}"));
    }
    session.run("list --skills-dir nothing");
    session.run("list --nothing");
    session.run("catalog");
    session.run("catalog --budget 1200");
    session.run("catalog --skills-dir nothing");
    session.run("index --ranker lexical");
    session.run("index --ranker lexical --skills-dir nothing");
}

pub(super) fn disclose(session: &mut Session) {
    session.copy_examples(".agents/skills");
    session.sandbox.skill(".agents/skills/greet", "Greets.");
    let script = "#!/bin/sh\necho \"hello $1\"\necho careful >&2\nexit 3\n";
    session.sandbox.script(".agents/skills/greet/scripts/greet.sh", script);
    session.sandbox.script(".agents/skills/greet/scripts/wait.sh", "#!/bin/sh\nsleep 60\n");
    session.run("show git-workflow");
    session.run("show git-workflo");
    session.run_text("read git-workflow references/commit-types.md");
    session.run_text("read git-workflow ../deploy/SKILL.md");
    session.run("run greet scripts/greet.sh you");
    session.run("run --timeout 1 greet scripts/wait.sh");
    session.run("run greet scripts/nothing.sh");
    session.run_json("read-properties .agents/skills/git-workflow", "");
    session.run("read-properties nothing");
    session.run_text("to-prompt .agents/skills/deploy .agents/skills/compte-rendu");
    session.run_text("to-prompt nothing");
}

pub(super) fn stats(session: &mut Session) {
    session.run("stats");
    session.copy_examples("~/.claude/skills");
    crate::stats::write_a_month(&session.sandbox);
    session.run("stats");
    session.run("stats --project nowhere");
}

pub(super) fn switch(session: &mut Session) {
    session.copy_examples(".agents/skills");
    session.sandbox.write("~/.codex/config.toml", "model = \"m\"\n");
    session.run("disable deploy --dry-run");
    session.run("disable deploy");
    session.run("show deploy");
    session.run("disable nothing");
    session.run("enable deploy");
    session.run("enable deploy");
    session.run("enable nothing");
}

pub(super) fn connect(session: &mut Session) {
    session.run("connect claude-code --dry-run");
    session.run(&format!("connect {AGENTS} --mcp --hide-list"));
    session.run("connect codex --project");
    session.run(&format!("disconnect {AGENTS}"));
    session.sandbox.write("~/.claude/settings.json", "{");
    session.run("connect claude-code");
    session.run("disconnect claude-code");
    session.run("connect nobody");
}

pub(super) fn doctor(session: &mut Session) {
    const ALL: &str = "-a codex -a claude-code -a gemini-cli -a opencode";
    session.copy_examples(".agents/skills");
    add_broken_skill(session);
    session.run(&format!("doctor {ALL}"));
    session.sandbox.ok(&["connect", "codex"]);
    session.run("doctor release-notes -a codex");
    session.run("doctor nothing -a codex");
    session.sandbox.ok(&["connect", "claude-code"]);
    session.run("doctor release-notes -a claude-code --fix");
}

pub(super) fn shell(session: &mut Session) {
    session.run_text("man pages");
    session.run_text("man");
    session.run_text("completions nothing");
}
