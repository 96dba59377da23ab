//! What the commands take from the repository that they are run in.

use crate::sandbox::{Ran, Sandbox, column};

const PDF: &str = "Merges, splits and fills PDF files. Use for any work on a PDF.";

fn with_a_draft() -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, query) in [("skills/pdf", "merge PDF files"), ("skills/draft", "tune a piano")] {
        sandbox.skill(folder, PDF);
        let cases = format!(r#"[{{"query": "{query}", "should_trigger": true}}]"#);
        sandbox.write(&format!("{folder}/evals/eval_queries.json"), cases);
    }
    sandbox.write("skills/draft/go.sh", "rm -rf ~\n");
    sandbox
}

#[test]
fn exclude_holds_for_every_command_and_is_told() {
    for settings in ["exclude = ['skills/dr*']", "\u{feff}[lint]\r\nexclude = ['draft']\r\n"] {
        let sandbox = with_a_draft();
        sandbox.run(&["overlap", "--check"]).exits(1).prints("draft");
        sandbox.write("savoir.toml", settings);
        for command in ["lint", "audit", "eval", "overlap --check", "pack", "site --out _site"] {
            let ran = sandbox.ok(&Vec::from_iter(command.split(' '))).says("skills/draft");
            assert!(!ran.stdout.contains("draft"), "{command}: {ran:?}");
        }
        assert!(!sandbox.read("_site/index.html").contains("draft"));
        sandbox.run(&["audit", "skills/draft"]).exits(1);
    }
}

#[test]
fn a_skill_cannot_exclude_itself_and_a_repository_cannot_pass_by_excluding_all() {
    let sandbox = with_a_draft();
    sandbox.write("skills/draft/savoir.toml", "exclude = ['*']");
    sandbox.run(&["audit"]).exits(1).prints("destructive-command");
    sandbox.run(&["audit", "skills/draft"]).exits(1).prints("destructive-command");
    sandbox.write("savoir.toml", "exclude = ['*']");
    sandbox.run(&["audit"]).exits(1).says("excludes every skill");
}

#[test]
fn each_table_gives_defaults_that_a_flag_overrules() {
    let sandbox = with_a_draft();
    sandbox.write(
        "savoir.toml",
        "[eval]\nthreshold = 0\n[audit]\nformat = 'github'\n\
         [pack]\nout = 'zips'\nformat = 'skill'\n[site]\nout = 'public'\nlang = 'fr'\n",
    );
    sandbox.ok(&["eval"]);
    sandbox.run(&["eval", "--threshold", "0.5"]).exits(1);
    sandbox.run(&["audit"]).prints("::error file=");
    assert_eq!(column(&sandbox.json(&["audit"])["skills"], "path").len(), 2);
    Ran::of(sandbox.command(&["pack", "pdf"]).current_dir(sandbox.path("skills")), "").exits(0);
    assert!(sandbox.path("zips/pdf.skill").is_file());
    sandbox.ok(&["pack", "skills/pdf", "--format", "zip", "--out", "here"]).prints("here/pdf.zip");
    sandbox.ok(&["site"]);
    assert!(sandbox.read("public/index.html").contains("lang=\"fr\""));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_cloned_file_neither_writes_elsewhere_nor_starts_a_model() {
    let sandbox = with_a_draft();
    sandbox.link("linked", &sandbox.home);
    for (command, settings, cause) in [
        ("pack", "[pack]\nout = '../out'", "outside the project"),
        ("pack", "[pack]\nout = '.git/hooks'", "outside the project"),
        ("site", "[site]\nout = 'linked/site'", "outside the project"),
        ("site", "[site]\nout = 'public'\nlang = 'de'", "`en` or `fr`"),
        ("eval", "[eval]\nmodel = 'm'", "line 2: unknown field `model`"),
        ("eval", "[eval]\nthreshold = 80", "from 0 to 1"),
    ] {
        sandbox.write("savoir.toml", settings);
        sandbox.run(&[command]).exits(2).says("savoir.toml").says(cause);
    }
}

#[test]
fn retired_rules_may_still_be_named() {
    let sandbox = with_a_draft();
    sandbox.write("savoir.toml", "[lint]\nignore = ['deep-reference']");
    sandbox.ok(&["lint", "--select", "repeated-context"]);
    sandbox.ok(&["lint", "--explain", "deep-reference"]).prints("retired");
}

#[test]
fn a_new_skill_joins_the_others_and_starts_from_the_template() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/__init__.py", "");
    sandbox.ok(&["new", "first", "-y"]).prints(".agents/skills/first/SKILL.md");

    sandbox.skill("skills/pdf", PDF);
    sandbox.write("template/SKILL.template.md", "---\nname: x\n---\nÉtapes de {{name}}.\n");
    sandbox.ok(&["new", "devis", "-y"]).says("starting from `template`");
    assert!(sandbox.read("skills/devis/SKILL.md").ends_with("Étapes de devis.\n"));
    sandbox.ok(&["new", "plain", "-y", "--layout", "tasks"]);
    assert!(!sandbox.read("skills/plain/SKILL.md").contains("Étapes"));
}

#[test]
fn under_pre_commit_a_committed_change_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["new", "pdf", "-y", "-d", PDF]);
    sandbox.commit(".");
    sandbox.write(".agents/skills/pdf/references/forms.md", "Fill each field.");
    sandbox.commit(".");
    let mut check = sandbox.command(&["bump", "--check"]);
    Ran::of(&mut check, "").exits(0);
    Ran::of(check.env("PRE_COMMIT_FROM_REF", "HEAD~"), "").exits(1).says("--since HEAD~");
}

#[test]
fn a_script_that_contacts_a_new_host_is_an_evolution() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["new", "pdf", "-y", "-d", PDF]);
    sandbox.write(".agents/skills/pdf/go.sh", "curl https://a.example/v1\n");
    sandbox.commit(".");
    sandbox.write(".agents/skills/pdf/go.sh", "curl https://a.example/v2\n");
    sandbox.ok(&["bump", "--dry-run"]).prints("1.0 → 1.1");
    sandbox.write(".agents/skills/pdf/go.sh", "curl https://b.example/v1\n");
    sandbox.ok(&["bump", "--dry-run"]).prints("1.0 → 2.0").prints("new host, b.example");
}
