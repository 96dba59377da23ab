use std::thread;
use std::time::Duration;

use crate::sandbox::{Ran, Sandbox, column};

/// `scope:name` of each skill that the test wrote.
fn listed(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let pairs = column(&json["skills"], "scope").into_iter().zip(column(&json["skills"], "name"));
    let own = pairs.filter(|(scope, _)| !["builtin", "admin"].contains(scope));
    own.map(|(scope, name)| format!("{scope}:{name}")).collect()
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn every_root_is_searched_up_to_the_git_root_and_no_further() {
    let sandbox = Sandbox::new();
    sandbox.write(".git", "gitdir: elsewhere");
    sandbox.write("~/.config/savoir/config.toml", "libraries = ['~/library']");
    for folder in [
        "api/.agents/skills/near",
        ".agents/skills/web/css/nested",
        ".claude/skills/twin",
        "~/.agents/skills/twin",
        "~/.claude/skills/personal",
        "~/library/shelved",
        "~/.codex/skills/legacy",
        "../.agents/skills/above",
        "../away",
    ] {
        sandbox.skill(folder, &format!("Does a thing in {folder}."));
    }
    sandbox.link(".agents/skills/away", sandbox.path("../away"));
    sandbox.link(".agents/skills/web/loop", "..");
    sandbox.link(".claude/skills/nested", "../../.agents/skills/web/css/nested");
    let ran = Ran::of(sandbox.command(&["list", "--json"]).current_dir(sandbox.path("api")), "");
    let expected = [
        "project:near",
        "project:away",
        "project:nested",
        "project:twin",
        "user:twin",
        "user:personal",
        "library:shelved",
    ];
    assert_eq!(listed(&ran), expected);
    sandbox.run(&["show", "twin"]).exits(2).says("`project:twin`, `user:twin`");
    sandbox.ok(&["show", "user:twin"]).prints("chez Zoé");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix tools")]
fn a_bad_skill_is_reported_and_hides_no_other() {
    let sandbox = Sandbox::new();
    sandbox.skill("s/good", "Works.");
    sandbox.skill("s/latin/inner", "Works too.");
    sandbox.write("s/latin/SKILL.md", b"---\ndescription: \xe9t\xe9\n---");
    sandbox.write("s/huge/SKILL.md", vec![b'a'; 3 << 20]);
    sandbox.write("s/pipe/other", "");
    Ran::of(sandbox.program("mkfifo").arg("s/pipe/SKILL.md"), "").exits(0);
    let ran = sandbox.ok(&["list", "--json", "--skills-dir", "s"]);
    assert_eq!(listed(&ran), ["project:good", "project:inner"]);
    ran.prints("limit of 2 MiB").prints("not valid UTF-8").prints("not a regular file");
    sandbox.run(&["show", "latin", "--skills-dir", "s"]).exits(2).says("did not load");
    sandbox.run(&["list", "--skills-dir", "nowhere"]).exits(2).says("hint: check the path");
}

#[test]
fn an_edit_shows_in_the_very_next_call() {
    let sandbox = Sandbox::new();
    for round in 0..12 {
        sandbox.skill("s/a", &format!("Version {round:02}."));
        thread::sleep(Duration::from_millis(round % 2 * 30));
        sandbox.ok(&["catalog", "--skills-dir", "s"]).prints(&format!("Version {round:02}."));
    }
    std::fs::remove_dir_all(sandbox.path("s/a")).unwrap();
    assert_eq!(sandbox.ok(&["catalog", "--skills-dir", "s"]).stdout, "");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix tools")]
fn the_state_of_the_cache_never_changes_the_answer() {
    let sandbox = Sandbox::new();
    (0..40).for_each(|n| {
        sandbox.skill(&format!(".agents/skills/s{n}"), &format!("Handles topic{} files.", n % 7))
    });
    thread::sleep(Duration::from_millis(50));
    let answer = || sandbox.ok(&["context", "topic3 files"]).stdout;
    let answers: Vec<String> = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(answer)).map(|it| it.join().unwrap()).into()
    });
    assert!(answers.iter().all(|it| *it == answers[0]));

    let damage =
        "find \"$HOME/.cache/savoir/index\" -type f -name '[0-3]' -print -exec truncate -s 99 {} +";
    Ran::of(sandbox.program("sh").args(["-c", damage]), "").prints("index");
    assert_eq!(answer(), answers[0]);
    std::fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    sandbox.write("~/.cache", "a file, so that nothing can be written below it");
    assert_eq!(answer(), answers[0]);
    sandbox.run(&["index"]).exits(2).says("cannot write");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_working_folder_linked_among_personal_skills_is_live() {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/draft", "First try.");
    sandbox.link("~/.claude/skills/draft", sandbox.path("skills/draft"));
    sandbox.ok(&["catalog"]).prints("draft: First try.");
    sandbox.skill("skills/draft", "Second try.");
    sandbox.ok(&["list", "--agent", "claude-code", "--json"]).prints("Second try.");
}
