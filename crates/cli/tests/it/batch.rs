//! `--batch`, as a program that keeps it running uses it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[test]
fn a_batch_gives_back_each_id_and_sees_an_edit() {
    let sandbox = Sandbox::new();
    for (command, key) in [("match", "matches"), ("context", "activated")] {
        sandbox.skill(".agents/skills/helper", "Bakes sourdough bread.");
        let mut batch = sandbox.command(&[command, "--batch"]);
        batch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = batch.spawn().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut ask = |line: Value| -> Value {
            writeln!(child.stdin.as_mut().unwrap(), "{line}").unwrap();
            serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap()
        };
        let request = json!({"id": {"row": 7}, "query": "tie a bowline knot to rig the boat"});
        let before = ask(request.clone());
        assert_eq!((&before["id"], &before[key]), (&request["id"], &json!([])));
        sandbox.skill(".agents/skills/helper", "Ties a bowline knot. Use to rig a boat.");
        assert_eq!(ask(request)[key][0]["name"], "helper");
        assert_eq!(ask(json!({"id": "no query"}))["id"], "no query");
        assert!(ask(json!({"query": "no id"})).get("id").is_none());
        assert_eq!(child.wait().unwrap().code(), Some(2));
    }
}
