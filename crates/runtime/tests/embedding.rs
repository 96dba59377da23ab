//! The library as an agent of someone else's uses it.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use savoir_runtime::{Budget, Error, ErrorKind, Options, Runtime, Scope, Trigger, Turn, Watcher};
use tempfile::TempDir;

fn add(root: &TempDir, name: &str) {
    fs::create_dir(root.path().join(name)).unwrap();
    let text =
        format!("---\nname: {name}\ndescription: Handles {name} and nothing else.\n---\nSteps");
    fs::write(root.path().join(name).join("SKILL.md"), text).unwrap();
}

fn skills(names: &[&str]) -> (TempDir, Options) {
    let root = tempfile::tempdir().unwrap();
    names.iter().for_each(|name| add(&root, name));
    let options = Options::new().root(root.path(), Scope::User);
    (root, options)
}

#[test]
fn the_model_hears_of_the_embedders_tools_and_never_of_the_command() {
    let (_root, options) =
        skills(&["invoices", "quotes", "letters", "minutes", "reports", "slides"]);
    let mut runtime =
        Runtime::load(&options.load_tool("use_skill").search_hint("Call find_skill."));
    let catalog = runtime.catalog(Budget::characters(320)).text;
    assert!(
        catalog.contains("call use_skill") && catalog.contains("omitted. Call find_skill."),
        "{catalog}"
    );
    let errors = [
        runtime.find("nothing").unwrap_err(),
        runtime.find("quotes").unwrap().read("a").unwrap_err(),
    ];
    assert!(errors.iter().all(|it| it.hint().is_some_and(|hint| !hint.contains("savoir"))));

    runtime.offer_only(|skill| skill.name() == "quotes");
    assert_eq!(
        runtime.context("invoices", Budget::default()).catalog.listed,
        [runtime.find("quotes").unwrap()]
    );
}

#[test]
fn a_model_reads_by_pages_and_never_a_secret() {
    let (root, options) = skills(&["a"]);
    fs::write(root.path().join("a/.env"), "KEY=1").unwrap();
    fs::write(root.path().join("a/long.md"), "é".repeat(32_768) + "end").unwrap();
    let runtime = Runtime::load(&options);
    let skill = runtime.find("a").unwrap();
    assert!(skill.read_page("long.md", 0).unwrap().ends_with("offset 65536.]"));
    assert_eq!(skill.read_page("long.md", 65_536).unwrap(), "end");
    assert_eq!(skill.read(".env").unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(skill.read(".").unwrap_err().kind(), ErrorKind::Invalid);
}

#[cfg(unix)]
#[test]
fn a_script_gets_the_environment_that_it_is_given() {
    let (root, options) = skills(&["a"]);
    fs::write(root.path().join("a/say"), "#!/bin/sh\necho \"$OWN/$CARGO_PKG_NAME\"").unwrap();
    let (runtime, mut how) =
        (Runtime::load(&options), savoir_runtime::ScriptOptions::new(root.path()));
    how.environment = Some(vec![("OWN".into(), "mine".into())]);
    let skill = runtime.find("a").unwrap();
    assert_eq!(skill.run("say", &[], &how).unwrap().stdout, b"mine/\n");
    how.cwd.push("gone");
    assert!(skill.run("say", &[], &how).unwrap_err().to_string().contains("gone"));
}

#[test]
fn a_watcher_follows_the_skills_while_its_settings_are_broken() {
    let ((root, options), is_broken) = (skills(&["a"]), Arc::new(AtomicBool::new(false)));
    let fails = Arc::clone(&is_broken);
    let read = move || {
        if fails.load(Ordering::Relaxed) { Err(Error::invalid("bad")) } else { Ok(options.clone()) }
    };
    let watcher = Watcher::new(read).unwrap();
    is_broken.store(true, Ordering::Relaxed);
    add(&root, "b");
    assert!(watcher.current().find("b").is_ok());
}

#[test]
fn a_model_gets_no_skill_that_is_manual_only_or_withheld() {
    let (root, options) = skills(&["invoices", "quotes"]);
    let manual = "---\ndescription: Ships.\ndisable-model-invocation: true\n---\nSteps";
    fs::create_dir(root.path().join("ship")).unwrap();
    fs::write(root.path().join("ship/SKILL.md"), manual).unwrap();
    let mut runtime = Runtime::load(&options);
    runtime.withhold("my settings", |skill| skill.name() == "quotes");

    for (name, trigger, refusal) in [
        ("invoices", Trigger::Model, None),
        ("ship", Trigger::Explicit, None),
        ("ship", Trigger::Model, Some(ErrorKind::Refused)),
        ("ship", Trigger::Implicit, Some(ErrorKind::Refused)),
        ("quotes", Trigger::Explicit, Some(ErrorKind::Disabled)),
    ] {
        let loaded = runtime.activate(runtime.find(name).unwrap(), trigger);
        assert_eq!(loaded.err().map(|error| error.kind()), refusal, "{name} {trigger:?}");
    }
    let routing = runtime.route(&Turn::new("$quotes handles invoices"));
    assert!(routing.offers.is_empty() && routing.ranking.fired.is_none());
    assert_eq!(routing.notices, ["`quotes` is disabled in my settings"]);
}

#[test]
fn the_frontmatter_and_the_version_are_read_as_written() {
    let (root, options) = skills(&["a"]);
    let text = "---\ndescription: A.\ntags: [x]\nmetadata:\n  version: 2.10\n---\n";
    fs::write(root.path().join("a/SKILL.md"), text).unwrap();
    let runtime = Runtime::load(&options);
    let skill = runtime.find("a").unwrap();
    assert_eq!(skill.version().unwrap().as_deref(), Some("2.10"));
    assert_eq!(skill.frontmatter().unwrap()["tags"][0], "x");
}
