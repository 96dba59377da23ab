//! `eval` with savoir's ranker, and `overlap`. The tests with a model are in `tests/`.

use serde_json::json;

use crate::sandbox::{Sandbox, column};

const BILL: &str = "Draft an invoice with VAT for this client";

#[test]
fn a_miss_names_the_winner_and_the_words_and_a_revision_compares() {
    let sandbox = Sandbox::new();
    sandbox.skill(
        "skills/billing",
        "Drafts an invoice with VAT for a client. Use when a client is billed.",
    );
    sandbox.skill("~/.agents/skills/billing", "Drafts an invoice with VAT for a client.");
    sandbox.skill(
        "~/.agents/skills/quotes",
        "Drafts a quote with prices and discounts for a prospect.",
    );
    let cases = json!([
        {"query": BILL, "should_trigger": true},
        {"query": "Tune my <piano>\u{1}", "should_trigger": false},
    ]);
    sandbox.write("skills/billing/evals/eval_queries.json", format!("\u{feff}{cases:#}\r\n"));
    sandbox.commit(".");
    sandbox.ok(&["eval"]).prints("billing: 2 of 2 pass").says("not a model's choice");

    sandbox.skill("skills/billing", "Tunes a piano. Use for \"tune my piano\".");
    sandbox.write(
        "skills/billing/evals/evals.json",
        r#"{"evals": [{"id": 1, "prompt": "Draft a quote with discounts"}]}"#,
    );
    let ran = sandbox
        .run(&["eval", "skills/billing", "--against", "HEAD", "--junit", "out/junit.xml"])
        .exits(1);
    ran.prints("0 of 3 pass (2 under-triggering, 1 over-triggering); 2 at HEAD")
        .prints("a regression")
        .prints("`quotes` won")
        .prints("to blame: piano, tune");
    let junit = sandbox.read("out/junit.xml");
    assert!(
        junit.contains("failures=\"3\"")
            && junit.contains("&lt;piano&gt;")
            && !junit.contains('\u{1}'),
        "{junit}"
    );
    let missing = &sandbox.json(&["eval"])["skills"][0]["cases"][0]["missing_words"];
    assert!(missing.as_array().unwrap().contains(&json!("invoice")), "{missing}");
    sandbox.ok(&["eval", "--threshold", "0"]);
    sandbox.write("skills/billing/evals/evals.json", "{");
    sandbox.run(&["eval"]).exits(2).says("evals.json");
}

fn billing_with(sandbox: &Sandbox, file: &str, positives: &[&str], negatives: &[&str]) {
    sandbox.skill("skills/billing", "Drafts an invoice with VAT for a client.");
    let cases = json!({"should_trigger": positives, "should_not_trigger": negatives});
    sandbox.write(&format!("skills/billing/{file}"), format!("\u{feff}{cases:#}\r\n"));
}

#[test]
fn a_skill_passes_among_the_few_that_a_search_shows() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/invoicer", "Drafts client invoices, with their VAT.");
    billing_with(&sandbox, "evals/trigger-eval.json", &[BILL, "$billing March"], &["An invoice"]);
    sandbox.ok(&["eval"]).prints("billing: 3 of 3 pass").prints("as the first pick for");
    sandbox.run(&["eval", "--unasked"]).exits(1).prints("2 of 3 pass").says("load unasked");
}

#[test]
fn negative_requests_cannot_carry_a_skill_that_never_triggers() {
    let sandbox = Sandbox::new();
    let others = ["Tune a piano", "Book a flight", "Plant roses", "Bake bread"];
    billing_with(&sandbox, "eval_set.json", &["Chase the overdue payment"], &others);
    sandbox.run(&["eval"]).exits(1).prints("4 of 5 pass").prints("triggers for 0 of 1");
}

