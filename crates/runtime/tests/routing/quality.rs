//! Fails when the ranker gets worse. Raise a floor when it gets better.

use savoir_runtime::{Runtime, Turn};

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
    assert!(misses.len() <= 0, "{misses:#?}");
}

#[test]
fn the_needed_skill_is_offered() {
    let misses =
        misses(|runtime, request, name| offered(runtime, Turn::new(request)).contains(&name));
    assert!(misses.len() <= 0, "{misses:#?}");
}

#[test]
fn no_other_skill_is_offered() {
    let misses = misses(|runtime, request, name| {
        offered(runtime, Turn::new(request)).iter().all(|offered| *offered == name)
    });
    assert!(misses.len() <= 0, "{misses:#?}");
}

#[test]
fn a_remark_gets_nothing() {
    let library = Library::read();
    let (_root, runtime) = library.load();
    for remark in &library.remarks {
        let routing = runtime.route(&Turn::new(remark));
        assert!(routing.offers.is_empty() && !routing.is_worth_a_search, "{remark}: {routing:?}");
    }
}
