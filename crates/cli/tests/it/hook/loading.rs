//! The way that an offer gives to a skill and to its files.

use serde_json::json;

use super::{DESCRIPTION, LIBRARY, LISTED, REQUEST, prompt};
use crate::sandbox::Sandbox;

const CODE: &str = "Run `sort <in >out`.";
const BY_COMMAND: &str = "--load zymurgy --file PATH";

fn with_skill(folder: &str, header: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = format!("---\nname: zymurgy\ndescription: {DESCRIPTION}\n{header}---\n{body}\n");
    sandbox.write(&format!("{folder}/zymurgy/SKILL.md"), text);
    sandbox.write(&format!("{folder}/zymurgy/table.md"), "1.040");
    sandbox
}

#[test]
fn the_way_to_a_file_is_told_only_where_the_agent_would_ask() {
    for (agent, root, is_told_before_connect, is_told_after) in [
        ("codex", LIBRARY, false, false),
        ("claude", LIBRARY, true, false),
        ("claude", LISTED, true, false),
        ("claude", ".claude/skills", false, false),
        ("gemini", LIBRARY, true, true),
        ("gemini", "~/.agents/skills", false, false),
        ("opencode", LIBRARY, true, true),
        ("opencode", LISTED, false, false),
    ] {
        let sandbox = with_skill(root, "", "Go.");
        for is_told in [is_told_before_connect, is_told_after] {
            let offer = prompt(&sandbox, agent, REQUEST);
            assert!(offer.contains("zymurgy [most likely"), "{agent}: {offer}");
            assert_eq!(offer.contains(BY_COMMAND), is_told, "{agent}, {root}: {offer}");
            sandbox.ok(&["connect", agent]);
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_link_that_leaves_the_permitted_folders_gets_savoirs_way() {
    for (target, is_told) in [("~/.agents/skills", false), ("~/dotfiles", true)] {
        let sandbox = with_skill(target, "", "Go.");
        sandbox.link(&format!("{LISTED}/zymurgy"), sandbox.path(&format!("{target}/zymurgy")));
        sandbox.ok(&["connect", "claude"]);
        let offer = prompt(&sandbox, "claude", REQUEST);
        assert!(offer.contains("load it with the Skill tool"), "{offer}");
        assert_eq!(offer.contains(BY_COMMAND), is_told, "{offer}");

        sandbox.ok(&["connect", "claude", "--mcp"]);
        assert_eq!(prompt(&sandbox, "claude", REQUEST).contains("read_skill_resource"), is_told);
    }
}

#[test]
fn a_projects_skill_above_the_working_folder_is_loaded_by_command() {
    let sandbox = with_skill(".agents/skills", "", "Go.");
    sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
    sandbox.write("web/index.html", "");
    let event = json!({"prompt": REQUEST, "cwd": sandbox.path("web")}).to_string();
    crate::sandbox::Ran::of(&mut sandbox.command(&["hook", "--agent", "claude"]), &event)
        .prints("--load zymurgy)");
}

#[test]
fn code_is_not_put_where_the_agent_escapes_it() {
    let sandbox = with_skill(LIBRARY, "", CODE);
    assert!(prompt(&sandbox, "claude", REQUEST).contains(CODE));
    for request in [REQUEST, "$zymurgy now"] {
        let offer = prompt(&sandbox, "gemini", request);
        assert!(offer.contains("--load zymurgy)") && !offer.contains("sort"), "{offer}");
    }
    assert!(prompt(&with_skill(LIBRARY, "", "Go on."), "gemini", REQUEST).contains("Go on."));
}

#[test]
fn a_manual_only_skill_has_no_other_way_and_comes_with_a_warning() {
    let sandbox = with_skill(LIBRARY, "disable-model-invocation: true\n", CODE);
    let offer = prompt(&sandbox, "gemini", "$zymurgy now");
    assert!(offer.contains(CODE) && offer.contains("&lt; and &gt; stand for"), "{offer}");
    assert!(!prompt(&sandbox, "claude", "$zymurgy now").contains("stand for"));
}