#[test]
fn held_out_misses_count_and_give_no_words_to_paste() {
    let sandbox = Sandbox::new();
    let misses = ["Tune a piano", "Book a flight", "Plant roses", "Bake bread", "Feed cats"];
    billing_with(&sandbox, "evals/eval_queries.json", &misses, &[]);
    let ran = sandbox.run(&["eval"]).exits(1).prints("shown: 0 of 3; held out: 0 of 2");
    assert_eq!(misses.iter().filter(|miss| ran.stdout.contains(**miss)).count(), 3);
    for case in sandbox.json(&["eval"])["skills"][0]["cases"].as_array().unwrap() {
        assert_eq!(case["held_out"] == true, case["missing_words"] == json!([]), "{case}");
    }
    let ran = sandbox.run(&["eval", "--hold-out", "0"]);
    assert!(misses.iter().all(|miss| ran.stdout.contains(miss)));
}

#[test]
fn a_description_that_quotes_a_test_gets_a_warning() {
    let sandbox = Sandbox::new();
    billing_with(&sandbox, "evals/eval_queries.json", &[BILL], &[]);
    assert!(!sandbox.ok(&["eval"]).stderr.contains("copies"));
    sandbox.skill("skills/billing", &format!("Bills. Use for « {BILL} »."));
    sandbox.ok(&["eval"]).says("`billing` copies 1 of its requests");
}

#[test]
fn a_bad_file_fails_its_own_skill_and_no_other() {
    let sandbox = Sandbox::new();
    billing_with(&sandbox, "evals/eval_queries.json", &[BILL], &["Tune a piano"]);
    let outputs = json!({"evals": [
        {"prompt": BILL},
        {"prompt": "Tune a piano"},
        {"prompt": "Book a flight", "should_trigger": false},
    ]});
    sandbox.write("skills/billing/evals/evals.json", outputs.to_string());
    sandbox.write("skills/untested/SKILL.md", "no frontmatter");
    sandbox.ok(&["eval"]).prints("billing: 3 of 3 pass");

    sandbox.skill("skills/broken", "Demonstrates.");
    sandbox.write("skills/broken/evals/trigger-evals.json", "[{");
    let ran = sandbox.run(&["eval", "--threshold", "0", "--junit", "junit.xml"]).exits(1);
    ran.prints("billing: 3 of 3 pass").prints("broken: fails").says("trigger-evals.json");
    assert!(sandbox.read("junit.xml").contains("errors=\"1\""));
    assert_eq!(sandbox.json(&["eval"])["failing"], json!(["skills/broken"]));
}

#[test]
fn overlap_finds_a_pair_and_a_broad_skill_and_spares_the_rest() {
    let sandbox = Sandbox::new();
    for (name, description) in [
        ("billing", "Drafts invoices with VAT for clients."),
        ("invoicer", "Drafts client invoices, VAT included."),
        ("piano", "Tunes piano strings."),
        ("docker", "Builds Docker images."),
        ("tests", "Writes pytest fixtures."),
        ("charts", "Plots matplotlib charts."),
        (
            "everything",
            "Helps with Docker, pytest, charts, email, calendars, travel, music and more.",
        ),
    ] {
        sandbox.skill(&format!(".agents/skills/{name}"), description);
    }
    let found = sandbox.json(&["overlap"]);
    assert_eq!(found["pairs"][0]["skills"], json!(["billing", "invoicer"]));
    assert_eq!(column(&found["broad"], "name"), ["everything"]);
    assert!(!found.to_string().contains("piano"));
    sandbox.run(&["overlap", "billing", "--check"]).exits(1).prints("vat");
}

#[test]
fn a_folder_takes_the_place_of_its_installed_and_packed_copies() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/billing", "Drafts invoices with VAT for clients.");
    sandbox.skill("skills/piano", "Tunes piano strings.");
    sandbox.ok(&["add", "./skills", "--all", "--global"]);
    sandbox.ok(&["pack", "--plugin=team"]);
    sandbox.ok(&["overlap", ".", "--check"]).says("4 skills compared: 0 competing");
}
