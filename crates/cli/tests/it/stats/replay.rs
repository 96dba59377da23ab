use serde_json::json;

use super::{Chat, loads, skill, with_two_skills};
use crate::sandbox::{Ran, Sandbox};

const BOWLINE: &str = "tie a bowline knot for the sailing boat";
const VAGUE: &str = "sort out the thing for Saturday's guests";

fn hook_text(sandbox: &Sandbox, prompt: &str) -> String {
    let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}).to_string();
    let reply = Ran::of(&mut sandbox.command(&["hook", "--agent", "claude-code"]), &event).json();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into()
}

#[test]
fn prompts_are_replayed_without_the_name_and_without_teachings() {
    let sandbox = with_two_skills();
    Chat::new(&sandbox, "a", 1).prompt(BOWLINE).load("knots").save(&sandbox);
    Chat::new(&sandbox, "b", 2)
        .prompt("what is left?")
        .reply("Shall I score and bake the sourdough bread loaf?")
        .prompt("yes, do that")
        .load("bread")
        .save(&sandbox);
    Chat::new(&sandbox, "c", 3).by_hand("bread", VAGUE).save(&sandbox);
    // Routing would have had nothing to go on.
    Chat::new(&sandbox, "d", 4).by_hand("knots", "").save(&sandbox);
    sandbox.ok(&["teach", "bread", VAGUE]);

    let report = sandbox.json(&["stats"]);
    assert_eq!(report["replay"]["by_model"], json!({"loads": 2, "offered": 2}));
    assert_eq!(report["replay"]["by_user"], json!({"loads": 1, "offered": 0}));
    assert_eq!(skill(&report, "bread")["missed"], 1);
    assert_eq!(skill(&report, "knots")["missed"], 0);
}

#[test]
fn only_the_latest_loads_are_replayed() {
    let sandbox = with_two_skills();
    for number in 0..210 {
        let (prompt, day) = if number < 10 { (VAGUE, 1) } else { (BOWLINE, 2) };
        Chat::new(&sandbox, &number.to_string(), day).prompt(prompt).load("knots").save(&sandbox);
    }
    let report = sandbox.json(&["stats"]);
    assert_eq!(loads(&report), "knots 210");
    assert_eq!(report["replay"]["by_model"], json!({"loads": 200, "offered": 200}));
}

#[test]
fn the_hooks_own_words_tell_what_was_offered_and_ignored() {
    let sandbox = with_two_skills();
    sandbox.skill("~/.local/share/savoir/library/falcon", "Trains a falcon to the lure.");
    let prompts =
        ["$falcon go", BOWLINE, "bake a sourdough bread loaf", "train a falcon to the lure"];
    let texts = prompts.map(|prompt| hook_text(&sandbox, prompt));
    for day in 1..=3 {
        let mut chat = Chat::new(&sandbox, &day.to_string(), day);
        for (prompt, text) in prompts.iter().zip(&texts) {
            chat = chat.prompt(prompt).hook(text);
            if *prompt == BOWLINE && day == 3 {
                chat = chat.load("knots");
            }
        }
        chat.save(&sandbox);
    }
    let report = sandbox.json(&["stats"]);
    let falcon = skill(&report, "falcon");
    assert_eq!([&falcon["by_hook"], &falcon["by_user"], &falcon["offers"]], [3, 3, 3]);
    assert_eq!(report["replay"]["after_an_offer"], 1);
    sandbox.ok(&["stats"]).prints("Offered, and always ignored: bread (3)\n");
}

#[test]
fn a_search_is_followed_when_the_model_loads_what_it_found() {
    let sandbox = with_two_skills();
    let search = |chat: Chat, query: &str| {
        let answer = sandbox.ok(&["find", "--agent", "claude-code", query]).stdout;
        chat.call("Bash", json!({"command": format!("savoir find '{query}'")}), Ok(&answer))
    };
    let chat = search(Chat::new(&sandbox, "a", 1).prompt("go"), BOWLINE).load("knots");
    let chat = search(chat.prompt("next"), "file the taxes").load("bread");
    let refused = json!({"command": "savoir find anything"});
    chat.call("Bash", refused, Err("Permission denied")).save(&sandbox);
    let report = sandbox.json(&["stats"]);
    assert_eq!(report["searches"], json!({"count": 2, "followed": 1}));
}
