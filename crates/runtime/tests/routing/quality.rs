//! Fails when the ranker gets worse. Each test allows a few misses of 51, which a new fit may move.

use savoir_runtime::{Message, Runtime, Turn};

use crate::{Library, offered};

/// The requests that fail `is_right`, which is given each with the name of its skill.
fn misses(is_right: impl Fn(&Runtime, &str, &str) -> bool) -> Vec<String> {
    let library = Library::read();
    let (_root, runtime) = library.load();
    let mut misses = Vec::new();
    for skill in &library.skills {
        let wrong = skill.requests.iter().filter(|it| !is_right(&runtime, it, &skill.name));
        misses.extend(wrong.cloned());
    }
    misses
}

#[test]
fn the_needed_skill_ranks_first() {
    let misses = misses(|runtime, request, name| {
        runtime.rank(request, 1).matches.first().is_some_and(|best| best.skill.name() == name)
    });
    assert!(misses.len() <= 2, "{misses:#?}");
}

#[test]
fn the_needed_skill_is_offered() {
    let misses =
        misses(|runtime, request, name| offered(runtime, Turn::new(request)).contains(&name));
    assert!(misses.len() <= 5, "{misses:#?}");
}

#[test]
fn no_other_skill_is_offered() {
    let misses = misses(|runtime, request, name| {
        offered(runtime, Turn::new(request)).iter().all(|offered| *offered == name)
    });
    assert!(misses.len() <= 3, "{misses:#?}");
}

#[test]
fn a_remark_gets_nothing() {
    let library = Library::read();
    let (_root, runtime) = library.load();
    let earlier = [
        Message::user("tidy the totals page"),
        Message::assistant("I moved the query into its own function, and the tests pass."),
    ];
    for remark in &library.remarks {
        let routing = runtime.route(&Turn::new(remark).after(&earlier));
        assert!(routing.offers.is_empty() && !routing.is_worth_a_search, "{remark}: {routing:?}");
    }
}

#[test]
fn among_a_handful_of_skills_one_shared_word_is_not_enough() {
    let mut library = Library::read();
    library.skills.truncate(3);
    let (_root, runtime) = library.load();
    for request in [
        "write a script to rename all my photos",
        "help me write a cover letter for a nursing job",
        "add a description field to the user model and run the migration",
        "écris une fonction qui trie une liste de clients",
    ] {
        assert!(offered(&runtime, Turn::new(request)).is_empty(), "{request}");
    }
}
