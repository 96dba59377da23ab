//! A project's switches hold in it alone, and never bring back what the user disabled.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::picking::{enabled, with_skills};
use crate::sandbox::{Ran, Sandbox};

const FILE: &str = "savoir-switches.toml";
const FIXTURE: &str = include_str!("../fixtures/savoir-switches-v1.toml");
const ALL: &str = "aws-ec2 aws-s3 css deploy résumé";
const CLAUDE: &str = ".claude/settings.local.json";

fn run_in(sandbox: &Sandbox, folder: &str, arguments: &[&str], input: &str) -> Ran {
    std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    Ran::of(sandbox.command(arguments).current_dir(sandbox.path(folder)), input)
}

#[test]
fn a_switch_holds_in_the_project_and_its_subfolders_only() {
    const REQUEST: &str = "calibrate the zymurgy hydrometer for this wort";
    for is_repository in [true, false] {
        let sandbox = Sandbox::new();
        let description = "Calibrates a zymurgy hydrometer for wort. Use when brewing.";
        sandbox.skill("~/.local/share/savoir/library/brewer", description);
        if is_repository {
            sandbox.write(".git/HEAD", "");
        }
        sandbox.ok(&["disable", "--project", "brewer"]);
        for (folder, is_on) in [("", false), ("src/deep", false), ("../other", true)] {
            let event = json!({
                "hook_event_name": "UserPromptSubmit",
                "prompt": REQUEST,
                "cwd": sandbox.path(folder),
            });
            for command in [&["find", REQUEST][..], &["match", REQUEST], &["catalog"]] {
                let ran = run_in(&sandbox, folder, command, "");
                assert_eq!(ran.stdout.contains("brewer"), is_on, "{folder} {command:?} {ran:?}");
            }
            let ran = run_in(&sandbox, "~/", &["hook", "--agent", "codex"], &event.to_string());
            assert_eq!(ran.stdout.contains("brewer"), is_on, "{folder} {ran:?}");
        }
        sandbox.run(&["show", "brewer"]).says("savoir enable --project brewer");
        sandbox.ok(&["list"]).prints("off here");
        run_in(&sandbox, "src/deep", &["enable", "--project", "brewer"], "").exits(0);
        assert!(!sandbox.path(FILE).exists());
    }
}

#[test]
fn only_these_leaves_out_the_skills_to_come() {
    let sandbox = with_skills();
    sandbox.ok(&["enable", "--project", "--only", "aws-*", "css"]);
    sandbox.skill("~/.agents/skills/aws-iam", "Is new.");
    sandbox.skill("~/.agents/skills/go", "Is new.");
    assert_eq!(enabled(&sandbox), "aws-ec2 aws-iam aws-s3 css");
    sandbox.ok(&["enable", "--project", "*"]);
    assert!(!sandbox.path(FILE).exists());
}

#[test]
fn a_clone_brings_back_nothing_and_its_sets_stay_in_it() {
    let sandbox = with_skills();
    sandbox.ok(&["disable", "css", "aws-s3", "résumé"]);
    sandbox.write(FILE, FIXTURE);
    assert_eq!(enabled(&sandbox), "deploy");
    sandbox.ok(&["enable", "--project", "css"]).says("`css` stays off");
    sandbox.run(&["enable", "--set", "rédaction"]).exits(2).says("need `--project`");
    sandbox.ok(&["enable", "résumé"]).says("`résumé` stays off in this project");
    sandbox.ok(&["enable", "--project", "--set", "rédaction"]);
    assert_eq!(enabled(&sandbox), "deploy résumé");
    assert!(sandbox.read(FILE).contains("# too many"));
}

