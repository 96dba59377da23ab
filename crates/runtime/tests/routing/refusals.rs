//! Skills that the user turns down, and uses that a description rules out.

use savoir_runtime::{Message, Turn};

use crate::{Library, offered};

const TASK: &str = "merge these two PDF files and fill the form";

#[test]
fn a_refusal_in_ordinary_words_lasts() {
    let (_root, runtime) = Library::read().load();
    assert_eq!(offered(&runtime, Turn::new(TASK)), ["pdf-tools"]);
    for refusal in [
        "skip the pdf-tools skill",
        "Don't use the PDF skill today",
        "please stop suggesting pdf-tools",
        "the pdf skill is useless here",
        "I'd rather you didn't load the pdf tools skill",
        "no more pdf-tools",
        "I'd rather do it without the pdf skill",
        "tu n'as pas besoin du skill pdf",
        "pdf-tools is overkill",
        "arrête de me proposer pdf-tools",
        "sans la compétence pdf-tools",
        "laisse tomber le skill pdf",
        "le skill pdf-tools ne sert à rien",
    ] {
        let at_once = runtime.route(&Turn::new(&format!("{refusal}. {TASK}")));
        assert!(at_once.offers.is_empty(), "{refusal}: {at_once:?}");
        assert_eq!(at_once.declined, ["pdf-tools"], "{refusal}");
        let earlier = [Message::user(refusal), Message::assistant("Understood.")];
        assert!(offered(&runtime, Turn::new(TASK).after(&earlier)).is_empty(), "{refusal}");
        assert!(offered(&runtime, Turn::new(TASK).declined(&at_once.declined)).is_empty());
    }
}

#[test]
fn other_negations_refuse_nothing() {
    let (_root, runtime) = Library::read().load();
    for request in [
        "don't forget to use the pdf-tools skill",
        "why didn't you use the pdf-tools skill?",
        "there are no invoices in that folder",
        "don't delete pdf-tools",
        "use pdf-tools to take out page 2",
        "n'oublie pas le skill pdf-tools",
        "But you didn't use the pdf skill!",
        "Tu n'as pas utilisé le skill pdf !",
        "Je ne trouve pas le skill pdf",
        "Ne fais rien sans le skill pdf",
        "Never edit these without the pdf skill",
    ] {
        assert!(runtime.route(&Turn::new(request)).declined.is_empty(), "{request}");
    }
}

#[test]
fn a_refusal_brings_no_substitute_and_only_the_user_lifts_it() {
    let (_root, runtime) = Library::read().load();
    let declined = ["pytest-testing".into()];
    let after = |turn: Turn<'_>| offered(&runtime, turn.declined(&declined));
    assert!(after(Turn::new("write unit tests with fixtures and mocks")).is_empty());
    assert!(after(Turn::search("use the pytest-testing skill")).is_empty());
    assert_eq!(after(Turn::new("fine, use the pytest-testing skill")), ["pytest-testing"]);
    assert_eq!(after(Turn::new(TASK)), ["pdf-tools"]);
}

#[test]
fn an_exclusion_wins_over_the_rest_of_a_description() {
    for exclusion in [
        "Not for MongoDB.",
        "Excludes MongoDB.",
        "Out of scope: Redis, MongoDB or Cassandra.",
        "Do not use for:\n- Redis.\n- MongoDB.",
        "Ne pas utiliser pour MongoDB.",
    ] {
        let mut library = Library::read();
        let tuning = library.skills.iter_mut().find(|it| it.name == "sql-tuning").unwrap();
        tuning.description = tuning.description.replace("Not for MongoDB.", exclusion);
        let (_root, runtime) = library.load();
        let on = |database| {
            let request = format!("This {database} query is slow, speed it up with indexes");
            offered(&runtime, Turn::new(&request))
        };
        assert_eq!(on("SQL"), ["sql-tuning"], "{exclusion}");
        assert!(on("MongoDB").is_empty(), "{exclusion}");
    }
}
