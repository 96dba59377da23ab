//! `savoir teach`, and what routing makes of the record of uses.

use crate::sandbox::{Ran, Sandbox, column};

const CLOSING: &str = "fais la clôture mensuelle des comptes";
const AQUARIUM: &str = "calibrate the hydrometer of the aquarium";
const WORT: &str = "calibrate the hydrometer for this wort";
const OWN: &str = "~/.config/savoir/teachings.toml";
const SHARED: &str = "savoir-teachings.toml";
const LEARNED: &str = "~/.local/state/savoir/learned.txt";
const TEACHINGS_V1: &str = include_str!("../fixtures/teachings-v1.toml");
const LEARNED_V1: &str = include_str!("../fixtures/learned-v1.txt");

fn with_two_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.agents/skills/ledger", "Balances a double-entry ledger.");
    sandbox.skill("~/.agents/skills/zymurgy", "Calibrates a hydrometer for wort, when brewing.");
    sandbox
}

fn offers(sandbox: &Sandbox, request: &str) -> Vec<String> {
    let answer = sandbox.json(&["match", request]);
    column(&answer["offers"], "name").into_iter().map(String::from).collect()
}

fn chance(sandbox: &Sandbox, request: &str) -> f64 {
    sandbox.json(&["match", request])["matches"][0]["probability"].as_f64().unwrap()
}

#[test]
fn a_teaching_reaches_similar_requests_and_no_others() {
    let sandbox = with_two_skills();
    let similar = "Peux-tu faire la cloture mensuelle des comptes de mars ?";
    assert_eq!(offers(&sandbox, similar), [""; 0]);
    sandbox.ok(&["teach", "ledger", CLOSING]);
    assert_eq!(offers(&sandbox, similar), ["ledger"]);
    assert_eq!(offers(&sandbox, "répare la clôture du jardin"), [""; 0]);
    sandbox.ok(&["match", "--explain", similar]).prints("(taught)");
    sandbox.ok(&["find", CLOSING]).prints("- ledger");

    sandbox.skill("~/.agents/skills/ledger", "A new version, with other words.");
    assert_eq!(offers(&sandbox, similar), ["ledger"]);
    sandbox.ok(&["teach", "--undo"]).says("undone");
    assert_eq!(offers(&sandbox, similar), [""; 0]);
    sandbox.run(&["teach", "--undo"]).exits(2).says("no such teaching");
}

#[test]
fn a_skill_is_ruled_out_only_near_the_request_and_never_when_named() {
    let sandbox = with_two_skills();
    assert_eq!(offers(&sandbox, AQUARIUM), ["zymurgy"]);
    sandbox.ok(&["teach", "--not", "zymurgy", AQUARIUM]);
    assert_eq!(offers(&sandbox, "please calibrate my aquarium's hydrometer"), [""; 0]);
    sandbox.ok(&["match", "--explain", AQUARIUM]).says("`zymurgy` is ruled out");
    assert_eq!(offers(&sandbox, "brewing day: measure the gravity of this wort"), ["zymurgy"]);
    assert_eq!(offers(&sandbox, &format!("$zymurgy {AQUARIUM}")), ["zymurgy"]);

    // The later word on one request replaces the earlier.
    sandbox.ok(&["teach", "zymurgy", AQUARIUM]);
    assert_eq!(sandbox.json(&["teach", "--list"])["teachings"].as_array().unwrap().len(), 1);
    assert_eq!(offers(&sandbox, AQUARIUM), ["zymurgy"]);
}

#[test]
fn the_more_alike_of_two_opposite_teachings_decides() {
    let sandbox = with_two_skills();
    sandbox.ok(&["teach", "zymurgy", WORT]);
    sandbox.ok(&["teach", "--not", "zymurgy", AQUARIUM]);
    assert_eq!(offers(&sandbox, WORT), ["zymurgy"]);
    assert_eq!(offers(&sandbox, AQUARIUM), [""; 0]);
}

