mod conversation;
mod loading;
mod log;
mod note;
mod rewind;
mod transcripts;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const DESCRIPTION: &str = "Calibrates a zymurgy hydrometer for wort. Use when brewing.";
const REQUEST: &str = "Please calibrate the zymurgy hydrometer for this wort";
const LIBRARY: &str = "~/.local/share/savoir/library";
/// A root that Claude Code lists.
const LISTED: &str = "~/.claude/skills";
const LIKELY: &str = "- zymurgy [most likely";

fn send(sandbox: &Sandbox, agent: &str, mut event: Value) -> String {
    event["cwd"] = json!(sandbox.project);
    let ran =
        Ran::of(&mut sandbox.command(&["hook", "--agent", agent]), &event.to_string()).exits(0);
    assert!(ran.stdout.len() < 10_000);
    if ran.stdout.is_empty() {
        ran.stdout
    } else {
        ran.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into()
    }
}

fn prompt(sandbox: &Sandbox, agent: &str, prompt: &str) -> String {
    send(sandbox, agent, json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}))
}

/// Plays Claude Code in one session: it sends the events, and keeps the transcript.
struct Session {
    sandbox: Sandbox,
    transcript: String,
}

impl Session {
    /// With `zymurgy` in this root.
    fn with_skill_in(root: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.skill(&format!("{root}/zymurgy"), DESCRIPTION);
        Self { sandbox, transcript: String::new() }
    }

    fn send(&self, mut event: Value) -> String {
        event["session_id"] = json!("../a");
        event["transcript_path"] = json!(self.sandbox.path("~/transcript.jsonl"));
        send(&self.sandbox, "claude", event)
    }

    fn start(&self, source: &str) -> String {
        self.send(json!({"hook_event_name": "SessionStart", "source": source}))
    }

    /// One whole exchange.
    fn prompt(&mut self, prompt: &str) -> String {
        let added = self.send(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
        self.record(json!({"type": "user", "message": {"content": prompt}}));
        self.reply("Done.");
        added
    }

    fn chat(&mut self, prompts: usize) {
        for _ in 0..prompts {
            assert_eq!(self.prompt("thanks"), "");
        }
    }

    fn reply(&mut self, text: &str) {
        let content = json!([{"type": "text", "text": text}]);
        self.record(json!({"type": "assistant", "message": {"content": content}}));
    }

    fn call(&mut self, tool: &str, input: Value) {
        let content = json!([{"type": "tool_use", "id": "call", "name": tool, "input": input}]);
        self.record(json!({"type": "assistant", "message": {"content": content}}));
    }

    fn result(&mut self, text: &str, is_error: bool) {
        let content = json!([
            {"type": "tool_result", "tool_use_id": "call", "content": text, "is_error": is_error},
        ]);
        self.record(json!({"type": "user", "message": {"content": content}}));
    }

    fn record_compaction(&mut self) {
        self.record(json!({"type": "system", "subtype": "compact_boundary"}));
    }

    fn record(&mut self, row: Value) {
        self.transcript += &format!("{row}\n");
        self.sandbox.write("~/transcript.jsonl", &self.transcript);
    }
}

#[test]
fn a_body_is_injected_only_for_a_personal_skill_that_the_client_cannot_see() {
    for (root, agent, expected) in [
        ("~/.claude", "claude", "(load it with the Skill tool)\n</available_skills>"),
        ("~/.agents", "codex", "zymurgy/SKILL.md)\n</available_skills>"),
        (".agents", "claude", "zymurgy/SKILL.md)\n</available_skills>"),
        ("~/.agents", "claude", "</skill_content>"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.skill(&format!("{root}/skills/zymurgy"), DESCRIPTION);
        let text = prompt(&sandbox, agent, REQUEST);
        assert!(text.contains("[most likely") && text.ends_with(expected), "{text}");
        assert_eq!(text.contains("(its instructions are below)"), text.contains("Steps of"));
        assert_eq!(prompt(&sandbox, agent, "thanks, go on"), "");
    }
}

#[test]
fn a_long_body_is_left_to_load_and_a_long_log_drowns_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "~/.agents/skills/zymurgy/SKILL.md",
        format!("---\ndescription: {DESCRIPTION}\n---\n{}", "étape\n".repeat(1300)),
    );
    sandbox.skill("~/.agents/skills/queues", "Debugs a worker that opened a queue.");
    let log = "12:00:01 INFO worker opened the queue\n".repeat(20_000);
    let text = prompt(&sandbox, "claude", &format!("{log}{REQUEST}"));
    assert!(
        text.contains("zymurgy [most likely")
            && text.contains("--load zymurgy)")
            && !text.contains("étape"),
        "{text}"
    );
}

#[test]
fn the_clients_own_mentions_and_switches_are_respected() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/zymurgy", DESCRIPTION);
    assert_eq!(prompt(&sandbox, "codex", "$zymurgy now"), "");
    assert!(prompt(&sandbox, "codex", "$zymurgy: now").contains("the user asked"));
    assert!(prompt(&sandbox, "claude", "$zymurgy now").contains("Steps of zymurgy"));
    sandbox.write(".claude/settings.local.json", r#"{"skillOverrides": {"zymurgy": "off"}}"#);
    assert_eq!(prompt(&sandbox, "claude", REQUEST), "");
    assert!(prompt(&sandbox, "claude", "$zymurgy").contains("disabled in Claude Code"));
}

#[test]
fn whatever_goes_wrong_the_prompt_goes_through() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.config/savoir/config.toml", "[");
    for (flags, input) in [
        (&["--nonsense"][..], ""),
        (&["--agent", "nobody"], ""),
        (&[], "not json"),
        (&[], r#"{"prompt": "a"}"#),
    ] {
        assert_eq!(
            Ran::of(&mut sandbox.command(&[&["hook"], flags].concat()), input).exits(0).stdout,
            ""
        );
    }
    let mut waiting =
        sandbox.command(&["hook"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _never_closed = waiting.stdin.take();
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn a_skill_installed_at_both_levels_is_offered_once() {
    let sandbox = Sandbox::new();
    [".agents", "~/.agents"]
        .iter()
        .for_each(|it| sandbox.skill(&format!("{it}/skills/zymurgy"), DESCRIPTION));
    assert_eq!(prompt(&sandbox, "codex", REQUEST).matches("zymurgy/SKILL.md").count(), 1);
}
