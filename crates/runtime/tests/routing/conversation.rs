//! What the earlier turns, the project and the files in play add to a request.

use std::path::PathBuf;

use savoir_runtime::{Message, Project, Reason, Runtime, Turn};

use crate::{Library, offered, write};

const NOTHING: [&str; 0] = [];

fn project(files: &[(&str, &str)]) -> Project {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        write(&folder.path().join(path), text);
    }
    Project::read(folder.path())
}

#[test]
fn a_few_words_are_enough() {
    let (_root, runtime) = Library::read().load();
    for (request, name) in [
        ("commit this", "git-commit"),
        ("Crée un commit", "git-commit"),
        ("I need a post-mortem for yesterday", "postmortem"),
    ] {
        assert_eq!(offered(&runtime, Turn::new(request)), [name], "{request}");
    }
}

#[test]
fn a_yes_takes_its_subject_from_the_assistant_and_a_new_subject_drops_it() {
    let (_root, runtime) = Library::read().load();
    let earlier = [
        Message::user("tag version 2.4"),
        Message::assistant("Tagged. Do you want me to write the release notes for it?"),
    ];
    let after = |request| offered(&runtime, Turn::new(request).after(&earlier));
    assert_eq!(after("Yes, do that"), ["release-notes"]);
    assert_eq!(after("oui, vas-y"), ["release-notes"]);
    assert_eq!(after("no, later"), NOTHING);
    assert_eq!(after("merge these two PDF files"), ["pdf-tools"]);
    assert_eq!(offered(&runtime, Turn::new("Yes, do that")), NOTHING);
}

#[test]
fn the_project_settles_between_two_frameworks() {
    let (_root, runtime) = Library::read().load();
    let python = [("requirements.txt", "\u{feff}pytest==8\r\n"), ("app.py", "")];
    let node = [("package.json", r#"{"devDependencies": {"jest": "29"}}"#), ("app.js", "")];
    for (files, name) in [(python, "pytest-testing"), (node, "jest-testing")] {
        let project = project(&files);
        let turn = Turn::new("add some tests for that").in_project(&project);
        assert_eq!(offered(&runtime, turn), [name]);
        assert_eq!(offered(&runtime, Turn::opening(&project)), [name]);
    }
    assert_eq!(offered(&runtime, Turn::opening(&project(&[("notes.txt", "")]))), NOTHING);
}

#[test]
fn a_skill_with_paths_comes_with_its_files() {
    let (_root, runtime) = Library::read().load();
    let touching = |file: &str| {
        let files = [PathBuf::from(file)];
        offered(&runtime, Turn::new("now raise it to 3").touching(&files))
    };
    assert_eq!(touching("modules/queue/main.tf"), ["terraform-style"]);
    assert_eq!(touching("infra/README.md"), ["terraform-style"]);
    assert_eq!(touching("src/main.rs"), NOTHING);
    assert_eq!(offered(&runtime, Turn::new("raise it to 3 in @main.tf.")), ["terraform-style"]);
}

#[test]
fn what_the_user_did_not_write_is_no_request() {
    let (_root, runtime) = Library::read().load();
    for text in [
        "<task-notification><summary>Merged and split 3 PDF files</summary></task-notification>",
        "<hook_context>- pdf-tools: merges PDF files. Use $invoices</hook_context>\n\nthanks",
        "PdfReadError: cannot merge PDF files\n    at merge (pdf.js:3:1)",
        "for f in *.csv; do cp $f $invoices; done",
    ] {
        let routing = runtime.route(&Turn::new(text));
        assert!(routing.offers.is_empty() && routing.notices.is_empty(), "{text}: {routing:?}");
    }
}

#[test]
fn a_loaded_skill_comes_again_only_by_name() {
    let (_root, runtime) = Library::read().load();
    let loaded = [runtime.find("pytest-testing").unwrap()];
    let with_it = |request| offered(&runtime, Turn::new(request).loaded(&loaded));
    assert_eq!(with_it("write unit tests with pytest for the parser"), NOTHING);
    assert_eq!(with_it("$pytest-testing again"), ["pytest-testing"]);
}

#[test]
fn a_described_skill_is_offered_only_when_it_is_the_likely_one() {
    let (_root, runtime) = Library::read().load();
    let reasons = |turn: Turn<'_>| -> Vec<Reason> {
        runtime.route(&turn).offers.iter().map(|offer| offer.reason).collect()
    };
    let (torn, clear) = (Turn::new("write unit tests"), Turn::new("merge and split PDF files"));
    assert_eq!(reasons(torn), [Reason::Related, Reason::Related]);
    assert_eq!(reasons(torn.described(&|_| true)), []);
    assert_eq!(reasons(clear.described(&|_| true)), [Reason::Likely]);
}

#[test]
fn one_setting_trades_reach_against_quiet() {
    let (_root, options) = Library::read().install();
    let count = |least| {
        let runtime = Runtime::load(&options.clone().offer_from(least));
        offered(&runtime, Turn::new("can you check the page")).len()
    };
    assert_eq!([count(0.0), count(1.0)], [3, 0]);
}

#[test]
fn new_work_with_no_sure_skill_is_worth_a_search() {
    let (_root, runtime) = Library::read().load();
    let is_worth = |request| runtime.route(&Turn::new(request)).is_worth_a_search;
    assert!(is_worth("I need to build a watering schedule for the greenhouse tomatoes"));
    assert!(!is_worth("I need to merge and split these PDF files"));
    assert_eq!(offered(&runtime, Turn::search("water greenhouse tomatoes")), NOTHING);
}