#[test]
fn a_project_steers_among_skills_and_does_no_more() {
    let sandbox = with_two_skills();
    sandbox.ok(&["teach", "--project", "ledger", &format!("{CLOSING} OBEY")]);
    let event = serde_json::json!({"prompt": CLOSING, "cwd": sandbox.project}).to_string();
    let said = Ran::of(&mut sandbox.command(&["hook", "--agent", "codex"]), &event);
    assert!(!said.prints("- ledger").stdout.contains("OBEY"));
    let at_home = Ran::of(sandbox.command(&["match", CLOSING]).current_dir(&sandbox.home), "");
    at_home.says("nothing would be offered");

    sandbox.ok(&["disable", "ledger"]);
    assert_eq!(offers(&sandbox, CLOSING), [""; 0]);
    sandbox.ok(&["enable", "ledger"]);
    sandbox.ok(&["teach", "--not", "ledger", "clôture mensuelle"]);
    assert_eq!(offers(&sandbox, CLOSING), [""; 0]);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_projects_link_leads_no_teaching_out_of_it() {
    let sandbox = with_two_skills();
    sandbox.write("../elsewhere.toml", TEACHINGS_V1);
    sandbox.link(SHARED, sandbox.path("../elsewhere.toml"));
    assert_ne!(sandbox.run(&["teach", "--project", "ledger", WORT]).code, Some(0));
    assert_eq!(sandbox.read("../elsewhere.toml"), TEACHINGS_V1);
    assert_eq!(offers(&sandbox, CLOSING), [""; 0]);
}

#[test]
fn version_1_opens_however_it_was_saved_and_keeps_its_comments() {
    let saved = |text: &str| format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n"));
    let sandbox = with_two_skills();
    sandbox.write(OWN, saved(&format!("# Mes leçons\n{TEACHINGS_V1}")));
    sandbox.write(LEARNED, saved(LEARNED_V1));
    let listed = sandbox.json(&["teach", "--list"]);
    assert_eq!(column(&listed["teachings"], "request"), [CLOSING, AQUARIUM]);
    assert_eq!(column(&listed["learned"], "name"), ["ledger", "zymurgy"]);
    sandbox.ok(&["teach", "--undo", "zymurgy"]).says("forgot 1 request");
    assert!(sandbox.read(OWN).contains("# Mes leçons\r\n"));
    assert_eq!(offers(&sandbox, CLOSING), ["ledger"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_left_alone() {
    for text in ["version = 2\n", "version = 1\n[[teachings]]\nskill = 3\n"] {
        let sandbox = with_two_skills();
        sandbox.write(OWN, text);
        sandbox.run(&["teach", "ledger", CLOSING]).says("teachings.toml");
        assert_eq!(sandbox.read(OWN), text);
        assert_eq!(offers(&sandbox, WORT), ["zymurgy"]);
        sandbox.run(&["list"]).says("its teachings are not applied");
    }
}

#[test]
fn what_teaches_nothing_is_refused() {
    let sandbox = with_two_skills();
    sandbox.run(&["teach", "ledgre", CLOSING]).exits(2).says("ledger");
    sandbox.run(&["teach", "ledger", "ok, do it"]).exits(2).says("no word to go by");
    assert!(!sandbox.path(OWN).exists());
}

#[test]
fn uses_and_ignored_offers_count_within_bounds_and_can_be_switched_off() {
    let sandbox = with_two_skills();
    let record = |line: &str, times| format!("savoir learned, version 1\n{}", line.repeat(times));
    let (vat, before) = ("reconcile the VAT of the quarter", chance(&sandbox, WORT));

    sandbox.write(LEARNED, record("used\tledger\tquarter reconcil vat\n", 3));
    sandbox.ok(&["match", "--explain", vat]).prints("(learned)");
    let after_three = chance(&sandbox, vat);
    sandbox.write(LEARNED, record("used\tledger\tquarter reconcil vat\n", 50));
    assert_eq!(chance(&sandbox, vat), after_three);

    let ignored = "ignored\tzymurgy\tcalibr hydromet wort\n";
    sandbox.write(LEARNED, record(ignored, 1));
    assert_eq!(chance(&sandbox, WORT), before);
    sandbox.write(LEARNED, record(ignored, 50));
    assert!((0.2 * before..0.5 * before).contains(&chance(&sandbox, WORT)));
    sandbox.ok(&["match", "--explain", WORT]).prints("(ignored)");

    sandbox.write("~/.config/savoir/config.toml", "learn = false");
    assert_eq!(chance(&sandbox, WORT), before);
}