#[test]
fn version_1_is_read_however_it_was_saved() {
    let sandbox = with_skills();
    for text in [FIXTURE.into(), format!("\u{feff}\r\n{}", FIXTURE.replace('\n', "\r\n"))] {
        sandbox.write(FILE, &text);
        assert_eq!(enabled(&sandbox), "aws-s3 css deploy");
        sandbox.ok(&["disable", "--project", "aws-ec2"]).says("already disabled");
        assert_eq!(sandbox.read(FILE), text);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_left_alone() {
    let sandbox = with_skills();
    for (text, cause) in [
        ("version = 2\nlater = true\noff = ['css']".into(), "upgrade savoir"),
        ("of = ['css']".into(), "unknown field `of`"),
        ("off = 'css'".into(), "line 1"),
        (format!("off = [{}]", "'*',".repeat(201)), "more than 200 patterns"),
        ("#".repeat(200_000), "larger than"),
    ] {
        sandbox.write(FILE, &text);
        assert_eq!(enabled(&sandbox), ALL);
        sandbox.ok(&["list"]).says("its switches are not applied").says(cause);
        sandbox.run(&["doctor", "--agent", "codex"]).exits(1).prints(cause);
        assert_ne!(sandbox.run(&["disable", "--project", "css"]).says(cause).code, Some(0));
        assert_eq!(sandbox.read(FILE), text);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn no_link_leads_a_read_or_a_write_outside() {
    let sandbox = with_skills();
    sandbox.write("../outside.toml", "off = ['css']\n");
    sandbox.link(FILE, "../outside.toml");
    assert_eq!(enabled(&sandbox), ALL);
    sandbox.run(&["disable", "--project", "deploy"]).exits(1).says("outside the project");
    assert_eq!(sandbox.read("../outside.toml"), "off = ['css']\n");

    std::fs::remove_file(sandbox.path(FILE)).unwrap();
    sandbox.skill("~/.claude/skills/mine", "Is mine.");
    sandbox.link(".claude", sandbox.path("~/.claude"));
    sandbox.ok(&["disable", "--project", "mine"]).says("outside the project");
    assert!(!sandbox.path("~/.claude/settings.local.json").exists());
}

#[test]
fn the_home_is_no_project_even_as_a_repository() {
    let sandbox = with_skills();
    sandbox.write("~/.git/HEAD", "");
    sandbox.write("~/.gemini/settings.json", "{}");
    let disable = ["disable", "--project", "css"];
    run_in(&sandbox, "~/", &disable, "").exits(2).says("the home is no project");
    run_in(&sandbox, "~/notes", &disable, "").exits(0).says("those of every project");
    assert!(sandbox.path("~/notes").join(FILE).exists());
    assert_eq!(sandbox.read("~/.gemini/settings.json"), "{}");
}

#[test]
fn doctor_tells_a_gap_from_an_agents_limit() {
    let sandbox = with_skills();
    sandbox.write("~/.codex/config.toml", "");
    sandbox.skill("~/.claude/skills/mine", "Is mine.");
    sandbox.write(FILE, "off = ['mine', 'css']");
    let doctor = |skill, agent| sandbox.run(&["doctor", skill, "--agent", agent]);
    doctor("css", "codex").prints("it has no switch for one project");
    doctor("mine", "claude").prints("savoir disable --project --apply");
    sandbox.ok(&["list", "--agent", "claude"]).says("1 skill that the project disables");

    sandbox.ok(&["disable", "--project", "--apply", "--dry-run"]).prints("\"mine\": \"off\"");
    assert!(!sandbox.path(CLAUDE).exists());
    sandbox.ok(&["disable", "--project", "--apply"]).says("Codex keeps `css` in its own list");
    doctor("mine", "claude").prints("savoir enable --project");

    std::fs::remove_dir_all(sandbox.path("~/.claude/skills")).unwrap();
    sandbox.ok(&["enable", "--project", "mine", "css"]);
    assert!(!sandbox.path(CLAUDE).exists() && !sandbox.path(FILE).exists());
}

#[test]
fn a_scope_spares_the_projects_namesake() {
    let sandbox = Sandbox::new();
    sandbox.skill("~/.claude/skills/deploy", "Deploys anything.");
    sandbox.skill(".claude/skills/deploy", "Deploys this.");
    sandbox.ok(&["disable", "--project", "user:deploy"]).says("another skill has that name");
    sandbox.ok(&["find", "--agent", "claude", "--load", "deploy"]);
    sandbox.run(&["doctor", "--agent", "claude"]).prints("it switches by name");
    sandbox.ok(&["disable", "--project", "deploy"]);
    assert_eq!(enabled(&sandbox), "");
    sandbox.ok(&["enable", "--project", "project:deploy"]);
    assert_eq!(enabled(&sandbox), "deploy");
}

#[test]
fn opencodes_one_word_for_all_skills_is_not_lifted() {
    let sandbox = with_skills();
    sandbox.write("~/.config/opencode/opencode.json", r#"{"permission": {"skill": "ask"}}"#);
    sandbox.ok(&["disable", "--project", "css"]).says("would lift your");
    assert!(!sandbox.path("opencode.json").exists());
}

const PICKS: [(&str, &[&str]); 6] = [
    ("*", &["aws-ec2", "aws-s3", "css", "deploy", "résumé"]),
    ("aws-*", &["aws-ec2", "aws-s3"]),
    ("*s*", &["aws-ec2", "aws-s3", "css", "résumé"]),
    ("user:???", &["css"]),
    ("aws-s3", &["aws-s3"]),
    ("css", &["css"]),
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(16),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_last_word_on_each_skill_holds(
        steps in prop::collection::vec((0..5usize, 0..PICKS.len()), 8),
    ) {
        let sandbox = with_skills();
        let mut on = BTreeSet::from_iter(ALL.split(' '));
        for (verb, pick) in steps {
            let (text, names) = PICKS[pick];
            match verb {
                0 | 1 => {
                    sandbox.ok(&["disable", "--project", text]);
                    on.retain(|name| !names.contains(name));
                }
                2 | 3 => {
                    sandbox.ok(&["enable", "--project", text]);
                    on.extend(names);
                }
                _ => {
                    sandbox.ok(&["enable", "--project", "--only", text]);
                    on = names.iter().copied().collect();
                }
            }
            prop_assert_eq!(enabled(&sandbox), Vec::from_iter(on.clone()).join(" "));
        }
    }
}
